//! Indexes of folders that the tests write.

mod checks;
mod folders;
mod searching;
mod splitting;

use std::fs;
use std::path::{Path, PathBuf};

use bezel_engine::{Cancel, Embedder, LoadOptions};
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

use super::*;
use crate::Home;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..Config::default() }
}

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(path)
}

fn embedder() -> PassageEmbedder {
    let mut options = LoadOptions::default();
    options.threads = Some(1);
    PassageEmbedder::new(Embedder::load(fixture("checkpoints/embedder"), &options).unwrap()).unwrap()
}

/// A folder, with its index in a cache beside it.
struct Shelf {
    root: TempDir,
    index: Index,
}

impl Shelf {
    fn new(files: &[(&str, &str)]) -> Self {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("shelf")).unwrap();
        let index = Index::open(&root.path().join("shelf"), Some(&Home::at(root.path()))).unwrap();
        let shelf = Self { root, index };
        for (name, text) in files {
            shelf.write(name, text);
        }
        shelf.update();
        shelf
    }

    fn path(&self, name: &str) -> PathBuf {
        self.index.folder().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Gives how many files had to be read.
    fn update(&self) -> u32 {
        self.index.scan(&Cancel::new()).unwrap();
        let waiting = self.index.status(None).unwrap().waiting_files;
        while self.index.read_some(&Cancel::new()).unwrap() {}
        waiting
    }

    fn hits(&self, query: &Query, embedder: Option<&PassageEmbedder>) -> Vec<Passage> {
        search(&[&self.index], query, embedder, 10, &Cancel::new()).unwrap()
    }

    fn found(&self, query: &str) -> Vec<String> {
        self.hits(&Query::new(query), None).into_iter().map(|hit| hit.name).collect()
    }
}
