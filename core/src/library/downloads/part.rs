//! A file being written, together with the hash of what it holds.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY, SHA256};

use crate::hex::hex;
use crate::library::error::{At, Result};
use crate::library::files::{open_to_append, remove_if_present, size_of};
use crate::library::hub::RemoteFile;

/// Hashes bytes the way in which the hub hashed a file.
#[derive(Clone)]
pub(super) struct Checksum {
    context: Context,
    expected: String,
    bytes: u64,
}

impl Checksum {
    fn new(file: &RemoteFile) -> Self {
        let is_git_object = file.hash.len() == 40;
        let mut context = Context::new(if is_git_object { &SHA1_FOR_LEGACY_USE_ONLY } else { &SHA256 });
        if is_git_object {
            context.update(format!("blob {}\0", file.size).as_bytes());
        }
        Self { context, expected: file.hash.clone(), bytes: 0 }
    }

    /// Hashes what `path` holds. `tick` is called as it goes, and may stop it.
    pub fn of(path: &Path, file: &RemoteFile, mut tick: impl FnMut() -> Result<()>) -> Result<Self> {
        let mut checksum = Self::new(file);
        let mut reader = File::open(path).at(path)?;
        let mut buffer = vec![0; 1 << 20];
        loop {
            match reader.read(&mut buffer).at(path)? {
                0 => return Ok(checksum),
                count => checksum.add(&buffer[..count]),
            }
            tick()?;
        }
    }

    fn add(&mut self, bytes: &[u8]) {
        self.context.update(bytes);
        self.bytes += bytes.len() as u64;
    }

    pub fn matches(&self) -> bool {
        hex(self.context.clone().finish().as_ref()) == self.expected
    }
}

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
        self.checksum.bytes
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
        fs::rename(&self.path, path).at(path)
    }
}
