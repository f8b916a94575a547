//! One sequence's keys and values, which grow on demand and can go back.

mod bytes;

use std::ops::Range;

use bezel_backend::{Backend, CacheShape, ModelPart};

pub(super) use self::bytes::Extents;
use super::mask::first_key;
use crate::error::Result;

/// Capacities are multiples of this, until a sliding ring reaches its full size.
const CAPACITY_STEP: usize = 256;

/// A later prompt parts from this one inside its generation prompt, which is shorter than this.
const REWIND_MARGIN: usize = 16;

/// Two for each of the last few turns.
const MAX_SNAPSHOTS: usize = 16;

/// What one layer keeps for each position.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct RingSpec {
    pub heads: usize,
    pub head_dim: usize,
    /// `None` for a layer that sees everything.
    pub window: Option<usize>,
}

impl RingSpec {
    /// The keys and values of one position.
    pub fn values_per_position(self) -> usize {
        2 * self.heads * self.head_dim
    }

    /// What a sequence of `len` tokens needs.
    pub fn values(self, len: usize) -> usize {
        self.values_per_position() * len.min(self.window.unwrap_or(len))
    }

    /// The first position that a sequence needs in order to go on from `len`.
    fn first_needed(self, len: usize) -> usize {
        self.window.map_or(0, |window| first_key(len, window))
    }
}

struct Ring<B: Backend> {
    layer: usize,
    spec: RingSpec,
    cache: B::Cache,
    capacity: usize,
    /// The first position that has not been overwritten.
    oldest: usize,
}

impl<B: Backend> Ring<B> {
    fn new(b: &B, layer: usize, spec: RingSpec, capacity: usize) -> Result<Self> {
        let shape = CacheShape { heads: spec.heads, head_dim: spec.head_dim, capacity };
        let cache = b.for_part(ModelPart::Layer(layer), || b.new_cache(shape))?;
        Ok(Self { layer, spec, cache, capacity, oldest: 0 })
    }

    /// Replaces all that this ring holds.
    fn copy_from(&mut self, b: &B, other: &Self, positions: Range<usize>) {
        self.oldest = positions.start;
        if !positions.is_empty() {
            b.copy_cache(&other.cache, &mut self.cache, positions);
        }
    }

    fn reserve(&mut self, b: &B, len: usize, rows: usize) -> Result<()> {
        let end = len + rows;
        let full_size = self.spec.window.map_or(usize::MAX, |window| window + rows.max(REWIND_MARGIN));
        if self.capacity < end.min(full_size) {
            let capacity = (end + end / 2).next_multiple_of(CAPACITY_STEP).min(full_size);
            let mut grown = Self::new(b, self.layer, self.spec, capacity)?;
            grown.copy_from(b, self, self.oldest..len);
            *self = grown;
        }
        // Noted before the write, since a cancelled step overwrites slots too.
        self.oldest = self.oldest.max(end.saturating_sub(self.capacity));
        Ok(())
    }

    /// The positions that let a sequence go on from `len`, or from a little before it.
    fn positions_to_keep(&self, len: usize) -> Range<usize> {
        self.spec.first_needed(len.saturating_sub(REWIND_MARGIN)).max(self.oldest)..len
    }

    /// A ring of just `positions`.
    fn excerpt(&self, b: &B, positions: Range<usize>) -> Result<Self> {
        let mut copy = Self::new(b, self.layer, self.spec, positions.len().max(1))?;
        copy.copy_from(b, self, positions);
        Ok(copy)
    }

    fn values(&self) -> usize {
        self.capacity * self.spec.values_per_position()
    }

    fn can_resume_at(&self, len: usize) -> bool {
        self.oldest <= self.spec.first_needed(len)
    }
}

/// Copies of the sliding rings as they were at `len`. Full layers lose nothing, so they need none.
struct Snapshot<B: Backend> {
    len: usize,
    rings: Vec<Ring<B>>,
}

impl<B: Backend> Snapshot<B> {
    fn values(&self) -> usize {
        self.rings.iter().map(Ring::values).sum()
    }
}

pub(crate) struct KvCache<B: Backend> {
    rings: Vec<Ring<B>>,
    len: usize,
    /// Oldest first, and none is longer than the sequence.
    snapshots: Vec<Snapshot<B>>,
}

impl<B: Backend> KvCache<B> {
    pub fn new(b: &B, specs: &[RingSpec]) -> Result<Self> {
        let rings = specs.iter().enumerate().map(|(layer, &spec)| Ring::new(b, layer, spec, 1));
        Ok(Self { rings: rings.collect::<Result<_>>()?, len: 0, snapshots: Vec::new() })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Makes room for `rows` more positions, which count only once they are committed.
    pub(super) fn reserve(&mut self, b: &B, rows: usize) -> Result<()> {
        self.rings.iter_mut().try_for_each(|ring| ring.reserve(b, self.len, rows))
    }

    pub(super) fn commit(&mut self, rows: usize) {
        self.len += rows;
    }

    pub(super) fn ring(&self, index: usize) -> &B::Cache {
        &self.rings[index].cache
    }

    pub(super) fn ring_mut(&mut self, index: usize) -> &mut B::Cache {
        &mut self.rings[index].cache
    }

    /// What it takes on the device, with its snapshots.
    pub fn values(&self) -> usize {
        self.rings.iter().map(Ring::values).chain(self.snapshots.iter().map(Snapshot::values)).sum()
    }

    pub fn duplicate(&self, b: &B) -> Result<Self> {
        let copy = |rings: &[Ring<B>], len| {
            rings.iter().map(|ring| ring.excerpt(b, ring.oldest..len)).collect::<Result<_>>()
        };
        let snapshots = self
            .snapshots
            .iter()
            .map(|Snapshot { len, rings }| Ok(Snapshot { len: *len, rings: copy(rings, *len)? }));
        Ok(Self {
            rings: copy(&self.rings, self.len)?,
            len: self.len,
            snapshots: snapshots.collect::<Result<_>>()?,
        })
    }

    /// What a snapshot would take now.
    pub fn snapshot_values(&self) -> usize {
        self.sliding()
            .map(|ring| ring.positions_to_keep(self.len).len() * ring.spec.values_per_position())
            .sum()
    }

    /// Keeps a way back to this point and the few before it, dropping the oldest snapshots to stay
    /// within `max_values`.
    pub fn snapshot(&mut self, b: &B, max_values: usize) -> Result<()> {
        let size = self.snapshot_values();
        if size == 0 || size > max_values {
            return Ok(());
        }
        self.snapshots.retain(|snapshot| snapshot.len < self.len);
        while self.snapshots.len() >= MAX_SNAPSHOTS
            || self.snapshots.iter().map(Snapshot::values).sum::<usize>() + size > max_values
        {
            self.snapshots.remove(0);
        }
        let rings = self
            .sliding()
            .map(|ring| ring.excerpt(b, ring.positions_to_keep(self.len)))
            .collect::<Result<_>>()?;
        self.snapshots.push(Snapshot { len: self.len, rings });
        Ok(())
    }

    fn sliding(&self) -> impl Iterator<Item = &Ring<B>> {
        self.rings.iter().filter(|ring| ring.spec.window.is_some())
    }

    /// Goes back to `len`, or where the rings no longer allow that, to the end of an earlier snapshot or
    /// to nothing.
    pub fn rewind(&mut self, b: &B, len: usize) {
        let wanted = len.min(self.len);
        let can_resume_at = |rings: &[Ring<B>], len| rings.iter().all(|ring| ring.can_resume_at(len));
        let usable = |snapshot: &&Snapshot<B>| can_resume_at(&snapshot.rings, wanted.min(snapshot.len));
        if can_resume_at(&self.rings, wanted) {
            self.len = wanted;
        } else if let Some(snapshot) = self.snapshots.iter().rfind(usable) {
            self.len = wanted.min(snapshot.len);
            let sliding = self.rings.iter_mut().filter(|ring| ring.spec.window.is_some());
            for (ring, copy) in sliding.zip(&snapshot.rings) {
                debug_assert!(self.len - copy.oldest <= ring.capacity);
                ring.copy_from(b, copy, copy.oldest..self.len);
            }
        } else {
            self.len = 0;
            for ring in &mut self.rings {
                ring.oldest = 0;
            }
        }
        self.snapshots.retain(|snapshot| snapshot.len <= self.len);
    }
}

#[cfg(test)]
mod tests;
