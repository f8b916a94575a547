//! AVX2 with FMA and F16C.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;
use half::{bf16, f16};

use super::lines::{Halves, Line, Lines, ShortLines, ShortPair};
use super::{Bytes, Floats, LANES, Simd, operators};

#[derive(Debug, Clone, Copy)]
pub struct Avx2(());

#[derive(Clone, Copy)]
pub struct F32x8(pub(super) __m256);

#[derive(Clone, Copy)]
pub struct U8x32(pub(super) __m256i);

/// Calls intrinsics that touch no memory, where one of this module's types is at hand.
macro_rules! proven {
    ($($code:tt)*) => {
        // SAFETY: vectors come only from an `Avx2`, which comes only from `detect`.
        unsafe { $($code)* }
    };
}
pub(super) use proven;

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c");
        present.then_some(Self(()))
    }
}

impl Simd for Avx2 {
    type Floats = F32x8;
    type Bytes = U8x32;

    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,f16c")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: `detect` found these features.
        unsafe { enabled(kernel) }
    }

    #[inline(always)]
    fn floats(self, values: [f32; LANES]) -> F32x8 {
        F32x8(cast(values))
    }

    #[inline(always)]
    fn splat(self, value: f32) -> F32x8 {
        F32x8(proven!(_mm256_set1_ps(value)))
    }

    #[inline(always)]
    fn widen_f16(self, values: [f16; LANES]) -> F32x8 {
        F32x8(proven!(_mm256_cvtph_ps(cast(values))))
    }

    #[inline(always)]
    fn widen_bf16(self, values: [bf16; LANES]) -> F32x8 {
        F32x8(cast(proven!(_mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(cast(values))))))
    }

    #[inline(always)]
    fn bytes(self, values: [u8; 4 * LANES]) -> U8x32 {
        U8x32(cast(values))
    }

    #[inline(always)]
    fn round(self, [a, b, c, d]: [F32x8; 4]) -> [i8; 4 * LANES] {
        proven! {
            let low = _mm256_packs_epi32(_mm256_cvtps_epi32(a.0), _mm256_cvtps_epi32(b.0));
            let high = _mm256_packs_epi32(_mm256_cvtps_epi32(c.0), _mm256_cvtps_epi32(d.0));
            // Packing works on each half of a vector by itself.
            let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
            cast(_mm256_permutevar8x32_epi32(_mm256_packs_epi16(low, high), order))
        }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        proven!(_mm_prefetch::<_MM_HINT_T0>(address.cast()));
    }
}

impl ShortLines for Halves<Avx2> {
    type Integers = [__m256i; 2];

    #[inline(always)]
    fn load_pairs(self, line: &Line<ShortPair>) -> Self::Integers {
        cast(*line)
    }

    #[inline(always)]
    fn add_pairs(self, sum: Self::Integers, weights: ShortPair, line: Self::Integers) -> Self::Integers {
        proven! {
            let weights = _mm256_set1_epi32(weights.cast_signed());
            [
                _mm256_add_epi32(sum[0], _mm256_madd_epi16(line[0], weights)),
                _mm256_add_epi32(sum[1], _mm256_madd_epi16(line[1], weights)),
            ]
        }
    }

    #[inline(always)]
    fn scaled(self, sum: Self::Integers, factors: &Line<f32>, factor: f32) -> Line<f32> {
        let ([low, high], factor) = (self.load(factors), self.0.splat(factor));
        let sum = proven!([F32x8(_mm256_cvtepi32_ps(sum[0])), F32x8(_mm256_cvtepi32_ps(sum[1]))]);
        self.store([sum[0] * (low * factor), sum[1] * (high * factor)])
    }
}

macro_rules! apply {
    ($intrinsic:expr, $($vector:expr),*) => { F32x8(proven!($intrinsic($($vector.0),*))) };
}

operators!(F32x8, apply, _mm256_add_ps, _mm256_sub_ps, _mm256_mul_ps, _mm256_div_ps);

impl Floats for F32x8 {
    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        cast(self.0)
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        apply!(_mm256_fmadd_ps, self, factor, addend)
    }

    #[inline(always)]
    fn at_least(self, bound: Self) -> Self {
        apply!(_mm256_max_ps, bound, self)
    }

    #[inline(always)]
    fn at_most(self, bound: Self) -> Self {
        apply!(_mm256_min_ps, bound, self)
    }

    #[inline(always)]
    fn zero_where_less(self, a: Self, b: Self) -> Self {
        let less = apply!(_mm256_cmp_ps::<_CMP_LT_OQ>, a, b);
        apply!(_mm256_andnot_ps, less, self)
    }

    #[inline(always)]
    fn low_bits_as_exponent(self) -> Self {
        Self(cast(proven!(_mm256_slli_epi32::<23>(cast(self.0)))))
    }

    #[inline(always)]
    fn sum(self) -> f32 {
        proven! {
            let four = _mm_add_ps(_mm256_castps256_ps128(self.0), _mm256_extractf128_ps::<1>(self.0));
            let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
        }
    }
}

impl Bytes for U8x32 {
    #[inline(always)]
    fn field(self, from: u32, width: u32, to: u32) -> Self {
        proven! {
            // There is no shift of bytes, but the mask drops what comes in from a neighbour.
            let count = _mm_cvtsi32_si128(from.abs_diff(to).cast_signed());
            let moved = if from > to { _mm256_srl_epi16(self.0, count) } else { _mm256_sll_epi16(self.0, count) };
            Self(_mm256_and_si256(moved, _mm256_set1_epi8((((1 << width) - 1) << to) as i8)))
        }
    }

    #[inline(always)]
    fn wrapping_add(self, other: Self) -> Self {
        Self(proven!(_mm256_add_epi8(self.0, other.0)))
    }

    #[inline(always)]
    fn look_up(self, table: [u8; 16]) -> Self {
        Self(proven!(_mm256_shuffle_epi8(cast([table; 2]), self.0)))
    }
}
