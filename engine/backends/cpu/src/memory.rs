//! Memory for matrices, weights and caches.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut, Range};
use std::sync::{Arc, Mutex};

use bezel_backend::BackendError;
use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;

use crate::pool::lock;

/// The allocator reuses smaller blocks by itself. Larger ones it would give back to the system, and
/// then pay for in page faults.
const LEAST_RECYCLED: usize = 32 << 10;
const MOST_KEPT: usize = 64 << 20;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// Hands out buffers, and keeps the large ones that were last dropped.
#[derive(Clone, Default)]
pub struct Recycler(Arc<Mutex<VecDeque<Vec<CacheLine>>>>);

/// Aligned values, which start as whatever the last user left.
pub struct Buffer<T> {
    lines: Vec<CacheLine>,
    len: usize,
    home: Option<Recycler>,
    values: std::marker::PhantomData<T>,
}

impl Recycler {
    pub fn take<T: Pod>(&self, len: usize) -> Buffer<T> {
        let size = len * size_of::<T>();
        let count = size.div_ceil(size_of::<CacheLine>());
        let home = (size >= LEAST_RECYCLED).then(|| self.clone());
        let reused = home.as_ref().and_then(|home| home.reuse(count));
        let lines = reused.unwrap_or_else(|| vec![CacheLine::zeroed(); count]);
        Buffer { lines, len, home, values: std::marker::PhantomData }
    }

    /// The closest fit, and of equals the newest, which may still be in the processor's cache.
    fn reuse(&self, count: usize) -> Option<Vec<CacheLine>> {
        let mut kept = lock(&self.0);
        let fitting = kept.iter().enumerate().filter(|(_, lines)| (count..2 * count).contains(&lines.len()));
        let (at, _) = fitting.min_by_key(|(_, lines)| lines.len())?;
        kept.remove(at)
    }

    fn keep(&self, lines: Vec<CacheLine>) {
        if size_of_val(&lines[..]) > MOST_KEPT {
            return;
        }
        let mut kept = lock(&self.0);
        kept.push_front(lines);
        while kept.iter().map(|lines| size_of_val(&lines[..])).sum::<usize>() > MOST_KEPT {
            kept.pop_back();
        }
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if let Some(home) = &self.home {
            home.keep(std::mem::take(&mut self.lines));
        }
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&bytemuck::cast_slice::<_, u8>(&self.lines)[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let bytes = bytemuck::cast_slice_mut::<_, u8>(&mut self.lines);
        bytemuck::cast_slice_mut(&mut bytes[..self.len * size_of::<T>()])
    }
}

/// Zeroed bytes straight from the system, which become resident as they are written.
pub struct Pages {
    map: MmapMut,
    range: Range<usize>,
}

impl Pages {
    pub fn new(size: usize) -> Result<Self, BackendError> {
        let refused = |error| BackendError::OutOfMemory(format!("{} MiB were refused ({error})", size >> 20));
        Ok(Self { map: MmapMut::map_anon(size).map_err(refused)?, range: 0..size })
    }

    /// For bytes that will all be written. Huge pages are quicker to fault in and to stream through.
    pub fn huge(size: usize) -> Result<Self, BackendError> {
        const HUGE_PAGE: usize = 2 << 20;
        if !cfg!(target_os = "linux") || size < HUGE_PAGE {
            return Self::new(size);
        }
        let Self { map, .. } = Self::new(size + HUGE_PAGE)?;
        let start = map.as_ptr().align_offset(HUGE_PAGE);
        // Only whole pages, so that none is part empty. A refusal leaves small pages.
        #[cfg(target_os = "linux")]
        let _ = map.advise_range(memmap2::Advice::HugePage, start, size - size % HUGE_PAGE);
        Ok(Self { map, range: start..start + size })
    }
}

impl Deref for Pages {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.map[self.range.clone()]
    }
}

impl DerefMut for Pages {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.map[self.range.clone()]
    }
}
