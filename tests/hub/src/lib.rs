//! A Hugging Face hub on loopback that misbehaves on request.

mod proxy;
mod serve;

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use ring::digest::{Algorithm, SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};

pub use proxy::Proxy;

/// A repo's files by path.
pub type Files = BTreeMap<String, Vec<u8>>;

/// What to do with one request instead of answering it properly.
#[derive(Clone)]
pub enum Fault {
    /// Closes the connection after so many bytes of the body.
    CutAfter(usize),
    /// Keeps the connection open and silent after so many bytes of the body.
    SilentAfter(usize),
    /// Answers a range with the whole file.
    IgnoreRange,
    /// Sends from this byte, whatever was asked, and says so.
    StartAt(usize),
    /// Sends this as the file.
    Content(Vec<u8>),
    /// Answers with this status and header, and no body.
    Status(u16, String),
}

#[derive(Clone, Debug)]
pub struct Request {
    /// Decoded, with its query.
    pub path: String,
    pub range_start: Option<usize>,
    /// The last byte that is wanted. A request with one is a peek, as at a header, and no download.
    pub range_end: Option<usize>,
    pub authorization: Option<String>,
    pub time: Instant,
}

#[derive(Default)]
struct State {
    /// Each repo's commits, oldest first.
    repos: BTreeMap<String, Vec<(String, Arc<Files>)>>,
    faults: Vec<(String, VecDeque<Fault>)>,
    peek_faults: Vec<(String, VecDeque<Fault>)>,
    requests: Vec<Request>,
    peeks: Vec<Request>,
    expired_tokens: Vec<String>,
}

#[derive(Clone)]
pub struct Hub {
    pub endpoint: String,
    state: Arc<Mutex<State>>,
}

impl Hub {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        Self { endpoint: listen(move |stream| serve::answer(stream, &shared)), state }
    }

    /// Makes `files` the repo's main branch, and returns the commit.
    pub fn publish(&self, repo: &str, files: &Files) -> String {
        let mut state = self.state.lock();
        let commits = state.repos.entry(repo.to_owned()).or_default();
        let commit = hash(&SHA1_FOR_LEGACY_USE_ONLY, format!("{repo} {}", commits.len()).as_bytes());
        commits.push((commit.clone(), Arc::new(files.clone())));
        commit
    }

    /// Meets the next requests whose path ends with `suffix` with these faults, one each.
    pub fn inject(&self, suffix: &str, faults: impl IntoIterator<Item = Fault>) {
        self.state.lock().faults.push((suffix.to_owned(), faults.into_iter().collect()));
    }

    /// The same for peeks, which [`inject`](Self::inject) leaves alone.
    pub fn inject_into_peeks(&self, suffix: &str, faults: impl IntoIterator<Item = Fault>) {
        self.state.lock().peek_faults.push((suffix.to_owned(), faults.into_iter().collect()));
    }

    /// Answers 401 to every request with this token.
    pub fn expire(&self, token: &str) {
        self.state.lock().expired_tokens.push(format!("Bearer {token}"));
    }

    /// The peeks so far whose path ends with `suffix`.
    pub fn peeks(&self, suffix: &str) -> Vec<Request> {
        self.state.lock().peeks.iter().filter(|request| request.path.ends_with(suffix)).cloned().collect()
    }

    /// The other requests so far whose path ends with `suffix`.
    pub fn requests(&self, suffix: &str) -> Vec<Request> {
        self.state.lock().requests.iter().filter(|request| request.path.ends_with(suffix)).cloned().collect()
    }
}

/// Serves each connection on a thread of its own until the process ends. Returns the address.
fn listen(serve: impl Fn(TcpStream) -> std::io::Result<()> + Clone + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let serve = serve.clone();
            thread::spawn(move || serve(stream));
        }
    });
    address
}

/// The name of a file's blob in a cache: SHA-256 for weights, and Git's SHA-1 for the rest.
pub fn blob_name(path: &str, content: &[u8]) -> String {
    match is_large(path) {
        true => hash(&SHA256, content),
        false => hash(
            &SHA1_FOR_LEGACY_USE_ONLY,
            &[format!("blob {}\0", content.len()).as_bytes(), content].concat(),
        ),
    }
}

fn is_large(path: &str) -> bool {
    path.ends_with(".safetensors") || path.ends_with(".gguf")
}

fn hash(algorithm: &'static Algorithm, bytes: &[u8]) -> String {
    digest(algorithm, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn toy_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/checkpoints/toy")
}

/// A tiny checkpoint that really answers.
pub fn toy() -> Files {
    read_folder(&toy_folder())
}

/// The toy with the same weights, after a small change to its settings.
pub fn revised_toy() -> Files {
    let mut files = toy();
    files.get_mut("generation_config.json").unwrap().push(b'\n');
    files
}

/// The toy as `toy-Q8_0.gguf` and `mmproj-toy-Q8_0.gguf`.
pub fn gguf_toy() -> Files {
    read_folder(&toy_folder().with_file_name("toy-Q8_0"))
}

/// The files directly in a folder, or none if there is no such folder.
pub fn read_folder(folder: &Path) -> Files {
    let read =
        |entry: fs::DirEntry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap());
    fs::read_dir(folder).into_iter().flatten().flatten().map(read).collect()
}

/// Waits until `attempt` gives something, for longer than any machine should need.
#[track_caller]
pub fn until<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting");
        thread::sleep(Duration::from_millis(1));
    }
}
