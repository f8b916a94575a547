use std::array::from_fn;

use super::{Dot, Row};
use crate::simd::LANES;
use crate::simd::portable::{F32x8, Portable, U8x32};

impl Dot for Portable {
    type Simd = Self;

    #[inline(always)]
    fn simd(self) -> Self {
        self
    }

    #[inline(always)]
    fn products<const ROWS: usize>(self, codes: &[U8x32], _: u8, rows: [Row; ROWS]) -> [F32x8; ROWS] {
        rows.map(|row| product(codes, row.levels))
    }
}

// One copy serves all layouts, which keeps the build short.
#[inline(never)]
fn product(weights: &[U8x32], levels: &[i8]) -> F32x8 {
    let mut sums = [0; 2 * LANES];
    for (weights, &levels) in weights.iter().zip(levels.as_chunks::<4>().0) {
        // Products of bytes, and their sums in pairs, fit the 16-bit lanes that all processors have.
        let pairs: [[i16; 2 * LANES]; 2] = [bytemuck::cast(weights.0), bytemuck::cast([levels; LANES])];
        for (at, sum) in sums.iter_mut().enumerate() {
            let [a, b] = [pairs[0][at], pairs[1][at]];
            *sum += i32::from((a >> 8) * (b >> 8) + (a << 8 >> 8) * (b << 8 >> 8));
        }
    }
    F32x8(from_fn(|lane| (sums[2 * lane] + sums[2 * lane + 1]) as f32))
}
