//! [`float`](super::float)'s tall tiles for AVX-512. A vector holds the eight partial sums of two outputs, so
//! they are added in the order of the other kernel.

use std::array::from_fn;

use bytemuck::cast;

use super::float::{Block, DEPTH};
use super::{PANEL, Sums};
use crate::simd::avx512::Avx512;
use crate::simd::lines::Lines;
use crate::simd::{Floats, LANES, Simd};

/// With [`PAIRS`], 24 sums in the 32 registers.
pub const ROWS: usize = 6;
const PAIRS: usize = 4;

/// For a whole panel whose inputs are whole vectors. A short last tile repeats its last row.
pub fn tile(wide: Avx512, panel: &[f32], (x, rows): Block, sums: &mut [Sums]) {
    let cols = panel.len() / PANEL;
    for inputs in (0..cols).step_by(DEPTH).map(|start| start..cols.min(start + DEPTH)) {
        for first in (0..PANEL).step_by(2 * PAIRS) {
            let weights = from_fn(|at| panel[(first + at) * cols..][inputs.clone()].as_chunks().0);
            for (top, sums) in rows.clone().step_by(ROWS).zip(sums.chunks_mut(ROWS)) {
                let rows = from_fn(|at| x.row(top + at.min(sums.len() - 1))[inputs.clone()].as_chunks().0);
                wide.enable(
                    #[inline(always)]
                    || add_dots(wide, rows, weights, sums, first),
                );
            }
        }
    }
}

#[inline(always)]
fn add_dots(
    wide: Avx512,
    mut rows: [&[[f32; LANES]]; ROWS],
    mut weights: [&[[f32; LANES]]; 2 * PAIRS],
    sums: &mut [Sums],
    first: usize,
) {
    // One known length takes the bounds checks out of the loop.
    let steps = rows[0].len();
    for row in &mut rows {
        *row = &row[..steps];
    }
    for row in &mut weights {
        *row = &row[..steps];
    }
    let mut partial = [[wide.splat(0.0); PAIRS]; ROWS];
    for step in 0..steps {
        let mut pairs = [wide.splat(0.0); PAIRS];
        for at in 0..PAIRS {
            pairs[at] = wide.floats([weights[2 * at][step], weights[2 * at + 1][step]]);
        }
        for row in 0..ROWS {
            let values = wide.floats([rows[row][step]; 2]);
            for at in 0..PAIRS {
                partial[row][at] = values.mul_add(pairs[at], partial[row][at]);
            }
        }
    }
    for (sums, partial) in sums.iter_mut().zip(partial) {
        for (at, pair) in partial.into_iter().enumerate() {
            let [low, high]: [[f32; LANES]; 2] = cast(wide.store(pair));
            sums[first + 2 * at] += wide.simd().floats(low).sum();
            sums[first + 2 * at + 1] += wide.simd().floats(high).sum();
        }
    }
}
