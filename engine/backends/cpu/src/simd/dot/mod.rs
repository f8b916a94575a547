//! Products of int8 vectors. They are exact, so all instruction sets give the same ones.

#[cfg(target_arch = "aarch64")]
pub mod arm;
pub mod check;
mod portable;
#[cfg(target_arch = "x86_64")]
pub mod x86;

use super::{Bytes, LANES, Simd};

type Codes<D> = <<D as Dot>::Simd as Simd>::Bytes;
type Products<D> = <<D as Dot>::Simd as Simd>::Floats;

/// Some activations of one row.
#[derive(Clone, Copy, Default)]
pub struct Row<'a> {
    /// 16 or 32 of them, none of which is −128.
    pub levels: &'a [i8],
    /// Their [`Dot::offset`].
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "only x86 has unsigned codes"))]
    pub offset: i32,
}

/// A way to multiply bytes. Having a value of one proves that this processor runs it.
pub trait Dot: Copy {
    type Simd: Simd;

    fn simd(self) -> Self::Simd;

    /// Runs `kernel`, compiled for these instructions.
    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        self.simd().enable(kernel)
    }

    /// For each row and lane, the product of the lane's codes, less their `zero`, with the row's
    /// levels. Each vector of `codes` is [`Dot::prepared`], and takes the next four levels.
    fn products<const ROWS: usize>(
        self,
        codes: &[Codes<Self>],
        zero: u8,
        rows: [Row; ROWS],
    ) -> [Products<Self>; ROWS];

    /// Codes below twice their `zero`, as [`Dot::products`] takes them for rows of `run` levels.
    #[inline(always)]
    fn prepared(self, codes: Codes<Self>, zero: u8, _run: usize) -> Codes<Self> {
        signed(self.simd(), codes, zero)
    }

    /// Where the codes stay unsigned, what makes up for their `zero` in a product with `levels`.
    #[inline(always)]
    fn offset(self, _levels: &[i8], _zero: u8) -> i32 {
        0
    }
}

#[inline(always)]
fn signed<S: Simd>(simd: S, codes: S::Bytes, zero: u8) -> S::Bytes {
    codes.wrapping_add(simd.bytes([zero.wrapping_neg(); 4 * LANES]))
}
