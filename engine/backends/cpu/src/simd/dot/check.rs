//! Compares an instruction set's products with plain arithmetic.

use std::array::from_fn;

use super::{Dot, Row};
use crate::simd::{Floats, Isa, LANES, Simd, with_dot};

const ROWS: usize = 4;

#[derive(Debug, Clone)]
pub struct Sample {
    /// Each is taken modulo twice the `zero`.
    pub codes: [[u8; 4 * LANES]; 8],
    pub zero: u8,
    pub levels: [[i8; 32]; ROWS],
    /// How many of each row's levels count: 16 or 32.
    pub run: usize,
}

/// The check before an instruction set is used. Some have been tested only in emulation.
pub fn passes(isa: Isa) -> bool {
    let scramble = |row: usize, at: usize| (((row * 32 + at + 1) * 40_503) >> 4) as u8;
    let codes = from_fn(|step| from_fn(|at| scramble(step, at)));
    let levels = from_fn(|row| from_fn(|at| scramble(8 + row, at).cast_signed().max(-127)));
    [(8, 32), (32, 16), (128, 32)]
        .into_iter()
        .all(|(zero, run)| Sample { codes, zero, levels, run }.is_exact(isa))
}

impl Sample {
    pub fn is_exact(&self, isa: Isa) -> bool {
        let codes = self.codes.map(|step| step.map(|code| code & (self.zero | (self.zero - 1))));
        let product = |row: usize, lane: usize| {
            let weight = |at: usize| i32::from(codes[at / 4][4 * lane + at % 4]) - i32::from(self.zero);
            (0..self.run).map(|at| weight(at) * i32::from(self.levels[row][at])).sum::<i32>() as f32
        };
        let expected: [[f32; LANES]; ROWS] = from_fn(|row| from_fn(|lane| product(row, lane)));
        with_dot!(isa, |dot| self.products(dot, codes) == expected
            && self.products(dot, codes) == [expected[0]])
    }

    #[inline(always)]
    fn products<const N: usize>(&self, dot: impl Dot, codes: [[u8; 4 * LANES]; 8]) -> [[f32; LANES]; N] {
        let codes = codes.map(|codes| dot.prepared(dot.simd().bytes(codes), self.zero, self.run));
        let rows = from_fn(|row| &self.levels[row][..self.run]);
        let rows = rows.map(|levels| Row { levels, offset: dot.offset(levels, self.zero) });
        dot.products(&codes[..self.run / 4], self.zero, rows).map(Floats::to_array)
    }
}
