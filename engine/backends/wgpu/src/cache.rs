//! A ring of keys and values, in segments that each fit a buffer.

use std::ops::Range;

use bezel_backend::{BackendError, CacheShape, Precision};

use crate::dispatch::Place;
use crate::gpu::{Buffer, Gpu};
use crate::matrix::pieces;

/// `cache.wgsl` has the layout of a segment.
pub struct Cache {
    pub(crate) shape: CacheShape,
    segments: Vec<Buffer>,
    segment_slots: usize,
}

impl Cache {
    pub(crate) fn new(gpu: &Gpu, shape: CacheShape, precision: Precision) -> Result<Self, BackendError> {
        assert!(shape.head_dim.is_multiple_of(8) && shape.head_dim <= 512 && shape.capacity > 0);
        let slot_words = if precision == Precision::Fast { shape.width() } else { 2 * shape.width() };
        let segment_slots = gpu.limits.fitting(slot_words).min(shape.capacity);
        let segments = pieces(0..shape.capacity, segment_slots)
            .map(|slots| gpu.lasting_buffer(4 * slots.len() * slot_words));
        Ok(Self { shape, segments: segments.collect::<Result<_, _>>()?, segment_slots })
    }

    /// The segment that holds `position`, as a `Ring` of `cache.wgsl`.
    pub(crate) fn at(&self, position: usize) -> Place<'_> {
        let slot = position % self.shape.capacity;
        let segment = slot / self.segment_slots;
        let slots = self.segment_slots.min(self.shape.capacity - segment * self.segment_slots);
        Place { buffer: &self.segments[segment], start: slots, stride: slot % self.segment_slots }
    }

    /// Cuts `positions` into runs of at most `most` that each lie in one segment.
    pub(crate) fn runs(&self, positions: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
        assert!(positions.len() <= self.shape.capacity);
        let mut start = positions.start;
        std::iter::from_fn(move || {
            let Place { start: slots, stride: slot, .. } = self.at(start);
            // Kernels wrap around in a ring of one segment.
            let room = if self.segments.len() == 1 { slots } else { slots - slot };
            let end = positions.end.min(start + room.min(most));
            (start < end).then(|| std::mem::replace(&mut start, end)..end)
        })
    }
}
