//! Keys and values, laid out for the attention kernel.
//!
//! The ring is a whole number of *pages* of 128 positions, so a position has the same place in its
//! page whatever the capacity. In a page, each head has its keys, then its values, in *lines* of 16.
//! A line of keys is one channel of 16 positions; a line of values is 16 channels of one position.

use std::ops::Range;

use bezel_backend::{BackendError, CacheShape, Precision};
use bytemuck::{cast_slice, cast_slice_mut};
use half::f16;
use half::slice::HalfFloatSliceExt;

use crate::Matrix;
use crate::memory::Pages;
use crate::pool::Pool;
use crate::simd::Element;
use crate::simd::lines::{LINE, Line};

pub const PAGE: usize = 128;

pub struct Cache {
    pub(super) shape: CacheShape,
    pub(super) precision: Precision,
    memory: Pages,
}

/// One head's part of a page.
pub struct HeadPage<'a, E> {
    /// By run of 16 positions, then channel.
    pub keys: &'a [Line<E>],
    /// By run of 16 channels, then position.
    pub values: &'a [Line<E>],
}

/// What a cache holds: f32 if it is exact, and f16 if not.
trait Stored: Element + Send + Into<f32> {
    fn narrow(values: &[f32], out: &mut [Self]);
}

impl Stored for f32 {
    fn narrow(values: &[f32], out: &mut [Self]) {
        out.copy_from_slice(values);
    }
}

impl Stored for f16 {
    fn narrow(values: &[f32], out: &mut [Self]) {
        out.convert_from_f32_slice(values);
        // An infinity times the zero weight of a row that cannot see it would still be a NaN.
        for value in out {
            *value = Self::from_bits(value.to_bits() - u16::from(value.is_infinite()));
        }
    }
}

impl Cache {
    pub(crate) fn new(shape: CacheShape, precision: Precision) -> Result<Self, BackendError> {
        let element = if precision == Precision::Exact { size_of::<f32>() } else { size_of::<f16>() };
        let page = shape.heads * head_lines(shape) * LINE * element;
        let memory = Pages::new(shape.capacity.div_ceil(PAGE).saturating_mul(page))?;
        Ok(Self { shape, precision, memory })
    }

    /// Writes the rows from `first_row` on.
    pub(crate) fn write(
        &mut self,
        pool: &Pool,
        positions: Range<usize>,
        keys: &Matrix,
        values: &Matrix,
        first_row: usize,
    ) {
        assert!(positions.len() <= self.shape.capacity);
        match self.precision {
            Precision::Exact => self.write_as::<f32>(pool, positions, [keys, values], first_row),
            Precision::Fast => self.write_as::<f16>(pool, positions, [keys, values], first_row),
        }
    }

    pub(crate) fn width(&self) -> usize {
        self.shape.width()
    }

    /// One position's keys, then its values.
    pub(crate) fn read(&self, position: usize, out: &mut [f32]) {
        match self.precision {
            Precision::Exact => self.read_as::<f32>(position, out),
            Precision::Fast => self.read_as::<f16>(position, out),
        }
    }

    pub(crate) fn copy_from(&mut self, source: &Self, positions: Range<usize>) {
        assert!(positions.len() <= self.shape.capacity && self.precision == source.precision);
        assert_eq!(CacheShape { capacity: source.shape.capacity, ..self.shape }, source.shape);
        match self.precision {
            Precision::Exact => self.copy_as::<f32>(source, positions),
            Precision::Fast => self.copy_as::<f16>(source, positions),
        }
    }

    /// `page` counts from position zero, not from the start of the ring.
    pub(super) fn page<E: Element>(&self, page: usize, head: usize) -> HeadPage<'_, E> {
        let lines = &cast_slice(&self.memory)[self.lines_of(page, head)];
        let (keys, values) = lines.split_at(key_lines(self.shape));
        HeadPage { keys, values }
    }

    fn page_mut<E: Element>(&mut self, page: usize, head: usize) -> (&mut [Line<E>], &mut [Line<E>]) {
        let lines = self.lines_of(page, head);
        cast_slice_mut(&mut self.memory)[lines].split_at_mut(key_lines(self.shape))
    }

    fn lines_of(&self, page: usize, head: usize) -> Range<usize> {
        let index = page % self.shape.capacity.div_ceil(PAGE) * self.shape.heads + head;
        index * head_lines(self.shape)..(index + 1) * head_lines(self.shape)
    }

    fn write_as<E: Stored>(
        &mut self,
        pool: &Pool,
        positions: Range<usize>,
        [keys, values]: [&Matrix; 2],
        first_row: usize,
    ) {
        let (shape, dim) = (self.shape, self.shape.head_dim);
        for page in covering(&positions, PAGE) {
            let slots = within(&positions, page, PAGE);
            let lines = self.lines_of(page, 0).start..self.lines_of(page, shape.heads - 1).end;
            let lines: &mut [Line<E>] = &mut cast_slice_mut(&mut self.memory)[lines];
            pool.for_items(lines, head_lines(shape), 4 * slots.len() * dim, |heads, lines| {
                let mut narrowed = vec![E::zeroed(); dim];
                for (head, lines) in heads.zip(lines.chunks_exact_mut(head_lines(shape))) {
                    let (key_lines, value_lines) = lines.split_at_mut(key_lines(shape));
                    for slot in slots.clone() {
                        let row = first_row + page * PAGE + slot - positions.start;
                        E::narrow(&keys.row(row)[head * dim..][..dim], &mut narrowed);
                        for (line, &channel) in key_lines[slot / LINE * dim..].iter_mut().zip(&narrowed) {
                            line[slot % LINE] = channel;
                        }
                        E::narrow(&values.row(row)[head * dim..][..dim], &mut narrowed);
                        for (lines, channels) in value_lines.chunks_mut(PAGE).zip(narrowed.chunks(LINE)) {
                            lines[slot][..channels.len()].copy_from_slice(channels);
                        }
                    }
                }
            });
        }
    }

    fn read_as<E: Stored>(&self, position: usize, out: &mut [f32]) {
        let (dim, slot) = (self.shape.head_dim, position % PAGE);
        let (all_keys, all_values) = out.split_at_mut(self.shape.width());
        for (head, (key, value)) in all_keys.chunks_mut(dim).zip(all_values.chunks_mut(dim)).enumerate() {
            let HeadPage { keys, values } = self.page::<E>(position / PAGE, head);
            for channel in 0..dim {
                key[channel] = keys[slot / LINE * dim + channel][slot % LINE].into();
                value[channel] = values[channel / LINE * PAGE + slot][channel % LINE].into();
            }
        }
    }

    fn copy_as<E: Element>(&mut self, source: &Self, positions: Range<usize>) {
        let dim = self.shape.head_dim;
        for page in covering(&positions, PAGE) {
            let slots = within(&positions, page, PAGE);
            for head in 0..self.shape.heads {
                let (from, (keys, values)) = (source.page::<E>(page, head), self.page_mut(page, head));
                for run in covering(&slots, LINE) {
                    let (lanes, lines) = (within(&slots, run, LINE), run * dim..(run + 1) * dim);
                    for (to, from) in keys[lines.clone()].iter_mut().zip(&from.keys[lines]) {
                        to[lanes.clone()].copy_from_slice(&from[lanes.clone()]);
                    }
                }
                for (to, from) in values.chunks_mut(PAGE).zip(from.values.chunks(PAGE)) {
                    to[slots.clone()].copy_from_slice(&from[slots.clone()]);
                }
            }
        }
    }
}

fn key_lines(shape: CacheShape) -> usize {
    PAGE / LINE * shape.head_dim
}

fn head_lines(shape: CacheShape) -> usize {
    key_lines(shape) + shape.head_dim.div_ceil(LINE) * PAGE
}

/// The runs of `size` that `range` reaches into.
#[inline]
pub fn covering(range: &Range<usize>, size: usize) -> Range<usize> {
    range.start / size..range.end.div_ceil(size)
}

/// The part of `range` in one run of `size`, counted from the start of that run.
#[inline]
pub fn within(range: &Range<usize>, run: usize, size: usize) -> Range<usize> {
    let place = |at: usize| at.saturating_sub(run * size).min(size);
    place(range.start)..place(range.end)
}
