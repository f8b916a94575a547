//! Rounds activations to int8, with a scale for each 32.

use std::hint::select_unpredictable;
use std::ops::Range;

use bezel_backend::{Levels, Scheme, Shaped};
use bytemuck::{Pod, Zeroable};

use super::layout::{GROUP, Layout, zero};
use crate::memory::Buffer;
use crate::pool::Disjoint;
use crate::simd::dot::Dot;
use crate::simd::{Floats, Simd, math, with_dot};
use crate::{Cpu, Matrix};

/// They give the largest of a group the level 127, 126, 125 or 124. The best of four has an eighth less squared error than the first.
const SHRINKS: [f32; 4] = [1.0, 126.0 / 127.0, 125.0 / 127.0, 124.0 / 127.0];

/// 32 values of one row, each `scale · level`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Group {
    pub levels: [i8; GROUP],
    pub scale: f32,
    /// For each of the weights' scales, the [`Dot::offset`] of its levels.
    pub offsets: [i32; 2],
    /// For each of the weights' biases, the sum of its values.
    pub sums: [f32; 2],
}

/// A matrix as the kernel of one layout reads it: by block, then group, then row.
pub struct Quantized {
    groups: Buffer<Group>,
    groups_a_row: usize,
    scheme: Scheme,
}

impl Quantized {
    /// `blocks` cover the rows of `x` in order.
    #[allow(unsafe_code)]
    pub fn new(cpu: &Cpu, x: &Matrix, blocks: &[Range<usize>], layout: &Layout) -> Self {
        let (scheme, groups_a_row) = (layout.scheme, x.cols().div_ceil(GROUP));
        let mut groups = cpu.recycler.take::<Group>(x.rows() * groups_a_row);
        let out = Disjoint::new(&mut groups);
        cpu.pool_for(x.rows()).for_ranges(x.rows(), x.cols(), &|rows| {
            with_dot!(cpu.isa, |dot| for row in rows {
                let block = &blocks[blocks.partition_point(|block| block.end <= row)];
                let first = block.start * groups_a_row + (row - block.start);
                let (whole, rest) = x.row(row).as_chunks();
                let mut padded = [0.0; GROUP];
                padded[..rest.len()].copy_from_slice(rest);
                for at in 0..groups_a_row {
                    // SAFETY: each group of each row has a place of its own.
                    let group = unsafe { &mut out.slice(first + at * block.len(), 1)[0] };
                    group.set(dot, whole.get(at).unwrap_or(&padded), scheme);
                }
            });
        });
        Self { groups, groups_a_row, scheme }
    }

    pub fn suits(&self, layout: &Layout) -> bool {
        self.scheme == layout.scheme
    }

    pub fn block(&self, rows: Range<usize>) -> &[Group] {
        &self.groups[rows.start * self.groups_a_row..rows.end * self.groups_a_row]
    }
}

impl Group {
    #[inline(always)]
    fn set(&mut self, dot: impl Dot, values: &[f32; GROUP], scheme: Scheme) {
        let simd = dot.simd();
        // Magnitudes compare as integers, and a NaN wins, so that it reaches the scale.
        let largest = values.iter().map(|value| value.abs().to_bits()).fold(0, u32::max);
        self.scale = f32::from_bits(largest) * (1.0 / 127.0);
        self.levels = [0; GROUP];
        if self.scale.is_normal() {
            let mut scaled = [simd.splat(self.scale.recip()); 4];
            for (scaled, &values) in scaled.iter_mut().zip(values.as_chunks().0) {
                *scaled = *scaled * simd.floats(values);
            }
            let shrink = best_shrink(simd, scaled);
            for scaled in &mut scaled {
                *scaled = *scaled * simd.splat(shrink);
            }
            (self.levels, self.scale) = (simd.round(scaled), self.scale / shrink);
        }
        if scheme.group == GROUP {
            self.summarize::<GROUP>(dot, values, scheme);
        } else {
            self.summarize::<{ GROUP / 2 }>(dot, values, scheme);
        }
    }

    #[inline(always)]
    fn summarize<const RUN: usize>(&mut self, dot: impl Dot, values: &[f32; GROUP], scheme: Scheme) {
        for at in 0..GROUP / RUN {
            self.offsets[at] = dot.offset(&self.levels[at * RUN..][..RUN], zero(scheme));
            if scheme.levels == Levels::Affine {
                self.sums[at] = math::sum(dot.simd(), &values[at * RUN..][..RUN]);
            }
        }
    }
}

/// The factor that brings values within ±127 nearest to integers, for their size.
#[inline(always)]
fn best_shrink<S: Simd>(simd: S, values: [S::Floats; 4]) -> f32 {
    let (mut best, mut least, rounder) = (1.0, f32::INFINITY, simd.splat(math::ROUNDER));
    for shrink in SHRINKS {
        let mut squares = simd.splat(0.0);
        for values in values {
            let shrunk = values * simd.splat(shrink);
            let error = shrunk - ((shrunk + rounder) - rounder);
            squares = error.mul_add(error, squares);
        }
        let loss = squares.sum() * (shrink * shrink).recip();
        // Which wins cannot be predicted, so these must not branch.
        best = select_unpredictable(loss < least, shrink, best);
        least = select_unpredictable(loss < least, loss, least);
    }
    best
}
