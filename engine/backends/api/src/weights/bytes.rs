use std::fs::File;
use std::io;
use std::ops::{Deref, Range};
use std::sync::Arc;

use memmap2::Mmap;

/// A shared slice of a mapped file or of a buffer. It has no particular alignment.
#[derive(Clone)]
pub struct Bytes {
    backing: Arc<Backing>,
    range: Range<usize>,
}

enum Backing {
    Mapped(Mmap),
    Owned(Vec<u8>),
}

impl Bytes {
    #[allow(unsafe_code)]
    pub fn map(file: &File) -> io::Result<Self> {
        // SAFETY: the mapping is read-only, and model files are replaced by renaming, never edited
        // in place. Reading tables of several gigabytes into memory instead is not an option.
        let map = unsafe { Mmap::map(file)? };
        Ok(Self { range: 0..map.len(), backing: Arc::new(Backing::Mapped(map)) })
    }

    /// `None` if `range` reaches outside these bytes.
    pub fn slice(&self, range: Range<usize>) -> Option<Self> {
        self.get(range.clone())?;
        let start = self.range.start;
        Some(Self { backing: self.backing.clone(), range: start + range.start..start + range.end })
    }

    /// Takes mapped pages out of the process's resident memory. Reading brings them back.
    #[allow(unsafe_code)]
    pub fn release(&self) {
        #[cfg(unix)]
        if let Backing::Mapped(map) = &*self.backing {
            let advice = memmap2::UncheckedAdvice::DontNeed;
            // SAFETY: the mapping is a shared, read-only view of a file, so dropped pages come
            // back with the same contents. A failure only leaves them resident.
            let _ = unsafe { map.unchecked_advise_range(advice, self.range.start, self.range.len()) };
        }
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), backing: Arc::new(Backing::Owned(bytes)) }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &*self.backing {
            Backing::Mapped(map) => &map[self.range.clone()],
            Backing::Owned(bytes) => &bytes[self.range.clone()],
        }
    }
}
