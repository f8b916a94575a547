//! The compound files of Office 97 to 2003, and the numbers and texts in their streams.

use std::io::{Cursor, Read, Write};

use anydoc::Format;
use anydoc::model::Document;
use cfb::CompoundFile;

use crate::error::Cause;

const SECTOR_BYTES: usize = 512;

pub(super) struct Compound<'a> {
    file: CompoundFile<Cursor<&'a [u8]>>,
    len: usize,
}

impl<'a> Compound<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Cause> {
        let file = CompoundFile::open(Cursor::new(bytes)).map_err(|error| {
            if bytes.len().is_multiple_of(SECTOR_BYTES) {
                Cause::from_decoder_io(error)
            } else {
                Cause::CutOff
            }
        })?;
        Ok(Self { file, len: bytes.len() })
    }

    pub fn has(&self, name: &str) -> bool {
        self.file.exists(name)
    }

    /// One that is not there is empty.
    pub fn stream(&mut self, name: &str) -> Result<Vec<u8>, Cause> {
        let mut bytes = Vec::new();
        if self.has(name) {
            let stream = self.file.open_stream(name).map_err(Cause::from_decoder_io)?;
            stream.take(self.len as u64).read_to_end(&mut bytes).map_err(Cause::from_decoder_io)?;
        }
        Ok(bytes)
    }
}

/// Has anydoc parse a compound file of these streams.
pub(super) fn parse_streams(streams: &[(&str, &[u8])], format: Format) -> Result<Document, Cause> {
    let mut file = CompoundFile::create(Cursor::new(Vec::new()))?;
    for (name, bytes) in streams {
        let mut stream = file.create_stream(name)?;
        stream.write_all(bytes)?;
        stream.flush()?;
    }
    file.flush()?;
    super::parse(file.into_inner().get_ref(), format)
}

/// Past the end it is zero, which these formats use for "none".
pub(super) fn u16_at(bytes: &[u8], at: usize) -> usize {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |&it| u16::from_le_bytes(it).into())
}

/// Like [`u16_at`].
pub(super) fn u32_at(bytes: &[u8], at: usize) -> usize {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |&it| u32::from_le_bytes(it) as usize)
}

/// As much of it as there is.
pub(super) fn slice<T>(items: &[T], at: usize, len: usize) -> &[T] {
    let rest = items.get(at..).unwrap_or_default();
    &rest[..len.min(rest.len())]
}

pub(super) fn utf16(bytes: &[u8]) -> String {
    encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0.into()
}

/// UTF-16 of which only the low bytes are stored.
pub(super) fn latin1(bytes: &[u8]) -> String {
    encoding_rs::mem::decode_latin1(bytes).into()
}
