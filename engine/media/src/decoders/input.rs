//! A file's bytes, read so that a long recording or film is never in memory.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use memmap2::Mmap;
use sha2::{Digest, Sha256};
use symphonia::core::io::MediaSource;

use super::file_type::{Decoder, FileType, SIGNATURE_BYTES};
use crate::Cancel;
use crate::error::Cause;
use crate::limits::MAX_FILE_BYTES;

/// A larger file is mapped, or read as a stream.
const MAX_MEMORY_BYTES: u64 = 16 << 20;

/// Types whose decoder needs only a stream. Three hours of these are too large to map under a memory cap.
const STREAMED: [&str; 4] = ["audio/wav", "audio/aiff", "audio/x-caf", "audio/flac"];

#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    /// Of a large file whose type is one of [`STREAMED`], only the start.
    pub bytes: &'a [u8],
    pub len: u64,
    /// A file that holds the same, if any does.
    pub file: Option<&'a Path>,
    /// For a decoder in the app's own process, which cannot be killed.
    pub cancel: &'a Cancel,
}

impl<'a> Input<'a> {
    pub fn of(bytes: &'a [u8], cancel: &'a Cancel) -> Self {
        Self { bytes, len: bytes.len() as u64, file: None, cancel }
    }

    pub fn from_file<T>(
        path: &Path,
        cancel: &Cancel,
        then: impl FnOnce(Input) -> Result<T, Cause>,
    ) -> Result<T, Cause> {
        let (file, mut bytes) = read_signature(path)?;
        let len = file.metadata()?.len();
        let FileType { mime, decoder } = FileType::of(&bytes)?;
        let max_bytes = match decoder {
            Decoder::Text | Decoder::Svg => decoder.max_bytes(),
            _ if len <= MAX_MEMORY_BYTES || STREAMED.contains(&mime) => MAX_MEMORY_BYTES,
            _ => return then(Input { file: Some(path), ..Input::of(&map(&file)?, cancel) }),
        };
        file.take(max_bytes).read_to_end(&mut bytes)?;
        // The files of /proc say that they are empty.
        then(Input { bytes: &bytes, len: len.max(bytes.len() as u64), file: Some(path), cancel })
    }

    /// All of it, from the start.
    pub fn stream(&self) -> io::Result<Box<dyn MediaSource + 'a>> {
        Ok(match self.file.filter(|_| self.len > MAX_MEMORY_BYTES) {
            Some(path) => Box::new(File::open(path)?),
            None => Box::new(Cursor::new(self.bytes)),
        })
    }
}

/// Opens a file and reads its first bytes, which turn away a disk image before the rest is read.
pub(crate) fn read_signature(path: &Path) -> Result<(File, Vec<u8>), Cause> {
    let metadata = path.metadata()?;
    if metadata.is_dir() {
        return Err(Cause::Folder);
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(Cause::FileTooLarge);
    }
    let (file, mut start) = (File::open(path)?, Vec::new());
    (&file).take(SIGNATURE_BYTES as u64).read_to_end(&mut start)?;
    Ok((file, start))
}

pub(crate) fn digest(mut stream: impl Read, cancel: &Cancel) -> Result<[u8; 32], Cause> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        cancel.check()?;
        match stream.read(&mut buffer)? {
            0 => return Ok(hasher.finalize().into()),
            count => hasher.update(&buffer[..count]),
        }
    }
}

#[allow(unsafe_code)]
fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: the mapping is read-only and lasts for one decode. If another program cuts the file short
    // meanwhile, the decoder's process dies, which its parent reports. Reading a film into memory is no option.
    unsafe { Mmap::map(file) }
}
