//! The bytes of attachments, each stored once under its hash: in a folder, or for temporary chats in memory.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bezel_engine::{Attachment, Cancel};
use parking_lot::Mutex;
use tempfile::TempPath;

use crate::Home;
use crate::error::{Error, ErrorCode, Result};
use crate::files;

pub(super) const FOLDER: &str = "attachments";

const LARGEST_IN_MEMORY: u64 = 500_000_000;

type Bytes = Arc<Vec<u8>>;
pub(super) type Held = Arc<Mutex<HashMap<String, Bytes>>>;

/// Using it needs no lock on the database.
#[derive(Clone)]
pub(crate) enum FileStore {
    /// The folders of attachments and of the pictures made from them.
    Disk { originals: PathBuf, previews: PathBuf },
    /// It knows no path, so nothing can be written by mistake.
    Memory(Held),
}

/// A copy that is not yet part of the store. Dropping it deletes it.
pub(crate) struct Staged {
    pub hash: String,
    content: Content,
}

enum Content {
    File(TempPath),
    Bytes(Bytes),
}

impl Staged {
    /// If it is on disk.
    pub fn name(&self) -> Option<String> {
        let Content::File(path) = &self.content else { return None };
        Some(name_of(path))
    }

    pub fn reader(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match &self.content {
            Content::File(path) => Box::new(File::open(path)?),
            Content::Bytes(bytes) => Box::new(&bytes[..]),
        })
    }

    pub fn decode(&self, name: &str, cancel: &Cancel) -> Result<Attachment> {
        Ok(match &self.content {
            Content::File(path) => Attachment::open_in_place(name, path, cancel)?,
            Content::Bytes(bytes) => Attachment::from_bytes_off_disk(name, bytes, cancel)?,
        })
    }
}

impl FileStore {
    pub fn of(home: &Home) -> Self {
        Self::Disk { originals: home.data().join(FOLDER), previews: home.cache().join("previews") }
    }

    pub fn in_memory() -> Self {
        Self::Memory(Arc::default())
    }

    pub fn is_on_disk(&self) -> bool {
        matches!(self, Self::Disk { .. })
    }

    pub fn original(&self, hash: &str) -> Result<PathBuf> {
        let Self::Disk { originals, .. } = self else { return Err(no_such_file()) };
        Ok(originals.join(checked(hash)?))
    }

    /// The folder for whatever is derived from a file, which goes when the file does.
    pub fn previews(&self, hash: &str) -> Result<PathBuf> {
        let Self::Disk { previews, .. } = self else { return Err(no_such_file()) };
        Ok(previews.join(checked(hash)?))
    }

    /// A file of a store in memory.
    pub fn bytes(&self, hash: &str) -> Option<Bytes> {
        let Self::Memory(held) = self else { return None };
        held.lock().get(hash).cloned()
    }

    pub fn stage(&self, source: impl Read) -> io::Result<Staged> {
        let Self::Disk { originals, .. } = self else { return stage_in_memory(source) };
        let mut file = files::temporary_in(&staging(originals))?;
        let hash = files::copy_and_hash(source, &mut file, &Cancel::new())?;
        file.as_file().sync_all()?;
        Ok(Staged { hash, content: Content::File(file.into_temp_path()) })
    }

    /// Whether the file is on disk, can be read to its end, and still has this hash.
    pub(super) fn is_intact(&self, hash: &str) -> bool {
        let Ok(path) = self.original(hash) else { return false };
        File::open(path)
            .and_then(|file| files::copy_and_hash(file, io::sink(), &Cancel::new()))
            .is_ok_and(|found| found == hash)
    }

    pub(crate) fn keep(&self, Staged { hash, content }: Staged) -> Result<()> {
        match (self, content) {
            (Self::Disk { .. }, Content::File(path)) => files::persist(path, &self.original(&hash)?),
            (Self::Memory(held), Content::Bytes(bytes)) => {
                held.lock().insert(hash, bytes);
                Ok(())
            }
            _ => Err(Error::new(ErrorCode::Invalid, "That file was copied for another chat.")),
        }
    }

    pub(super) fn remove(&self, hash: &str) -> Result<()> {
        if let Self::Memory(held) = self {
            held.lock().remove(hash);
            return Ok(());
        }
        let previews = files::remove(&self.previews(hash)?);
        files::remove(&self.original(hash)?).and(previews)
    }

    pub(super) fn clear_staged(&self, kept: &[String]) -> Result<()> {
        let Self::Disk { originals, .. } = self else { return Ok(()) };
        if kept.is_empty() {
            return files::remove(&staging(originals));
        }
        let paths = staging(originals).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| !kept.contains(&name_of(path))).try_for_each(|path| files::remove(&path))
    }
}

pub(super) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn staging(originals: &Path) -> PathBuf {
    originals.join("incoming")
}

fn stage_in_memory(source: impl Read) -> io::Result<Staged> {
    let mut bytes = Vec::new();
    let hash = files::copy_and_hash(source.take(LARGEST_IN_MEMORY + 1), &mut bytes, &Cancel::new())?;
    if bytes.len() as u64 > LARGEST_IN_MEMORY {
        let megabytes = LARGEST_IN_MEMORY / 1_000_000;
        return Err(io::Error::other(format!("a temporary chat takes files of up to {megabytes} MB")));
    }
    Ok(Staged { hash, content: Content::Bytes(bytes.into()) })
}

/// Hashes come from the page and from archives, and become file names.
pub(super) fn checked(hash: &str) -> Result<&str> {
    let is_hash = hash.len() == 64 && hash.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    is_hash.then_some(hash).ok_or_else(no_such_file)
}

fn no_such_file() -> Error {
    Error::new(ErrorCode::NotFound, "There is no such attachment.")
}
