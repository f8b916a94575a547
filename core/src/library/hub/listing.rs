//! The files of a repo at one commit.

use std::thread;
use std::time::{Duration, Instant};

use bezel_engine::Cancel;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Client, TICK, escape, failures, http};
use crate::library::error::{LibraryError, Reason, Result};
use crate::library::reference::Reference;

const MAX_PAGES: usize = 100;
const MAX_PAGE_BYTES: usize = 16 << 20;
const MAX_FILE_BYTES: u64 = 1 << 42;
const ATTEMPTS: u32 = 3;
/// Someone is watching a listing, and would rather be told than wait longer.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub(in crate::library) struct Listing {
    pub commit: String,
    /// `gemma4`, say, if the hub knows.
    pub architecture: Option<String>,
    pub files: Vec<RemoteFile>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(in crate::library) struct RemoteFile {
    pub path: String,
    pub size: u64,
    /// The SHA-256 of a large file; of a small one the hub gives only its Git SHA-1.
    pub hash: String,
}

impl RemoteFile {
    pub fn name(&self) -> &str {
        self.path.rsplit_once('/').map_or(&self.path, |(_, name)| name)
    }

    pub fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }
}

#[derive(Deserialize)]
struct TreeEntry {
    #[serde(rename = "type")]
    kind: String,
    path: String,
    #[serde(default)]
    size: u64,
    #[serde(default)]
    oid: String,
    lfs: Option<LargeFile>,
}

#[derive(Deserialize)]
struct LargeFile {
    oid: String,
}

impl Client {
    /// Pins the revision to a commit, then lists that commit.
    pub fn list(&self, reference: &Reference, cancel: &Cancel) -> Result<Listing> {
        let api = format!("{}/api/models/{}", self.network.endpoint, reference.repo);
        let (info, _) =
            self.page::<Value>(&format!("{api}/revision/{}", escape(reference.revision())), cancel)?;
        let commit =
            info["sha"].as_str().filter(|sha| is_hash(sha)).ok_or_else(|| failures::garbled("no commit"))?;
        let architecture = info["gguf"]["architecture"].as_str().or(info["config"]["model_type"].as_str());
        let architecture = architecture.map(str::to_owned);

        let mut files = Vec::new();
        let mut url = format!("{api}/tree/{commit}?recursive=true");
        for _ in 0..MAX_PAGES {
            let (entries, next) = self.page::<Vec<TreeEntry>>(&url, cancel)?;
            for entry in entries.into_iter().filter(|entry| entry.kind == "file" && is_portable(&entry.path))
            {
                files.push(self.check(entry)?);
            }
            match next {
                Some(next) => url = http::join(&url, &next),
                None => return Ok(Listing { commit: commit.to_owned(), architecture, files }),
            }
        }
        Err(LibraryError::invalid("It has too many files to be a model."))
    }

    fn check(&self, entry: TreeEntry) -> Result<RemoteFile> {
        let hash = entry.lfs.map_or(entry.oid, |large| large.oid).to_lowercase();
        // The hub stars out hashes for those who have not been let in.
        if hash.starts_with('*') {
            return Err(failures::gated(self.token.is_some()));
        }
        if !is_hash(&hash) || entry.size > MAX_FILE_BYTES {
            return Err(failures::garbled(format_args!("a wrong hash or size for {}", entry.path)));
        }
        Ok(RemoteFile { path: entry.path, size: entry.size, hash })
    }

    /// A page of JSON, and the address of the next one.
    fn page<T: DeserializeOwned>(&self, url: &str, cancel: &Cancel) -> Result<(T, Option<String>)> {
        let mut failures = 0;
        loop {
            let error = match self.page_once(url, cancel) {
                Err(error) if matches!(error.reason, Reason::HubBusy | Reason::Interrupted) => error,
                outcome => return outcome,
            };
            failures += 1;
            let pause = error.retry_after.unwrap_or_else(|| self.network.pause_after(failures));
            if failures == ATTEMPTS || pause > LONGEST_PAUSE {
                let message = format!("{} Try again in {} s.", error.message, pause.as_secs().max(1));
                return Err(if error.retry_after.is_some() {
                    LibraryError { message, ..error }
                } else {
                    error
                });
            }
            let until = Instant::now() + pause;
            while Instant::now() < until {
                if cancel.is_cancelled() {
                    return Err(LibraryError::cancelled());
                }
                thread::sleep(TICK);
            }
        }
    }

    fn page_once<T: DeserializeOwned>(&self, url: &str, cancel: &Cancel) -> Result<(T, Option<String>)> {
        let response = self.get(url, 0, cancel)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.next_chunk(cancel)? {
            body.extend(chunk);
            if body.len() > MAX_PAGE_BYTES {
                return Err(failures::garbled("too long"));
            }
        }
        let json = serde_json::from_slice(&body).map_err(failures::garbled)?;
        Ok((json, response.header("link").and_then(next_page)))
    }
}

fn next_page(links: &str) -> Option<String> {
    let link = links.split('<').find(|link| link.contains("rel=\"next\""))?;
    Some(link.split_once('>')?.0.to_owned())
}

/// Hashes and commits name files and folders, so nothing else may pass for one.
fn is_hash(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether the path stays inside the folder that it is joined to, on every platform.
fn is_portable(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | "..") && !part.contains(['\\', ':', '\0']))
}
