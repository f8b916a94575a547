//! Tiles in f32, from weights as the file stores them.

use std::array::from_fn;
use std::ops::Range;

use bezel_backend::{FloatType, Shaped, Weights};
use bytemuck::cast_slice;
use half::{bf16, f16};

use super::{PANEL, Sums};
use crate::Matrix;
use crate::rowwise::update;
use crate::simd::{Element, Isa, Unaligned, math, with_simd};

/// Eight sums hide the latency of a multiply-add. Twelve would not leave registers for their operands.
const ROWS: usize = 2;
const OUTPUTS: usize = 4;

/// How many inputs are summed at a time. So many of a few outputs stay in the first-level cache.
pub const DEPTH: usize = 1024;

/// A matrix and some of its rows.
pub type Block<'a> = (&'a Matrix, Range<usize>);

/// A few rows read floats in place. More rows, and quantised weights, decode the panel into `strip`.
pub fn multiply(isa: Isa, weights: &Weights, panel: usize, x: Block, sums: &mut [Sums], strip: &mut [f32]) {
    sums.fill([0.0; PANEL]);
    let first = panel * PANEL;
    let values = first * weights.cols()..weights.rows().min(first + PANEL) * weights.cols();
    match weights.as_floats().filter(|_| sums.len() < 2 * ROWS) {
        Some((FloatType::F32, bytes)) => tile::<Unaligned<f32>, 1>(isa, &cast_slice(bytes)[values], x, sums),
        Some((FloatType::F16, bytes)) => tile::<Unaligned<f16>, 1>(isa, &cast_slice(bytes)[values], x, sums),
        Some((FloatType::Bf16, bytes)) => {
            tile::<Unaligned<bf16>, 1>(isa, &cast_slice(bytes)[values], x, sums);
        }
        None => {
            let strip = &mut strip[..values.len()];
            weights.decode_rows(first, strip);
            #[cfg(target_arch = "x86_64")]
            if let Isa::Avx512Vnni(wide) = isa
                && sums.len() >= super::float_avx512::ROWS
                && strip.len() == PANEL * weights.cols()
                && weights.cols().is_multiple_of(crate::simd::LANES)
            {
                return super::float_avx512::tile(wide, strip, x, sums);
            }
            let ((x, rows), (tall, rest)) = (x, sums.split_at_mut(sums.len() / ROWS * ROWS));
            let split = rows.start + tall.len();
            tile::<f32, ROWS>(isa, strip, (x, rows.start..split), tall);
            tile::<f32, 1>(isa, strip, (x, split..rows.end), rest);
        }
    }
}

fn tile<E: Element, const HEIGHT: usize>(isa: Isa, panel: &[E], (x, rows): Block, sums: &mut [Sums]) {
    let (cols, outputs) = (x.cols(), panel.len() / x.cols());
    let rows: Vec<_> = rows.map(|row| x.row(row)).collect();
    let mut add = |first: usize, start: usize| {
        let inputs = start..cols.min(start + DEPTH);
        // A short panel repeats its last row, for sums that nobody reads.
        let weights: [_; OUTPUTS] =
            from_fn(|at| &panel[(first + at).min(outputs - 1) * cols..][inputs.clone()]);
        let tiles = rows.as_chunks::<HEIGHT>().0.iter().zip(sums.as_chunks_mut::<HEIGHT>().0);
        with_simd!(isa, |simd| for (rows, sums) in tiles {
            let products =
                math::dots::<_, _, HEIGHT, OUTPUTS>(simd, from_fn(|at| &rows[at][inputs.clone()]), weights);
            for (sums, products) in sums.iter_mut().zip(products) {
                update(&mut sums[first..][..OUTPUTS], &products, |sum, product| sum + product);
            }
        });
    };
    let (firsts, starts) = ((0..outputs).step_by(OUTPUTS), (0..cols).step_by(DEPTH));
    // Single rows stream through the weights, while a block keeps its own inputs in the cache.
    if HEIGHT == 1 {
        firsts.for_each(|first| starts.clone().for_each(|start| add(first, start)));
    } else {
        starts.for_each(|start| firsts.clone().for_each(|first| add(first, start)));
    }
}
