//! Rings of keys and values.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::{Rc, Weak};

use bezel_backend::CacheShape;
use mlx_rs::ops::indexing::{TryIndexMutOp, TryIndexOp};
use mlx_rs::{Array, Dtype, ops};

use crate::array::{dim, dims};
use crate::error::Result;

/// Keys and values, each `[1, heads, capacity, head_dim]`, with position `p` in slot `p % capacity`.
///
/// MLX updates an array in place only if nothing else holds it or a view of it. So a write replaces
/// the handle, and views last only until they are evaluated.
pub struct Cache {
    pub(crate) shape: CacheShape,
    arrays: Rc<RefCell<[Array; 2]>>,
}

/// Caches whose latest writes may be pending. It holds none of their arrays, for the same reason.
#[derive(Default)]
pub struct Written(RefCell<Vec<Weak<RefCell<[Array; 2]>>>>);

impl Written {
    pub fn note(&self, cache: &Cache) {
        self.0.borrow_mut().push(Rc::downgrade(&cache.arrays));
    }

    /// The arrays to evaluate.
    pub fn take(&self) -> Vec<Array> {
        self.0.take().iter().filter_map(Weak::upgrade).flat_map(|arrays| arrays.borrow().clone()).collect()
    }
}

impl Cache {
    pub(crate) fn new(shape: CacheShape, dtype: Dtype) -> Result<Self> {
        let zeros = || ops::zeros_dtype(&dims([1, shape.heads, shape.capacity, shape.head_dim]), dtype);
        Ok(Self { shape, arrays: Rc::new(RefCell::new([zeros()?, zeros()?])) })
    }

    pub(crate) fn arrays(&self) -> [Array; 2] {
        self.arrays.borrow().clone()
    }

    /// The slots of `positions`, unless they go round the end of the ring.
    pub(crate) fn slots(&self, positions: &Range<usize>) -> Option<Range<usize>> {
        let first = positions.start % self.shape.capacity;
        Some(first..first + positions.len()).filter(|slots| slots.end <= self.shape.capacity)
    }

    /// Views of the keys and values in `slots`.
    pub(crate) fn view(&self, slots: &Range<usize>) -> Result<[Array; 2]> {
        let [keys, values] = &*self.arrays.borrow();
        Ok([sequence_slice(keys, slots)?, sequence_slice(values, slots)?])
    }

    /// Stores keys and values that have the ring's form, with one slot for each of `positions`.
    pub(crate) fn write(&mut self, positions: Range<usize>, news: &[Array; 2]) -> Result<()> {
        for (offsets, slots) in self.runs(&positions) {
            for (ring, new) in self.arrays.borrow_mut().iter_mut().zip(news) {
                ring.try_index_mut(
                    (.., .., dim(slots.start)..dim(slots.end)),
                    sequence_slice(new, &offsets)?,
                )?;
            }
        }
        Ok(())
    }

    pub(crate) fn copy_from(&mut self, other: &Self, positions: Range<usize>) -> Result<()> {
        other.runs(&positions).try_for_each(|(offsets, slots)| {
            self.write(positions.start + offsets.start..positions.start + offsets.end, &other.view(&slots)?)
        })
    }

    /// The one or two runs of slots that `positions` take, each after its offsets in `positions`.
    pub(crate) fn runs(
        &self,
        positions: &Range<usize>,
    ) -> impl Iterator<Item = (Range<usize>, Range<usize>)> + use<> {
        let (first, count) = (positions.start % self.shape.capacity, positions.len());
        let ahead = count.min(self.shape.capacity - first);
        let runs = [(0..ahead, first..first + ahead), (ahead..count, 0..count - ahead)];
        runs.into_iter().filter(|(offsets, _)| !offsets.is_empty())
    }
}

/// Part of `[1, heads, length, head_dim]` along its length.
pub fn sequence_slice(array: &Array, range: &Range<usize>) -> Result<Array> {
    if dim(range.len()) == array.dim(2) {
        return Ok(array.clone());
    }
    array.try_index((.., .., dim(range.start)..dim(range.end)))
}

/// Goes between `[rows, heads, 1, head_dim]` and `[1, heads, rows, head_dim]`.
pub fn swap_rows(array: Array) -> Result<Array> {
    if array.dim(0) == array.dim(2) { Ok(array) } else { array.swap_axes(0, 2) }
}
