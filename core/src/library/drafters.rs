//! Telling a drafter from a model, and which goes with which.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::candidate::Candidate;
use super::error::Result;
use super::{Library, catalogue};

/// A key's name, and then the number that marks its value as a string.
const ARCHITECTURE_KEY: &[u8] = b"general.architecture\x08\0\0\0";
/// Writers put that key first.
const PEEKED_BYTES: u64 = 4096;

impl Library {
    /// The drafter on disk for the model at `path`: one that names its size, and that is QAT just if the model is.
    /// Failing that, the other kind gives the same answers with fewer good guesses.
    pub(crate) fn drafter_for(&self, path: &Path) -> Result<Option<PathBuf>> {
        let candidates = self.candidates()?;
        let listed = candidates.iter().find(|found| found.path == path);
        let name = listed.map_or_else(|| path.display().to_string(), Candidate::full_name);
        let Some(size) = catalogue::size_in(&name) else { return Ok(None) };
        let drafters = candidates.into_iter().filter(|found| {
            found.fault.is_none()
                && catalogue::size_in(&found.full_name()) == Some(size)
                && is_drafter(&found.path)
        });
        let best =
            drafters.min_by_key(|found| catalogue::is_qat(&found.full_name()) != catalogue::is_qat(&name));
        Ok(best.map(|found| found.path))
    }
}

/// Whether it is a drafter of the kind that the engine takes.
pub(super) fn is_drafter(path: &Path) -> bool {
    if path.is_dir() {
        return fs::read(path.join("config.json")).is_ok_and(|config| is_drafter_config(&config));
    }
    gguf_architecture(path).as_deref() == Some("gemma4-assistant")
        && File::open(path).is_ok_and(|file| bezel_engine::check_gguf_header(path, file).is_ok())
}

pub(super) fn is_drafter_config(json: &[u8]) -> bool {
    let config: serde_json::Value = serde_json::from_slice(json).unwrap_or_default();
    config["model_type"]
        .as_str()
        .is_some_and(|kind| kind.starts_with("gemma4") && kind.ends_with("_assistant"))
}

pub(super) fn gguf_architecture(path: &Path) -> Option<String> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(PEEKED_BYTES).read_to_end(&mut start).ok()?;
    let key = start.windows(ARCHITECTURE_KEY.len()).position(|bytes| bytes == ARCHITECTURE_KEY)?;
    let (length, text) = start[key + ARCHITECTURE_KEY.len()..].split_first_chunk()?;
    let name = text.get(..u64::from_le_bytes(*length).try_into().ok()?)?;
    String::from_utf8(name.to_owned()).ok()
}
