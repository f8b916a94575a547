use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;

use super::gguf_writer::{Gguf, count, text};
use super::{HEARS, SEES, answer, assert_is_the_toy, assert_refused, on_cpu};
use crate::checkpoint::Checkpoint;
use crate::prompt::Vocabulary;
use crate::testing::{checkpoint, fixture, seeded, vocabulary};
use crate::{Attachment, Engine, inspect};

const TOY: &str = "toy-Q8_0/toy-Q8_0.gguf";
const UP: &str = "blk.0.ffn_up.weight";

fn toy_in(folder: &Path, name: &str) -> PathBuf {
    Gguf::toy().write(folder.join(name));
    folder.join(name)
}

/// An mmproj for a decoder of half the toy's width.
fn narrow_mmproj() -> Gguf {
    Gguf::mmproj().changing("mm.input_projection.weight", |tensor| {
        tensor.shape[1] /= 2;
        tensor.data.truncate(tensor.data.len() / 2);
    })
}

/// The toy in three parts, of which the first holds only keys.
fn split_toy_in(folder: &Path) -> [PathBuf; 3] {
    let toy = Gguf::toy();
    let parts = [&[][..], &toy.tensors[..20], &toy.tensors[20..]];
    std::array::from_fn(|index| {
        let keys = if index == 0 { toy.keys.clone() } else { Vec::new() };
        let path = folder.join(format!("toy-Q8_0-0000{}-of-00003.gguf", index + 1));
        Gguf { keys, tensors: parts[index].to_vec() }
            .with("split.no", count(index as u32))
            .with("split.count", count(3))
            .with("split.tensors.count", count(toy.tensors.len() as u32))
            .write(&path);
        path
    })
}

#[test]
fn the_toy_sees_and_hears() {
    let engine = Engine::load(fixture("checkpoints").join(TOY), &on_cpu()).unwrap();
    assert_eq!([answer(&engine, "red-top.png"), answer(&engine, "seven.wav")], [SEES, HEARS]);
    assert_eq!(engine.info().notices, [""; 0]);
}

#[test]
fn every_tensor_gets_its_name_shape_and_values_back() {
    // The conversion moves `<pad>` to the first row of the tables.
    assert_is_the_toy(&checkpoint(TOY), 0.005, |name| name.contains("embed_tokens"));
}

#[test]
fn the_summary_counts_both_files_and_names_the_quantisation() {
    let summary = inspect(fixture("checkpoints").join(TOY)).unwrap();
    assert_eq!((&*summary.name, &*summary.quantization), ("toy-Q8_0", "Q8_0"));
    assert_eq!(summary.file_bytes as usize, Gguf::toy().bytes().len() + Gguf::mmproj().bytes().len());
    assert_eq!(inspect(fixture("checkpoints/toy")).unwrap().quantization, "BF16");

    let folder = tempfile::tempdir().unwrap();
    Gguf::toy().with("general.file_type", count(15)).write(folder.path().join("mix.gguf"));
    assert_eq!(inspect(folder.path().join("mix.gguf")).unwrap().quantization, "Q4_K_M");
}

#[test]
fn the_tokenizer_is_that_of_tokenizer_json() {
    let (original, converted) = (vocabulary("toy"), vocabulary(TOY));
    let tokenizers = ["toy", TOY].map(|name| checkpoint(name).tokenizer().unwrap());
    let spelling = |which: usize, ids: Vec<u32>| -> Vec<_> {
        ids.into_iter().map(|id| tokenizers[which].id_to_token(id)).collect()
    };
    proptest!(seeded(200), |(text in r"( |\n|the |red|<bos>|<\|turn>|<\|channel>|[a-z<>|]|\PC){0,30}")| {
        let ids = converted.encode(&text).unwrap();
        prop_assert_eq!(converted.decode(&ids), text.replace('▁', " "));
        prop_assert_eq!(spelling(1, ids), spelling(0, original.encode(&text).unwrap()));
        let marked_up = [&original, &converted].map(|vocabulary| vocabulary.encode_marked_up(&text));
        prop_assert_eq!(spelling(1, marked_up[1].clone()), spelling(0, marked_up[0].clone()));
    });
}

#[test]
fn special_tokens_that_are_typed_as_ordinary_are_still_special() {
    let mut toy = Gguf::toy();
    let (_, types) = toy.keys.iter_mut().find(|(key, _)| key == "tokenizer.ggml.token_type").unwrap();
    types[16..].chunks_mut(4).for_each(|kind| kind[0] = 1);
    let folder = tempfile::tempdir().unwrap();
    toy.write(folder.path().join("toy.gguf"));
    let tokenizer = Checkpoint::open(&folder.path().join("toy.gguf")).unwrap().tokenizer().unwrap();
    let converted = Vocabulary::new(tokenizer).unwrap();
    assert!(vocabulary("toy").control_texts().all(|text| converted.control(text).is_some()));
}

#[test]
fn without_an_mmproj_it_is_text_only_and_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let model = toy_in(folder.path(), "toy.gguf");
    let picture = Attachment::open(fixture("media/red-top.png")).unwrap();
    let assert_says = |cause: &str| {
        let engine = Engine::load(&model, &on_cpu()).unwrap();
        assert!(!engine.info().sees && !engine.info().hears);
        for message in [engine.info().notices.concat(), engine.accepts(&picture).unwrap_err().to_string()] {
            assert!(message.contains("text-only") && message.contains(cause), "{message}");
        }
    };
    assert_says("no mmproj");
    let mmproj = folder.path().join("toy-mmproj.gguf");
    narrow_mmproj().write(&mmproj);
    assert_says("toy-mmproj.gguf is for a model of width 32");
    fs::write(&mmproj, &Gguf::mmproj().bytes()[..100_000]).unwrap();
    assert_says("toy-mmproj.gguf: the file ends inside");
    Gguf::mmproj().with("clip.vision.projector_type", text("gemma3")).write(&mmproj);
    assert_says("its projector is gemma3");
    Gguf::mmproj().with("clip.audio.block_count", count(0)).write(&mmproj);
    assert_says("clip.audio.block_count is 0");
}

#[test]
fn the_mmproj_is_chosen_by_width_and_then_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let model = toy_in(folder.path(), "toy-tuned-Q8_0.gguf");
    let senses = || inspect(&model).map(|summary| (summary.sees, summary.hears)).unwrap();
    narrow_mmproj().write(folder.path().join("mmproj-toy-tuned-Q8_0.gguf"));
    fs::write(folder.path().join("a-mmproj.gguf"), "damaged").unwrap();
    Gguf::mmproj().write(folder.path().join("toy-MMPROJ.gguf"));
    assert_eq!(senses(), (true, true));
    Gguf::mmproj().without("clip.has_audio_encoder").write(folder.path().join("toy-tuned-mmproj.gguf"));
    assert_eq!(senses(), (true, false));
}

#[test]
fn a_split_model_opens_from_any_part_and_finds_the_mmproj_above_its_folder() {
    let repo = tempfile::tempdir().unwrap();
    fs::create_dir(repo.path().join("Q8_0")).unwrap();
    let parts = split_toy_in(&repo.path().join("Q8_0"));
    Gguf::mmproj().write(repo.path().join("mmproj-F16.gguf"));
    assert!(parts.iter().all(|part| inspect(part).unwrap().name == "toy-Q8_0"));
    assert_eq!(answer(&Engine::load(&parts[0], &on_cpu()).unwrap(), "seven.wav"), HEARS);
}

#[test]
fn a_missing_or_misplaced_part_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second, third] = split_toy_in(folder.path());
    fs::copy(&second, &third).unwrap();
    assert_refused(&first, &["00003-of-00003.gguf", "not part 3 of 3"]);
    fs::remove_file(&second).unwrap();
    assert_refused(&first, &["00002-of-00003.gguf", "missing"]);
}

#[test]
fn what_cannot_be_run_is_refused_by_name() {
    let toy = Gguf::toy;
    let files = [
        (toy().with("general.architecture", text("qwen3")), "architecture is qwen3"),
        (Gguf::mmproj(), "this is an mmproj"),
        (toy().changing(UP, |up| up.kind = 16), "blk.0.ffn_up.weight has the type IQ2_XXS"),
        (toy().changing(UP, |up| up.kind = 999), "the type number 999"),
        (toy().changing(UP, |up| up.kind = 2), "where blk.0.ffn_up.weight ends"),
        (toy().changing(UP, |up| up.shape[1] *= 2), "where blk.0.ffn_up.weight ends"),
        (toy().changing(UP, |up| up.shape[0] += 1), "blk.0.ffn_up.weight cannot have the shape"),
        (toy().changing(UP, |up| up.shape = vec![1 << 40; 2]), "blk.0.ffn_up.weight cannot have the shape"),
        (toy().changing(UP, |up| up.shape = vec![32; 5]), "5 axes"),
        (toy().changing(UP, |up| up.name = "blk.0.ffn_up.bias".into()), "blk.0.ffn_up.bias is no part"),
        (
            toy().changing(UP, |up| up.name = "blk.0.ffn_gate.scale".into()),
            "blk.0.ffn_gate.scale is unusable",
        ),
        (toy().changing(UP, |up| up.name = "blk.0.attn_qkv.weight".into()), "blk.0.attn_q"),
        (toy().changing(UP, |up| up.name = "blk.0.ffn_gate.weight".into()), "stored twice"),
        (toy().without(UP), "layers.0.mlp.up_proj.weight is missing"),
        (toy().changing("rope_freqs.weight", |rope| rope.data.fill(0)), "rope_freqs.weight"),
        (toy().without("gemma4.attention.sliding_window"), "lacks gemma4.attention.sliding_window"),
        (toy().with("gemma4.block_count", count(u32::MAX)), "gemma4.block_count cannot be"),
        (toy().with("gemma4.block_count", count(2)), "for 2 layers"),
        (toy().with("gemma4.embedding_length", text("wide")), "embedding_length is not a number"),
        (toy().with("gemma4.embedding_length", count(256)), "its shape is [64]"),
        (toy().with("general.alignment", count(0)), "alignment cannot be 0"),
        (toy().with("tokenizer.ggml.model", text("llama")), "its tokenizer is llama"),
        (toy().with("tokenizer.ggml.merges", text(&"long ".repeat(99))), "merge 0 is damaged"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("odd.gguf");
    for (file, cause) in files {
        file.write(&path);
        assert_refused(&path, &["odd.gguf", cause]);
    }
    assert_refused(folder.path(), &["folder of GGUF files"]);
}

#[test]
fn what_is_no_whole_gguf_file_is_refused() {
    let whole = Gguf::toy().bytes();
    let with = |at: usize, bytes: &[u8]| [&whole[..at], bytes, &whole[at + bytes.len()..]].concat();
    let files = [
        (Vec::new(), "empty"),
        (b"version https://git-lfs.github.com/spec/v1".to_vec(), "Git LFS"),
        (b"<html>".to_vec(), "not a GGUF file"),
        (whole[..2000].to_vec(), "cut off"),
        (whole[..whole.len() - 100].to_vec(), "cut off"),
        (with(4, &[9]), "version is 9"),
        (with(4, &[0, 0, 0, 3]), "big-endian"),
        (with(8, &[0xff; 8]), "claims 18446744073709551615 tensors"),
        (with(24, &[0xff; 8]), "past the end"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("odd.gguf");
    for (bytes, cause) in files {
        fs::write(&path, bytes).unwrap();
        assert_refused(&path, &["odd.gguf", cause]);
    }
}
