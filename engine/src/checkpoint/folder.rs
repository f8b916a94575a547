//! A Hugging Face checkpoint: a folder of JSON files and safetensors.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use serde_json::{Value, json};
use tokenizers::Tokenizer;

use super::{Checkpoint, Format, Settings, TemplateSource, Tensors, mlx, names, safetensors};
use crate::error::{Error, Result, damaged};

pub(super) fn open(folder: &Path) -> Result<Checkpoint> {
    if !folder.join("config.json").exists() {
        let mut files = fs::read_dir(folder).into_iter().flatten().flatten();
        let cause = if files.any(|file| file.path().extension().is_some_and(|extension| extension == "gguf"))
        {
            "this is a folder of GGUF files; choose one of them"
        } else {
            "this folder holds no model: it has no config.json"
        };
        return Err(Error::checkpoint(folder, cause));
    }
    let described = from_config(folder, settings(folder, "config.json")?)?;
    let mut processor = settings(folder, "processor_config.json")?;
    // Older checkpoints keep the image settings in a file of their own.
    if processor.json.get("image_processor").is_none() {
        processor.json["image_processor"] = settings(folder, "preprocessor_config.json")?.json;
    }
    let tokenizer_config = settings(folder, "tokenizer_config.json")?;
    let mut checkpoint = Checkpoint {
        generation: settings(folder, "generation_config.json")?,
        processor,
        chat_template: chat_template(folder, &tokenizer_config)?,
        tokenizer_config,
        ..described
    };
    let model_type = checkpoint.config.json["model_type"].as_str().unwrap_or_default();
    let (is_gemma, is_drafter) = (model_type.starts_with("gemma4"), model_type.ends_with("assistant"));
    let entries = safetensors::read_folder(folder)?;
    for name in entries.keys() {
        if let Some(tensor) = mlx::tensor(name, &entries, &checkpoint.config)? {
            let name = if is_gemma { names::original(name, is_drafter) } else { name.clone() };
            checkpoint.tensors.insert(name, tensor)?;
        }
    }
    if is_gemma && !is_drafter {
        forget_absent_encoders(&mut checkpoint);
    }
    Ok(checkpoint)
}

/// As much of a checkpoint as its `config.json` gives.
pub(super) fn from_config(folder: &Path, mut config: Settings) -> Result<Checkpoint> {
    if let Some(method) = config.json["quantization_config"]["quant_method"].as_str() {
        return Err(
            config.error(format!("it is quantised with {method}; Bezel reads GGUF and MLX quantisations"))
        );
    }
    mlx::check_modes(&config)?;
    // A decoder that was saved alone has its settings at the top.
    let whole_type = config.json["model_type"].as_str().and_then(|name| name.strip_suffix("_text"));
    if let Some(whole_type @ ("gemma4" | "gemma4_unified")) = whole_type.map(String::from).as_deref() {
        if config.json["text_config"].is_null() {
            config.json["text_config"] = config.json.clone();
        }
        config.json["model_type"] = whole_type.into();
    }
    let empty = || Settings { file: config.file.clone(), json: json!({}) };
    Ok(Checkpoint {
        path: folder.to_owned(),
        name: name(folder),
        generation: empty(),
        processor: empty(),
        tokenizer_config: empty(),
        config,
        chat_template: None,
        tensors: Tensors::new(folder),
        notices: Vec::new(),
        text_only: None,
        format: Format::Folder,
    })
}

/// Fine-tunes and conversions often leave the encoders out, but keep the whole config.
fn forget_absent_encoders(checkpoint: &mut Checkpoint) {
    let config = &mut checkpoint.config.json;
    let encoders: [(&str, &[&str]); 2] = if config["model_type"] == "gemma4_unified" {
        [("vision", &["vision_embedder", "embed_vision"]), ("audio", &["embed_audio"])]
    } else {
        [("vision", &["vision_tower", "embed_vision"]), ("audio", &["audio_tower", "embed_audio"])]
    };
    for (encoder, modules) in encoders {
        let key = format!("{encoder}_config");
        let is_there =
            modules.iter().all(|module| checkpoint.tensors.has_any_under(&format!("model.{module}.")));
        if config[&key].is_object() && !is_there {
            config[&key] = Value::Null;
            checkpoint.notices.push(format!("This conversion leaves out the model's {encoder} encoder."));
        }
    }
    if config["vision_config"].is_null() && config["audio_config"].is_null() {
        checkpoint.text_only = Some("it was saved without its encoders".into());
    }
}

pub(super) fn tokenizer(folder: &Path) -> Result<Tokenizer> {
    let file = folder.join("tokenizer.json");
    let mut tokenizer =
        Tokenizer::from_file(&file).map_err(|error| match error.downcast_ref::<serde_json::Error>() {
            Some(json) if json.is_syntax() || json.is_eof() => Error::checkpoint(&file, damaged(error)),
            _ => Error::checkpoint(&file, error),
        })?;
    // The library keeps its cache of words in each calling thread, where it would outlive the model.
    let mut model = tokenizer.get_model().clone();
    model.resize_cache(0);
    tokenizer.with_model(model);
    Ok(tokenizer)
}

pub(super) fn settings(folder: &Path, name: &str) -> Result<Settings> {
    let file = folder.join(name);
    Settings::from_json(&file, read_text(&file)?.as_deref().unwrap_or("{}"))
}

fn chat_template(folder: &Path, tokenizer_config: &Settings) -> Result<Option<TemplateSource>> {
    let file = folder.join("chat_template.jinja");
    if let Some(text) = read_text(&file)? {
        return Ok(Some(TemplateSource { file, text }));
    }
    let within = |Settings { file, json }: &Settings| {
        let template = match json.get("chat_template")? {
            Value::Array(named) => &named.iter().find(|template| template["name"] == "default")?["template"],
            template => template,
        };
        Some(TemplateSource { file: file.clone(), text: template.as_str()?.to_owned() })
    };
    Ok(within(&settings(folder, "chat_template.json")?).or_else(|| within(tokenizer_config)))
}

/// `None` if there is no such file. A byte order mark and Windows line ends are an editor's, not the text's.
fn read_text(file: &Path) -> Result<Option<String>> {
    match fs::read_to_string(file) {
        Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == ErrorKind::InvalidData => Err(Error::checkpoint(file, damaged(error))),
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
