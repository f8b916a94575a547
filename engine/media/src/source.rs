//! The file that an attachment came from, and where its bytes can be had again.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::decoders::{Chunk, Decoded, Sink, Task, digest};
use crate::error::Cause;
use crate::process::{self, Lane, Origin};
use crate::spool::Spool;
use crate::{Cancel, Pixels};

pub(crate) struct Source {
    pub name: String,
    pub mime: &'static str,
    /// The SHA-256 of its bytes.
    pub digest: [u8; 32],
    pub len: u64,
    pub location: Mutex<Location>,
}

#[derive(Clone)]
pub(crate) enum Location {
    /// Someone else's, who may change or remove it.
    File(PathBuf),
    Copy(Arc<Spool>),
    /// All that it holds has been taken out.
    NotNeeded,
}

impl Source {
    pub fn move_to(&self, path: &Path) {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        *self.location.lock() = Location::File(path);
    }

    pub fn memory_bytes(&self) -> usize {
        let held = match &*self.location.lock() {
            Location::File(path) => path.as_os_str().len(),
            Location::Copy(copy) => copy.memory_bytes(),
            Location::NotNeeded => 0,
        };
        size_of::<Self>() + self.name.len() + held
    }

    pub fn decode_pixels(&self, task: Task, lane: Lane, cancel: &Cancel) -> Result<Pixels, Cause> {
        let mut picture = None;
        self.decode(task, lane, cancel, &mut |chunk| {
            if let Chunk::Picture(pixels) = chunk {
                picture = Some(pixels);
            }
            Ok(())
        })?;
        picture.ok_or(Cause::Changed)
    }

    /// Reads the file again. It fails unless the bytes are those that it first had.
    pub fn decode(&self, task: Task, lane: Lane, cancel: &Cancel, sink: Sink) -> Result<Decoded, Cause> {
        let location = self.location.lock().clone();
        let report = match &location {
            Location::File(path) if path.metadata()?.len() != self.len => Err(Cause::Changed),
            Location::File(path) => match process::run(task, Origin::File(path), lane, cancel, sink) {
                // What is wrong with other bytes is not what the user needs to hear.
                Err(_) if digest(File::open(path)?, cancel)? != self.digest => Err(Cause::Changed),
                result => result,
            },
            Location::Copy(copy) => process::run(task, Origin::Spool(copy), lane, cancel, sink),
            Location::NotNeeded => unreachable!("the source of a picture or a page is kept"),
        }?;
        if report.digest == self.digest { Ok(report.decoded) } else { Err(Cause::Changed) }
    }
}
