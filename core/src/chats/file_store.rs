//! The bytes of attachments, each stored once under its hash.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::TempPath;

use crate::Home;
use crate::error::{Error, ErrorCode, Result};
use crate::files;

pub(super) const FOLDER: &str = "attachments";

/// The folders of attachments and of the pictures made from them. Using it needs no lock on the database.
#[derive(Clone)]
pub(crate) struct FileStore {
    originals: PathBuf,
    previews: PathBuf,
}

/// A copy that is on disk but not yet part of the store. Dropping it deletes it.
pub(crate) struct Staged {
    pub hash: String,
    path: TempPath,
}

impl Staged {
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl FileStore {
    pub fn of(home: &Home) -> Self {
        Self { originals: home.data().join(FOLDER), previews: home.cache().join("previews") }
    }

    pub fn original(&self, hash: &str) -> Result<PathBuf> {
        Ok(self.originals.join(checked(hash)?))
    }

    /// The folder for whatever is derived from a file, which goes when the file does.
    pub fn previews(&self, hash: &str) -> Result<PathBuf> {
        Ok(self.previews.join(checked(hash)?))
    }

    pub fn stage(&self, source: impl Read) -> io::Result<Staged> {
        let mut file = files::temporary_in(&self.staging())?;
        let hash = copy_and_hash(source, &mut file)?;
        file.as_file().sync_all()?;
        Ok(Staged { hash, path: file.into_temp_path() })
    }

    /// Whether the file is there, can be read to its end, and still has this hash.
    pub(super) fn is_intact(&self, hash: &str) -> bool {
        let Ok(path) = self.original(hash) else { return false };
        File::open(path).and_then(|file| copy_and_hash(file, io::sink())).is_ok_and(|found| found == hash)
    }

    pub(super) fn keep(&self, staged: Staged) -> Result<()> {
        files::persist(staged.path, &self.original(&staged.hash)?)
    }

    pub(super) fn remove(&self, hash: &str) -> Result<()> {
        let previews = files::remove(&self.previews(hash)?);
        files::remove(&self.original(hash)?).and(previews)
    }

    pub(super) fn clear_staged(&self) -> Result<()> {
        files::remove(&self.staging())
    }

    fn staging(&self) -> PathBuf {
        self.originals.join("incoming")
    }
}

fn copy_and_hash(mut source: impl Read, mut destination: impl Write) -> io::Result<String> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    while let count @ 1.. = source.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
        destination.write_all(&buffer[..count])?;
    }
    Ok(hex::encode(hasher.finalize()))
}

/// Hashes come from the page and from archives, and become file names.
pub(super) fn checked(hash: &str) -> Result<&str> {
    let is_hash = hash.len() == 64 && hash.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    is_hash.then_some(hash).ok_or_else(|| Error::new(ErrorCode::NotFound, "There is no such attachment."))
}
