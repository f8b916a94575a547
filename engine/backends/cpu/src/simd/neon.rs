//! NEON, which every 64-bit ARM processor has. A vector is two registers.
#![allow(unsafe_code)]

use std::arch::aarch64::*;
use std::arch::asm;

use bytemuck::cast;
use half::{bf16, f16};

use super::{Bytes, Floats, LANES, Simd, operators};

#[derive(Debug, Clone, Copy)]
pub struct Neon;

#[derive(Clone, Copy)]
pub struct F32x8(pub(super) [float32x4_t; 2]);

#[derive(Clone, Copy)]
pub struct U8x32(pub(super) [uint8x16_t; 2]);

/// Calls intrinsics that touch no memory.
macro_rules! proven {
    ($($code:tt)*) => {
        // SAFETY: NEON is part of the target.
        unsafe { $($code)* }
    };
}
pub(super) use proven;

/// Both registers of a vector, each from the same register of the operands.
macro_rules! each_half {
    ($operation:expr, $($vector:expr),*) => { proven!([$operation($($vector.0[0]),*), $operation($($vector.0[1]),*)]) };
}

macro_rules! apply {
    ($($arguments:tt)*) => { F32x8(each_half!($($arguments)*)) };
}

impl Simd for Neon {
    type Floats = F32x8;
    type Bytes = U8x32;

    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn floats(self, values: [f32; LANES]) -> F32x8 {
        F32x8(cast(values))
    }

    #[inline(always)]
    fn widen_f16(self, values: [f16; LANES]) -> F32x8 {
        let (halves, low, high): (uint16x8_t, _, _);
        halves = cast(values);
        proven!(asm!(
            "fcvtl {low:v}.4s, {halves:v}.4h",
            "fcvtl2 {high:v}.4s, {halves:v}.8h",
            halves = in(vreg) halves, low = out(vreg) low, high = lateout(vreg) high,
            options(pure, nomem, nostack),
        ));
        F32x8([low, high])
    }

    #[inline(always)]
    fn widen_bf16(self, values: [bf16; LANES]) -> F32x8 {
        let (zeros, halves) = (cast([0_u16; LANES]), cast(values));
        F32x8(cast(proven!([vzip1q_u16(zeros, halves), vzip2q_u16(zeros, halves)])))
    }

    #[inline(always)]
    fn bytes(self, values: [u8; 4 * LANES]) -> U8x32 {
        U8x32(cast(values))
    }

    #[inline(always)]
    fn round(self, [a, b, c, d]: [F32x8; 4]) -> [i8; 4 * LANES] {
        #[inline(always)]
        fn words(values: F32x8) -> int8x16_t {
            let [low, high] = cast(each_half!(vcvtnq_s32_f32, values));
            cast(proven!(vuzp1q_s16(low, high)))
        }
        cast(proven!([vuzp1q_s8(words(a), words(b)), vuzp1q_s8(words(c), words(d))]))
    }
}

operators!(F32x8, apply, vaddq_f32, vsubq_f32, vmulq_f32, vdivq_f32);

impl Floats for F32x8 {
    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        cast(self.0)
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        apply!(vfmaq_f32, addend, self, factor)
    }

    #[inline(always)]
    fn at_least(self, bound: Self) -> Self {
        apply!(vmaxq_f32, self, bound)
    }

    #[inline(always)]
    fn at_most(self, bound: Self) -> Self {
        apply!(vminq_f32, self, bound)
    }

    #[inline(always)]
    fn zero_where_less(self, a: Self, b: Self) -> Self {
        apply!(|x, a, b| cast(vbicq_u32(cast(x), vcltq_f32(a, b))), self, a, b)
    }

    #[inline(always)]
    fn low_bits_as_exponent(self) -> Self {
        apply!(|x| cast(vshlq_n_u32::<23>(cast(x))), self)
    }
}

impl Bytes for U8x32 {
    #[inline(always)]
    fn field(self, from: u32, width: u32, to: u32) -> Self {
        let (shift, mask) = (to as i8 - from as i8, (((1 << width) - 1) << to) as u8);
        Self(each_half!(|x| vandq_u8(vshlq_u8(x, vdupq_n_s8(shift)), vdupq_n_u8(mask)), self))
    }

    #[inline(always)]
    fn wrapping_add(self, other: Self) -> Self {
        Self(each_half!(vaddq_u8, self, other))
    }

    #[inline(always)]
    fn look_up(self, table: [u8; 16]) -> Self {
        Self(each_half!(|indices| vqtbl1q_u8(cast(table), indices), self))
    }
}
