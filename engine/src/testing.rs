//! What the engine's tests share.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

use crate::checkpoint::Checkpoint;
use crate::prompt::Vocabulary;
use crate::{
    Attachment, BackendChoice, Cancel, Completion, Engine, LoadOptions, Message, Quantize, Request, Sampling,
};

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() }
}

pub(crate) fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(path)
}

pub(crate) fn checkpoint(name: &str) -> Checkpoint {
    Checkpoint::open(&fixture("checkpoints").join(name)).unwrap()
}

pub(crate) fn vocabulary(name: &str) -> Vocabulary {
    Vocabulary::new(checkpoint(name).tokenizer().unwrap()).unwrap()
}

pub(crate) fn media(name: &str) -> Attachment {
    Attachment::open(fixture("media").join(name)).unwrap()
}

/// A PNG with each pixel's colour given by its column and row.
pub(crate) fn painted(width: u32, height: u32, colour: impl Fn(u32, u32) -> [u8; 3]) -> Attachment {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let picture = image::RgbImage::from_fn(width, height, |x, y| colour(x, y).into());
    picture.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    Attachment::from_bytes("picture.png", bytes.into_inner()).unwrap()
}

pub(crate) fn on_cpu(quantize: Quantize) -> LoadOptions {
    LoadOptions { backend: BackendChoice::Cpu, quantize, threads: Some(1), ..LoadOptions::default() }
}

pub(crate) fn load(name: &str, options: &LoadOptions) -> Engine {
    Engine::load(fixture("checkpoints").join(name), options).unwrap()
}

/// Takes the likeliest token each time, and reports the five best.
pub(crate) fn greedy(messages: &[Message], max_tokens: usize) -> Request {
    let sampling = Some(Sampling { temperature: 0.0, top_k: 0, top_p: 1.0 });
    Request { sampling, max_tokens: Some(max_tokens), logprobs: 5, ..Request::new(messages.to_vec()) }
}

pub(crate) fn answer(engine: &Engine, request: Request) -> Completion {
    engine.generate(request, &Cancel::new()).finish().unwrap()
}

/// A mono WAV file at the models' rate.
pub(crate) fn wav(samples: &[f32]) -> Vec<u8> {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: 16_000,
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, spec).unwrap();
    for &sample in samples {
        writer.write_sample(sample).unwrap();
    }
    writer.finalize().unwrap();
    bytes.into_inner()
}

/// A checkpoint that a test may change.
pub(crate) fn copy_of(name: &str) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for file in fs::read_dir(fixture("checkpoints").join(name)).unwrap().map(Result::unwrap) {
        fs::write(copy.path().join(file.file_name()), fs::read(file.path()).unwrap()).unwrap();
    }
    copy
}
