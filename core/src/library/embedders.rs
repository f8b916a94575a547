//! The models that make vectors of texts. They are downloaded like any other, and listed apart.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::error::Result;
use super::{Library, Model};

pub(super) static LISTED: LazyLock<EmbedderEntry> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../assets/embedder.json")).expect("the entry is valid")
});

/// The embedder that Bezel offers.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct EmbedderEntry {
    /// The short name that `--embedder` and `pull` take.
    pub id: String,
    pub title: String,
    pub summary: String,
    pub licence: String,
    pub repo: String,
    pub download_bytes: u64,
}

impl Library {
    /// The embedders on disk, none of which is among the [models](Library::models).
    pub fn embedders(&self) -> Result<Vec<Model>> {
        self.list(is_embedder)
    }

    pub fn embedder_entry(&self) -> EmbedderEntry {
        LISTED.clone()
    }

    /// Where the catalogue's is, if it is on disk.
    pub fn default_embedder(&self) -> Result<Option<PathBuf>> {
        Ok(self.on_disk(&self.reference(&LISTED.repo)?)?.map(|found| found.path))
    }
}

/// Whether the model at `path` is one for [`bezel_engine::Embedder`]. A classifier on the same encoder is not.
pub fn is_embedder(path: &Path) -> bool {
    let config = fs::read(path.join("config.json")).unwrap_or_default();
    let config: serde_json::Value = serde_json::from_slice(&config).unwrap_or_default();
    config["model_type"] == "modernbert"
        && (config["architectures"][0] == "ModernBertModel" || path.join("1_Pooling").exists())
}

/// Another program may have fetched only some of its files.
pub(super) fn is_whole_embedder(path: &Path) -> bool {
    is_embedder(path) && ["model.safetensors", "tokenizer.json"].iter().all(|name| path.join(name).exists())
}
