//! What MLX does to a checkpoint: other names, channels last, and matrices packed into words.

use bezel_backend::Weights;
use safetensors::Dtype;
use serde::Deserialize;
use serde_json::Value;

use super::safetensors::{Entries, Entry};
use super::tensors::{Tensor, Tensors, Undo, matrix_shape};
use super::{Checkpoint, Settings};
use crate::error::Result;

const DECODER: &str = "language_model.model.";

/// How one module is packed, or all that have no entry of their own.
#[derive(Deserialize)]
struct Packing {
    bits: Option<u32>,
    group_size: Option<usize>,
    mode: Option<String>,
}

pub(super) fn is_layout_of(entries: &Entries) -> bool {
    entries.keys().any(|name| name.starts_with(DECODER))
}

pub(super) fn add_tensors(entries: &Entries, config: &Settings, tensors: &mut Tensors) -> Result<()> {
    for (name, entry) in entries {
        let (module, part) = name.rsplit_once('.').unwrap_or_default();
        let factors = |part| entries.get(&format!("{module}.{part}"));
        let tensor = match (part, factors("scales")) {
            ("scales" | "biases", _) => continue,
            ("weight", Some(scales)) => {
                let (bits, group) = packing(config, module).map_err(|cause| config.error(cause))?;
                let (shape, weights) = unpack(bits, group, entry, scales, factors("biases"))
                    .map_err(|cause| entry.source.error(format!("the tensor {name} is unusable: {cause}")))?;
                Tensor { shape, weights: Ok(weights), ..entry.to_tensor(name) }
            }
            _ => channels_first(entry.to_tensor(name)),
        };
        tensors.insert(original_name(name), tensor)?;
    }
    Ok(())
}

/// mlx-lm converts the decoder alone, but keeps the whole config.
pub(super) fn forget_absent_encoders(checkpoint: &mut Checkpoint) {
    for encoder in ["vision", "audio"] {
        let key = format!("{encoder}_config");
        let projection = format!("model.embed_{encoder}.embedding_projection.weight");
        if checkpoint.config.json[&key].is_object() && !checkpoint.tensors.contains(&projection) {
            checkpoint.config.json[&key] = Value::Null;
            checkpoint.notices.push(format!("This conversion leaves out the model's {encoder} encoder."));
        }
    }
}

fn original_name(name: &str) -> String {
    let name = match (name.strip_prefix(DECODER), name.strip_prefix("language_model.")) {
        (Some(rest), _) => format!("model.language_model.{rest}"),
        (None, Some(head)) => head.to_owned(),
        (None, None) => format!("model.{name}"),
    };
    match name.split_once(".switch_glu.") {
        Some((experts, matrix)) => format!("{experts}.{}", matrix.trim_end_matches(".weight")),
        None => name,
    }
}

/// The bits and the group size of a module.
fn packing(config: &Settings, module: &str) -> Result<(u32, usize), String> {
    let all = config.json.get("quantization").filter(|all| all.is_object());
    let all = all.unwrap_or(&config.json["quantization_config"]);
    let unsaid = || format!("its quantization does not say how {module} is packed");
    let read = |json| Packing::deserialize(json).map_err(|_| unsaid());
    let default = read(all)?;
    let own = read(all.get(module).filter(|own| own.is_object()).unwrap_or(all))?;
    if let Some(mode) = own.mode.filter(|mode| mode != "affine") {
        return Err(format!("{module} is quantised as {mode}; Bezel reads only MLX's affine mode"));
    }
    own.bits.or(default.bits).zip(own.group_size.or(default.group_size)).ok_or_else(unsaid)
}

fn unpack(
    bits: u32,
    group: usize,
    codes: &Entry,
    scales: &Entry,
    biases: Option<&Entry>,
) -> Result<(Vec<usize>, Weights), String> {
    let biases = biases.ok_or("it has scales but no biases")?;
    if codes.dtype != Dtype::U32 || biases.dtype != scales.dtype || biases.shape != scales.shape {
        return Err("its codes, scales and biases do not belong together".into());
    }
    let (&groups, outer) = scales.shape.split_last().ok_or("its scales have no shape")?;
    let cols = groups.saturating_mul(group);
    if codes.shape != [outer, &[cols.saturating_mul(bits as usize) / 32]].concat() {
        return Err(format!("its shape does not fit the config's {bits} bits in groups of {group}"));
    }
    let shape = [outer, &[cols]].concat();
    let streams = [codes, scales, biases].map(|entry| entry.data.clone());
    let weights = Weights::affine(bits, group, matrix_shape(&shape), scales.float_type()?, streams);
    Ok((shape, weights.map_err(|error| error.to_string())?))
}

/// Some uploads keep PyTorch's order, so only the shape tells whether a convolution was turned.
fn channels_first(tensor: Tensor) -> Tensor {
    match tensor.shape[..] {
        [outputs, 3, 3, inputs] if tensor.stored_name.ends_with(".conv.weight") => Tensor {
            shape: vec![outputs, inputs, 3, 3],
            undo: Some(Undo::Transpose { rows: 9, cols: inputs, cell: 1 }),
            ..tensor
        },
        [channels, taps, 1] if tensor.stored_name.ends_with("conv1d.weight") => {
            Tensor { shape: vec![channels, 1, taps], ..tensor }
        }
        _ => tensor,
    }
}
