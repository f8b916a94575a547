//! A Hugging Face checkpoint: a folder of JSON files and safetensors.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use serde_json::{Value, json};
use tokenizers::Tokenizer;

use super::{Checkpoint, Format, Settings, TemplateSource, Tensors, mlx, safetensors};
use crate::error::{Error, Result};

pub(super) fn open(folder: &Path) -> Result<Checkpoint> {
    if !folder.join("config.json").exists() {
        let mut files = fs::read_dir(folder).into_iter().flatten().flatten();
        let cause =
            match files.any(|file| file.path().extension().is_some_and(|extension| extension == "gguf")) {
                true => "this is a folder of GGUF files; choose one of them",
                false => "this folder holds no model: it has no config.json",
            };
        return Err(Error::checkpoint(folder, cause));
    }
    let config = settings(folder, "config.json")?;
    if let Some(method) = config.json["quantization_config"]["quant_method"].as_str() {
        return Err(
            config.error(format!("it is quantised with {method}; Bezel reads GGUF and MLX quantisations"))
        );
    }
    let mut processor = settings(folder, "processor_config.json")?;
    // Older checkpoints keep the image settings in a file of their own.
    if processor.json.get("image_processor").is_none() {
        processor.json["image_processor"] = settings(folder, "preprocessor_config.json")?.json;
    }
    let tokenizer_config = settings(folder, "tokenizer_config.json")?;
    let mut checkpoint = Checkpoint {
        path: folder.to_owned(),
        name: name(folder),
        config,
        generation: settings(folder, "generation_config.json")?,
        processor,
        chat_template: chat_template(folder, &tokenizer_config)?,
        tokenizer_config,
        tensors: Tensors::new(folder),
        notices: Vec::new(),
        text_only: None,
        format: Format::Folder,
    };
    let entries = safetensors::read_folder(folder)?;
    if mlx::is_layout_of(&entries) {
        mlx::add_tensors(&entries, &checkpoint.config, &mut checkpoint.tensors)?;
        mlx::forget_absent_encoders(&mut checkpoint);
    } else {
        entries
            .iter()
            .try_for_each(|(name, entry)| checkpoint.tensors.insert(name.clone(), entry.to_tensor(name)))?;
    }
    Ok(checkpoint)
}

pub(super) fn tokenizer(folder: &Path) -> Result<Tokenizer> {
    let file = folder.join("tokenizer.json");
    Tokenizer::from_file(&file).map_err(|error| Error::checkpoint(&file, error))
}

pub(super) fn settings(folder: &Path, name: &str) -> Result<Settings> {
    let file = folder.join(name);
    let json = match read_text(&file)? {
        Some(text) => serde_json::from_str(&text).map_err(|error| Error::checkpoint(&file, error))?,
        None => json!({}),
    };
    if !Value::is_object(&json) {
        return Err(Error::checkpoint(&file, "this is not a JSON object"));
    }
    Ok(Settings { file, json })
}

fn chat_template(folder: &Path, tokenizer_config: &Settings) -> Result<Option<TemplateSource>> {
    let file = folder.join("chat_template.jinja");
    if let Some(text) = read_text(&file)? {
        return Ok(Some(TemplateSource { file, text }));
    }
    let within = |Settings { file, json }: &Settings| {
        Some(TemplateSource { file: file.clone(), text: json.get("chat_template")?.as_str()?.to_owned() })
    };
    Ok(within(&settings(folder, "chat_template.json")?).or_else(|| within(tokenizer_config)))
}

/// `None` if there is no such file. A byte order mark and Windows line ends are an editor's, not the text's.
fn read_text(file: &Path) -> Result<Option<String>> {
    match fs::read_to_string(file) {
        Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::checkpoint(file, error)),
    }
}

/// The folder's name, or the repository's for `models--owner--name/snapshots/revision` in the hub's cache.
fn name(folder: &Path) -> String {
    let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
    let names: Vec<_> = folder.iter().rev().take(3).map(|name| name.to_string_lossy()).collect();
    match &names[..] {
        [_, snapshots, repo] if snapshots == "snapshots" => {
            repo.splitn(3, "--").last().unwrap_or(repo).to_owned()
        }
        _ => names.first().map(ToString::to_string).unwrap_or_default(),
    }
}
