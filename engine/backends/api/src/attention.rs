//! The operands of attention.

use std::ops::Range;

use crate::{Backend, Norm};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CacheShape {
    pub heads: usize,
    /// A multiple of 8, at most 512.
    pub head_dim: usize,
    /// How many positions the ring holds.
    pub capacity: usize,
}

impl CacheShape {
    /// The number of values in one position's keys, and in its values.
    pub fn width(self) -> usize {
        self.heads * self.head_dim
    }
}

/// Where one sequence's rows of a step go. They never outnumber the ring's capacity.
pub struct CacheWrite<'a, B: Backend> {
    pub cache: &'a mut B::Cache,
    pub positions: Range<usize>,
}

/// One sequence's rows of a step. All caches of one call have the same heads.
pub struct Queries<'a, B: Backend> {
    pub cache: &'a B::Cache,
    /// For each row, the positions that it sees. This is the whole mask. No range is empty, all are
    /// in the ring, and neither end goes down from one row to the next.
    pub keys: &'a [Range<usize>],
}

/// RMS norms as wide as a head.
pub struct HeadNorms<B: Backend> {
    pub query: Norm<B>,
    pub key: Norm<B>,
    pub value: Norm<B>,
}

/// Row `t` sees row `t − d` for each `d < relative_keys.rows`, with the score
/// `cap · tanh(q[t] · (k[t − d] + relative_keys[d]) / cap)` in each head.
pub struct LocalAttention<B: Backend> {
    pub head_dim: usize,
    pub relative_keys: B::Matrix,
    pub cap: f32,
}

/// `[cos, sin]` of `position · frequency`, by row, then axis, then frequency.
///
/// The angle is rounded to f32 first, as in training.
pub fn rotation_table(frequencies: &[f32], positions: &[&[u32]]) -> Vec<[f32; 2]> {
    let rows = positions.first().map_or(0, |axis| axis.len());
    let mut table = Vec::with_capacity(rows * positions.len() * frequencies.len());
    for row in 0..rows {
        for axis in positions {
            table.extend(frequencies.iter().map(|frequency| {
                let (sin, cos) = (axis[row] as f32 * frequency).sin_cos();
                [cos, sin]
            }));
        }
    }
    table
}
