//! What was dropped, pasted or picked, as copies in the file store.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bezel_engine::{Attachment, AttachmentKind, Cancel};

use crate::chats::{Arrival, FileStore, Staged};
use crate::error::{Error, ErrorCode, Result};
use crate::incoming::Incoming;

/// A larger file is decoded before it is copied, so that one that is refused costs no copy.
const MOST_BYTES_COPIED_FIRST: u64 = 128 << 20;
/// Enough to tell a sound or a video from a picture.
const HEAD_BYTES: u64 = 1 << 16;

/// A file that has yet to be decoded.
pub(super) enum Pending {
    Copied(Staged),
    Large(PathBuf),
}

impl Incoming {
    pub(super) fn arrival(&self) -> Arrival {
        match self {
            Self::Path(path) => Arrival {
                name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                source: path.to_str().map(str::to_owned),
                ..Arrival::default()
            },
            Self::Bytes { name, .. } => Arrival { name: name.clone(), ..Arrival::default() },
        }
    }
}

impl Pending {
    pub fn new(incoming: Incoming, files: &FileStore, cancel: &Cancel) -> Result<Self> {
        let path = match incoming {
            Incoming::Bytes { name, bytes } => {
                return files.stage(&bytes[..]).map(Self::Copied).map_err(Error::file("copy", name.as_ref()));
            }
            Incoming::Path(path) => path,
        };
        if !path.is_absolute() {
            return Err(refusal(
                "That is a link, and Bezel loads nothing from the web. Copy the picture and paste it here, or save it first.",
            ));
        }
        let metadata = path.metadata().map_err(Error::file("read", &path))?;
        if metadata.is_dir() {
            Err(refusal(format!("{} is a folder with no files in it.", path.display())))
        } else if !metadata.is_file() {
            Err(refusal(format!("{} is not an ordinary file.", path.display())))
        } else if metadata.len() > MOST_BYTES_COPIED_FIRST && files.is_on_disk() {
            Ok(Self::Large(path))
        } else {
            copy(&path, files, cancel).map(Self::Copied)
        }
    }

    /// Whether it is a sound or a video, which may take minutes to decode.
    pub fn is_recording(&self) -> bool {
        let mut head = Vec::new();
        let read = self.reader().and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
        read.is_ok()
            && matches!(AttachmentKind::of(&head), Some(AttachmentKind::Audio | AttachmentKind::Video))
    }

    pub fn decode(self, name: &str, files: &FileStore, cancel: &Cancel) -> Result<(Attachment, Staged)> {
        match self {
            Self::Copied(staged) => Ok((staged.decode(name, cancel)?, staged)),
            Self::Large(path) => {
                Ok((Attachment::open_in_place(name, &path, cancel)?, copy(&path, files, cancel)?))
            }
        }
    }

    fn reader(&self) -> io::Result<Box<dyn Read + '_>> {
        match self {
            Self::Copied(staged) => staged.reader(),
            Self::Large(path) => Ok(Box::new(File::open(path)?)),
        }
    }
}

/// Copies a file into the store's reach, and decodes it.
pub(crate) fn take_in(
    name: &str,
    incoming: Incoming,
    files: &FileStore,
    cancel: &Cancel,
) -> Result<(Attachment, Staged)> {
    Pending::new(incoming, files, cancel)?.decode(name, files, cancel)
}

fn copy(path: &Path, files: &FileStore, cancel: &Cancel) -> Result<Staged> {
    let staged = File::open(path).and_then(|file| files.stage(UntilCancelled { file, cancel }));
    if cancel.is_cancelled() { Err(Error::cancelled()) } else { staged.map_err(Error::file("copy", path)) }
}

struct UntilCancelled<'a> {
    file: File,
    cancel: &'a Cancel,
}

impl Read for UntilCancelled<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.cancel.is_cancelled() { Err(io::Error::other("cancelled")) } else { self.file.read(buffer) }
    }
}

pub(super) fn refusal(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::Attachment, message)
}
