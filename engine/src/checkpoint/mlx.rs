//! What MLX does to a checkpoint: channels last, and matrices packed into words.

use bezel_backend::{Fp4, Weights};
use safetensors::Dtype;
use serde::Deserialize;
use serde_json::Value;

use super::Settings;
use super::safetensors::{Entries, Entry};
use super::tensors::{Inverse, Tensor, matrix_shape};
use crate::error::Result;

/// How one module is packed, or all that have no entry of their own.
#[derive(Deserialize)]
struct PackingFile {
    bits: Option<u32>,
    group_size: Option<usize>,
    mode: Option<String>,
}

#[derive(Clone, Copy)]
enum Packing {
    Affine { bits: u32, group: usize },
    Fp4(Fp4),
}

/// The tensor `name`, with what MLX did to it undone. `None` for one that is only a part of another.
pub(super) fn tensor(name: &str, entries: &Entries, config: &Settings) -> Result<Option<Tensor>> {
    let (entry, (module, part)) = (&entries[name], name.rsplit_once('.').unwrap_or_default());
    let factors = |part| entries.get(&format!("{module}.{part}"));
    Ok(match (part, factors("scales")) {
        ("scales" | "biases", _) => None,
        ("weight", Some(scales)) => {
            let packing = packing(config, module).map_err(|cause| config.error(cause))?;
            let (shape, weights) = unpack(packing, entry, scales, factors("biases"))
                .map_err(|cause| entry.source.error(format!("the tensor {name} is unusable: {cause}")))?;
            Some(Tensor { shape, weights: Ok(weights), ..entry.to_tensor(name) })
        }
        _ => Some(channels_first(entry.to_tensor(name))),
    })
}

/// Refuses a mode that the config gives any module, and that Bezel does not read.
pub(super) fn check_modes(config: &Settings) -> Result<()> {
    let all = quantization(config);
    let modules = all.as_object().into_iter().flatten().map(|(module, own)| (module.as_str(), own));
    for (module, own) in [("it", all)].into_iter().chain(modules) {
        fp4_of(own["mode"].as_str(), module).map_err(|cause| config.error(cause))?;
    }
    Ok(())
}

fn quantization(config: &Settings) -> &Value {
    let all = config.json.get("quantization").filter(|all| all.is_object());
    all.unwrap_or(&config.json["quantization_config"])
}

/// `None` for the affine mode.
fn fp4_of(mode: Option<&str>, module: &str) -> Result<Option<Fp4>, String> {
    match mode {
        None | Some("affine") => Ok(None),
        Some("mxfp4") => Ok(Some(Fp4::Mx)),
        Some("nvfp4") => Ok(Some(Fp4::Nv)),
        Some(mode) => {
            Err(format!("{module} is quantised as {mode}; Bezel reads MLX's affine, mxfp4 and nvfp4 modes"))
        }
    }
}

fn packing(config: &Settings, module: &str) -> Result<Packing, String> {
    let all = quantization(config);
    let unsaid = || format!("its quantization does not say how {module} is packed");
    let read = |json| PackingFile::deserialize(json).map_err(|_| unsaid());
    let default = read(all)?;
    let own = read(all.get(module).filter(|own| own.is_object()).unwrap_or(all))?;
    if let Some(kind) = fp4_of(own.mode.as_deref(), module)? {
        return Ok(Packing::Fp4(kind));
    }
    let (bits, group) =
        own.bits.or(default.bits).zip(own.group_size.or(default.group_size)).ok_or_else(unsaid)?;
    Ok(Packing::Affine { bits, group })
}

fn unpack(
    packing: Packing,
    codes: &Entry,
    scales: &Entry,
    biases: Option<&Entry>,
) -> Result<(Vec<usize>, Weights), String> {
    let (bits, group) = match packing {
        Packing::Affine { bits, group } => (bits, group),
        Packing::Fp4(kind) => (kind.scheme().bits, kind.scheme().group),
    };
    let (&groups, outer) = scales.shape.split_last().ok_or("its scales have no shape")?;
    let cols = groups.saturating_mul(group);
    if codes.dtype != Dtype::U32
        || codes.shape != [outer, &[cols.saturating_mul(bits as usize) / 32]].concat()
    {
        return Err(format!("its shape does not fit the config's {bits} bits in groups of {group}"));
    }
    let shape = [outer, &[cols]].concat();
    let weights = match (packing, biases) {
        (Packing::Fp4(kind), None) if scales.dtype == Dtype::U8 => {
            Weights::fp4(kind, matrix_shape(&shape), [codes, scales].map(|entry| entry.data.clone()))
        }
        (Packing::Affine { .. }, Some(biases))
            if biases.dtype == scales.dtype && biases.shape == scales.shape =>
        {
            let streams = [codes, scales, biases].map(|entry| entry.data.clone());
            Weights::affine(bits, group, matrix_shape(&shape), scales.float_type()?, streams)
        }
        (Packing::Affine { .. }, None) => return Err("it has scales but no biases".into()),
        _ => return Err("its codes, scales and biases do not belong together".into()),
    };
    Ok((shape, weights.map_err(|error| error.to_string())?))
}

/// Some uploads keep PyTorch's order, so only the shape tells whether a convolution was turned.
fn channels_first(tensor: Tensor) -> Tensor {
    match tensor.shape[..] {
        [outputs, 3, 3, inputs] if tensor.stored_name.ends_with(".conv.weight") => Tensor {
            shape: vec![outputs, inputs, 3, 3],
            inverse: Some(Inverse::Transpose { rows: 9, cols: inputs, cell: 1 }),
            ..tensor
        },
        [channels, taps, 1] if tensor.stored_name.ends_with("conv1d.weight") => {
            Tensor { shape: vec![channels, 1, taps], ..tensor }
        }
        _ => tensor,
    }
}
