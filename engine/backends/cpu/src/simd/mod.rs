//! Vectors of eight lanes, over which every kernel is written once.
//!
//! Whatever touches a vector must be `#[inline(always)]`, closures too: only code that is inlined
//! into [`Simd::enable`] is compiled for the instruction set.

#[cfg(target_arch = "x86_64")]
pub mod avx2;
#[cfg(target_arch = "x86_64")]
pub mod avx512;
pub mod dot;
mod isa;
pub mod lines;
pub mod math;
#[cfg(target_arch = "aarch64")]
pub mod neon;
pub mod portable;

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};

pub use isa::Isa;
pub(crate) use isa::{with_dot, with_simd};

pub const LANES: usize = 8;

/// An instruction set. Having a value of one proves that this processor runs it.
pub trait Simd: Copy {
    type Floats: Floats;
    type Bytes: Bytes;

    /// Runs `kernel`, compiled for this instruction set.
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R;

    fn floats(self, values: [f32; LANES]) -> Self::Floats;

    fn widen_f16(self, values: [f16; LANES]) -> Self::Floats;

    fn bytes(self, values: [u8; 4 * LANES]) -> Self::Bytes;

    /// The nearest integers, ties to even, of values within ±127.
    fn round(self, values: [Self::Floats; 4]) -> [i8; 4 * LANES];

    #[inline(always)]
    fn widen_bf16(self, values: [bf16; LANES]) -> Self::Floats {
        self.floats(values.map(|value| f32::from_bits(u32::from(value.to_bits()) << 16)))
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Self::Floats {
        self.floats([value; LANES])
    }

    /// A hint that `address`, which need not be valid, will soon be read.
    #[inline(always)]
    fn prefetch(self, _address: *const u8) {}
}

/// Eight f32.
pub trait Floats:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn to_array(self) -> [f32; LANES];

    /// `self · factor + addend`, fused where the processor can.
    fn mul_add(self, factor: Self, addend: Self) -> Self;

    /// A NaN in `self` stays.
    fn at_least(self, bound: Self) -> Self;

    /// A NaN in `self` stays.
    fn at_most(self, bound: Self) -> Self;

    /// Zero where `a < b`, and `self` elsewhere.
    fn zero_where_less(self, a: Self, b: Self) -> Self;

    /// The floats whose exponent fields are the lowest bits of these.
    fn low_bits_as_exponent(self) -> Self;

    #[inline(always)]
    fn sum(self) -> f32 {
        let [a, b, c, d, e, f, g, h] = self.to_array();
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

/// Four bytes in each lane.
pub trait Bytes: Copy {
    /// Of each byte, the `width` bits from bit `from`, moved to bit `to`.
    fn field(self, from: u32, width: u32, to: u32) -> Self;

    fn wrapping_add(self, other: Self) -> Self;

    /// Each byte, which is below 16, as an index into `table`.
    fn look_up(self, table: [u8; 16]) -> Self;
}

/// A stored float.
pub trait Element: Pod {
    fn load<S: Simd>(simd: S, values: [Self; LANES]) -> S::Floats;

    /// Fewer values than lanes, followed by zeros.
    #[inline(always)]
    fn load_rest<S: Simd>(simd: S, rest: &[Self]) -> S::Floats {
        let mut values = [Self::zeroed(); LANES];
        values[..rest.len()].copy_from_slice(rest);
        Self::load(simd, values)
    }
}

impl Element for f32 {
    #[inline(always)]
    fn load<S: Simd>(simd: S, values: [Self; LANES]) -> S::Floats {
        simd.floats(values)
    }
}

impl Element for f16 {
    #[inline(always)]
    fn load<S: Simd>(simd: S, values: [Self; LANES]) -> S::Floats {
        simd.widen_f16(values)
    }
}

impl Element for bf16 {
    #[inline(always)]
    fn load<S: Simd>(simd: S, values: [Self; LANES]) -> S::Floats {
        simd.widen_bf16(values)
    }
}

/// An element at any address, as in a file.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Unaligned<E>(E);

impl<E: Element> Element for Unaligned<E> {
    #[inline(always)]
    fn load<S: Simd>(simd: S, values: [Self; LANES]) -> S::Floats {
        E::load(simd, bytemuck::cast(values))
    }
}

/// Repeats `$body` with `$index` as each constant. The compiler may not unroll a loop that it should.
macro_rules! unrolled {
    ($index:ident in [$($value:literal)*] $body:expr) => {$({
        const $index: usize = $value;
        $body
    })*};
}
pub(crate) use unrolled;

/// Implements the four operators for `$floats`, given a macro that applies one to two vectors.
macro_rules! operators {
    ($floats:ty, $apply:ident, $add:expr, $sub:expr, $mul:expr, $div:expr) => {
        operators!(@each $floats, $apply, Add add $add, Sub sub $sub, Mul mul $mul, Div div $div);
    };
    (@each $floats:ty, $apply:ident, $($operator:ident $method:ident $operation:expr),*) => {$(
        impl std::ops::$operator for $floats {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                $apply!($operation, self, other)
            }
        }
    )*};
}
use operators;
