//! Staged files that have a name, by which an [`Arrival`](super::Arrival) finds its bytes again.

use std::fs::File;
use std::io::{self, Cursor, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Arc;

use super::file_store::{Held, name_of, staging};
use super::{FileStore, new_uid};
use crate::error::Result;
use crate::files;

/// A staged file that is written bit by bit. For a temporary chat it is in memory.
#[derive(Clone)]
pub(crate) enum GrowingFile {
    Disk(Arc<File>),
    Memory { held: Held, name: String, position: u64 },
}

impl FileStore {
    /// A new file to write to, and its name. It stays until it is removed.
    pub fn stage_empty(&self) -> io::Result<(GrowingFile, String)> {
        match self {
            Self::Disk { originals, .. } => {
                let (file, path) = files::temporary_in(&staging(originals))?.keep()?;
                Ok((GrowingFile::Disk(file.into()), name_of(&path)))
            }
            Self::Memory(held) => {
                let name = new_uid();
                Ok((GrowingFile::Memory { held: held.clone(), name: name.clone(), position: 0 }, name))
            }
        }
    }

    /// In memory, [`FileStore::bytes`] gives a staged file.
    pub fn staged_path(&self, name: &str) -> Option<PathBuf> {
        let Self::Disk { originals, .. } = self else { return None };
        Some(staging(originals).join(name))
    }

    pub fn remove_staged(&self, name: &str) -> Result<()> {
        match self.staged_path(name) {
            Some(path) => files::remove(&path),
            None => self.remove(name),
        }
    }
}

impl GrowingFile {
    pub fn sync(&self) -> io::Result<()> {
        match self {
            Self::Disk(file) => file.sync_data(),
            Self::Memory { .. } => Ok(()),
        }
    }

    fn apply<T>(&mut self, act: impl FnOnce(&mut dyn WriteAndSeek) -> T) -> T {
        match self {
            Self::Disk(file) => act(file),
            Self::Memory { held, name, position } => {
                let mut held = held.lock();
                let mut cursor = Cursor::new(Arc::make_mut(held.entry(name.clone()).or_default()));
                cursor.set_position(*position);
                let outcome = act(&mut cursor);
                *position = cursor.position();
                outcome
            }
        }
    }
}

trait WriteAndSeek: Write + Seek {}

impl<T: Write + Seek> WriteAndSeek for T {}

impl Write for GrowingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.apply(|file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.apply(|file| file.flush())
    }
}

impl Seek for GrowingFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.apply(|file| file.seek(to))
    }
}
