//! Matrices that a converter stored in pieces, or several to a tensor.

use super::{Stored, find};
use crate::checkpoint::tensors::Tensor;

/// A router's `.scale` and that of the experts' last matrix are tensors of the model itself.
const OWN_SCALES: [&str; 2] = [".ffn_gate_inp.scale", ".ffn_down_exps.scale"];

/// For engines that compute with activations or a cache of 4 or 8 bits.
const ACTIVATION_SCALES: [&str; 3] = [".input_scale", ".k_scale", ".v_scale"];

const FUSED: &str = "attn_qkv.weight";

/// The tensor that stands for `name` once [`restore`] has run. `None` if it is dropped.
pub(super) fn restored_name(name: &str) -> Option<String> {
    if is_activation_scale(name) {
        return None;
    }
    Some(scaled_matrix(name).unwrap_or_else(|| name.into()).replace(FUSED, "attn_q.weight"))
}

/// Leaves one tensor for each of the model's matrices.
pub(super) fn restore(stored: &mut Stored) -> Result<(), String> {
    stored.retain(|name, _| !is_activation_scale(name));
    let names: Vec<String> = stored.keys().cloned().collect();
    for name in &names {
        if let Some(matrix) = scaled_matrix(name) {
            fold_scale(stored, name, &matrix)?;
        }
    }
    for name in &names {
        if let Some(layer) = name.strip_suffix(FUSED) {
            split_qkv(stored, layer)?;
        }
    }
    Ok(())
}

fn is_activation_scale(name: &str) -> bool {
    ACTIVATION_SCALES.iter().any(|suffix| name.ends_with(suffix))
}

fn scaled_matrix(name: &str) -> Option<String> {
    if OWN_SCALES.iter().any(|suffix| name.ends_with(suffix)) {
        return None;
    }
    name.strip_suffix(".scale").map(|module| format!("{module}.weight"))
}

/// NVFP4 has a second scale for the whole matrix, or for each expert.
fn fold_scale(stored: &mut Stored, scale: &str, matrix: &str) -> Result<(), String> {
    let unusable = |cause: &str| format!("the tensor {scale} is unusable: {cause}");
    let (factors, tensor) = (find(stored, scale)?, find(stored, matrix)?);
    let experts = if let [experts, _, _] = tensor.shape[..] { experts } else { 1 };
    if factors.shape != [experts] {
        return Err(unusable(&format!("its shape is {:?}, not [{experts}]", factors.shape)));
    }
    let weights = tensor.weights.clone()?.scaled(&factors.weights.clone()?.to_f32());
    let weights = weights.map_err(|error| unusable(&error.to_string()))?;
    let scaled = Tensor { weights: Ok(weights), ..tensor.clone() };
    stored.insert(matrix.into(), scaled);
    stored.remove(scale);
    Ok(())
}

/// The queries' rows come first, and are as many as the output projection has inputs. Keys and values share the rest.
fn split_qkv(stored: &mut Stored, layer: &str) -> Result<(), String> {
    let name = format!("{layer}{FUSED}");
    let fused = find(stored, &name)?.clone();
    let output = find(stored, &format!("{layer}attn_output.weight"))?;
    let (rows, cols, queries) = match (&fused.shape[..], &output.shape[..]) {
        (&[rows, cols], &[_, queries]) if rows > queries && (rows - queries).is_multiple_of(2) => {
            (rows, cols, queries)
        }
        (shape, _) => return Err(format!("the tensor {name} cannot have the shape {shape:?}")),
    };
    let values = queries + (rows - queries) / 2;
    for (part, rows) in [("q", 0..queries), ("k", queries..values), ("v", values..rows)] {
        let shape = vec![rows.len(), cols];
        let weights = fused.weights.clone().map(|weights| weights.slice_rows(rows));
        if let Some(twin) =
            stored.insert(format!("{layer}attn_{part}.weight"), Tensor { shape, weights, ..fused.clone() })
        {
            return Err(format!("the tensor {} is stored twice", twin.stored_name));
        }
    }
    stored.remove(&name);
    Ok(())
}
