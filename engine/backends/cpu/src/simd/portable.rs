//! Plain arrays, for any processor. The compiler vectorises them as far as its target allows.

use std::array::from_fn;

use half::f16;

use super::math::ROUNDER;
use super::{Bytes, Floats, LANES, Simd, operators};

#[derive(Debug, Clone, Copy)]
pub struct Portable;

#[derive(Clone, Copy)]
pub struct F32x8(pub(super) [f32; LANES]);

#[derive(Clone, Copy)]
pub struct U8x32(pub(super) [u8; 4 * LANES]);

impl Simd for Portable {
    type Floats = F32x8;
    type Bytes = U8x32;

    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn floats(self, values: [f32; LANES]) -> F32x8 {
        F32x8(values)
    }

    /// Has no branch, unlike `f16::to_f32`.
    #[inline(always)]
    fn widen_f16(self, values: [f16; LANES]) -> F32x8 {
        const EXPONENT_GAP: f32 = (1_u128 << 112) as f32;
        F32x8(values.map(|value| {
            let bits = u32::from(value.to_bits());
            let magnitude = f32::from_bits((bits & 0x7fff) << 13) * EXPONENT_GAP;
            let not_finite = if bits & 0x7c00 == 0x7c00 { f32::INFINITY.to_bits() } else { 0 };
            f32::from_bits(magnitude.to_bits() | not_finite | ((bits & 0x8000) << 16))
        }))
    }

    #[inline(always)]
    fn bytes(self, values: [u8; 4 * LANES]) -> U8x32 {
        U8x32(values)
    }

    #[inline(always)]
    fn round(self, values: [F32x8; 4]) -> [i8; 4 * LANES] {
        from_fn(|at| (values[at / LANES].0[at % LANES] + ROUNDER).to_bits() as i8)
    }
}

macro_rules! apply {
    ($operation:expr, $($vector:expr),*) => { F32x8(from_fn(|lane| $operation($($vector.0[lane]),*))) };
}

operators!(F32x8, apply, f32::add, f32::sub, f32::mul, f32::div);

impl Floats for F32x8 {
    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        self.0
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }

    #[inline(always)]
    fn at_least(self, bound: Self) -> Self {
        apply!(|x, bound| if x < bound { bound } else { x }, self, bound)
    }

    #[inline(always)]
    fn at_most(self, bound: Self) -> Self {
        apply!(|x, bound| if x > bound { bound } else { x }, self, bound)
    }

    #[inline(always)]
    fn zero_where_less(self, a: Self, b: Self) -> Self {
        apply!(|x, a, b| if a < b { 0.0 } else { x }, self, a, b)
    }

    #[inline(always)]
    fn low_bits_as_exponent(self) -> Self {
        apply!(|x: f32| f32::from_bits(x.to_bits() << 23), self)
    }
}

impl Bytes for U8x32 {
    #[inline(always)]
    fn field(self, from: u32, width: u32, to: u32) -> Self {
        let mask = ((1 << width) - 1) * 0x0101_0101_0101_0101_u64;
        let words: [u64; 4] = bytemuck::cast(self.0);
        Self(bytemuck::cast(words.map(|word| ((word >> from) & mask) << to)))
    }

    #[inline(always)]
    fn wrapping_add(mut self, other: Self) -> Self {
        self.0.iter_mut().zip(other.0).for_each(|(byte, other)| *byte = byte.wrapping_add(other));
        self
    }

    #[inline]
    fn look_up(self, table: [u8; 16]) -> Self {
        Self(self.0.map(|index| table[usize::from(index & 15)]))
    }
}
