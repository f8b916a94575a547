//! Tiles in int8.
//!
//! One kernel serves any number of rows. It unpacks a cell into registers once, and runs down the
//! rows with it. Each output gets an exact integer product for each scale, added in column order.

use bezel_backend::{CODEBOOK, Levels};
use bytemuck::pod_read_unaligned;

use super::layout::{
    CELLS, FACTORS_SIZE, Field, Format, HALVES_SIZE, PLANE_WIDTHS, STEPS, VECTOR_SIZE, has_narrow_codes,
};
use super::quantize::Group;
use super::{PANEL, Sums};
use crate::simd::{Bytes, Floats, Isa, LANES, Simd, with_simd};

/// How many bytes ahead of the kernel the weights are fetched.
const PREFETCH_DISTANCE: usize = 2048;

/// Sets `sums` to the product of `panel` with a block of as many rows.
pub fn multiply<F: Format>(isa: Isa, panel: &[u8], block: &[Group], sums: &mut [Sums]) {
    if let [sums] = sums {
        // With a known height, the sums stay in registers.
        with_simd!(isa, |simd| {
            let mut only = [[0.0; PANEL]];
            accumulate::<_, F>(simd, panel, block, &mut only);
            [*sums] = only;
        });
    } else {
        sums.fill([0.0; PANEL]);
        with_simd!(isa, |simd| accumulate::<_, F>(simd, panel, block, sums));
    }
}

#[inline(always)]
fn accumulate<S: Simd, F: Format>(simd: S, panel: &[u8], block: &[Group], sums: &mut [Sums]) {
    let (factors, cells) = panel.split_at(FACTORS_SIZE);
    for (cells, groups) in cells.chunks_exact(CELLS * F::CELL_SIZE).zip(block.chunks_exact(sums.len())) {
        for line in (0..CELLS * F::CELL_SIZE).step_by(64) {
            simd.prefetch(cells.as_ptr().wrapping_add(PREFETCH_DISTANCE + line));
        }
        for at in 0..CELLS {
            let cell = Cell::unpack::<F>(simd, &cells[at * F::CELL_SIZE..][..F::CELL_SIZE]);
            for (group, sums) in groups.iter().zip(&mut *sums) {
                let sums = &mut sums.as_chunks_mut::<LANES>().0[at];
                *sums = cell.add_product::<F>(simd, group, simd.floats(*sums)).to_array();
            }
        }
    }
    let factors: Sums = pod_read_unaligned(factors);
    for sums in sums {
        for (sum, factor) in sums.iter_mut().zip(factors) {
            *sum *= factor;
        }
    }
}

struct Cell<S: Simd> {
    /// Codes if they are narrow, and signed levels if not.
    steps: [S::Bytes; STEPS],
    scales: [S::Floats; 2],
    biases: [S::Floats; 2],
}

impl<S: Simd> Cell<S> {
    #[inline(always)]
    fn unpack<F: Format>(simd: S, bytes: &[u8]) -> Self {
        let zeros = [simd.splat(0.0); 2];
        let mut cell = Self { steps: [simd.bytes([0; VECTOR_SIZE]); STEPS], scales: zeros, biases: zeros };
        for width in PLANE_WIDTHS {
            for (step, codes) in cell.steps.iter_mut().enumerate() {
                if let Some(field) = Field::of(F::BITS, width, step) {
                    let vector = simd.bytes(bytes.as_chunks().0[field.vector]);
                    *codes = codes.wrapping_add(vector.field(field.stored_at, field.width, field.code_at));
                }
            }
        }
        for codes in &mut cell.steps {
            if F::SCHEME.levels == Levels::Codebook {
                *codes = codes.look_up(CODEBOOK);
            } else if !has_narrow_codes(F::SCHEME) {
                *codes = codes.wrapping_add(simd.bytes([F::ZERO.wrapping_neg(); VECTOR_SIZE]));
            }
        }
        for at in 0..F::SCALES {
            cell.scales[at] = Self::halves(simd, &bytes[F::SCALES_AT..], at);
            if F::HAS_BIAS {
                cell.biases[at] = Self::halves(simd, &bytes[F::BIASES_AT..], at);
            }
        }
        cell
    }

    #[inline(always)]
    fn halves(simd: S, bytes: &[u8], at: usize) -> S::Floats {
        simd.widen_f16(bytemuck::cast(bytes.as_chunks::<HALVES_SIZE>().0[at]))
    }

    #[inline(always)]
    fn add_product<F: Format>(&self, simd: S, group: &Group, mut sums: S::Floats) -> S::Floats {
        let run = F::SCHEME.group;
        for at in 0..F::SCALES {
            let (steps, levels) = (&self.steps[at * run / 4..][..run / 4], &group.levels[at * run..][..run]);
            let product = if has_narrow_codes(F::SCHEME) {
                simd.dot_codes(steps, levels, group.offsets[at])
            } else {
                simd.dot_signed(steps, levels)
            };
            sums = product.mul_add(self.scales[at] * simd.splat(group.scale), sums);
            if F::HAS_BIAS {
                sums = self.biases[at].mul_add(simd.splat(group.sums[at]), sums);
            }
        }
        sums
    }
}
