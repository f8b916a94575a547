//! A file being written, together with the hash of what it holds.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::library::error::{At, Result};
use crate::library::files::{open_to_append, remove_if_present, size_of};
use crate::library::hub::{Checksum, RemoteFile};

pub(super) struct Part {
    path: PathBuf,
    file: File,
    checksum: Checksum,
}

impl Part {
    /// Takes up what an earlier run left.
    pub fn open(path: PathBuf, remote: &RemoteFile, tick: impl FnMut() -> Result<()>) -> Result<Self> {
        if size_of(&path) > Some(remote.size) {
            remove_if_present(&path)?;
        }
        let file = open_to_append(&path)?;
        let checksum = Checksum::of(&path, remote, tick)?;
        Ok(Self { path, file, checksum })
    }

    pub fn bytes(&self) -> u64 {
        self.checksum.bytes()
    }

    /// Hashes exactly the bytes that reach the file, so that a full disk leaves the two in step.
    pub fn append(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let (written, rest) = bytes.split_at(self.file.write(bytes).at(&self.path)?);
            self.checksum.add(written);
            bytes = rest;
        }
        Ok(())
    }

    pub fn is_sound(&self) -> bool {
        self.checksum.matches()
    }

    pub fn discard(self) -> Result<()> {
        drop(self.file);
        remove_if_present(&self.path)
    }

    pub fn keep_as(self, path: &Path) -> Result<()> {
        self.file.sync_all().at(&self.path)?;
        drop(self.file);
        crate::files::rename(&self.path, path).at(path)
    }
}
