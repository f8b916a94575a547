//! Whether bytes are those of a file on the hub.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY, SHA256};

use super::RemoteFile;
use crate::library::error::{At, Result};

/// Hashes bytes the way in which the hub hashed a file.
#[derive(Clone)]
pub(in crate::library) struct Checksum {
    context: Context,
    expected: String,
    bytes: u64,
}

impl Checksum {
    pub fn new(file: &RemoteFile) -> Self {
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

    pub fn add(&mut self, bytes: &[u8]) {
        self.context.update(bytes);
        self.bytes += bytes.len() as u64;
    }

    /// How many have been hashed.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn matches(&self) -> bool {
        hex::encode(self.context.clone().finish()) == self.expected
    }
}
