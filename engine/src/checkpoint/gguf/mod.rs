//! Gemma 4 as llama.cpp stores it: the decoder and tokenizer in a GGUF file, the encoders in an mmproj.

mod decoder;
mod encoders;
mod file;
mod kinds;
mod matrices;
mod metadata;
mod mmproj;
mod names;
mod reader;
mod split;
mod tokens;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use serde_json::{Value, json};
use tokenizers::Tokenizer;

use self::file::File;
pub(super) use self::kinds::Kind;
use self::metadata::Metadata;
use super::tensors::{Tensor, Tensors};
use super::{Checkpoint, Format, Settings, TemplateSource};
use crate::error::Result;

const MODEL: &str = "gemma4";
const DRAFTER: &str = "gemma4-assistant";
const PROJECTOR: &str = "clip";

/// Tensors under GGUF's own names.
type Stored = BTreeMap<String, Tensor>;

/// What is still needed of a model's header once it is open.
pub(super) struct Header(File);

impl Header {
    pub fn tokenizer(&self) -> Result<Tokenizer> {
        let File { source, metadata, .. } = &self.0;
        let tokenizer = tokens::tokenizer(metadata);
        source.bytes.slice(0..self.0.end).inspect(|header| header.release());
        tokenizer.map_err(|error| source.error(format!("its tokenizer is unusable: {error}")))
    }

    /// Such as "Q4_K_M", if the file says that it follows one of llama.cpp's recipes.
    pub fn mix(&self) -> Option<&'static str> {
        kinds::mix_name(self.0.metadata.count("general.file_type").ok()?)
    }
}

pub(super) fn open(path: &Path) -> Result<Checkpoint> {
    let mut files = split::open(path)?;
    let architecture = architecture(&files[0].metadata).map_err(|cause| files[0].source.error(cause))?;
    let mut stored = by_name(split::tensors(&files)?)?;
    let first = files.swap_remove(0);
    let (keys, path) = (&first.metadata, first.source.path.clone());
    matrices::restore(&mut stored).map_err(|cause| first.source.error(cause))?;
    let mut config = config(keys, architecture, &stored).map_err(|cause| first.source.error(cause))?;

    let mut tensors = Tensors::new(&path);
    for (name, tensor) in stored.into_iter().filter(|(name, _)| name != decoder::ROPE_DIVISORS) {
        tensors.insert(
            original_name(architecture, &name).map_err(|cause| tensor.source.error(cause))?,
            tensor,
        )?;
    }

    let width = config["text_config"]["hidden_size"].as_u64().unwrap_or(0) as usize;
    let text_only = match (architecture == MODEL).then(|| mmproj::find(&path, width)) {
        None => None,
        Some(Ok(encoders)) => {
            config["model_type"] = json!(if encoders.is_encoder_free { "gemma4_unified" } else { "gemma4" });
            config["vision_config"] = encoders.vision.into();
            config["audio_config"] = encoders.audio.into();
            for (name, tensor) in encoders.tensors {
                tensors.insert(name, tensor)?;
            }
            None
        }
        Some(Err(cause)) => Some(cause),
    };

    let settings = |json| Settings { file: path.clone(), json };
    let template = keys.text("tokenizer.chat_template").ok();
    Ok(Checkpoint {
        name: split::model_name(&path),
        config: settings(config),
        generation: settings(decoder::generation(keys)),
        processor: settings(json!({})),
        tokenizer_config: settings(tokens::named(keys)),
        chat_template: template.map(|text| TemplateSource { file: path.clone(), text: text.into() }),
        tensors,
        notices: text_only.iter().map(|cause| format!("This model is text-only: {cause}.")).collect(),
        text_only,
        format: Format::Gguf(Header(first)),
        path,
    })
}

/// Refuses what [`open`] would, as far as the header of one file shows it.
pub(super) fn check_header(path: &Path, file: impl Read) -> Result<()> {
    let file = File::read_header(path, file)?;
    let keys = &file.metadata;
    let check = || {
        let is_later_part = keys.count_or("split.no", 0)? > 0;
        if is_later_part || keys.text("general.architecture")? == PROJECTOR {
            return file.readable_names().map(drop);
        }
        let architecture = architecture(keys)?;
        for name in file.readable_names()?.into_iter().filter_map(matrices::restored_name) {
            if name != decoder::ROPE_DIVISORS {
                original_name(architecture, &name)?;
            }
        }
        if architecture == MODEL { tokens::check(keys) } else { Ok(()) }
    };
    check().map_err(|cause| file.source.error(cause))
}

fn architecture(keys: &Metadata) -> Result<&'static str, String> {
    match keys.text("general.architecture")? {
        MODEL => Ok(MODEL),
        DRAFTER => Ok(DRAFTER),
        PROJECTOR => Err("this is an mmproj, which holds only encoders; choose the model beside it".into()),
        other => Err(format!(
            "its architecture is {:.40}; Bezel reads only Gemma 4 from GGUF",
            other.escape_debug().to_string()
        )),
    }
}

fn original_name(architecture: &str, name: &str) -> Result<String, String> {
    let original = if architecture == DRAFTER { names::in_drafter(name) } else { names::in_decoder(name) };
    original.ok_or_else(|| format!("the tensor {name} is no part of Gemma 4"))
}

fn config(keys: &Metadata, architecture: &str, stored: &Stored) -> Result<Value, String> {
    let mut text = decoder::config(keys, architecture, stored)?;
    if architecture == DRAFTER {
        let backbone = keys.count(&format!("{DRAFTER}.embedding_length_out"))?;
        return Ok(
            json!({ "model_type": "gemma4_assistant", "text_config": text, "backbone_hidden_size": backbone }),
        );
    }
    tokens::check(keys)?;
    let mut config = Value::Object(tokens::ids(keys)?);
    text["pad_token_id"] = config["pad_token_id"].clone();
    config["text_config"] = text;
    config["model_type"] = "gemma4".into();
    Ok(config)
}

fn by_name(tensors: Vec<Tensor>) -> Result<Stored> {
    let mut stored = Stored::new();
    for tensor in tensors {
        if let Some(twin) = stored.insert(tensor.stored_name.clone(), tensor) {
            return Err(twin.source.error(format!("the tensor {} is stored twice", twin.stored_name)));
        }
    }
    Ok(stored)
}

fn find<'a>(stored: &'a Stored, name: &str) -> Result<&'a Tensor, String> {
    stored.get(name).ok_or_else(|| format!("the tensor {name} is missing"))
}
