//! A file of weights, mapped.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bezel_backend::Bytes;

use crate::error::{Error, Result, damaged};

pub(super) struct ModelFile {
    pub path: PathBuf,
    pub bytes: Bytes,
    pub modified: Option<SystemTime>,
}

impl ModelFile {
    pub fn open(path: &Path) -> Result<Arc<Self>> {
        let map = || {
            // Opening a pipe would wait for ever.
            if !fs::metadata(path)?.is_file() {
                return Err(io::Error::other("this is not a file"));
            }
            let file = File::open(path)?;
            Ok(Self {
                path: path.into(),
                bytes: Bytes::map(&file)?,
                modified: file.metadata()?.modified().ok(),
            })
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

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::checkpoint(&self.path, cause)
    }
}
