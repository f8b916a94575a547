//! An assistant's settings, checked against the model that it drafts for.

use serde::Deserialize;

use super::text::TextFile;
use super::{Config, TextConfig};
use crate::checkpoint::Checkpoint;
use crate::error::Result;
use crate::models::is_assistant;

pub(in crate::models) struct AssistantConfig {
    /// Its layers read the larger model's rings.
    pub(in crate::models::gemma4) text: TextConfig,
    pub(in crate::models::gemma4) backbone_size: usize,
    /// How many clusters its head sorts the tokens into, and how many of them it looks in.
    pub(in crate::models::gemma4) clusters: Option<[usize; 2]>,
}

#[derive(Deserialize)]
struct AssistantFile {
    text_config: TextFile,
    backbone_hidden_size: usize,
    #[serde(default)]
    use_ordered_embeddings: bool,
    #[serde(default)]
    num_centroids: usize,
    #[serde(default)]
    centroid_intermediate_top_k: usize,
}

impl AssistantConfig {
    pub fn read(checkpoint: &Checkpoint, Config { text: larger, .. }: &Config) -> Result<Self> {
        let config = &checkpoint.config;
        if !is_assistant(checkpoint) {
            return Err(config.error("this is not a Gemma 4 assistant"));
        }
        let file: AssistantFile = config.parse()?;
        let mismatch =
            |cause: String| config.error(format!("this assistant is not made for that model: {cause}"));
        let text = file.text_config.resolve(&larger.rings).map_err(mismatch)?;
        let (expected, found) =
            ([file.backbone_hidden_size, text.vocab_size], [larger.hidden_size, larger.vocab_size]);
        if expected != found {
            return Err(mismatch(format!(
                "it expects a width and a vocabulary of {expected:?}, not {found:?}"
            )));
        }
        if text.rings.len() != larger.rings.len() || text.per_layer_size > 0 {
            return Err(
                config.error("an assistant with keys or per-layer embeddings of its own is not supported")
            );
        }
        let clusters =
            file.use_ordered_embeddings.then_some([file.num_centroids, file.centroid_intermediate_top_k]);
        if clusters.is_some_and(|[count, kept]| {
            !(1..=count).contains(&kept) || !text.vocab_size.is_multiple_of(count)
        }) {
            return Err(config.error("its centroids do not divide the vocabulary"));
        }
        Ok(Self { text, backbone_size: file.backbone_hidden_size, clusters })
    }
}
