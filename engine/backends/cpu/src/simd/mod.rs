//! Vectors of eight lanes, over which every kernel is written once.
//!
//! Whatever touches a vector must be `#[inline(always)]`, closures too: only code that is inlined
//! into [`Simd::enable`] is compiled for the instruction set.

#[cfg(target_arch = "x86_64")]
mod avx2;
pub mod math;
mod portable;

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};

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

    /// For each lane, the exact product of its unsigned codes, less their zero, with `levels`.
    ///
    /// Each vector of `codes` takes the next four levels, and `offset` is their [`Simd::offset`]. The
    /// zero times the number of levels is at most 512, and no level is −128.
    fn dot_codes(self, codes: &[Self::Bytes], levels: &[i8], offset: i32) -> Self::Floats;

    /// The same for signed weights of any size.
    fn dot_signed(self, weights: &[Self::Bytes], levels: &[i8]) -> Self::Floats;

    /// What the codes' `zero` takes from a product with `levels`, as [`Simd::dot_codes`] wants it.
    #[inline(always)]
    fn offset(self, levels: &[i8], zero: u8) -> i32 {
        -i32::from(zero) * levels.iter().map(|&level| i32::from(level)).sum::<i32>()
    }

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
    fn look_up(self, table: [i8; 16]) -> Self;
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

/// An instruction set, chosen at run time.
#[derive(Debug, Clone, Copy)]
pub enum Isa {
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    Portable(portable::Portable),
}

impl Isa {
    pub const PORTABLE: Self = Self::Portable(portable::Portable);

    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = avx2::Avx2::detect() {
            return Self::Avx2(simd);
        }
        Self::PORTABLE
    }

    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "AVX2",
            Self::Portable(_) => "portable",
        }
    }
}

/// Evaluates `$kernel` with `$simd` bound to the [`Simd`] of an [`Isa`], and compiled for it.
macro_rules! with_simd {
    ($isa:expr, |$simd:pat_param| $kernel:expr) => {
        match $isa {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx2(simd) => with_simd!(@enable simd, $simd, $kernel),
            $crate::simd::Isa::Portable(simd) => with_simd!(@enable simd, $simd, $kernel),
        }
    };
    (@enable $proof:ident, $simd:pat_param, $kernel:expr) => {{
        let $simd = $proof;
        $crate::simd::Simd::enable($proof, #[inline(always)] || $kernel)
    }};
}
pub(crate) use with_simd;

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
