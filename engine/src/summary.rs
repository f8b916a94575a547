//! What can be told of a model without loading it.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use serde_json::json;

use crate::checkpoint::Checkpoint;
use crate::device::USUAL_PACKED_BITS;
use crate::error::Result;
use crate::footprint::{Footprint, MIN_CONTEXT};
use crate::models::{ModelSpec, is_assistant, modernbert};
use crate::{AttachmentKind, Quantize};

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ModelSummary {
    pub name: String,
    pub sees: bool,
    pub hears: bool,
    /// The most tokens in a conversation, where memory is no limit.
    pub context: usize,
    /// How most of its weights are stored, such as "BF16", "Q4_0", "Q4_K_M" or "MLX 4-bit".
    pub quantization: String,
    pub file_bytes: u64,
    /// The expected peak, with the default options and a short conversation that uses every encoder.
    pub memory_bytes: u64,
}

/// Reads a model's headers and settings, and none of its weights.
pub fn inspect(path: impl AsRef<Path>) -> Result<ModelSummary> {
    let spec = ModelSpec::open(path.as_ref())?;
    Ok(ModelSummary {
        name: spec.checkpoint.name.clone(),
        sees: spec.takes(AttachmentKind::Image),
        hears: spec.takes(AttachmentKind::Audio),
        context: spec.family().context_limit(),
        quantization: quantization(&spec),
        file_bytes: spec.checkpoint.tensors.file_bytes(),
        memory_bytes: Footprint::choose(&spec, Quantize::Auto, None, USUAL_PACKED_BITS).bytes(MIN_CONTEXT),
    })
}

/// Refuses a model, a drafter or an embedder whose `config.json` shows that it cannot run, so that its weights
/// need not be fetched. `name` is for the message, and is not opened.
pub fn check_config(name: impl AsRef<Path>, config_json: &[u8]) -> Result<()> {
    let mut checkpoint = Checkpoint::from_config(name.as_ref(), config_json)?;
    if is_assistant(&checkpoint) {
        return Ok(());
    }
    if modernbert::is_embedder(&checkpoint) {
        return modernbert::Config::check(&checkpoint).map(drop);
    }
    // SmolVLM needs these from another file, which is not being judged.
    checkpoint.processor.json["image_processor"] =
        json!({ "image_mean": [0, 0, 0], "image_std": [1, 1, 1], "size": { "longest_edge": 1 } });
    ModelSpec::new(checkpoint).map(drop)
}

/// Refuses a GGUF file whose header shows that it cannot run, by its architecture, its tokenizer, or a tensor's name or
/// type. It may be a model, a part of one, an mmproj or a drafter. Little more of `file` is read than its header.
/// `name` is for the message, and is not opened.
pub fn check_gguf_header(name: impl AsRef<Path>, file: impl Read) -> Result<()> {
    Checkpoint::check_gguf_header(name.as_ref(), file)
}

/// Goes by the decoder's layers, as embedding tables are often kept finer.
fn quantization(spec: &ModelSpec) -> String {
    let mut values = BTreeMap::<String, usize>::new();
    for (name, weights) in spec.checkpoint.tensors.iter() {
        if name.contains(".layers.") && spec.family().is_decoder_tensor(name) {
            *values.entry(spec.checkpoint.quantization(weights)).or_default() +=
                weights.rows() * weights.cols();
        }
    }
    values.into_iter().max_by_key(|(_, values)| *values).map(|(name, _)| name).unwrap_or_default()
}
