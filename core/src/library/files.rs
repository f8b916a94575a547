//! File system chores.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::error::{At, Result};

/// An exclusive lock that holds between threads and processes, and dies with its holder.
pub(super) struct Lock(File);

impl Lock {
    pub fn wait(path: &Path) -> Result<Self> {
        let file = open_to_append(path)?;
        match file.lock() {
            Err(error) if error.kind() != io::ErrorKind::Unsupported => Err(error).at(path),
            _ => Ok(Self(file)),
        }
    }

    /// `None` while another holds it.
    pub fn attempt(path: &Path) -> Result<Option<Self>> {
        let file = open_to_append(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) if error.kind() != io::ErrorKind::Unsupported => {
                Err(error).at(path)
            }
            _ => Ok(Some(Self(file))),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is being started shares the descriptor.
        let _ = self.0.unlock();
    }
}

/// Creates the file and its folders if need be.
pub(super) fn open_to_append(path: &Path) -> Result<File> {
    create_parent(path)?;
    File::options().read(true).append(true).create(true).open(path).at(path)
}

pub(super) fn create_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).at(parent))
}

pub(super) fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.at(path),
    }
}

/// Follows links.
pub(super) fn size_of(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().map(|metadata| metadata.len())
}

/// A folder's entries in order, or none if it cannot be read.
pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|e| e.path()).collect();
    paths.sort();
    paths
}

/// Empty if the name is not Unicode.
pub(super) fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The room on the disk where `folder` is, or will be.
pub(super) fn free_bytes(folder: &Path) -> Option<u64> {
    folder.ancestors().find_map(|folder| fs4::available_space(folder).ok())
}

/// `513 MB`, say, in the hub's own decimal units.
pub fn spell_size(bytes: u64) -> String {
    match bytes {
        1_000_000_000.. => format!("{:.1} GB", bytes as f64 / 1e9),
        1_000_000.. => format!("{:.0} MB", bytes as f64 / 1e6),
        _ => format!("{} kB", bytes.div_ceil(1000)),
    }
}
