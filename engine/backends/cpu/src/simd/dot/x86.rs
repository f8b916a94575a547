//! Products by AVX2's `maddubs`, and by VNNI. Both multiply unsigned bytes by signed ones.
#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::cast;

use super::{Dot, Row, signed};
use crate::simd::avx2::{Avx2, F32x8, U8x32, proven};
use crate::simd::avx512::Avx512;
use crate::simd::lines::Lines;
use crate::simd::{Simd, unrolled};

/// Whether each half of a lane can be summed in 16 bits. It may wrap on the way, but it starts from
/// its own offset, so it ends within 256 · 127.
#[inline(always)]
fn fits_16_bits(levels: usize, zero: u8) -> bool {
    levels * usize::from(zero) <= 512
}

/// Keeps the compiler from regrouping integer sums, which would undo the interleaving of rows.
#[inline]
#[target_feature(enable = "avx2")]
fn in_turn(mut sums: __m256i) -> __m256i {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {} */", inout(ymm_reg) sums, options(nomem, nostack, preserves_flags)) };
    sums
}

impl Dot for Avx2 {
    type Simd = Self;

    #[inline(always)]
    fn simd(self) -> Self {
        self
    }

    #[inline(always)]
    fn products<const ROWS: usize>(self, codes: &[U8x32], zero: u8, rows: [Row; ROWS]) -> [F32x8; ROWS] {
        let short = fits_16_bits(4 * codes.len(), zero);
        let mut sums = self.offsets(if short { rows } else { [Row::default(); ROWS] });
        proven! {
            let ones = _mm256_set1_epi16(1);
            unrolled!(STEP in [0 1 2 3 4 5 6 7] if let Some(&U8x32(codes)) = codes.get(STEP) {
                for row in 0..ROWS {
                    let levels = self.step(rows[row], STEP);
                    sums[row] = in_turn(if short {
                        _mm256_add_epi16(sums[row], _mm256_maddubs_epi16(codes, levels))
                    } else {
                        // Wide unsigned codes would saturate, so signed ones lend their signs to the levels.
                        let pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(codes), _mm256_sign_epi8(levels, codes));
                        _mm256_add_epi32(sums[row], _mm256_madd_epi16(pairs, ones))
                    });
                }
            });
            if short {
                for sums in &mut sums {
                    *sums = _mm256_madd_epi16(*sums, ones);
                }
            }
        }
        self.to_floats(sums)
    }

    #[inline(always)]
    fn prepared(self, codes: U8x32, zero: u8, run: usize) -> U8x32 {
        if fits_16_bits(run, zero) { codes } else { signed(self, codes, zero) }
    }

    /// Two i16, one for each half of a lane.
    #[inline(always)]
    fn offset(self, levels: &[i8], zero: u8) -> i32 {
        proven!(_mm_cvtsi128_si32(_mm_mullo_epi16(self.half_sums(levels), _mm_set1_epi16(-i16::from(zero)))))
    }
}

/// `vpdpbusd` on 256 bits, in AVX-512's encoding or in AVX's. A processor may have either.
#[derive(Debug, Clone, Copy)]
pub struct Vnni<const AVX512: bool>(Avx2);

pub type AvxVnni = Vnni<false>;

impl Vnni<true> {
    pub fn of(wide: Avx512) -> Self {
        Self(Lines::simd(wide))
    }
}

impl AvxVnni {
    pub fn detect() -> Option<Self> {
        Avx2::detect().filter(|_| is_x86_feature_detected!("avxvnni")).map(Self)
    }

    /// # Safety
    /// Something must stand in for the instruction where the processor lacks it.
    #[cfg(all(test, target_os = "linux"))]
    pub unsafe fn assume(simd: Avx2) -> Self {
        Self(simd)
    }
}

impl<const AVX512: bool> Vnni<AVX512> {
    /// In assembly, so that the code around it is plain AVX2, which the tests can run on any machine.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn add_products(self, mut sums: __m256i, codes: __m256i, levels: __m256i) -> __m256i {
        macro_rules! encoded {
            ($template:literal) => {
                // SAFETY: `detect` found this encoding, and it touches only these registers.
                unsafe {
                    asm!($template, inout(ymm_reg) sums, in(ymm_reg) codes, in(ymm_reg) levels,
                        options(nomem, nostack, preserves_flags))
                }
            };
        }
        if AVX512 {
            encoded!("{{evex}} vpdpbusd {}, {}, {}");
        } else {
            encoded!("{{vex}} vpdpbusd {}, {}, {}");
        }
        sums
    }
}

impl<const AVX512: bool> Dot for Vnni<AVX512> {
    type Simd = Avx2;

    #[inline(always)]
    fn simd(self) -> Avx2 {
        self.0
    }

    #[inline(always)]
    fn products<const ROWS: usize>(self, codes: &[U8x32], _: u8, rows: [Row; ROWS]) -> [F32x8; ROWS] {
        let mut sums = self.0.offsets(rows);
        unrolled!(STEP in [0 1 2 3 4 5 6 7] if let Some(&U8x32(codes)) = codes.get(STEP) {
            for row in 0..ROWS {
                sums[row] = proven!(self.add_products(sums[row], codes, self.0.step(rows[row], STEP)));
            }
        });
        self.0.to_floats(sums)
    }

    #[inline(always)]
    fn prepared(self, codes: U8x32, _: u8, _: usize) -> U8x32 {
        codes
    }

    #[inline(always)]
    fn offset(self, levels: &[i8], zero: u8) -> i32 {
        proven!(_mm_cvtsi128_si32(_mm_madd_epi16(self.0.half_sums(levels), _mm_set1_epi16(-i16::from(zero)))))
    }
}

impl Avx2 {
    /// Four of a row's levels, in every lane.
    #[inline(always)]
    fn step(self, row: Row, step: usize) -> __m256i {
        proven!(_mm256_set1_epi32(cast(row.levels.as_chunks::<4>().0[step])))
    }

    #[inline(always)]
    fn offsets<const ROWS: usize>(self, rows: [Row; ROWS]) -> [__m256i; ROWS] {
        let mut sums = [cast([0; 8]); ROWS];
        for row in 0..ROWS {
            sums[row] = proven!(_mm256_set1_epi32(rows[row].offset));
        }
        sums
    }

    #[inline(always)]
    fn to_floats<const ROWS: usize>(self, sums: [__m256i; ROWS]) -> [F32x8; ROWS] {
        let mut floats = [self.splat(0.0); ROWS];
        for row in 0..ROWS {
            floats[row].0 = proven!(_mm256_cvtepi32_ps(sums[row]));
        }
        floats
    }

    /// In the lowest two i16, the sums of the levels that meet each half of a lane.
    #[inline(always)]
    fn half_sums(self, levels: &[i8]) -> __m128i {
        proven! {
            let mut sums = _mm_setzero_si128();
            for &levels in levels.as_chunks::<16>().0 {
                sums = _mm_add_epi16(sums, _mm_maddubs_epi16(_mm_set1_epi8(1), cast(levels)));
            }
            sums = _mm_add_epi16(sums, _mm_shuffle_epi32::<0b1110>(sums));
            _mm_add_epi16(sums, _mm_shuffle_epi32::<0b01>(sums))
        }
    }
}
