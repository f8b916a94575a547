//! Four-bit floats, which GGUF and MLX both store.

use super::{Codebook, Levels, Scheme};

/// How a group of four-bit floats is scaled, by one byte.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fp4 {
    /// MXFP4: a power of two for 32 values.
    Mx,
    /// NVFP4: an E4M3 float for 16 values.
    Nv,
}

impl Fp4 {
    pub fn scheme(self) -> Scheme {
        let group = match self {
            Self::Mx => 32,
            Self::Nv => 16,
        };
        Scheme { bits: 4, group, levels: Levels::Codebook(Codebook::Fp4) }
    }

    /// Half of what the byte stands for, since the codebook's levels are doubled.
    pub(super) fn scale(self, byte: u8) -> f32 {
        const NOT_A_NUMBER: u8 = 0x7f;
        let (exponent, mantissa) = (i32::from((byte >> 3) & 15), f32::from(byte & 7));
        match self {
            Self::Mx => power_of_two(i32::from(byte) - 128),
            Self::Nv if byte == NOT_A_NUMBER => 0.0,
            Self::Nv if exponent == 0 => mantissa * power_of_two(-10),
            Self::Nv => (8.0 + mantissa) * power_of_two(exponent - 11),
        }
    }
}

/// Through f64, in which none of these is subnormal.
fn power_of_two(exponent: i32) -> f32 {
    f64::from_bits(((exponent + 1023) as u64) << 52) as f32
}
