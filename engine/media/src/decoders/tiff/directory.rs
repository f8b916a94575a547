//! The chain of directories in a TIFF or BigTIFF file, each of which is the tagged fields of one picture.

use std::collections::HashSet;

use crate::error::Cause;
use crate::limits::MAX_PAGES;

/// Room for a thumbnail and a mask beside each page, and for telling how many too many there are.
const MAX_DIRECTORIES: usize = 10 * MAX_PAGES;

pub(super) mod tag {
    pub const NEW_SUBFILE_TYPE: u16 = 254;
    pub const SUBFILE_TYPE: u16 = 255;
    pub const WIDTH: u16 = 256;
    pub const HEIGHT: u16 = 257;
    pub const BITS_PER_SAMPLE: u16 = 258;
    pub const COMPRESSION: u16 = 259;
    pub const PHOTOMETRIC: u16 = 262;
    pub const FILL_ORDER: u16 = 266;
    pub const STRIP_OFFSETS: u16 = 273;
    pub const ORIENTATION: u16 = 274;
    pub const SAMPLES_PER_PIXEL: u16 = 277;
    pub const ROWS_PER_STRIP: u16 = 278;
    pub const STRIP_BYTE_COUNTS: u16 = 279;
    pub const X_RESOLUTION: u16 = 282;
    pub const Y_RESOLUTION: u16 = 283;
    pub const PLANAR_CONFIGURATION: u16 = 284;
    pub const T4_OPTIONS: u16 = 292;
    pub const PREDICTOR: u16 = 317;
    pub const COLOUR_MAP: u16 = 320;
    pub const TILE_WIDTH: u16 = 322;
    pub const TILE_HEIGHT: u16 = 323;
    pub const TILE_OFFSETS: u16 = 324;
    pub const TILE_BYTE_COUNTS: u16 = 325;
    pub const EXTRA_SAMPLES: u16 = 338;
    pub const SAMPLE_FORMAT: u16 = 339;
    pub const JPEG_TABLES: u16 = 347;
    pub const JPEG_INTERCHANGE_FORMAT: u16 = 513;
    pub const YCBCR_SUBSAMPLING: u16 = 530;
    pub const ICC_PROFILE: u16 = 34675;
}

#[derive(Clone, Copy)]
pub(super) struct Directory<'a> {
    pub file: &'a [u8],
    pub is_big_endian: bool,
    /// Of an offset or a count: 4, or 8 in BigTIFF.
    word_bytes: usize,
    entries: &'a [u8],
}

/// Also tells whether the chain ends where it says.
pub(super) fn read_all(file: &[u8]) -> Result<(Vec<Directory<'_>>, bool), Cause> {
    let is_big_tiff = file.get(2..4).is_some_and(|version| version.contains(&43));
    let word_bytes = if is_big_tiff { 8 } else { 4 };
    let header = Directory { file, is_big_endian: file.starts_with(b"MM"), word_bytes, entries: &[] };
    let mut offset = header.read(word_bytes as u64, word_bytes).ok_or(Cause::CutOff)?;
    let (mut directories, mut seen) = (Vec::new(), HashSet::new());
    while offset != 0 && seen.insert(offset) {
        if directories.len() == MAX_DIRECTORIES {
            return Err(Cause::TooManyPages(MAX_DIRECTORIES));
        }
        match header.directory_at(offset) {
            Some((directory, next)) => {
                directories.push(directory);
                offset = next;
            }
            None if directories.is_empty() => return Err(Cause::CutOff),
            None => return Ok((directories, false)),
        }
    }
    Ok((directories, true))
}

impl<'a> Directory<'a> {
    pub fn has(&self, tag: u16) -> bool {
        self.entry(tag).is_some()
    }

    /// A field's first number, if it is there and can be read.
    pub fn number(&self, tag: u16) -> Option<u64> {
        let (width, bytes) = self.field(tag).ok()?;
        Some(self.join(bytes.get(..width)?))
    }

    /// Empty if the field is absent. A fraction is two numbers.
    pub fn numbers(&self, tag: u16) -> Result<Vec<u64>, Cause> {
        let (width, bytes) = self.field(tag)?;
        Ok(bytes.chunks_exact(width).map(|digits| self.join(digits)).collect())
    }

    pub fn bytes(&self, tag: u16) -> Result<&'a [u8], Cause> {
        Ok(self.field(tag)?.1)
    }

    pub fn slice(&self, offset: u64, len: u64) -> Option<&'a [u8]> {
        self.file.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(len).ok()?)
    }

    /// With the offset of the next.
    fn directory_at(&self, offset: u64) -> Option<(Self, u64)> {
        let count_bytes = if self.word_bytes == 8 { 8 } else { 2 };
        let len = self.read(offset, count_bytes)?.checked_mul(self.entry_bytes() as u64)?;
        let start = offset + count_bytes as u64;
        let entries = self.slice(start, len)?;
        Some((Self { entries, ..*self }, self.read(start + len, self.word_bytes).unwrap_or(0)))
    }

    /// How wide each of its numbers is, and all their bytes.
    fn field(&self, tag: u16) -> Result<(usize, &'a [u8]), Cause> {
        let Some(entry) = self.entry(tag) else { return Ok((1, &[])) };
        let (count, value) = entry[4..].split_at(self.word_bytes);
        let (width, numbers_each) = match self.join(&entry[2..4]) {
            3 | 8 => (2, 1),
            4 | 9 | 11 | 13 => (4, 1),
            5 | 10 => (4, 2),
            12 | 16..=18 => (8, 1),
            _ => (1, 1),
        };
        let len = self.join(count).saturating_mul(width as u64 * numbers_each);
        // What fits in the place of its offset is there.
        let bytes = value.get(..len as usize).or_else(|| self.slice(self.join(value), len));
        Ok((width, bytes.ok_or(Cause::CutOff)?))
    }

    fn entry(&self, tag: u16) -> Option<&'a [u8]> {
        self.entries.chunks_exact(self.entry_bytes()).find(|entry| self.join(&entry[..2]) == u64::from(tag))
    }

    fn entry_bytes(&self) -> usize {
        4 + 2 * self.word_bytes
    }

    fn read(&self, offset: u64, width: usize) -> Option<u64> {
        Some(self.join(self.slice(offset, width as u64)?))
    }

    fn join(&self, digits: &[u8]) -> u64 {
        let append = |number: u64, &digit: &u8| number << 8 | u64::from(digit);
        if self.is_big_endian { digits.iter().fold(0, append) } else { digits.iter().rfold(0, append) }
    }
}
