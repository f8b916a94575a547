//! Bytes that are kept out of memory, in temporary files that have no name and go with their last user.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::off_disk;

const BLOCK_BYTES: usize = 1 << 20;

/// A smaller block is not worth a trip to the disk.
const MIN_DISK_BYTES: usize = 16 << 10;

/// Blocks share a file up to this size, since a process may have as few as 256 files open.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// The file that new blocks are added to.
static NEWEST_FILE: Mutex<Weak<Mutex<File>>> = Mutex::new(Weak::new());

/// Written once, and then read at any place. What the disk will not take stays in memory.
#[derive(Default)]
pub(crate) struct Spool {
    /// Each but the last has [`BLOCK_BYTES`].
    blocks: Vec<Block>,
    len: usize,
    /// Why a block had to stay in memory.
    disk_error: Option<io::Error>,
}

enum Block {
    Memory(Vec<u8>),
    Disk { file: Arc<Mutex<File>>, offset: u64 },
}

impl Spool {
    pub fn copy_of(mut source: impl Read) -> io::Result<Self> {
        let mut writer = SpoolWriter::default();
        io::copy(&mut source, &mut writer)?;
        Ok(writer.finish())
    }

    /// For bytes that are soon dropped.
    pub fn in_memory(bytes: &[u8]) -> Self {
        let blocks = bytes.chunks(BLOCK_BYTES).map(|block| Block::Memory(block.to_vec())).collect();
        Self { blocks, len: bytes.len(), disk_error: None }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn memory_bytes(&self) -> usize {
        let held = |block: &Block| if let Block::Memory(bytes) = block { bytes.len() } else { 0 };
        self.blocks.iter().map(|block| size_of::<Block>() + held(block)).sum()
    }

    pub fn read(&self, range: Range<usize>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; range.len()];
        self.read_into(range.start, &mut bytes)?;
        Ok(bytes)
    }

    pub fn read_into(&self, mut start: usize, mut target: &mut [u8]) -> io::Result<()> {
        if start + target.len() > self.len {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        while !target.is_empty() {
            let within = start % BLOCK_BYTES;
            let (part, rest) = target.split_at_mut(target.len().min(BLOCK_BYTES - within));
            match &self.blocks[start / BLOCK_BYTES] {
                Block::Memory(bytes) => part.copy_from_slice(&bytes[within..within + part.len()]),
                Block::Disk { file, offset } => {
                    let mut file = file.lock();
                    file.seek(SeekFrom::Start(offset + within as u64))?;
                    file.read_exact(part)?;
                }
            }
            start += part.len();
            target = rest;
        }
        Ok(())
    }

    pub fn write_to(&self, target: &mut impl Write) -> io::Result<()> {
        for start in (0..self.len).step_by(BLOCK_BYTES) {
            target.write_all(&self.read(start..self.len.min(start + BLOCK_BYTES))?)?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct SpoolWriter {
    spool: Spool,
    block: Vec<u8>,
}

impl SpoolWriter {
    pub fn extend(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (part, rest) = bytes.split_at(bytes.len().min(BLOCK_BYTES - self.block.len()));
            self.block.extend_from_slice(part);
            if self.block.len() == BLOCK_BYTES {
                self.store_block();
            }
            bytes = rest;
        }
    }

    /// The disk's error, if it has left more than this in memory.
    pub fn overflow(&self, max_memory_bytes: usize) -> Option<&io::Error> {
        self.spool.disk_error.as_ref().filter(|_| self.spool.memory_bytes() > max_memory_bytes)
    }

    pub fn finish(mut self) -> Spool {
        self.store_block();
        self.spool
    }

    fn store_block(&mut self) {
        let on_disk = match self.block.len() {
            ..MIN_DISK_BYTES => None,
            _ if off_disk::is_on() => None,
            _ => append_to_disk(&self.block).map_err(|error| self.spool.disk_error = Some(error)).ok(),
        };
        self.spool.blocks.push(on_disk.unwrap_or_else(|| Block::Memory(self.block.clone())));
        self.spool.len += self.block.len();
        self.block.clear();
    }
}

impl Write for SpoolWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.extend(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn append_to_disk(bytes: &[u8]) -> io::Result<Block> {
    let mut newest = NEWEST_FILE.lock();
    let file = match newest.upgrade() {
        Some(file) => file,
        None => Arc::new(Mutex::new(tempfile::tempfile()?)),
    };
    let offset = {
        let mut file = file.lock();
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes)?;
        offset
    };
    *newest = if offset < MAX_FILE_BYTES { Arc::downgrade(&file) } else { Weak::new() };
    Ok(Block::Disk { file, offset })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::tests::seeded;

    proptest! {
        #![proptest_config(seeded(16))]

        #[test]
        fn spools_that_share_a_file_give_back_their_own_bytes(
            writes in prop::collection::vec((0usize..2, 0..BLOCK_BYTES * 3 / 2), 1..6),
            (from, share) in (0.0..1.0, 0.0..1.0),
        ) {
            let mut writers: [(SpoolWriter, Vec<u8>); 2] = Default::default();
            for (number, (which, len)) in (0u8..).zip(writes) {
                let pattern: Vec<u8> = (number..251).collect();
                let bytes = &pattern.repeat(len / pattern.len() + 1)[..len];
                writers[which].0.extend(bytes);
                writers[which].1.extend_from_slice(bytes);
            }
            for (writer, expected) in writers {
                let spool = writer.finish();
                let start = (expected.len() as f64 * from) as usize;
                let end = start + ((expected.len() - start) as f64 * share) as usize;
                prop_assert!(spool.read(start..end).unwrap() == expected[start..end]);
                let mut whole = Vec::new();
                spool.write_to(&mut whole).unwrap();
                prop_assert!(whole == expected);
                prop_assert!(spool.memory_bytes() < 2 * MIN_DISK_BYTES);
                prop_assert!(spool.read(end..expected.len() + 1).is_err());
            }
        }
    }
}
