//! Rounds activations to int8, with a scale for each 32.

use std::ops::Range;

use bezel_backend::{Levels, Scheme, Shaped};
use bytemuck::{Pod, Zeroable};

use super::layout::{GROUP, Layout, has_narrow_codes};
use crate::memory::Buffer;
use crate::pool::Disjoint;
use crate::simd::math::{self, ROUNDER};
use crate::simd::{Simd, with_simd};
use crate::{Cpu, Matrix};

/// 32 values of one row, each `scale · level`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Group {
    pub levels: [i8; GROUP],
    pub scale: f32,
    /// For each of the weights' scales, the `Simd::offset` of its levels.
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
        cpu.pool.for_ranges(x.rows(), x.cols(), &|rows| {
            with_simd!(cpu.isa, |simd| for row in rows {
                let block = &blocks[blocks.partition_point(|block| block.end <= row)];
                let first = block.start * groups_a_row + (row - block.start);
                let (whole, rest) = x.row(row).as_chunks();
                let mut padded = [0.0; GROUP];
                padded[..rest.len()].copy_from_slice(rest);
                for at in 0..groups_a_row {
                    // SAFETY: each group of each row has a place of its own.
                    let group = unsafe { &mut out.slice(first + at * block.len(), 1)[0] };
                    group.set(simd, whole.get(at).unwrap_or(&padded), scheme);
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
    fn set<S: Simd>(&mut self, simd: S, values: &[f32; GROUP], scheme: Scheme) {
        // Magnitudes compare as integers, and a NaN wins, so that it reaches the scale.
        let largest = values.iter().map(|value| value.abs().to_bits()).fold(0, u32::max);
        self.scale = f32::from_bits(largest) * (1.0 / 127.0);
        let inverse = if self.scale.is_normal() { self.scale.recip() } else { 0.0 };
        if self.scale.is_finite() {
            for (level, value) in self.levels.iter_mut().zip(values) {
                *level = (value * inverse + ROUNDER).to_bits() as i8;
            }
        } else {
            self.levels = [0; GROUP];
        }
        if scheme.group == GROUP {
            self.summarize::<S, GROUP>(simd, values, scheme);
        } else {
            self.summarize::<S, { GROUP / 2 }>(simd, values, scheme);
        }
    }

    #[inline(always)]
    fn summarize<S: Simd, const RUN: usize>(&mut self, simd: S, values: &[f32; GROUP], scheme: Scheme) {
        for at in 0..GROUP / RUN {
            if has_narrow_codes(scheme) {
                self.offsets[at] = simd.offset(&self.levels[at * RUN..][..RUN], 1 << (scheme.bits - 1));
            }
            if scheme.levels == Levels::Affine {
                self.sums[at] = math::sum(simd, &values[at * RUN..][..RUN]);
            }
        }
    }
}
