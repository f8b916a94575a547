//! What can be told of a model without loading it.

use std::path::Path;

use crate::error::Result;
use crate::footprint::{Footprint, SHORTEST_CONTEXT};
use crate::models::Blueprint;
use crate::{AttachmentKind, Quantize};

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ModelSummary {
    pub name: String,
    pub sees: bool,
    pub hears: bool,
    /// How most of its weights are stored, such as "BF16" or "Q4_0".
    pub quantization: String,
    pub file_bytes: u64,
    /// The expected peak, with the default options and a short conversation.
    pub memory_bytes: u64,
}

/// Reads a model's headers and settings, and none of its weights.
pub fn inspect(path: impl AsRef<Path>) -> Result<ModelSummary> {
    let blueprint = Blueprint::open(path.as_ref())?;
    let largest = blueprint.decoder_tensors().max_by_key(|weights| weights.size());
    let kind = largest.and_then(|weights| weights.as_floats()).map(|(kind, _)| format!("{kind:?}"));
    Ok(ModelSummary {
        name: blueprint.checkpoint.name.clone(),
        sees: blueprint.takes(AttachmentKind::Image),
        hears: blueprint.takes(AttachmentKind::Audio),
        quantization: kind.unwrap_or_default().to_uppercase(),
        file_bytes: blueprint.checkpoint.tensors.iter().map(|(_, weights)| weights.size() as u64).sum(),
        memory_bytes: Footprint::choose(&blueprint, Quantize::Auto, None).bytes(SHORTEST_CONTEXT),
    })
}
