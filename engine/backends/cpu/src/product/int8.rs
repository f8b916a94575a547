//! Tiles in int8.
//!
//! One kernel serves any number of rows. It unpacks a cell into registers once, and runs down the
//! rows with it. Each output gets an exact integer product for each scale, added in column order.

use std::array;

use bezel_backend::Levels;

use super::Sums;
use super::layout::{CELLS, Format, HALVES_SIZE, STEPS, VECTOR_SIZE, for_each_field};
use super::quantize::Group;
use super::walk::{Tiles, walk};
use crate::simd::dot::{Dot, Row};
use crate::simd::{Bytes, Floats, Isa, LANES, Simd, unrolled, with_dot};

/// How many rows are interleaved, to hide the latency of each one's sum.
pub const ROWS: usize = 4;

pub fn multiply<F: Format>(isa: Isa, tiles: Tiles, sums: &mut [Sums]) {
    #[cfg(target_arch = "x86_64")]
    if let Isa::Avx512Vnni(wide) = isa {
        return super::int8_avx512::multiply::<F>(wide, tiles, sums);
    }
    with_dot!(isa, |dot| walk::<F>(
        dot.simd(),
        tiles,
        sums,
        #[inline(always)]
        |cells, groups, sums| add_group::<_, F>(dot, cells, groups, sums)
    ));
}

#[inline(always)]
fn add_group<D: Dot, F: Format>(dot: D, cells: &[u8], groups: &[Group], sums: &mut [Sums]) {
    for at in 0..CELLS {
        let cell = Cell::unpack::<F>(dot, &cells[at * F::CELL_SIZE..][..F::CELL_SIZE]);
        let ((tall_groups, groups), (tall_sums, sums)) = (groups.as_chunks(), sums.as_chunks_mut());
        for (groups, sums) in tall_groups.iter().zip(tall_sums) {
            cell.add_products::<F, ROWS>(dot, groups, sums, at);
        }
        for (group, sums) in groups.iter().zip(sums) {
            cell.add_products::<F, 1>(dot, array::from_ref(group), array::from_mut(sums), at);
        }
    }
}

struct Cell<S: Simd> {
    steps: [S::Bytes; STEPS],
    scales: [S::Floats; 2],
    biases: [S::Floats; 2],
}

impl<S: Simd> Cell<S> {
    #[inline(always)]
    fn unpack<F: Format>(dot: impl Dot<Simd = S>, bytes: &[u8]) -> Self {
        let simd = dot.simd();
        let zeros = [simd.splat(0.0); 2];
        let mut cell = Self { steps: [simd.bytes([0; VECTOR_SIZE]); STEPS], scales: zeros, biases: zeros };
        for_each_field!(field in F => {
            let vector = simd.bytes(bytes.as_chunks().0[field.vector]);
            let bits = vector.field(field.stored_at, field.width, field.code_at);
            cell.steps[field.step] = cell.steps[field.step].wrapping_add(bits);
        });
        for codes in &mut cell.steps {
            if let Levels::Codebook(codebook) = F::SCHEME.levels {
                *codes = codes.look_up(codebook.levels().map(|level| F::ZERO.wrapping_add_signed(level)));
            }
            *codes = dot.prepared(*codes, F::ZERO, F::SCHEME.group);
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

    /// Adds to the sums of the panel's `cell`-th eight outputs.
    #[inline(always)]
    fn add_products<F: Format, const N: usize>(
        &self,
        dot: impl Dot<Simd = S>,
        groups: &[Group; N],
        sums: &mut [Sums; N],
        cell: usize,
    ) {
        let (simd, run) = (dot.simd(), F::SCHEME.group);
        unrolled!(AT in [0 1] if AT < F::SCALES {
            let mut rows = [Row::default(); N];
            for row in 0..N {
                rows[row] = Row { levels: &groups[row].levels[AT * run..][..run], offset: groups[row].offsets[AT] };
            }
            let products = dot.products(&self.steps[AT * run / 4..][..run / 4], F::ZERO, rows);
            for row in 0..N {
                let (group, sums) = (&groups[row], &mut sums[row].as_chunks_mut::<LANES>().0[cell]);
                let mut sum = products[row].mul_add(self.scales[AT] * simd.splat(group.scale), simd.floats(*sums));
                if F::HAS_BIAS {
                    sum = self.biases[AT].mul_add(simd.splat(group.sums[AT]), sum);
                }
                *sums = sum.to_array();
            }
        });
    }
}
