//! What the library says of a model that is on this machine.

use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;

use super::machine::{CardFit, Fit};

/// A model on disk.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Model {
    /// What `--model` takes: its name on the hub or in another app if that is known, or else its path.
    pub name: String,
    /// No two models in one list have the same.
    pub title: String,
    pub path: PathBuf,
    pub source: Source,
    pub quantization: String,
    pub file_bytes: u64,
    pub memory_bytes: u64,
    pub fit: Fit,
    /// `None` on a machine with no graphics card.
    pub card_fit: Option<CardFit>,
    pub sees: bool,
    pub hears: bool,
    /// The most tokens in a conversation, where memory is no limit.
    #[serde(skip)]
    pub(crate) context: usize,
    /// It only speeds another model up, and cannot be chatted with.
    pub drafter: bool,
    /// Why it cannot be used. Of the figures above, at most `file_bytes` is then known.
    pub problem: Option<String>,
    pub condition: Condition,
}

/// Whether a model can be used, and if not, what may help.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Condition {
    Ready,
    /// Bezel downloaded it, and it is not as it was. It can be repaired or deleted.
    Damaged,
    /// Its folder is gone for now.
    Unavailable,
    /// Another's model that Bezel cannot run.
    Unreadable,
}

/// Who put a model on disk. Only what Bezel downloaded can be removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Source {
    Bezel,
    HuggingFace,
    LmStudio,
    Folder,
    Jan,
    Ollama,
}
