//! What is refused before a download.

use std::fs;
use std::io::{self, Read};

use serde_json::{Value, json};

use super::gguf_writer::{Gguf, count, text};
use crate::testing::fixture;
use crate::{check_config, check_gguf_header};

const UP: &str = "blk.0.ffn_up.weight";

fn config_of(name: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture("checkpoints").join(name).join("config.json")).unwrap()).unwrap()
}

#[test]
fn a_config_passes_if_its_model_can_run() {
    let configs = ["toy", "unified", "toy-mlx-4bit", "edge-assistant"].map(config_of);
    for config in configs.into_iter().chain([config_of("edge")["text_config"].take()]) {
        check_config("config.json", format!("\u{feff}{config}").as_bytes()).unwrap();
    }
    let changes = [
        ("model_type", json!("qwen3"), "architecture is qwen3"),
        ("quantization_config", json!({ "quant_method": "awq" }), "quantised with awq"),
        ("quantization", json!({ "bits": 4, "up": { "mode": "mxfp8" } }), "up is quantised as mxfp8"),
        ("text_config", json!({}), "missing field"),
    ];
    for (key, value, cause) in changes {
        let mut config = config_of("toy");
        config[key] = value;
        let message = check_config("config.json", config.to_string().as_bytes()).unwrap_err().to_string();
        assert!(message.starts_with("config.json: ") && message.contains(cause), "{message}");
    }
    assert!(check_config("config.json", b"<html>").is_err());
}

#[test]
fn smolvlm_passes_without_its_processors_file() {
    let layers = json!({
        "vocab_size": 64, "hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1,
        "num_attention_heads": 1, "num_key_value_heads": 1, "head_dim": 64, "max_position_embeddings": 64,
        "hidden_act": "silu", "rms_norm_eps": 1e-5, "rope_theta": 1e5,
        "image_size": 64, "patch_size": 16, "layer_norm_eps": 1e-6,
    });
    let config = json!({
        "model_type": "idefics3", "image_token_id": 1, "scale_factor": 4,
        "text_config": layers, "vision_config": layers,
    });
    check_config("config.json", config.to_string().as_bytes()).unwrap();
}

#[test]
fn a_header_passes_if_its_file_can_run() {
    let later_part = Gguf { keys: Vec::new(), ..Gguf::toy() }.with("split.no", count(1));
    let scaled = Gguf::toy().adding("blk.0.ffn_up.scale", &[2.0]).adding("blk.0.ffn_up.input_scale", &[2.0]);
    let fused = Gguf::toy().changing("blk.0.attn_q.weight", |q| q.name = "blk.0.attn_qkv.weight".into());
    for file in [Gguf::toy(), Gguf::mmproj(), later_part.clone(), scaled, fused] {
        check_gguf_header("a.gguf", &file.header()[..]).unwrap();
    }
    let refused = [
        (Gguf::toy().with("general.architecture", text("dflash")).header(), "architecture is dflash"),
        (Gguf::toy().changing(UP, |up| up.kind = 16).header(), "has the type IQ2_XXS"),
        (later_part.changing(UP, |up| up.kind = 42).header(), "has the type Q2_0"),
        (Gguf::toy().changing(UP, |up| up.name = "v.blk.0.ln1.weight".into()).header(), "no part of Gemma 4"),
        (Gguf::toy().with("tokenizer.ggml.model", text("llama")).header(), "its tokenizer is llama"),
        (Gguf::toy().header()[..9000].to_vec(), "cut off"),
        (b"<html>".to_vec(), "not a GGUF file"),
    ];
    for (bytes, cause) in refused {
        let message = check_gguf_header("a.gguf", &bytes[..]).unwrap_err().to_string();
        assert!(message.starts_with("a.gguf: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn little_more_than_the_header_is_read() {
    let header = Gguf::toy().with("general.description", text(&"long ".repeat(200_000))).header();
    let mut weights = io::repeat(0).take(u64::MAX);
    check_gguf_header("a.gguf", header.chain(&mut weights)).unwrap();
    assert!(u64::MAX - weights.limit() <= header.len() as u64 / 2);
}
