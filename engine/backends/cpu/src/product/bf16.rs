//! Tiles of bf16 weights where AVX-512 multiplies them as they are, twice as fast as f32. The activations are
//! rounded to bf16 too, as they were in training, and the sums are f32.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::array::from_fn;
use std::mem::transmute;
use std::ops::Range;

use bezel_backend::{FloatType, Precision, Shaped, Weights};

use super::{PANEL, Sums};
use crate::memory::Buffer;
use crate::simd::Isa;
use crate::{Cpu, Matrix};

/// The values of a vector.
const STEP: usize = 32;
/// 24 sums in the 32 registers.
const ROWS: usize = 6;
const OUTPUTS: usize = 4;

/// Between two rows, in vectors. Rows a power of two apart would compete for the same lines of the cache.
const GAP: usize = 1;

type Vector = [u8; 2 * STEP];

/// The left side of a product. Having one proves that this processor runs the kernel.
pub struct Rounded {
    vectors: Buffer<Vector>,
    steps: usize,
}

/// The vectors of weights that suit this kernel.
pub fn vectors_of(weights: &Weights) -> Option<&[Vector]> {
    let (kind, bytes) = weights.as_floats()?;
    (kind == FloatType::Bf16 && weights.cols().is_multiple_of(STEP)).then_some(bytes.as_chunks().0)
}

impl Rounded {
    /// For rows that meet weights which suit. `None` where the processor or the precision does not.
    pub fn new(cpu: &Cpu, x: &Matrix) -> Option<Self> {
        let is_there = matches!(cpu.isa, Isa::Avx512Vnni(_)) && is_x86_feature_detected!("avx512bf16");
        if !is_there || cpu.precision == Precision::Exact {
            return None;
        }
        let steps = x.cols() / STEP;
        let mut vectors = cpu.recycler.take(x.rows() * (steps + GAP));
        cpu.pool_for(x.rows()).for_items(&mut vectors, steps + GAP, steps * 4, |rows, out| {
            for (row, out) in rows.zip(out.chunks_exact_mut(steps + GAP)) {
                // SAFETY: the features were detected above.
                unsafe { round(x.row(row), out) };
            }
        });
        Some(Self { vectors, steps })
    }

    /// Sets `sums` to the product of a block of rows with one panel of `weights`.
    pub fn multiply(&self, block: Range<usize>, weights: &[Vector], panel: usize, sums: &mut [Sums]) {
        let steps = self.steps;
        let last = weights.len() / steps - 1;
        for first in (0..PANEL).step_by(OUTPUTS) {
            // A short panel repeats its last row, for sums that nobody reads.
            let outputs = from_fn(|at| &weights[(panel * PANEL + first + at).min(last) * steps..][..steps]);
            // The next outputs are fetched while these are worked on.
            let ahead = weights.get((panel * PANEL + first + OUTPUTS) * steps..).unwrap_or_default();
            let mut ahead = ahead.iter().take(OUTPUTS * steps);
            let each = (OUTPUTS * steps).div_ceil(sums.len().div_ceil(ROWS));
            for (top, sums) in block.clone().step_by(ROWS).zip(sums.chunks_mut(ROWS)) {
                for vector in ahead.by_ref().take(each) {
                    // SAFETY: it is only a hint, which all x86-64 processors take.
                    unsafe { _mm_prefetch::<_MM_HINT_T1>(vector.as_ptr().cast()) };
                }
                let height = sums.len();
                let row = |at: usize| &self.vectors[(top + at.min(height - 1)) * (steps + GAP)..][..steps];
                // SAFETY: `new` detected the features.
                let dots: &[_] = unsafe {
                    if height == 1 {
                        &dots::<1>(from_fn(row), outputs)
                    } else {
                        &dots::<ROWS>(from_fn(row), outputs)
                    }
                };
                for (sums, dots) in sums.iter_mut().zip(dots) {
                    sums[first..][..OUTPUTS].copy_from_slice(dots);
                }
            }
        }
    }
}

#[target_feature(enable = "avx512f,avx512bf16")]
fn round(values: &[f32], out: &mut [Vector]) {
    for (out, &values) in out.iter_mut().zip(values.as_chunks::<STEP>().0) {
        // SAFETY: both sides of each are plain numbers, of one size.
        unsafe {
            let [low, high] = transmute::<[f32; STEP], [__m512; 2]>(values);
            *out = transmute::<__m512bh, Vector>(_mm512_cvtne2ps_pbh(high, low));
        }
    }
}

/// A product is summed in the same order whatever the height.
#[target_feature(enable = "avx512f,avx512bf16")]
fn dots<const HEIGHT: usize>(
    mut rows: [&[Vector]; HEIGHT],
    mut outputs: [&[Vector]; OUTPUTS],
) -> [[f32; OUTPUTS]; HEIGHT] {
    // SAFETY: both are plain numbers, of one size.
    let load = |vector: Vector| unsafe { transmute::<Vector, __m512bh>(vector) };
    // One known length takes the bounds checks out of the loop.
    let steps = rows[0].len();
    for vectors in &mut rows {
        *vectors = &vectors[..steps];
    }
    for vectors in &mut outputs {
        *vectors = &vectors[..steps];
    }
    let mut sums = [[_mm512_setzero_ps(); OUTPUTS]; HEIGHT];
    for step in 0..steps {
        for row in 0..HEIGHT {
            for at in 0..OUTPUTS {
                sums[row][at] =
                    _mm512_dpbf16_ps(sums[row][at], load(rows[row][step]), load(outputs[at][step]));
            }
        }
    }
    let mut dots = [[0.0; OUTPUTS]; HEIGHT];
    for row in 0..HEIGHT {
        dots[row] = totals(sums[row]);
    }
    dots
}

/// The sum of each vector's lanes. Four at once share their shuffles.
#[inline]
#[target_feature(enable = "avx512f")]
fn totals([a, b, c, d]: [__m512; OUTPUTS]) -> [f32; OUTPUTS] {
    let ab = _mm512_add_ps(_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
    let cd = _mm512_add_ps(_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
    let all =
        _mm512_add_ps(_mm512_shuffle_ps::<0b0100_0100>(ab, cd), _mm512_shuffle_ps::<0b1110_1110>(ab, cd));
    let low = _mm_add_ps(_mm512_castps512_ps128(all), _mm512_extractf32x4_ps::<1>(all));
    let high = _mm_add_ps(_mm512_extractf32x4_ps::<2>(all), _mm512_extractf32x4_ps::<3>(all));
    bytemuck::cast(_mm_add_ps(low, high))
}
