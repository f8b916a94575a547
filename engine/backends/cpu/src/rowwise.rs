//! Kernels that make one row from a row or a few. Plain loops here are vectorised by the compiler.

use bezel_backend::{Norm, NormKind, Shaped, Unary, rotation_table};

use crate::Cpu;
use crate::simd::{Simd, math};

#[inline(always)]
pub fn combine(out: &mut [f32], x: &[f32], y: &[f32], operation: impl Fn(f32, f32) -> f32) {
    assert!(x.len() == out.len() && y.len() == out.len());
    for ((out, &x), &y) in out.iter_mut().zip(x).zip(y) {
        *out = operation(x, y);
    }
}

#[inline(always)]
pub fn update(out: &mut [f32], x: &[f32], operation: impl Fn(f32, f32) -> f32) {
    assert_eq!(x.len(), out.len());
    for (out, &x) in out.iter_mut().zip(x) {
        *out = operation(*out, x);
    }
}

#[inline(always)]
pub fn map<S: Simd>(simd: S, out: &mut [f32], x: &[f32], function: Unary) {
    match function {
        Unary::Scale(factor) => update(out, x, |_, x| x * factor),
        Unary::Clamp { min, max } => update(out, x, |_, x| x.clamp(min, max)),
        Unary::Activate(activation) => {
            out.copy_from_slice(x);
            math::activate_all(simd, activation, out);
        }
    }
}

#[inline(always)]
pub fn normalize<S: Simd>(simd: S, out: &mut [f32], x: &[f32], norm: &Norm<Cpu>) {
    assert!(x.len() == out.len() && x.len().is_multiple_of(norm.width));
    let width = norm.width as f32;
    for (out, x) in out.chunks_exact_mut(norm.width).zip(x.chunks_exact(norm.width)) {
        let (mean, energy) = match norm.kind {
            NormKind::Rms => (0.0, math::dot(simd, x, x)),
            NormKind::Layer => {
                let mean = math::sum(simd, x) / width;
                update(out, x, |_, x| x - mean);
                (mean, math::dot(simd, out, out))
            }
        };
        let factor = (energy / width + norm.eps).sqrt().recip();
        match &norm.weight {
            Some(weight) => combine(out, x, weight.row(0), |x, weight| (x - mean) * factor * weight),
            None => update(out, x, |_, x| (x - mean) * factor),
        }
    }
}

/// Row `row` of a depthwise convolution down the rows of `x`.
#[inline(always)]
pub fn convolve(out: &mut [f32], x: &crate::Matrix, taps: &crate::Matrix, row: usize) {
    out.fill(0.0);
    for back in (0..taps.rows().min(row + 1)).rev() {
        for ((out, x), tap) in out.iter_mut().zip(x.row(row - back)).zip(taps.row(taps.rows() - 1 - back)) {
            *out += tap * x;
        }
    }
}

/// RoPE's angles, by row, then axis, then frequency.
pub struct Rotation {
    cosines: Vec<f32>,
    sines: Vec<f32>,
    pairs: usize,
    axes: usize,
}

impl Rotation {
    pub(crate) fn new(frequencies: &[f32], positions: &[&[u32]]) -> Self {
        let (cosines, sines) = rotation_table(frequencies, positions).into_iter().map(Into::into).unzip();
        Self { cosines, sines, pairs: frequencies.len(), axes: positions.len() }
    }

    #[inline(always)]
    pub(crate) fn turn(&self, values: &mut [f32], row: usize) {
        assert!(values.len().is_multiple_of(2 * self.pairs * self.axes));
        for (section, axis) in values.chunks_exact_mut(2 * self.pairs).zip((0..self.axes).cycle()) {
            let at = (row * self.axes + axis) * self.pairs;
            let angles = self.cosines[at..][..self.pairs].iter().zip(&self.sines[at..][..self.pairs]);
            let (first, second) = section.split_at_mut(self.pairs);
            for ((a, b), (cos, sin)) in first.iter_mut().zip(second).zip(angles) {
                (*a, *b) = (*a * cos - *b * sin, *b * cos + *a * sin);
            }
        }
    }
}
