//! A file's bytes, read so that a long recording or film is never in memory.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use bezel_backend::Bytes;
use sha2::{Digest, Sha256};
use symphonia::core::io::MediaSource;

use super::error::Cause;
use super::file_type::{Decoder, FileType, SIGNATURE_BYTES};
use super::text;

/// No picture or WAV file within the other limits is larger.
pub(super) const MAX_FILE_BYTES: u64 = 4 << 30;

/// A larger file is mapped, or read as a stream.
const MOST_IN_MEMORY: u64 = 16 << 20;

/// Types whose decoder needs only a stream. Three hours of these are too large to map under a memory cap.
const STREAMED: [&str; 4] = ["audio/wav", "audio/aiff", "audio/x-caf", "audio/flac"];

#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    /// Of a large file whose type is one of [`STREAMED`], only the start.
    pub bytes: &'a [u8],
    pub len: u64,
    /// A file that holds the same, if any does.
    pub file: Option<&'a Path>,
}

impl<'a> Input<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        Self { bytes, len: bytes.len() as u64, file: None }
    }

    pub fn from_file<T>(path: &Path, then: impl FnOnce(Input) -> Result<T, Cause>) -> Result<T, Cause> {
        let metadata = path.metadata()?;
        if metadata.is_dir() {
            return Err(Cause::Folder);
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(Cause::FileTooLarge);
        }
        // The first bytes turn away a disk image or a huge log before the rest is read.
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        (&file).take(SIGNATURE_BYTES as u64).read_to_end(&mut bytes)?;
        let FileType { mime, decoder } = FileType::of(&bytes)?;
        let most = match decoder {
            Decoder::Text | Decoder::Svg => text::MAX_BYTES as u64,
            _ if metadata.len() <= MOST_IN_MEMORY => MAX_FILE_BYTES,
            _ if STREAMED.contains(&mime) => MOST_IN_MEMORY,
            _ => return then(Input { file: Some(path), ..Input::of(&Bytes::map(&file)?) }),
        };
        file.take(most).read_to_end(&mut bytes)?;
        // A pipe has no length, and cannot be read again.
        let len = metadata.len().max(bytes.len() as u64);
        then(Input { bytes: &bytes, len, file: metadata.is_file().then_some(path) })
    }

    /// All of it, from the start.
    pub fn stream(&self) -> io::Result<Box<dyn MediaSource + 'a>> {
        Ok(match self.file.filter(|_| self.len > MOST_IN_MEMORY) {
            Some(path) => Box::new(File::open(path)?),
            None => Box::new(Cursor::new(self.bytes)),
        })
    }

    pub fn digest(&self) -> io::Result<[u8; 32]> {
        let (mut stream, mut hasher, mut buffer) = (self.stream()?, Sha256::new(), vec![0; 1 << 16]);
        while let count @ 1.. = stream.read(&mut buffer)? {
            hasher.update(&buffer[..count]);
        }
        Ok(hasher.finalize().into())
    }
}
