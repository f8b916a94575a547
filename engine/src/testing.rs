//! What the engine's tests share.

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};

use crate::checkpoint::Checkpoint;
use crate::prompt::Vocabulary;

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
