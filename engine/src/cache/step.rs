//! One pass through a decoder, over the ragged rows of any number of sequences.

use std::ops::Range;

use bezel_backend::{Backend, CacheWrite, Queries};

use super::KvCache;
use super::mask::key_ranges;
use crate::error::Result;

/// The next tokens of one sequence.
pub(crate) struct Segment<'a, B: Backend> {
    pub cache: &'a mut KvCache<B>,
    pub ids: &'a [u32],
    /// The blocks that reach into these tokens. A two-way block lies wholly inside them.
    pub media: Vec<SoftTokens<'a>>,
    /// How many of the last tokens need logits.
    pub logits: usize,
}

/// The embeddings of one block.
pub(crate) struct SoftTokens<'a> {
    pub positions: Range<usize>,
    pub values: &'a [f32],
    pub two_way: bool,
}

impl<B: Backend> Segment<'_, B> {
    fn positions(&self) -> Range<usize> {
        self.cache.len()..self.cache.len() + self.ids.len()
    }
}

/// Where the rows of a step are and what they see, for one kind of layer.
pub(crate) struct View<B: Backend> {
    pub rotation: B::Rotation,
    /// By segment, then by row.
    keys: Vec<Vec<Range<usize>>>,
}

/// Attention over a cache by one row that stands after its end, and writes nothing.
impl<B: Backend> KvCache<B> {
    /// The row sees what the last token saw.
    pub fn view_after_end(&self, b: &B, frequencies: &[f32], window: Option<usize>) -> View<B> {
        let keys = vec![key_ranges(self.len() - 1..self.len(), window, &[])];
        View { rotation: b.rotation(frequencies, &[&[self.len() as u32]]), keys }
    }

    pub fn attend(&self, b: &B, q: &B::Matrix, ring: usize, view: &View<B>) -> B::Matrix {
        b.attend(q, &[Queries { cache: self.ring(ring), keys: &view.keys[0] }], 1.0)
    }
}

/// Segments packed one after another, with no padding.
pub(crate) struct Step<'a, B: Backend> {
    segments: Vec<Segment<'a, B>>,
    /// The positions that have a row in the decoder's stream, by segment.
    rows: Vec<Range<usize>>,
    /// How many of each row's best logits are enough. With `None`, all are read.
    pub shortlist: Option<usize>,
    /// The last result of a chunk that the device may still be computing: at first the step before's, and in
    /// the end this one's. So the host looks up a chunk's embeddings while the device finishes the last.
    pub in_flight: Option<B::Matrix>,
}

impl<'a, B: Backend> Step<'a, B> {
    /// Runs `pass` over the segments. Their caches move on only if it succeeds.
    pub fn run<T>(
        b: &B,
        mut segments: Vec<Segment<'a, B>>,
        pass: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        segments.iter_mut().try_for_each(|segment| segment.cache.reserve(b, segment.ids.len()))?;
        let mut step = Self {
            rows: segments.iter().map(Segment::positions).collect(),
            segments,
            shortlist: None,
            in_flight: None,
        };
        let result = pass(&mut step)?;
        for segment in step.segments {
            segment.cache.commit(segment.ids.len());
        }
        Ok(result)
    }

    /// Keeps the host from getting more than one chunk ahead, so that Stop takes effect soon.
    pub fn wait_for_chunk(&mut self, b: &B) -> Result<()> {
        if let Some(last) = self.in_flight.take() {
            b.wait(&last)?;
        }
        Ok(())
    }

    /// Each row's id, and its embedding where an encoder supplies that.
    pub fn tokens(&self) -> impl Iterator<Item = (u32, Option<&[f32]>)> {
        self.segments.iter().flat_map(|segment| {
            segment.positions().zip(segment.ids).map(|(position, &id)| {
                let block = segment.media.iter().find(|block| block.positions.contains(&position));
                let embedding = block.map(|SoftTokens { positions, values, .. }| {
                    let width = values.len() / positions.len();
                    &values[(position - positions.start) * width..][..width]
                });
                (id, embedding)
            })
        })
    }

    /// The angles and the mask come from the same positions as the cache writes, so they cannot disagree.
    pub fn view(&self, b: &B, frequencies: &[f32], window: Option<usize>) -> View<B> {
        let positions: Vec<u32> =
            self.rows.iter().cloned().flatten().map(|position| position as u32).collect();
        let keys = self.segments.iter().zip(&self.rows).map(|(segment, rows)| {
            let two_way = segment.media.iter().filter(|block| block.two_way);
            key_ranges(
                rows.clone(),
                window,
                &two_way.map(|block| block.positions.clone()).collect::<Vec<_>>(),
            )
        });
        View { rotation: b.rotation(frequencies, &[&positions]), keys: keys.collect() }
    }

    pub fn writes(&mut self, ring: usize) -> Vec<CacheWrite<'_, B>> {
        let segments = self.segments.iter_mut().zip(self.rows.iter().cloned());
        segments
            .map(|(segment, positions)| CacheWrite { cache: segment.cache.ring_mut(ring), positions })
            .collect()
    }

    pub fn attend(&self, b: &B, q: &B::Matrix, ring: usize, view: &View<B>, scale: f32) -> B::Matrix {
        let with_rows = self.segments.iter().zip(&view.keys).filter(|(_, keys)| !keys.is_empty());
        let sequences = with_rows.map(|(segment, keys)| Queries { cache: segment.cache.ring(ring), keys });
        b.attend(q, &sequences.collect::<Vec<_>>(), scale)
    }

    /// Drops the rows that need no logits, which have done their work once the last ring is written.
    /// Gives the rows that stay, or `None` if all do.
    pub fn narrow(&mut self) -> Option<Vec<Option<u32>>> {
        let mut kept = Vec::new();
        let mut end = 0;
        for (segment, rows) in self.segments.iter().zip(&mut self.rows) {
            end += rows.len();
            kept.extend((end - segment.logits..end).map(|row| Some(row as u32)));
            rows.start = rows.end - segment.logits;
        }
        (kept.len() < end).then_some(kept)
    }
}
