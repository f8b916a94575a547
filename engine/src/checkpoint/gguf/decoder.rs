//! The decoder's settings as `config.json` would have them, from GGUF's keys and tensors.

use serde_json::{Map, Value, json};

use super::metadata::Metadata;
use super::{Stored, find};

const MAX_LAYERS: usize = 1024;

pub(super) const ROPE_DIVISORS: &str = "rope_freqs.weight";

/// `architecture` is the first word of the keys.
pub(super) fn config(keys: &Metadata, architecture: &str, stored: &Stored) -> Result<Value, String> {
    let key = |name: &str| format!("{architecture}.{name}");
    let layers = keys.count(&key("block_count"))?;
    if !(1..=MAX_LAYERS).contains(&layers) {
        return Err(format!("its {architecture}.block_count cannot be {layers}"));
    }
    let slides = keys.per_layer(&key("attention.sliding_window_pattern"), layers)?;
    let kv_heads = keys.per_layer(&key("attention.head_count_kv"), layers)?;
    let mlp_sizes = keys.per_layer(&key("feed_forward_length"), layers)?;
    let overrides = |layer: usize| {
        (
            layer.to_string(),
            json!({ "num_key_value_heads": kv_heads[layer], "intermediate_size": mlp_sizes[layer] }),
        )
    };
    let layer_type = |&slides: &usize| if slides == 0 { "full_attention" } else { "sliding_attention" };
    let first_full = slides.iter().position(|&slides| slides == 0);
    let full_head = keys.count(&key("attention.key_length"))?;
    let per_layer_size = keys.count_or(&key("embedding_length_per_layer_input"), 0)?;
    let experts = keys.count_or(&key("expert_count"), 0)?;
    Ok(json!({
        "vocab_size": find(stored, "token_embd.weight")?.shape.first(),
        "hidden_size": keys.count(&key("embedding_length"))?,
        "max_position_embeddings": keys.count(&key("context_length"))?,
        "num_hidden_layers": layers,
        "layer_types": slides.iter().map(layer_type).collect::<Value>(),
        "per_layer_config": (0..layers).map(overrides).collect::<Map<_, _>>(),
        "intermediate_size": mlp_sizes[0],
        "num_key_value_heads": kv_heads[0],
        "num_attention_heads": keys.count(&key("attention.head_count"))?,
        "head_dim": keys.count(&key("attention.key_length_swa"))?,
        "global_head_dim": full_head,
        "sliding_window": keys.count(&key("attention.sliding_window"))?,
        "rope_parameters": {
            "sliding_attention": { "rope_type": "default", "rope_theta": keys.number(&key("rope.freq_base_swa"))? },
            "full_attention": {
                "rope_type": "proportional",
                "rope_theta": keys.number(&key("rope.freq_base"))?,
                "partial_rotary_factor": turning_share(stored, full_head / 2)?,
            },
        },
        "num_kv_shared_layers": keys.count_or(&key("attention.shared_kv_layers"), 0)?,
        "hidden_size_per_layer_input": per_layer_size,
        "enable_moe_block": experts > 0,
        "num_experts": experts,
        "top_k_experts": keys.count_or(&key("expert_used_count"), 0)?,
        "moe_intermediate_size": keys.count_or(&key("expert_feed_forward_length"), 0)?,
        "rms_norm_eps": keys.number(&key("attention.layer_norm_rms_epsilon"))?,
        "final_logit_softcapping": keys.number(&key("final_logit_softcapping")).ok().filter(|&cap| cap > 0.0),
        // No key records the rest.
        "hidden_activation": "gelu_pytorch_tanh",
        "tie_word_embeddings": !stored.contains_key("output.weight"),
        "attention_k_eq_v": first_full.is_some_and(|layer| !stored.contains_key(&format!("blk.{layer}.attn_v.weight"))),
        "use_bidirectional_attention": (per_layer_size == 0).then_some("vision"),
    }))
}

/// The stop ids and the sampling that the model was published with, as `generation_config.json` would have them.
pub(super) fn generation(keys: &Metadata) -> Value {
    let stops = ["eos", "eot"].map(|name| keys.count(&format!("tokenizer.ggml.{name}_token_id")));
    let suppressed = keys.numbers("tokenizer.ggml.suppress_tokens").into_iter().flatten();
    json!({
        "eos_token_id": stops.into_iter().flatten().collect::<Value>(),
        "suppress_tokens": suppressed.map(|id| id as u32).collect::<Value>(),
        "temperature": keys.number("general.sampling.temp").ok(),
        "top_k": keys.count("general.sampling.top_k").ok(),
        "top_p": keys.number("general.sampling.top_p").ok(),
    })
}

/// GGUF stops a full layer's later pairs from turning by dividing their frequencies by 1e30.
fn turning_share(stored: &Stored, pairs: usize) -> Result<f64, String> {
    let tensor = find(stored, ROPE_DIVISORS)?;
    let unusable = || format!("the tensor {ROPE_DIVISORS} does not describe Gemma 4's RoPE");
    let divisors = tensor.weights.as_ref().ok().filter(|_| tensor.shape == [pairs] && pairs <= 1 << 12);
    let divisors = divisors.ok_or_else(unusable)?.to_f32();
    let turning = divisors.iter().take_while(|&&divisor| divisor == 1.0).count();
    if !divisors[turning..].iter().all(|&divisor| divisor > 1e15) {
        return Err(unusable());
    }
    // The count is got back by rounding down, so aim for the middle.
    Ok((turning as f64 + 0.5) / pairs as f64)
}
