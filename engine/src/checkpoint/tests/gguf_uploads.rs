//! GGUF files as other people convert them. `.ci/checks/llama-cpp` has those that llama.cpp's own tools make.

use std::path::PathBuf;

use tempfile::TempDir;

use super::gguf_writer::{Gguf, Tensor, texts};
use super::{assert_answers_alike, hello, on_cpu};
use crate::Engine;
use crate::checkpoint::Checkpoint;
use crate::prompt::Vocabulary;
use crate::testing::checkpoint;

const TOY: &str = "toy-Q8_0/toy-Q8_0.gguf";
const TOKENS: &str = "tokenizer.ggml.tokens";
const MERGES: &str = "tokenizer.ggml.merges";

fn written(file: &Gguf) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("upload.gguf");
    file.write(&path);
    (folder, path)
}

fn vocabulary(tokens: &[String], merges: &[String]) -> Vocabulary {
    let (_folder, path) = written(&Gguf::toy().with(TOKENS, texts(tokens)).with(MERGES, texts(merges)));
    Vocabulary::new(Checkpoint::open(&path).unwrap().tokenizer().unwrap()).unwrap()
}

#[test]
fn without_a_template_it_answers_and_says_so() {
    let (_folder, path) = written(&Gguf::toy().without("tokenizer.chat_template"));
    assert_answers_alike(&path, TOY, &hello());
    assert!(Engine::load(&path, &on_cpu()).unwrap().info().notices.concat().contains("no chat template"));
}

#[test]
fn fused_queries_keys_and_values_give_the_same_answer() {
    let mut toy = Gguf::toy();
    for layer in 0..2 {
        let parts = ["q", "k", "v"].map(|part| {
            let at = toy
                .tensors
                .iter()
                .position(|tensor| tensor.name == format!("blk.{layer}.attn_{part}.weight"));
            toy.tensors.remove(at.unwrap())
        });
        toy.tensors.push(Tensor {
            name: format!("blk.{layer}.attn_qkv.weight"),
            shape: vec![parts[0].shape[0], parts.iter().map(|part| part.shape[1]).sum()],
            kind: parts[0].kind,
            data: parts.iter().flat_map(|part| part.data.clone()).collect(),
        });
    }
    let (_folder, path) = written(&toy);
    assert_answers_alike(&path, TOY, &hello());
}

#[test]
fn a_matrixs_own_scale_multiplies_it_and_that_of_its_input_does_not() {
    let scaled = Gguf::toy().adding("blk.0.ffn_up.scale", &[0.25]).adding("blk.0.ffn_up.input_scale", &[9.0]);
    let (_folder, path) = written(&scaled);
    let up = |checkpoint: Checkpoint| {
        let mut tensors = checkpoint.tensors.iter();
        tensors
            .find(|(name, _)| *name == "model.language_model.layers.0.mlp.up_proj.weight")
            .unwrap()
            .1
            .to_f32()
    };
    let expected: Vec<f32> = up(checkpoint(TOY)).iter().map(|value| value * 0.25).collect();
    assert_eq!(up(Checkpoint::open(&path).unwrap()), expected);
}

#[test]
fn both_ids_of_a_repeated_token_decode_and_text_takes_the_first() {
    let (mut tokens, merges) = (Gguf::toy().texts(TOKENS), Gguf::toy().texts(MERGES));
    let id_of = |merge: &String| tokens.iter().position(|token| *token == merge.replace(' ', "")).unwrap();
    let ids = [id_of(&merges[0]), id_of(&merges[1])];
    let (first, later) = (ids[0].min(ids[1]), ids[0].max(ids[1]));
    // The merge that made the later token now leads nowhere.
    tokens[later] = tokens[first].clone();
    let (vocabulary, text) = (vocabulary(&tokens, &merges), tokens[first].replace('▁', " "));
    assert_eq!(vocabulary.decode(&[later as u32, first as u32]), text.repeat(2));
    assert_eq!(vocabulary.encode(&text).unwrap(), [first as u32]);
}

#[test]
fn a_token_that_lost_its_byte_order_mark_does_not_stand_for_the_character_after_it() {
    let (mut tokens, mut merges) = (Gguf::toy().texts(TOKENS), Gguf::toy().texts(MERGES));
    let character = tokens.iter().rposition(|token| token.len() == 1).unwrap();
    let impostor = tokens.iter().position(|token| token.len() > 4 && !token.starts_with('<')).unwrap();
    assert!(impostor < character);
    tokens[impostor] = tokens[character].clone();
    merges.push(format!("\u{feff} {}", tokens[character]));
    let vocabulary = vocabulary(&tokens, &merges);
    assert_eq!(vocabulary.encode(&tokens[character]).unwrap(), [character as u32]);
    assert_eq!(vocabulary.decode(&[impostor as u32]), tokens[character]);
}
