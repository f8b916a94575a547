//! How quantised weights lie in memory.
//!
//! A *panel* is 32 outputs: an f32 factor for each, then four cells for each group of 32 inputs. A
//! *cell* is 8 outputs, one in each lane: their codes, their f16 scales, and any f16 biases. A weight
//! is `factor · (scale · level + bias)`, where the level is the code less half its range, or the
//! codebook's entry for it.
//!
//! A cell's codes take eight *steps*, each a vector of 8 outputs by 4 inputs. Codes are cut into
//! *planes* of 8, 4, 2 or 1 bits, and a plane of `n` bits holds the eight steps in `n` vectors.

use bezel_backend::Codebook::{Fp4, Iq3Xxs, Iq4};
use bezel_backend::Levels::{Affine, Centered, Codebook};
use bezel_backend::{Levels, QuantizedRow, Scheme};

use super::walk::Tiles;
use super::{PANEL, Sums, int8, pack};
use crate::simd::{Isa, LANES};

/// The inputs of a cell, which share one scale as activations.
pub const GROUP: usize = 32;
pub const STEPS: usize = GROUP / 4;
pub const VECTOR_SIZE: usize = 4 * LANES;
pub const HALVES_SIZE: usize = 2 * LANES;
pub const FACTORS_SIZE: usize = 4 * PANEL;
pub const CELLS: usize = PANEL / LANES;

/// A scheme that cells can have, with the code that is compiled for it.
pub struct Layout {
    pub scheme: Scheme,
    cell_size: usize,
    pub pack_row: fn(&mut QuantizedRow, Scheme, usize, &mut [u8]),
    pub multiply: fn(Isa, Tiles, &mut [Sums]),
}

/// A layout at compile time.
pub trait Format {
    const SCHEME: Scheme;
    const BITS: u32 = Self::SCHEME.bits;
    const ZERO: u8 = zero(Self::SCHEME);
    /// How many scales an output has in a cell.
    const SCALES: usize = GROUP / Self::SCHEME.group;
    const HAS_BIAS: bool = matches!(Self::SCHEME.levels, Levels::Affine);
    const SCALES_AT: usize = Self::BITS as usize * VECTOR_SIZE;
    const BIASES_AT: usize = Self::SCALES_AT + Self::SCALES * HALVES_SIZE;
    const CELL_SIZE: usize = Self::BIASES_AT + if Self::HAS_BIAS { Self::SCALES * HALVES_SIZE } else { 0 };
}

macro_rules! layouts {
    ($(($bits:literal, $group:literal, $levels:expr),)*) => {&[$({
        struct This;
        impl Format for This {
            const SCHEME: Scheme = Scheme { bits: $bits, group: $group, levels: $levels };
        }
        Layout {
            scheme: This::SCHEME,
            cell_size: This::CELL_SIZE,
            pack_row: pack::pack_row::<This>,
            multiply: int8::multiply::<This>,
        }
    }),*]};
}

static LAYOUTS: &[Layout] = layouts![
    (2, 16, Affine),
    (3, 16, Centered),
    (3, 32, Affine),
    (4, 32, Centered),
    (4, 32, Affine),
    (4, 32, Codebook(Iq4)),
    (4, 32, Codebook(Iq3Xxs)),
    (4, 32, Codebook(Fp4)),
    (4, 16, Codebook(Fp4)),
    (5, 32, Centered),
    (5, 32, Affine),
    (6, 16, Centered),
    (6, 32, Affine),
    (8, 32, Centered),
    (8, 32, Affine),
];

/// What a weight that is stored in `scheme` takes on the fast path, its share of the scales included.
pub fn packed_bits(scheme: Scheme) -> f64 {
    Layout::of(scheme).map_or(32.0, |layout| (8 * layout.cell_size) as f64 / (LANES * GROUP) as f64)
}

impl Layout {
    /// The smallest layout that holds `stored`.
    pub fn of(stored: Scheme) -> Option<&'static Self> {
        LAYOUTS.iter().find(|Self { scheme, .. }| {
            scheme.levels == stored.levels
                && scheme.bits >= stored.bits
                && scheme.group == stored.group.min(GROUP)
        })
    }

    pub fn panel_size(&self, inputs: usize) -> usize {
        FACTORS_SIZE + inputs.div_ceil(GROUP) * CELLS * self.cell_size
    }
}

/// Where some bits of one step's codes are.
pub struct Field {
    pub step: usize,
    pub vector: usize,
    /// The lowest of them in a byte of that vector.
    pub stored_at: u32,
    pub width: u32,
    /// The lowest of them in the code.
    pub code_at: u32,
}

impl Field {
    /// `None` if codes of `bits` have no plane of `width`.
    pub const fn of(bits: u32, width: usize, step: usize) -> Option<Self> {
        let code_at = bits as usize & !(2 * width - 1);
        let field = Self {
            step,
            vector: code_at + step % width,
            stored_at: (step / width * width) as u32,
            width: width as u32,
            code_at: code_at as u32,
        };
        if bits & field.width == 0 { None } else { Some(field) }
    }
}

/// Runs `$body` for each [`Field`] of a cell, as a constant.
macro_rules! for_each_field {
    ($field:ident in $format:ty => $body:block) => {
        $crate::simd::unrolled!(WIDTH in [8 4 2 1] {
            $crate::simd::unrolled!(STEP in [0 1 2 3 4 5 6 7] {
                if let Some($field) = const { $crate::product::layout::Field::of(<$format>::BITS, WIDTH, STEP) } $body
            });
        });
    };
}
pub(super) use for_each_field;

/// The unsigned code that the kernel multiplies for a level of zero.
pub const fn zero(scheme: Scheme) -> u8 {
    if matches!(scheme.levels, Codebook(_)) { 128 } else { 1 << (scheme.bits - 1) }
}
