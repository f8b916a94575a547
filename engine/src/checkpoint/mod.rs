//! Model files on disk, read into one form: Hugging Face's tensor names, shapes and settings.

mod folder;
mod gguf;
mod mlx;
mod model_file;
mod names;
mod safetensors;
mod shards;
mod tensors;
#[cfg(test)]
mod tests;
mod weight_cache;

use std::io::Read;
use std::path::{Path, PathBuf};

use bezel_backend::{Fp4, Weights};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokenizers::Tokenizer;

pub(crate) use self::tensors::Tensors;
pub(crate) use self::weight_cache::Bits;
use crate::error::{Error, Result, damaged};

pub(crate) struct Checkpoint {
    pub path: PathBuf,
    pub name: String,
    pub config: Settings,
    pub generation: Settings,
    pub processor: Settings,
    pub tokenizer_config: Settings,
    pub chat_template: Option<TemplateSource>,
    pub tensors: Tensors,
    /// What the user should know about these files, such as a missing part.
    pub notices: Vec<String>,
    /// Why it neither sees nor hears, if the model itself would.
    pub text_only: Option<String>,
    format: Format,
}

enum Format {
    Folder,
    Gguf(gguf::Header),
}

impl Checkpoint {
    /// Reads headers and settings only. The weights are mapped.
    pub fn open(path: &Path) -> Result<Self> {
        match std::fs::metadata(path) {
            Ok(found) if found.is_dir() => folder::open(path),
            Ok(_) if path.extension().is_some_and(|extension| extension == "safetensors") => {
                Err(Error::checkpoint(path, "this is one file of a model; choose the folder that holds it"))
            }
            Ok(_) => gguf::open(path),
            Err(error) => Err(Error::checkpoint(path, error)),
        }
    }

    /// What a `config.json` alone says of a model. It has no tensors.
    pub fn from_config(file: &Path, json: &[u8]) -> Result<Self> {
        let text = str::from_utf8(json).map_err(|error| Error::checkpoint(file, error))?;
        folder::from_config(
            file.parent().unwrap_or(file),
            Settings::from_json(file, text.trim_start_matches('\u{feff}'))?,
        )
    }

    pub fn check_gguf_header(name: &Path, file: impl Read) -> Result<()> {
        gguf::check_header(name, file)
    }

    /// Slow enough, at full size, to be worth doing while the weights load.
    pub fn tokenizer(&self) -> Result<Tokenizer> {
        match &self.format {
            Format::Folder => folder::tokenizer(&self.path),
            Format::Gguf(header) => header.tokenizer(),
        }
    }

    /// Another JSON file of its folder.
    pub fn settings(&self, name: &str) -> Result<Settings> {
        folder::settings(&self.path, name)
    }

    /// Changes with anything that the model's results depend on.
    pub fn fingerprint(&self) -> String {
        format!("{} {} {}", self.tensors.fingerprint(), self.config.json, self.processor.json)
    }

    /// What users call a checkpoint whose weights are mostly stored as `typical` is.
    pub fn quantization(&self, typical: &Weights) -> String {
        let mix = if let Format::Gguf(header) = &self.format { header.mix() } else { None };
        match (typical.as_floats(), typical.as_blocks()) {
            (Some((kind, _)), _) => gguf::Kind::Floats(kind).name().into(),
            (_, Some((kind, _))) => mix.unwrap_or(gguf::Kind::Blocks(kind).name()).into(),
            _ if typical.scheme() == Some(Fp4::Mx.scheme()) => "MLX MXFP4".into(),
            _ if typical.scheme() == Some(Fp4::Nv.scheme()) => "MLX NVFP4".into(),
            _ => format!("MLX {}-bit", typical.scheme().map_or(0, |scheme| scheme.bits)),
        }
    }
}

pub(crate) struct TemplateSource {
    pub file: PathBuf,
    pub text: String,
}

/// A JSON object of settings, and the file to blame for it. A missing file is an empty object.
pub(crate) struct Settings {
    pub file: PathBuf,
    pub json: Value,
}

impl Settings {
    fn from_json(file: &Path, text: &str) -> Result<Self> {
        match serde_json::from_str(text) {
            Ok(json @ Value::Object(_)) => Ok(Self { file: file.into(), json }),
            Ok(_) => Err(Error::checkpoint(file, "this is not a JSON object")),
            Err(error) => Err(Error::checkpoint(file, damaged(error))),
        }
    }

    /// A key that is `null` counts as absent.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_path_to_error::deserialize(without_nulls(&self.json)).map_err(|error| self.error(error))
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::checkpoint(&self.file, cause)
    }
}

fn without_nulls(json: &Value) -> Value {
    let Value::Object(entries) = json else { return json.clone() };
    let present = entries.iter().filter(|(_, value)| !value.is_null());
    Value::Object(present.map(|(key, value)| (key.clone(), without_nulls(value))).collect())
}
