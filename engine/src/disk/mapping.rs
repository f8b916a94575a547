//! A mapped file that can tell whether its bytes are still those that were opened.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use bezel_backend::Bytes;

#[cfg(unix)]
use super::sigbus::FaultGuard;

pub(crate) struct Mapping {
    /// On Unix, a read cannot take the process down while this mapping lives.
    pub bytes: Bytes,
    pub modified: Option<SystemTime>,
    /// Asked in place of the path, since deleting the file or renaming another over it changes no byte here.
    file: File,
    #[cfg(unix)]
    guard: Option<FaultGuard>,
}

impl Mapping {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let modified = file.metadata()?.modified().ok();
        let bytes = Bytes::map(&file)?;
        Ok(Self {
            #[cfg(unix)]
            guard: FaultGuard::new(&bytes),
            bytes,
            modified,
            file,
        })
    }

    /// Whether a read has failed, and gave zeros. It makes no system call.
    #[cfg(unix)]
    pub fn has_faulted(&self) -> bool {
        self.guard.as_ref().is_some_and(FaultGuard::has_faulted)
    }

    /// Windows lets nobody shorten a mapped file, and ends the process if its drive is gone.
    #[cfg(not(unix))]
    pub fn has_faulted(&self) -> bool {
        false
    }

    /// Says what has happened to the file, if its bytes can no longer be trusted.
    pub fn check(&self) -> Result<(), String> {
        let now = self.file.metadata().map_err(|error| format!("the file can no longer be read: {error}"))?;
        if now.len() != self.bytes.len() as u64 || now.modified().ok() != self.modified {
            return Err("the file has changed since it was loaded".into());
        }
        if self.has_faulted() {
            return Err("the file can no longer be read, as when its drive is unplugged".into());
        }
        Ok(())
    }
}
