//! The library against a hub on loopback.

mod choosing;
mod connection;
mod damage;
mod faults;
mod finding;
mod folders;
mod other_apps;
mod queue;
mod refusals;
mod updates;
mod vetting;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bezel_engine::Cancel;
use bezel_test_hub::{Fault, Files, Hub, gguf_toy, read_folder, toy, until};
use tempfile::TempDir;

use super::error::Result;
use super::*;

const REPO: &str = "acme/toy";
const WEIGHTS: &str = "model.safetensors";
/// About 40% of the toy's weights.
const PART: usize = 850_000;

/// A user's machine, and a hub that holds the toy.
struct World {
    hub: Hub,
    home: Home,
    folder: TempDir,
}

impl World {
    fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("Тест 模型 ").tempdir().unwrap();
        let hub = Hub::start();
        hub.publish(REPO, &toy());
        Self { hub, home: Home::at(&folder), folder }
    }

    /// Each call is a fresh start of the app.
    fn library(&self) -> Library {
        self.library_with(|_| {})
    }

    fn library_with(&self, adjust: impl FnOnce(&mut Context)) -> Library {
        let mut context = Context {
            ledger: Ledger::new(self.home.data()),
            cache: self.home.models().to_owned(),
            makes_symlinks: true,
            network: Network {
                endpoint: self.hub.endpoint.clone(),
                endpoint_is_from_environment: false,
                offline: None,
                proxy: None,
                proxy_is_from_environment: false,
                certificates: None,
                stall: Duration::from_secs(600),
                listing_stall: Duration::from_secs(600),
                back_off: Duration::from_millis(2),
            },
            tokens: Tokens {
                environment: None,
                memory: Default::default(),
                keychain: Box::new(|| Err(keyring_core::Error::NoDefaultStore)),
                login: Some(self.path("token")),
            },
            free_bytes: Box::new(|_| None),
        };
        adjust(&mut context);
        Library::in_context(&self.home, context)
    }

    fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    /// Where each request for the weights asked to start.
    fn ranges(&self) -> Vec<Option<usize>> {
        self.hub.requests(WEIGHTS).iter().map(|request| request.range_start).collect()
    }

    /// Starts downloading `repo`, and returns once its weights hang at [`PART`].
    fn hang(&self, library: &Library, repo: &str) {
        self.hub.inject(WEIGHTS, [Fault::SilentAfter(PART)]);
        library.enqueue(repo, Goal::Have, &Cancel::new()).unwrap();
        until(|| (download(library, repo)?.done_bytes == bytes_at_part()).then_some(()));
    }
}

fn bytes_at_part() -> u64 {
    toy().iter().map(|(name, content)| if name == WEIGHTS { PART } else { content.len() } as u64).sum()
}

fn status(code: u16) -> Fault {
    Fault::Status(code, String::new())
}

fn pull(library: &Library, model: &str) -> Result<PathBuf> {
    library.pull(model, &Cancel::new(), |_| {})
}

/// Also returns the problems that were waited out.
fn pull_through_trouble(library: &Library) -> (PathBuf, Vec<String>) {
    let mut problems = Vec::new();
    let path = library.pull(REPO, &Cancel::new(), |download| {
        if let DownloadState::Waiting { problem, .. } = &download.state {
            problems.push(problem.message.clone());
        }
    });
    (path.unwrap(), problems)
}

fn download(library: &Library, name: &str) -> Option<Download> {
    library.downloads().unwrap().into_iter().find(|download| download.name == name)
}

fn finished(library: &Library, name: &str) -> PathBuf {
    until(|| download(library, name).is_none().then_some(()));
    library.find(name).unwrap().expect("the model is on disk")
}

/// Each file holds its own path, which is enough to tell them apart.
fn files(paths: &[&str]) -> Files {
    paths.iter().map(|&path| (path.to_owned(), path.as_bytes().to_vec())).collect()
}

/// The same, after the toy's model or its projector where the name is a GGUF file's.
fn ggufs(paths: &[&str]) -> Files {
    let (mut files, toy) = (files(paths), gguf_toy());
    for (path, content) in files.iter_mut().filter(|(path, _)| path.ends_with(".gguf")) {
        let start = &toy[if path.contains("mmproj") { "mmproj-toy-Q8_0.gguf" } else { "toy-Q8_0.gguf" }];
        *content = [&start[..], content].concat();
    }
    files
}

/// A GGUF header with one key, and tensors by their names and the numbers of their types.
fn gguf_header(architecture: &str, tensors: &[(&str, u32)]) -> Vec<u8> {
    let text = |text: &str| [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat();
    let mut header = b"GGUF\x03\0\0\0".to_vec();
    header.extend([tensors.len() as u64, 1].map(u64::to_le_bytes).concat());
    header.extend([text("general.architecture"), 8u32.to_le_bytes().into(), text(architecture)].concat());
    for (name, kind) in tensors {
        header.extend(text(name));
        header
            .extend([&1u32.to_le_bytes()[..], &256u64.to_le_bytes(), &kind.to_le_bytes(), &[0; 8]].concat());
    }
    header
}

/// Each model's name and condition.
fn conditions(library: &Library) -> Vec<(String, Condition)> {
    library.models().unwrap().into_iter().map(|model| (model.name, model.condition)).collect()
}

fn write_folder(folder: &Path, files: &Files) {
    fs::create_dir_all(folder).unwrap();
    files.iter().for_each(|(name, content)| fs::write(folder.join(name), content).unwrap());
}

#[track_caller]
fn assert_is_toy(folder: &Path) {
    assert!(read_folder(folder) == toy(), "{} differs from the toy", folder.display());
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, reason: Reason, words: &[&str]) {
    let error = outcome.err().expect("an error");
    assert_eq!(error.reason, reason, "{error}");
    assert!(words.iter().all(|word| error.message.contains(word)), "{words:?} are not all in: {error}");
}
