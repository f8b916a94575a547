//! Chats' caches on disk, so that a long chat is not read again after a restart.
//!
//! A chat has a folder, with a file for each way that a model has been loaded. A file is a line of JSON,
//! the cache's values, and a checksum of both. Whatever is wrong with one, its chat is read again.
//! The chat's transcripts are in that folder too, and count towards the limit.

use std::io;
use std::path::{Path, PathBuf};

use bezel_backend::Backend;
use serde::{Deserialize, Serialize};

use super::folders::{chat_folder, evict, forget_chat};
use super::kv::Extents;
use super::{History, KvCache, RingSpec};
use crate::disk::{self, FolderLock, Mapping};
use crate::file_names::name_for;

/// Part of every file's name. Raise it when the layout changes, or what a model computes.
const VERSION: u32 = 2;

/// For all chats together. The least recently saved go first.
const MAX_BYTES: u64 = 4_000_000_000;

/// Nothing is written to a disk with less room.
const MIN_FREE_BYTES: u64 = 2 * MAX_BYTES;

pub(crate) struct ChatStore {
    cache_dir: PathBuf,
    file_name: String,
    max_bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct Header {
    history: History,
    extents: Extents,
}

impl ChatStore {
    /// `model` must tell apart any two that compute different caches.
    pub fn new(cache_dir: &Path, model: &str) -> Self {
        let file_name = name_for(format!("{VERSION} {} {model}", env!("CARGO_PKG_VERSION")));
        Self { cache_dir: cache_dir.into(), file_name, max_bytes: MAX_BYTES }
    }

    pub fn forget(&self, chat: &str) {
        forget_chat(&self.cache_dir, chat);
    }

    pub fn save<B: Backend>(
        &self,
        b: &B,
        chat: &str,
        history: &History,
        cache: &KvCache<B>,
    ) -> io::Result<()> {
        let folder = chat_folder(&self.cache_dir, chat);
        let lock = FolderLock::shared(&folder);
        disk::create_folder(&folder)?;
        if fs4::available_space(&folder)? < MIN_FREE_BYTES {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let header = serde_json::to_vec(&Header { history: history.clone(), extents: cache.extents() })?;
        disk::replace(&folder.join(&self.file_name), |file| {
            let mut checksum = crc32fast::Hasher::new();
            let mut write = |bytes: &[u8]| {
                checksum.update(bytes);
                file.write_all(bytes)
            };
            write(&header)?;
            write(b"\n")?;
            cache.export(b, &mut write)?;
            file.write_all(&checksum.finalize().to_le_bytes())
        })?;
        drop(lock);
        evict(&self.cache_dir, self.max_bytes);
        Ok(())
    }

    /// The values are read only if `is_wanted`, which is given the history and the length of the cache.
    pub fn load<B: Backend>(
        &self,
        b: &B,
        chat: &str,
        rings: &[RingSpec],
        is_wanted: impl Fn(&History, usize) -> bool,
    ) -> Option<(History, KvCache<B>)> {
        let file = Mapping::open(&chat_folder(&self.cache_dir, chat).join(&self.file_name)).ok()?;
        let (content, checksum) = file.bytes.split_last_chunk()?;
        let (header, values) = content.split_at(content.iter().position(|&byte| byte == b'\n')? + 1);
        let Header { history, extents } = serde_json::from_slice(header).ok()?;
        if !is_wanted(&history, extents.len())
            || extents.len() > history.len()
            || crc32fast::hash(content).to_le_bytes() != *checksum
        {
            return None;
        }
        let cache = KvCache::import(b, rings, &extents, values)?;
        file.check().ok()?;
        Some((history, cache))
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use bezel_backend::scalar::Scalar;

    use super::*;

    #[test]
    fn the_oldest_chats_make_way() {
        let cache_dir = tempfile::tempdir().unwrap();
        let mut store = ChatStore::new(cache_dir.path(), "a model");
        let file = |store: &ChatStore, chat| chat_folder(cache_dir.path(), chat).join(&store.file_name);
        for (chat, age) in [("old", 20), ("newer", 10), ("newest", 0)] {
            store.save(&Scalar, chat, &History::default(), &KvCache::new(&Scalar, &[]).unwrap()).unwrap();
            let saved = File::options().write(true).open(file(&store, chat)).unwrap();
            saved.set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(age)).unwrap();
            store.max_bytes = 2 * saved.metadata().unwrap().len();
        }
        assert_eq!(["old", "newer", "newest"].map(|chat| file(&store, chat).exists()), [false, true, true]);
    }
}
