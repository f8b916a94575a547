//! Products by ARM's `sdot` and `smmla`, which are in assembly because their intrinsics are unstable.
#![allow(unsafe_code)]

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};

use bytemuck::cast;

use super::{Dot, Row};
use crate::simd::neon::{F32x8, Neon, U8x32, proven};
use crate::simd::{Simd, unrolled};

#[derive(Debug, Clone, Copy)]
pub struct Dotprod(());

#[derive(Debug, Clone, Copy)]
pub struct I8mm(Dotprod);

impl Dotprod {
    pub fn detect() -> Option<Self> {
        is_aarch64_feature_detected!("dotprod").then_some(Self(()))
    }

    /// Adds to each lane its four weights times the `STEP`-th four levels.
    #[inline]
    #[target_feature(enable = "dotprod")]
    fn add_products<const STEP: usize>(
        self,
        mut sums: int32x4_t,
        weights: uint8x16_t,
        levels: int8x16_t,
    ) -> int32x4_t {
        // SAFETY: the instruction touches only these registers.
        unsafe {
            asm!("sdot {:v}.4s, {:v}.16b, {:v}.4b[{}]", inout(vreg) sums, in(vreg) weights, in(vreg) levels,
                const STEP % 4, options(pure, nomem, nostack, preserves_flags));
        }
        sums
    }
}

impl Dot for Dotprod {
    type Simd = Neon;

    #[inline(always)]
    fn simd(self) -> Neon {
        Neon
    }

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "dotprod")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: `detect` found this feature.
        unsafe { enabled(kernel) }
    }

    #[inline(always)]
    fn products<const ROWS: usize>(self, codes: &[U8x32], _: u8, rows: [Row; ROWS]) -> [F32x8; ROWS] {
        let mut products = [Neon.splat(0.0); ROWS];
        for row in 0..ROWS {
            let mut sums = [cast([0; 4]); 2];
            unrolled!(STEP in [0 1 2 3 4 5 6 7] if let Some(U8x32(weights)) = codes.get(STEP) {
                let levels = cast(rows[row].levels.as_chunks::<16>().0[STEP / 4]);
                for half in 0..2 {
                    // SAFETY: `detect` found the feature.
                    sums[half] = unsafe { self.add_products::<STEP>(sums[half], weights[half], levels) };
                }
            });
            products[row] = to_floats(sums);
        }
        products
    }
}

impl I8mm {
    pub fn detect() -> Option<Self> {
        Dotprod::detect().filter(|_| is_aarch64_feature_detected!("i8mm")).map(Self)
    }

    /// Adds the products of two rows with two outputs, eight bytes of each, to sums that go by row.
    #[inline]
    #[target_feature(enable = "i8mm")]
    fn add_products(self, mut sums: int64x2_t, levels: int64x2_t, weights: int32x4_t) -> int64x2_t {
        // SAFETY: the instruction touches only these registers.
        unsafe {
            asm!("smmla {:v}.4s, {:v}.16b, {:v}.16b", inout(vreg) sums, in(vreg) levels, in(vreg) weights,
                options(pure, nomem, nostack, preserves_flags));
        }
        sums
    }

    #[inline(always)]
    fn pair_products(self, codes: &[U8x32], rows: [Row; 2]) -> [F32x8; 2] {
        // For each pair of outputs.
        let mut sums = [cast([0; 4]); 4];
        // SAFETY: `detect` found the feature.
        unsafe {
            unrolled!(AT in [0 1 2 3] if let Some(&[U8x32(first), U8x32(second)]) = codes.as_chunks().0.get(AT) {
                let upper = cast(rows[0].levels.as_chunks::<16>().0[AT / 2]);
                let lower = cast(rows[1].levels.as_chunks::<16>().0[AT / 2]);
                let levels = if AT.is_multiple_of(2) { vzip1q_s64(upper, lower) } else { vzip2q_s64(upper, lower) };
                for half in 0..2 {
                    // These are the same for all rows, and the compiler takes them out of that loop.
                    let (first, second) = (cast(first[half]), cast(second[half]));
                    sums[2 * half] = self.add_products(sums[2 * half], levels, vzip1q_s32(first, second));
                    sums[2 * half + 1] = self.add_products(sums[2 * half + 1], levels, vzip2q_s32(first, second));
                }
            });
            let [a, b, c, d] = sums;
            [
                to_floats(cast([vzip1q_s64(a, b), vzip1q_s64(c, d)])),
                to_floats(cast([vzip2q_s64(a, b), vzip2q_s64(c, d)])),
            ]
        }
    }
}

impl Dot for I8mm {
    type Simd = Neon;

    #[inline(always)]
    fn simd(self) -> Neon {
        Neon
    }

    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "dotprod,i8mm")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: `detect` found these features.
        unsafe { enabled(kernel) }
    }

    #[inline(always)]
    fn products<const ROWS: usize>(self, codes: &[U8x32], zero: u8, rows: [Row; ROWS]) -> [F32x8; ROWS] {
        if !ROWS.is_multiple_of(2) {
            return self.0.products(codes, zero, rows);
        }
        let mut products = [Neon.splat(0.0); ROWS];
        for (products, &rows) in products.as_chunks_mut().0.iter_mut().zip(rows.as_chunks().0) {
            *products = self.pair_products(codes, rows);
        }
        products
    }
}

#[inline(always)]
fn to_floats([low, high]: [int32x4_t; 2]) -> F32x8 {
    F32x8(proven!([vcvtq_f32_s32(low), vcvtq_f32_s32(high)]))
}
