use std::fs;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::{Value, json};

use super::{HEARS, SEES, answer, assert_is_the_toy, assert_refused, copy_of, edit_json, on_cpu};
use crate::checkpoint::Checkpoint;
use crate::testing::{checkpoint, fixture};
use crate::{Engine, inspect};

const TOY: &str = "toy-mlx-4bit";
const UP: &str = "language_model.model.layers.0.mlp.up_proj";

fn edit_config(folder: &Path, edit: impl FnOnce(&mut Value)) {
    edit_json(&folder.join("config.json"), edit);
}

/// Keeps the toy's tensors that pass `keep`, and adds these.
fn rewrite(folder: &Path, keep: impl Fn(&str) -> bool, added: Vec<(String, TensorView)>) {
    let bytes = fs::read(fixture("checkpoints").join(TOY).join("model.safetensors")).unwrap();
    let kept = SafeTensors::deserialize(&bytes).unwrap().tensors().into_iter().filter(|(name, _)| keep(name));
    fs::write(folder.join("model.safetensors"), safetensors::serialize(kept.chain(added), None).unwrap())
        .unwrap();
}

#[test]
fn the_toy_sees_and_hears() {
    let path = fixture("checkpoints").join(TOY);
    let engine = Engine::load(&path, &on_cpu()).unwrap();
    assert_eq!([answer(&engine, "red-top.png"), answer(&engine, "seven.wav")], [SEES, HEARS]);
    assert_eq!(inspect(path).unwrap().quantization, "MLX 4-bit");
}

#[test]
fn every_tensor_gets_its_name_shape_and_values_back() {
    let converted = checkpoint(TOY);
    assert_is_the_toy(&converted, 0.0, |name| name.contains("language_model"));
    let is_left_out = |name: &str| name.contains("self_attn.") && !converted.tensors.contains(name);
    assert_is_the_toy(&converted, 0.15, is_left_out);
}

#[test]
fn a_module_takes_its_own_bits_and_group_size() {
    let folder = copy_of(TOY);
    for (bits, group) in [(2, 128), (3, 32), (5, 64), (6, 32), (8, 128)] {
        // Every code is the largest, every scale 1 and every bias 1.
        let (codes, ones) = (vec![0xff; 16 * bits], 1f32.to_le_bytes().repeat(128 / group));
        let view = |part, dtype, bytes| {
            let cols = <[u8]>::len(bytes) / 4;
            (format!("{UP}.{part}"), TensorView::new(dtype, vec![1, cols], bytes).unwrap())
        };
        let parts = vec![
            view("weight", Dtype::U32, &codes),
            view("scales", Dtype::F32, &ones),
            view("biases", Dtype::F32, &ones),
        ];
        rewrite(folder.path(), |name| !name.starts_with(UP), parts);
        edit_config(folder.path(), |config| {
            config["quantization"][UP] = json!({ "bits": bits, "group_size": group })
        });
        let tensors = Checkpoint::open(folder.path()).unwrap().tensors;
        let weights = tensors.get("model.language_model.layers.0.mlp.up_proj.weight", &[1, 128]).unwrap();
        assert_eq!(weights.to_f32(), [(1 << bits) as f32; 128]);
    }
}

#[test]
fn a_module_may_hold_four_bit_floats() {
    let folder = copy_of(TOY);
    // Every code stands for 6, and every scale for 2.
    for (mode, group, scale) in [("mxfp4", 32, 128), ("nvfp4", 16, 0x40)] {
        let (codes, scales) = ([0x77; 32], vec![scale; 64 / group]);
        let parts = vec![
            (format!("{UP}.weight"), TensorView::new(Dtype::U32, vec![1, 8], &codes).unwrap()),
            (format!("{UP}.scales"), TensorView::new(Dtype::U8, vec![1, scales.len()], &scales).unwrap()),
        ];
        rewrite(folder.path(), |name| !name.starts_with(UP), parts);
        edit_config(folder.path(), |config| config["quantization"][UP] = json!({ "mode": mode }));
        let tensors = Checkpoint::open(folder.path()).unwrap().tensors;
        let weights = tensors.get("model.language_model.layers.0.mlp.up_proj.weight", &[1, 64]).unwrap();
        assert_eq!(weights.to_f32(), [12.0; 64], "{mode}");
    }
}

#[test]
fn a_conversion_of_the_decoder_alone_is_text_only() {
    let folder = copy_of(TOY);
    rewrite(folder.path(), |name| name.starts_with("language_model."), Vec::new());
    let info = Engine::load(folder.path(), &on_cpu()).unwrap().info();
    assert!(!info.sees && !info.hears && info.notices.concat().contains("leaves out the model's vision"));
}

#[test]
fn what_cannot_be_run_is_refused_by_name() {
    let configs = [
        ("quantization", json!({ "bits": 4, "group_size": 32, "mode": "mxfp8" }), ["config.json", "mxfp8"]),
        ("quantization", json!({ "bits": 4, "group_size": 64, UP: { "bits": 8 } }), [UP, "config's 8 bits"]),
        ("quantization", json!({ "group_size": 64 }), ["config.json", "does not say"]),
        ("quantization_config", json!({ "quant_method": "awq" }), ["config.json", "quantised with awq"]),
        ("model_type", json!("llava"), ["config.json", "architecture is llava"]),
    ];
    for (key, value, words) in configs {
        let folder = copy_of(TOY);
        edit_config(folder.path(), |config| config[key] = value);
        assert_refused(folder.path(), &words);
    }
    let folder = copy_of(TOY);
    let weights = folder.path().join("model.safetensors");
    rewrite(folder.path(), |name| name != format!("{UP}.biases"), Vec::new());
    assert_refused(folder.path(), &["model.safetensors", UP, "no biases"]);
    assert_refused(&weights, &["choose the folder"]);
    fs::write(&weights, &fs::read(&weights).unwrap()[..500_000]).unwrap();
    assert_refused(folder.path(), &["model.safetensors", "cut off"]);
    fs::remove_file(&weights).unwrap();
    assert_refused(folder.path(), &["model.safetensors", "missing"]);
}

#[test]
fn an_index_left_from_before_the_conversion_is_passed_over() {
    let folder = copy_of(TOY);
    let index = json!({ "weight_map": { "a": "model-00001-of-00002.safetensors" } });
    fs::write(folder.path().join("model.safetensors.index.json"), index.to_string()).unwrap();
    assert!(inspect(folder.path()).is_ok());
    fs::remove_file(folder.path().join("model.safetensors")).unwrap();
    assert_refused(folder.path(), &["model-00001-of-00002.safetensors", "missing"]);
}
