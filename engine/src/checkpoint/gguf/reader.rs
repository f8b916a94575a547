//! A cursor over a header. Every length in it is checked against the bytes that are there.

use std::ops::Range;

use crate::error::damaged;

/// Gemma 4's takes 16 MB, nearly all of it the tokenizer.
pub(super) const MAX_HEADER_BYTES: usize = 128 << 20;

pub(super) const CUT_OFF: &str = "its header runs past the end of the file, which is cut off or damaged";

pub(super) struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn take(&mut self, len: usize) -> Result<&'a [u8], String> {
        let Range { start, end } = self.position..self.position.saturating_add(len);
        if end > self.bytes.len() {
            return Err(damaged(CUT_OFF));
        }
        if end > MAX_HEADER_BYTES {
            return Err(format!("its header claims to be over {} MB long", MAX_HEADER_BYTES >> 20));
        }
        self.position = end;
        Ok(&self.bytes[start..end])
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], String> {
        Ok(self.take(N)?.try_into().expect("as many bytes as were asked for"))
    }

    pub fn u32(&mut self) -> Result<u32, String> {
        self.array().map(u32::from_le_bytes)
    }

    /// A 64-bit count, length or offset.
    pub fn size(&mut self) -> Result<usize, String> {
        self.array().map(|bytes| u64::from_le_bytes(bytes).try_into().unwrap_or(usize::MAX))
    }

    pub fn string(&mut self) -> Result<&'a [u8], String> {
        let len = self.size()?;
        self.take(len)
    }

    /// The name of a key or a tensor, which messages may quote.
    pub fn name(&mut self) -> Result<&'a str, String> {
        let name = str::from_utf8(self.string()?).ok();
        name.filter(|name| name.len() <= 1024 && !name.contains(char::is_control))
            .ok_or_else(|| damaged("its header is damaged: a name in it is not text"))
    }
}
