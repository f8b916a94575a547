//! AVX-512 with VNNI, for the inner loops of products and attention.
//!
//! A vector here is two of the usual ones side by side, and each lane gets the same operations in the same
//! order. So the results have the bits of AVX2's.
#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::transmute;

use bytemuck::cast;
use half::f16;

use super::avx2::Avx2;
use super::lines::{LINE, Line, Lines, ShortLines, ShortPair};
use super::{Bytes, Element, LANES};

#[derive(Debug, Clone, Copy)]
pub struct Avx512(Avx2);

#[derive(Clone, Copy)]
pub struct F32x16(__m512);

#[derive(Clone, Copy)]
pub struct I32x16(__m512i);

#[derive(Clone, Copy)]
pub struct U8x64(__m512i);

/// Calls intrinsics that touch no memory, or takes a vector for its lanes, where one of this module's types is at hand.
macro_rules! proven {
    ($($code:tt)*) => {
        // SAFETY: vectors come only from an `Avx512`, which comes only from `detect`.
        unsafe { $($code)* }
    };
}

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx512vnni")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq");
        Avx2::detect().filter(|_| present).map(Self)
    }

    /// Runs `kernel`, compiled for these instructions.
    #[inline(always)]
    pub fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,f16c,avx512f,avx512vl,avx512bw,avx512dq,avx512vnni")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: `detect` found these features.
        unsafe { enabled(kernel) }
    }

    #[inline(always)]
    pub fn splat(self, value: f32) -> F32x16 {
        F32x16(proven!(_mm512_set1_ps(value)))
    }

    #[inline(always)]
    pub fn splat_integer(self, value: i32) -> I32x16 {
        I32x16(proven!(_mm512_set1_epi32(value)))
    }

    #[inline(always)]
    pub fn line(self, values: Line<f32>) -> F32x16 {
        F32x16(proven!(transmute::<Line<f32>, __m512>(values)))
    }

    #[inline(always)]
    pub fn floats(self, halves: [[f32; LANES]; 2]) -> F32x16 {
        F32x16(proven!(_mm512_castsi512_ps(self.bytes(cast(halves)).0)))
    }

    #[inline(always)]
    pub fn widen_f16(self, [low, high]: [[f16; LANES]; 2]) -> F32x16 {
        F32x16(proven!(_mm512_cvtph_ps(_mm256_set_m128i(cast(high), cast(low)))))
    }

    #[inline(always)]
    pub fn bytes(self, [low, high]: [[u8; 4 * LANES]; 2]) -> U8x64 {
        U8x64(proven!(_mm512_inserti64x4::<1>(_mm512_castsi256_si512(cast(low)), cast(high))))
    }
}

impl Lines for Avx512 {
    type Simd = Avx2;
    type Vector = F32x16;

    #[inline(always)]
    fn simd(self) -> Avx2 {
        self.0
    }

    #[inline(always)]
    fn load<E: Element>(self, line: &Line<E>) -> F32x16 {
        // A cache holds f32 or f16.
        match size_of::<E>() {
            4 => self.line(cast(*line)),
            _ => F32x16(proven!(_mm512_cvtph_ps(cast(*line)))),
        }
    }

    #[inline(always)]
    fn add_weighted(self, sum: F32x16, weight: f32, line: F32x16) -> F32x16 {
        self.splat(weight).mul_add(line, sum)
    }

    #[inline(always)]
    fn store(self, vector: F32x16) -> [f32; LINE] {
        proven!(transmute::<__m512, Line<f32>>(vector.0))
    }
}

impl ShortLines for Avx512 {
    type Integers = I32x16;

    #[inline(always)]
    fn load_pairs(self, line: &Line<ShortPair>) -> I32x16 {
        I32x16(proven!(transmute::<Line<ShortPair>, __m512i>(*line)))
    }

    #[inline(always)]
    fn add_pairs(self, sum: I32x16, weights: ShortPair, line: I32x16) -> I32x16 {
        I32x16(proven!(add_pairs(sum.0, line.0, _mm512_set1_epi32(weights.cast_signed()))))
    }

    #[inline(always)]
    fn scaled(self, sum: I32x16, factors: &Line<f32>, factor: f32) -> Line<f32> {
        self.store(sum.to_floats().times(self.line(*factors).times(self.splat(factor))))
    }
}

/// In assembly, or the compiler would split it into a product and a sum.
#[inline]
#[target_feature(enable = "avx512f,avx512vnni")]
fn add_pairs(mut sum: __m512i, a: __m512i, b: __m512i) -> __m512i {
    // SAFETY: it touches only these registers.
    unsafe {
        asm!("vpdpwssd {}, {}, {}", inout(zmm_reg) sum, in(zmm_reg) a, in(zmm_reg) b,
            options(pure, nomem, nostack, preserves_flags));
    }
    sum
}

impl F32x16 {
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(proven!(_mm512_fmadd_ps(self.0, factor.0, addend.0)))
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self(proven!(_mm512_mul_ps(self.0, other.0)))
    }
}

impl I32x16 {
    /// Adds to each lane the products of its four unsigned `codes` with `levels`.
    #[inline(always)]
    pub fn add_products(self, codes: U8x64, levels: [i8; 4]) -> Self {
        Self(proven!(_mm512_dpbusd_epi32(self.0, codes.0, _mm512_set1_epi32(cast(levels)))))
    }

    #[inline(always)]
    pub fn to_floats(self) -> F32x16 {
        F32x16(proven!(_mm512_cvtepi32_ps(self.0)))
    }
}

impl Bytes for U8x64 {
    #[inline(always)]
    fn field(self, from: u32, width: u32, to: u32) -> Self {
        proven! {
            // There is no shift of bytes, but the mask drops what comes in from a neighbour.
            let count = _mm_cvtsi32_si128(from.abs_diff(to).cast_signed());
            let moved = if from > to { _mm512_srl_epi16(self.0, count) } else { _mm512_sll_epi16(self.0, count) };
            Self(_mm512_and_si512(moved, _mm512_set1_epi8((((1 << width) - 1) << to) as i8)))
        }
    }

    #[inline(always)]
    fn wrapping_add(self, other: Self) -> Self {
        Self(proven!(_mm512_add_epi8(self.0, other.0)))
    }

    #[inline(always)]
    fn look_up(self, table: [u8; 16]) -> Self {
        Self(proven!(_mm512_shuffle_epi8(_mm512_broadcast_i32x4(cast(table)), self.0)))
    }
}
