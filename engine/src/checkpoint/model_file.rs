//! A file of weights, mapped.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bezel_backend::Bytes;

use crate::disk::Mapping;
use crate::error::{Error, Result, damaged};

pub(super) struct ModelFile {
    pub path: PathBuf,
    pub bytes: Bytes,
    /// `None` for a header that was read into memory.
    mapping: Option<Mapping>,
}

impl ModelFile {
    pub fn open(path: &Path) -> Result<Arc<Self>> {
        let map = || {
            // Opening a pipe would wait for ever.
            if !fs::metadata(path)?.is_file() {
                return Err(io::Error::other("this is not a file"));
            }
            let mapping = Mapping::open(path)?;
            Ok(Self { path: path.into(), bytes: mapping.bytes.clone(), mapping: Some(mapping) })
        };
        let source = map().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::checkpoint(path, "this file of the model is missing"),
            io::ErrorKind::OutOfMemory => Error::OutOfMemory(format!("{}: {error}", path.display())),
            _ => Error::checkpoint(path, error),
        })?;
        if source.bytes.is_empty() {
            return Err(source.error(damaged("the file is empty")));
        }
        if source.bytes.starts_with(b"version https://git-lfs") {
            return Err(source.error("this is a Git LFS pointer; the file itself was not downloaded"));
        }
        Ok(source.into())
    }

    pub fn in_memory(path: &Path, bytes: Vec<u8>) -> Arc<Self> {
        Arc::new(Self { path: path.into(), bytes: bytes.into(), mapping: None })
    }

    pub fn modified(&self) -> Option<SystemTime> {
        self.mapping.as_ref()?.modified
    }

    pub fn has_faulted(&self) -> bool {
        self.mapping.as_ref().is_some_and(Mapping::has_faulted)
    }

    /// Fails if the file has been overwritten, cut short or unplugged since it was opened.
    pub fn check(&self) -> Result<()> {
        let Some(mapping) = &self.mapping else { return Ok(()) };
        mapping.check().map_err(|cause| Error::ModelChanged { file: self.path.clone(), cause })
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::checkpoint(&self.path, cause)
    }
}
