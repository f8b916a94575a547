//! A damaged file is told from one that is missing or unsupported.

use std::fs;
use std::path::Path;

use super::gguf_writer::{Gguf, text};
use super::{copy_of, edit_json, on_cpu};
use crate::{Engine, Error};

#[track_caller]
fn is_damaged(model: &Path) -> bool {
    let error = Engine::load(model, &on_cpu()).err().expect("the model is refused");
    assert!(matches!(error, Error::Checkpoint { .. }), "{error}");
    error.is_damaged_file()
}

#[test]
fn a_file_that_is_cut_off_or_garbled_is_damaged_and_a_missing_one_is_not() {
    for name in ["model.safetensors", "config.json", "tokenizer.json"] {
        let model = copy_of("toy");
        let file = model.path().join(name);
        let whole = fs::read(&file).unwrap();
        for bytes in [&whole[..whole.len() / 2], &whole[..20], &[], &[0; 100]] {
            fs::write(&file, bytes).unwrap();
            assert!(is_damaged(model.path()), "{name} of {} bytes", bytes.len());
        }
        fs::remove_file(&file).unwrap();
        assert!(!is_damaged(model.path()), "{name}");
    }
}

#[test]
fn a_gguf_that_is_cut_off_is_damaged() {
    let folder = tempfile::tempdir().unwrap();
    let (file, whole) = (folder.path().join("toy.gguf"), Gguf::toy().bytes());
    for length in [2000, whole.len() - 100] {
        fs::write(&file, &whole[..length]).unwrap();
        assert!(is_damaged(&file), "{length}");
    }
}

#[test]
fn another_architecture_is_not_damage() {
    let model = copy_of("toy");
    edit_json(&model.path().join("config.json"), |config| config["model_type"] = "llama".into());
    assert!(!is_damaged(model.path()));

    let file = model.path().join("other.gguf");
    fs::write(&file, Gguf::toy().with("general.architecture", text("llama")).bytes()).unwrap();
    assert!(!is_damaged(&file));
}
