//! The files of a repo at one commit.

use std::collections::BTreeSet;

use bezel_engine::Cancel;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Client, escape, failures, http};
use crate::library::error::{LibraryError, Result};
use crate::library::reference::Reference;

const MAX_PAGES: usize = 100;
const MAX_PAGE_BYTES: usize = 16 << 20;
pub(in crate::library) const MAX_FILE_BYTES: u64 = 1 << 42;
pub(super) const INDEX: &str = "model.safetensors.index.json";

pub(in crate::library) struct Listing {
    pub repo: String,
    pub commit: String,
    /// `gemma4`, say, if the hub knows.
    pub architecture: Option<String>,
    pub files: Vec<RemoteFile>,
    /// What `model.safetensors.index.json` names, which the repo may no longer hold.
    pub indexed_shards: BTreeSet<String>,
}

impl Listing {
    pub fn file(&self, path: &str) -> Option<&RemoteFile> {
        self.files.iter().find(|file| file.path == path)
    }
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
        let mut listing = Listing {
            repo: reference.repo.clone(),
            commit: commit.to_owned(),
            architecture: architecture(&info).map(str::to_owned),
            files: self.tree(format!("{api}/tree/{commit}?recursive=true"), cancel)?,
            indexed_shards: BTreeSet::new(),
        };
        listing.indexed_shards = self.indexed_shards(&listing, cancel)?;
        Ok(listing)
    }

    fn tree(&self, mut url: String, cancel: &Cancel) -> Result<Vec<RemoteFile>> {
        let mut files = Vec::new();
        for _ in 0..MAX_PAGES {
            let (entries, next) = self.page::<Vec<TreeEntry>>(&url, cancel)?;
            for entry in entries.into_iter().filter(|entry| entry.kind == "file" && is_portable(&entry.path))
            {
                files.push(self.check(entry)?);
            }
            match next {
                Some(next) => url = http::join(&url, &next),
                None => return Ok(files),
            }
        }
        Err(LibraryError::invalid("It has too many files to be a model."))
    }

    fn check(&self, entry: TreeEntry) -> Result<RemoteFile> {
        let hash = entry.lfs.map_or(entry.oid, |large| large.oid).to_lowercase();
        // The hub stars out hashes for those who have not been let in.
        if hash.starts_with('*') {
            return Err(self.gated());
        }
        if !is_hash(&hash) || entry.size > MAX_FILE_BYTES {
            return Err(failures::garbled(format_args!("a wrong hash or size for {}", entry.path)));
        }
        Ok(RemoteFile { path: entry.path, size: entry.size, hash })
    }

    /// A page of JSON, and the address of the next one.
    pub(super) fn page<T: DeserializeOwned>(
        &self,
        url: &str,
        cancel: &Cancel,
    ) -> Result<(T, Option<String>)> {
        self.retrying(cancel, || {
            let response = self.get(url, 0, None, cancel)?;
            let mut body = Vec::new();
            while let Some(chunk) = response.next_chunk(cancel)? {
                body.extend(chunk);
                if body.len() > MAX_PAGE_BYTES {
                    return Err(failures::garbled("too long"));
                }
            }
            let json = serde_json::from_slice(&body).map_err(failures::garbled)?;
            Ok((json, response.header("link").and_then(next_page)))
        })
    }

    /// The files that the index of a sharded checkpoint names. One that makes no sense names none.
    fn indexed_shards(&self, listing: &Listing, cancel: &Cancel) -> Result<BTreeSet<String>> {
        let Some(index) = listing.file(INDEX) else { return Ok(BTreeSet::new()) };
        let json = self.read_whole(listing, index, cancel)?;
        let json: Value = serde_json::from_slice(&json).unwrap_or_default();
        let shards = json["weight_map"].as_object().into_iter().flat_map(|map| map.values());
        Ok(shards.filter_map(Value::as_str).map(|shard| shard.trim_start_matches("./").to_owned()).collect())
    }
}

/// From the hub's description of a repo.
pub(super) fn architecture(info: &Value) -> Option<&str> {
    info["gguf"]["architecture"].as_str().or(info["config"]["model_type"].as_str())
}

fn next_page(links: &str) -> Option<String> {
    let link = links.split('<').find(|link| link.contains("rel=\"next\""))?;
    Some(link.split_once('>')?.0.to_owned())
}

/// Hashes and commits name files and folders, so nothing else may pass for one.
pub(in crate::library) fn is_hash(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether the path stays inside the folder that it is joined to, on every platform.
pub(in crate::library) fn is_portable(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | "..") && !part.contains(['\\', ':', '\0']))
}
