//! The encoders' settings and tensors, from an mmproj file.
//!
//! Sizes come from the tensors wherever they can, as some of the keys hold dummies. Settings that GGUF does
//! not record have the one value that every published Gemma 4 gives them.

use serde_json::{Value, json};

use super::file::File;
use super::metadata::Metadata;
use super::{Stored, by_name, find, names};
use crate::checkpoint::tensors::{Inverse, Tensor};
use crate::error::Result;

const EPS: f64 = 1e-6;

pub(super) struct Encoders {
    /// The width of the decoder that they feed.
    pub width: usize,
    pub is_encoder_free: bool,
    pub vision: Option<Value>,
    pub audio: Option<Value>,
    /// By Hugging Face's names.
    pub tensors: Vec<(String, Tensor)>,
}

impl Encoders {
    pub fn read(file: &File) -> Result<Self> {
        Self::new(&file.metadata, by_name(file.tensors()?)?).map_err(|cause| file.source.error(cause))
    }

    fn new(keys: &Metadata, stored: Stored) -> Result<Self, String> {
        let kind = |encoder: &str| {
            let own = keys.text(&format!("clip.{encoder}.projector_type"));
            let is_present = keys.count(&format!("clip.has_{encoder}_encoder")) == Ok(1);
            own.or_else(|_| keys.text("clip.projector_type")).ok().filter(|_| is_present)
        };
        let kinds = [kind("vision"), kind("audio")];
        let (is_encoder_free, vision, audio) = match kinds {
            [None, None] => return Err("it holds no encoder".into()),
            [vision @ (None | Some("gemma4v")), audio @ (None | Some("gemma4a"))] => (
                false,
                vision.map(|_| vision_tower(keys, &stored)).transpose()?,
                audio.map(|_| audio_tower(keys, &stored)).transpose()?,
            ),
            [vision @ (None | Some("gemma4uv")), audio @ (None | Some("gemma4ua"))] => (
                true,
                vision.map(|_| patches(&stored)).transpose()?,
                audio.map(|_| waves(&stored)).transpose()?,
            ),
            _ => {
                let kinds: Vec<_> = kinds.into_iter().flatten().collect();
                return Err(format!("its projector is {:.40}, not Gemma 4's", kinds.join(" and ")));
            }
        };
        let projection =
            if vision.is_some() { "mm.input_projection.weight" } else { "mm.a.input_projection.weight" };
        let [width, _] = shape(&stored, projection)?;
        let tensors = stored.into_iter().filter_map(|(name, tensor)| {
            Some((names::in_projector(&name, is_encoder_free)?, as_original(tensor, is_encoder_free)))
        });
        Ok(Self { width, is_encoder_free, vision, audio, tensors: tensors.collect() })
    }
}

fn vision_tower(keys: &Metadata, stored: &Stored) -> Result<Value, String> {
    let [hidden, _, patch, _] = shape(stored, "v.patch_embd.weight")?;
    let [_, positions, _] = shape(stored, "v.position_embd.weight")?;
    let [head_dim] = shape(stored, "v.blk.0.attn_q_norm.weight")?;
    let outputs = |module| shape(stored, &format!("v.blk.0.{module}.weight")).map(|[outputs, _]| outputs);
    Ok(json!({
        "hidden_size": hidden,
        "intermediate_size": outputs("ffn_up")?,
        "num_hidden_layers": layers(keys, stored, "vision")?,
        "num_attention_heads": outputs("attn_q")? / head_dim,
        "num_key_value_heads": outputs("attn_k")? / head_dim,
        "head_dim": head_dim,
        "patch_size": patch,
        "position_embedding_size": positions,
        "standardize": stored.contains_key("v.std_bias"),
        "use_clipped_linears": stored.contains_key("v.blk.0.attn_q.input_min"),
        "rms_norm_eps": keys.number("clip.vision.attention.layer_norm_epsilon").unwrap_or(EPS),
        "pooling_kernel_size": keys.count_or("clip.vision.projector.scale_factor", 3)?,
        "hidden_activation": "gelu_pytorch_tanh",
        "rope_parameters": { "rope_theta": 100.0 },
    }))
}

fn audio_tower(keys: &Metadata, stored: &Stored) -> Result<Value, String> {
    let [outputs, hidden] = shape(stored, "a.pre_encode.out.weight")?;
    let [head_dim] = shape(stored, "a.blk.0.per_dim_scale.weight")?;
    let [second, first, _, _] = shape(stored, "a.conv1d.1.weight")?;
    Ok(json!({
        "hidden_size": hidden,
        "num_hidden_layers": layers(keys, stored, "audio")?,
        "num_attention_heads": hidden / head_dim,
        "conv_kernel_size": find(stored, "a.blk.0.conv_dw.weight")?.shape.last(),
        "subsampling_conv_channels": [first, second],
        "output_proj_dims": outputs,
        "use_clipped_linears": stored.contains_key("a.blk.0.attn_q.input_min"),
        // Early conversions wrote 1e-5 by mistake, so the key is not to be trusted.
        "rms_norm_eps": EPS,
        "attention_context_left": 13,
        "attention_logit_cap": 50.0,
        "hidden_act": "silu",
        "residual_weight": 0.5,
    }))
}

fn patches(stored: &Stored) -> Result<Value, String> {
    let [pixels] = shape(stored, "v.patch_norm.1.weight")?;
    let [_, positions, width] = shape(stored, "v.position_embd.weight")?;
    Ok(json!({
        "mm_embed_dim": width,
        "mm_posemb_size": positions,
        "patch_size": (pixels / 3).isqrt(),
        "pooling_kernel_size": 1,
        "rms_norm_eps": EPS,
    }))
}

fn waves(stored: &Stored) -> Result<Value, String> {
    let [_, samples] = shape(stored, "mm.a.input_projection.weight")?;
    Ok(json!({ "audio_samples_per_token": samples, "rms_norm_eps": EPS }))
}

fn layers(keys: &Metadata, stored: &Stored, encoder: &str) -> Result<usize, String> {
    let key = format!("clip.{encoder}.block_count");
    let has_layer = |index: &usize| stored.contains_key(&format!("{encoder:.1}.blk.{index}.ln2.weight"));
    match (keys.count(&key)?, (0..).take_while(has_layer).count()) {
        (said, found) if said == found => Ok(found),
        (said, found) => Err(format!("its {key} is {said}, but it holds {found} layers")),
    }
}

/// No axis is empty, as the file would have been refused.
fn shape<const N: usize>(stored: &Stored, name: &str) -> Result<[usize; N], String> {
    let shape = &find(stored, name)?.shape;
    shape[..].try_into().map_err(|_| format!("the tensor {name} cannot have the shape {shape:?}"))
}

/// Gives back the shape and the values of the few tensors that the converter changes.
fn as_original(tensor: Tensor, is_encoder_free: bool) -> Tensor {
    let interleave = |values: usize| Some(Inverse::Transpose { rows: 3, cols: values / 3, cell: 1 });
    let name = tensor.stored_name.as_str();
    let (shape, inverse) = match (name, &tensor.shape[..]) {
        ("v.patch_embd.weight", &[width, 3, high, wide]) => {
            (vec![width, 3 * high * wide], interleave(3 * high * wide))
        }
        ("v.patch_embd.weight" | "v.patch_norm.1.weight" | "v.patch_norm.1.bias", shape @ &[.., values])
            if values.is_multiple_of(3) =>
        {
            (shape.to_vec(), interleave(values))
        }
        ("v.position_embd.weight", &[2, positions, width]) if is_encoder_free => {
            (vec![positions, 2, width], Some(Inverse::Transpose { rows: 2, cols: positions, cell: width }))
        }
        (_, &[channels, taps]) if name.ends_with(".conv_dw.weight") => (vec![channels, 1, taps], None),
        (_, shape) if name.ends_with(".per_dim_scale.weight") => (shape.to_vec(), Some(Inverse::Softplus)),
        (_, [1]) if names::BOUNDS.iter().any(|bound| name.ends_with(bound)) => (Vec::new(), None),
        _ => return tensor,
    };
    Tensor { shape, inverse, ..tensor }
}
