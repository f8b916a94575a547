//! Tiles in f32, from weights as the file stores them.

use std::array::from_fn;
use std::ops::Range;

use bezel_backend::{FloatType, Weights};
use bytemuck::cast_slice;
use half::{bf16, f16};

use super::{PANEL, Sums};
use crate::Matrix;
use crate::simd::{Element, Isa, Unaligned, math, with_simd};

/// Twelve sums and their operands fill sixteen registers.
const ROWS: usize = 3;
const OUTPUTS: usize = 4;

/// A matrix and some of its rows.
type Block<'a> = (&'a Matrix, Range<usize>);

/// A few rows read floats in place. More rows, and quantised weights, decode the panel into `strip`.
pub fn multiply(isa: Isa, weights: &Weights, panel: usize, x: Block, sums: &mut [Sums], strip: &mut [f32]) {
    let first = panel * PANEL;
    let values = first * weights.cols()..weights.rows().min(first + PANEL) * weights.cols();
    match weights.as_floats().filter(|_| sums.len() < ROWS) {
        Some((FloatType::F32, bytes)) => tile::<Unaligned<f32>, 1>(isa, &cast_slice(bytes)[values], x, sums),
        Some((FloatType::F16, bytes)) => tile::<Unaligned<f16>, 1>(isa, &cast_slice(bytes)[values], x, sums),
        Some((FloatType::Bf16, bytes)) => {
            tile::<Unaligned<bf16>, 1>(isa, &cast_slice(bytes)[values], x, sums);
        }
        None => {
            let strip = &mut strip[..values.len()];
            weights.decode_rows(first, strip);
            let ((x, rows), (tall, rest)) = (x, sums.split_at_mut(sums.len() / ROWS * ROWS));
            let split = rows.start + tall.len();
            tile::<f32, ROWS>(isa, strip, (x, rows.start..split), tall);
            tile::<f32, 1>(isa, strip, (x, split..rows.end), rest);
        }
    }
}

fn tile<E: Element, const HEIGHT: usize>(isa: Isa, panel: &[E], (x, rows): Block, sums: &mut [Sums]) {
    for (first_row, sums) in rows.step_by(HEIGHT).zip(sums.as_chunks_mut::<HEIGHT>().0) {
        let inputs: [_; HEIGHT] = from_fn(|at| x.row(first_row + at));
        let cols = inputs[0].len();
        let outputs = panel.len() / cols;
        for first in (0..outputs).step_by(OUTPUTS) {
            // A short panel repeats its last row, for sums that nobody reads.
            let weights: [_; OUTPUTS] = from_fn(|at| &panel[(first + at).min(outputs - 1) * cols..][..cols]);
            let products = with_simd!(isa, |simd| math::dots(simd, inputs, weights));
            for (sums, products) in sums.iter_mut().zip(products) {
                sums[first..][..OUTPUTS].copy_from_slice(&products);
            }
        }
    }
}
