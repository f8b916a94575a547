//! [`int8`](super::int8)'s kernel for AVX-512, whose registers hold all four cells of a group at once. So a
//! row's levels are loaded once for 32 outputs, and not for each 8.

use std::array;

use bezel_backend::Levels;
use bytemuck::cast;

use super::Sums;
use super::int8::ROWS;
use super::layout::{CELLS, Format, HALVES_SIZE, STEPS, VECTOR_SIZE, for_each_field};
use super::quantize::Group;
use super::walk::{Tiles, walk};
use crate::simd::avx512::{Avx512, F32x16, U8x64};
use crate::simd::lines::{LINE, Lines};
use crate::simd::{Bytes, unrolled};

const PAIRS: usize = CELLS / 2;

pub fn multiply<F: Format>(wide: Avx512, tiles: Tiles, sums: &mut [Sums]) {
    wide.enable(
        #[inline(always)]
        || {
            walk::<F>(
                wide.simd(),
                tiles,
                sums,
                #[inline(always)]
                |cells, groups, sums| add_group::<F>(wide, cells, groups, sums),
            )
        },
    );
}

#[inline(always)]
fn add_group<F: Format>(wide: Avx512, cells: &[u8], groups: &[Group], sums: &mut [Sums]) {
    let (first, second) = cells.split_at(2 * F::CELL_SIZE);
    let pairs = [Pair::unpack::<F>(wide, first), Pair::unpack::<F>(wide, second)];
    let ((tall_groups, groups), (tall_sums, sums)) = (groups.as_chunks(), sums.as_chunks_mut());
    for (groups, sums) in tall_groups.iter().zip(tall_sums) {
        add_products::<F, ROWS>(wide, &pairs, groups, sums);
    }
    for (group, sums) in groups.iter().zip(sums) {
        add_products::<F, 1>(wide, &pairs, array::from_ref(group), array::from_mut(sums));
    }
}

/// Two cells side by side.
struct Pair {
    steps: [U8x64; STEPS],
    scales: [F32x16; 2],
    biases: [F32x16; 2],
}

impl Pair {
    #[inline(always)]
    fn unpack<F: Format>(wide: Avx512, bytes: &[u8]) -> Self {
        let (low, high) = bytes.split_at(F::CELL_SIZE);
        let zeros = [wide.splat(0.0); 2];
        let mut pair =
            Self { steps: [wide.bytes([[0; VECTOR_SIZE]; 2]); STEPS], scales: zeros, biases: zeros };
        for_each_field!(field in F => {
            let vector = wide.bytes([low.as_chunks().0[field.vector], high.as_chunks().0[field.vector]]);
            let bits = vector.field(field.stored_at, field.width, field.code_at);
            pair.steps[field.step] = pair.steps[field.step].wrapping_add(bits);
        });
        if let Levels::Codebook(codebook) = F::SCHEME.levels {
            for codes in &mut pair.steps {
                *codes = codes.look_up(codebook.levels().map(|level| F::ZERO.wrapping_add_signed(level)));
            }
        }
        for at in 0..F::SCALES {
            pair.scales[at] = halves(wide, [low, high], F::SCALES_AT + at * HALVES_SIZE);
            if F::HAS_BIAS {
                pair.biases[at] = halves(wide, [low, high], F::BIASES_AT + at * HALVES_SIZE);
            }
        }
        pair
    }
}

#[inline(always)]
fn halves(wide: Avx512, [low, high]: [&[u8]; 2], start: usize) -> F32x16 {
    wide.widen_f16([
        cast(low[start..].as_chunks::<HALVES_SIZE>().0[0]),
        cast(high[start..].as_chunks::<HALVES_SIZE>().0[0]),
    ])
}

#[inline(always)]
fn add_products<F: Format, const N: usize>(
    wide: Avx512,
    pairs: &[Pair; PAIRS],
    groups: &[Group; N],
    sums: &mut [Sums; N],
) {
    unrolled!(AT in [0 1] if AT < F::SCALES {
        let mut products = [[wide.splat_integer(0); PAIRS]; N];
        for row in 0..N {
            products[row] = [wide.splat_integer(groups[row].offsets[AT]); PAIRS];
        }
        unrolled!(STEP in [0 1 2 3 4 5 6 7] if STEP / (STEPS / F::SCALES) == AT {
            for row in 0..N {
                let levels = groups[row].levels.as_chunks().0[STEP];
                for at in 0..PAIRS {
                    products[row][at] = products[row][at].add_products(pairs[at].steps[STEP], levels);
                }
            }
        });
        for row in 0..N {
            let (group, lines) = (&groups[row], sums[row].as_chunks_mut::<LINE>().0);
            for at in 0..PAIRS {
                let scales = pairs[at].scales[AT].times(wide.splat(group.scale));
                let mut sum = products[row][at].to_floats().mul_add(scales, wide.line(lines[at]));
                if F::HAS_BIAS {
                    sum = pairs[at].biases[AT].mul_add(wide.splat(group.sums[AT]), sum);
                }
                lines[at] = wide.store(sum);
            }
        }
    });
}
