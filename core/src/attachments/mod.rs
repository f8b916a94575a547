//! Stored files as the model takes them, and as the page shows them.

mod previews;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use bezel_engine::{Attachment, Cancel};
use lru::LruCache;
use parking_lot::Mutex;

pub(crate) use self::previews::MOST_PLAYED_BYTES;
use crate::chats::{ChatId, FileStore, is_temporary};
use crate::error::{Error, Result};

/// For all handles together. Pixels are not in them: the engine keeps those under a budget of its own.
const BUDGET_BYTES: usize = 128 << 20;
// A sound or a video holds a temporary file, for which it counts as this much more. So at most 64 are open, with
// about nine hours of sound.
const BYTES_FOR_A_RECORDING: usize = 2 << 20;
const BYTES_FOR_EACH_SECOND: usize = 4000;
const LOOK_AT_CANCEL_EVERY: Duration = Duration::from_millis(50);

/// A file's hash, and the name that it was attached under.
type Key = (String, String);

/// Locked while its file is being opened, so that a long one is decoded once however often it is asked for.
type Slot = Arc<Mutex<Option<Attachment>>>;

struct Entry {
    slot: Slot,
    bytes: usize,
}

pub(crate) struct Attachments {
    pub files: FileStore,
    temporary_files: FileStore,
    opened: Mutex<LruCache<Key, Entry>>,
    budget_bytes: usize,
}

impl Attachments {
    pub fn new(files: FileStore, temporary_files: FileStore) -> Self {
        Self { files, temporary_files, opened: Mutex::new(LruCache::unbounded()), budget_bytes: BUDGET_BYTES }
    }

    /// Where this chat's files go.
    pub fn files_of(&self, chat: ChatId) -> &FileStore {
        if is_temporary(chat) { &self.temporary_files } else { &self.files }
    }

    /// It waits for no other file.
    pub fn open(&self, name: &str, hash: &str, cancel: &Cancel) -> Result<Attachment> {
        let path = self.files.original(hash)?;
        let key = (hash.to_owned(), name.to_owned());
        let empty = || Entry { slot: Slot::default(), bytes: 0 };
        let slot = self.opened.lock().get_or_insert(key.clone(), empty).slot.clone();
        let mut opened = loop {
            match slot.try_lock_for(LOOK_AT_CANCEL_EVERY) {
                Some(opened) => break opened,
                None if cancel.is_cancelled() => return Err(Error::cancelled()),
                None => {}
            }
        };
        if let Some(attachment) = &*opened {
            return Ok(attachment.clone());
        }
        let attachment = match self.temporary_files.bytes(hash) {
            Some(bytes) => Attachment::from_bytes_off_disk(name, &bytes, cancel)?,
            None => Attachment::open_in_place(name, path, cancel)?,
        };
        *opened = Some(attachment.clone());
        self.insert(key, slot.clone(), &attachment);
        Ok(attachment)
    }

    /// Takes over a file that was opened before it was stored.
    pub fn adopt(&self, hash: &str, attachment: Attachment) -> Result<()> {
        let path = self.files.original(hash)?;
        let attachment = if path.exists() { attachment.moved_to(path) } else { attachment };
        let key = (hash.to_owned(), attachment.name().to_owned());
        self.insert(key, Arc::new(Mutex::new(Some(attachment.clone()))), &attachment);
        Ok(())
    }

    /// Frees what was decoded from files that are not on disk. Those of temporary chats are decoded anew.
    pub fn forget_deleted(&self) {
        let is_stored = |(hash, _): &Key| self.files.original(hash).is_ok_and(|path| path.exists());
        let mut opened = self.opened.lock();
        let deleted: Vec<Key> =
            opened.iter().map(|(key, _)| key).filter(|key| !is_stored(key)).cloned().collect();
        for key in &deleted {
            opened.pop(key);
        }
        drop(opened);
        if !deleted.is_empty() {
            bezel_engine::release_memory();
        }
    }

    pub fn forget_all(&self) {
        self.opened.lock().clear();
        bezel_engine::release_memory();
    }

    fn insert(&self, key: Key, slot: Slot, attachment: &Attachment) {
        let temporary = attachment
            .duration()
            .map_or(0, |length| BYTES_FOR_A_RECORDING + BYTES_FOR_EACH_SECOND * length.as_secs() as usize);
        let mut opened = self.opened.lock();
        opened.put(key, Entry { slot, bytes: attachment.memory_bytes() + temporary });
        let mut total: usize = opened.iter().map(|(_, entry)| entry.bytes).sum();
        while total > self.budget_bytes
            && opened.len() > 1
            && let Some((_, oldest)) = opened.pop_lru()
        {
            total -= oldest.bytes;
        }
    }

    /// For a caller that knows only the hash: a name under which the file is open already, if there is one.
    pub fn name_for(&self, hash: &str) -> String {
        let opened = self.opened.lock();
        let key = opened.iter().map(|(key, _)| key).find(|(its_hash, _)| its_hash == hash);
        key.map_or(hash, |(_, name)| name).to_owned()
    }

    #[cfg(test)]
    pub fn open_count(&self) -> usize {
        self.opened.lock().len()
    }
}
