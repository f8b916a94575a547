//! The embedder against what transformers computes, on every backend of this build.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use tempfile::TempDir;

use crate::testing::{fixture, on_cpu};
use crate::{BackendChoice, Cancel, Embedder, Engine, Error, LoadOptions, Quantize};

#[derive(Deserialize)]
struct Case {
    text: String,
    tokens: usize,
    cls: Vec<f32>,
    mean: Vec<f32>,
}

fn cases() -> Vec<Case> {
    serde_json::from_slice(&fs::read(fixture("cases/embedder.json")).unwrap()).unwrap()
}

fn load(options: &LoadOptions) -> Embedder {
    Embedder::load(fixture("checkpoints/embedder"), options).unwrap()
}

fn embed_cases(embedder: &Embedder) -> Vec<Vec<f32>> {
    embedder.embed(&Vec::from_iter(cases().into_iter().map(|case| case.text)), &Cancel::new()).unwrap()
}

fn cosine(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

/// A copy of the embedder, with one file more or another.
fn with_file(name: &str, content: &str) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for file in fs::read_dir(fixture("checkpoints/embedder")).unwrap().flatten() {
        fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
    }
    fs::create_dir_all(copy.path().join(name).parent().unwrap()).unwrap();
    fs::write(copy.path().join(name), content).unwrap();
    copy
}

#[test]
fn the_vectors_are_those_of_transformers() {
    let backends = crate::devices().into_iter().map(|device| device.backend);
    for backend in backends.collect::<std::collections::HashSet<BackendChoice>>() {
        for (quantize, least) in [(Quantize::None, 0.9999), (Quantize::Auto, 0.99)] {
            let embedder = load(&LoadOptions { backend, ..on_cpu(quantize) });
            for (case, vector) in cases().iter().zip(embed_cases(&embedder)) {
                let cosine = cosine(&case.cls, &vector);
                assert!(cosine > least, "{backend} {quantize:?}: {cosine} for {:?}", case.text);
                assert_eq!(embedder.count_tokens(&case.text).unwrap(), Some(case.tokens));
            }
        }
    }
}

#[test]
fn it_pools_as_its_folder_says() {
    for pooling in [
        r#"{"pooling_mode_mean_tokens": true, "pooling_mode_cls_token": false}"#,
        r#"{"pooling_mode": "mean"}"#,
    ] {
        let copy = with_file("1_Pooling/config.json", pooling);
        let vectors = embed_cases(&Embedder::load(copy.path(), &on_cpu(Quantize::None)).unwrap());
        assert!(cases().iter().zip(vectors).all(|(case, vector)| cosine(&case.mean, &vector) > 0.9999));
    }
}

#[test]
fn a_vector_has_the_same_bits_whatever_its_batch_or_the_threads() {
    let together = embed_cases(&load(&LoadOptions { threads: Some(3), ..on_cpu(Quantize::Auto) }));
    let embedder = load(&on_cpu(Quantize::Auto));
    for (case, vector) in cases().iter().zip(together) {
        assert_eq!(embedder.embed(&[&case.text], &Cancel::new()).unwrap(), [vector]);
    }
}

#[test]
fn a_text_that_is_too_long_is_read_as_far_as_it_fits() {
    let (embedder, fitting) = (load(&on_cpu(Quantize::Auto)), "a".repeat(510));
    assert_eq!(embedder.count_tokens(&fitting).unwrap(), Some(512));
    assert_eq!(embedder.count_tokens(&"a".repeat(511)).unwrap(), None);
    let vectors = embedder.embed(&[fitting, "a".repeat(100_000)], &Cancel::new()).unwrap();
    assert_eq!(vectors[0], vectors[1]);

    let cancel = Cancel::new();
    cancel.cancel();
    assert!(matches!(embedder.embed(&["a"], &cancel), Err(Error::Cancelled)));
}

#[test]
fn what_it_would_compute_wrongly_is_refused_by_name() {
    let refusal = |path: &Path| Embedder::load(path, &on_cpu(Quantize::Auto)).err().unwrap().to_string();
    let config = fs::read_to_string(fixture("checkpoints/embedder/config.json")).unwrap();
    for (name, content, cause) in [
        ("1_Pooling/config.json", r#"{"pooling_mode_max_tokens": true}"#, "it pools by max_tokens"),
        ("2_Dense/config.json", "{}", "a dense layer"),
        ("config.json", &config.replace(r#""mlp_bias": false"#, r#""mlp_bias": true"#), "mlp_bias"),
        (
            "config.json",
            &config.replace(r#""num_attention_heads": 2"#, r#""num_attention_heads": 0"#),
            "sizes",
        ),
        (
            "tokenizer.json",
            &fs::read_to_string(fixture("checkpoints/toy/tokenizer.json")).unwrap(),
            "tokenizer.json",
        ),
    ] {
        let message = refusal(with_file(name, content).path());
        assert!(message.contains(cause), "{message}");
    }
    assert!(refusal(&fixture("checkpoints/toy")).contains("no embedder"));
    let as_a_model = Engine::load(fixture("checkpoints/embedder"), &on_cpu(Quantize::Auto));
    assert!(as_a_model.err().unwrap().to_string().contains("this is an embedder"));
}
