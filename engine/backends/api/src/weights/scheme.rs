//! The one form in which backends see every quantised format.

/// Sixteen levels that are not evenly spaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Codebook {
    Iq4,
    Iq3Xxs,
    /// Twice the values of a float with a sign, two bits of exponent and one of mantissa.
    Fp4,
}

impl Codebook {
    pub const fn levels(self) -> [i8; 16] {
        match self {
            Self::Iq4 => [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113],
            Self::Iq3Xxs => [-62, -52, -44, -36, -28, -20, -12, -4, 4, 12, 20, 28, 36, 44, 52, 62],
            Self::Fp4 => [0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12],
        }
    }
}

/// How an unsigned code `q` becomes a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Levels {
    /// `scale · (q − 2^(bits − 1))`.
    Centered,
    /// `scale · q + bias`.
    Affine,
    /// `scale · levels[q]`, with 4 bits.
    Codebook(Codebook),
}

/// Codes of `bits` bits (2 to 8), with a scale for each `group` (16, 32, 64 or 128) along a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scheme {
    pub bits: u32,
    pub group: usize,
    pub levels: Levels,
}

/// One row of a quantised matrix, unpacked to a byte a code. Reuse it from row to row.
///
/// A row is padded to a whole number of groups, and the padding stands for zeros.
#[derive(Debug, Clone, Default)]
pub struct QuantizedRow {
    pub codes: Vec<u8>,
    pub scales: Vec<f32>,
    /// Filled for [`Levels::Centered`] too, so that `scale · q + bias` serves both. Zero for a codebook.
    pub biases: Vec<f32>,
}

impl QuantizedRow {
    pub(super) fn resize(&mut self, cols: usize, scheme: Scheme) {
        let groups = cols.div_ceil(scheme.group);
        self.codes.resize(groups * scheme.group, 0);
        self.scales.resize(groups, 0.0);
        self.biases.resize(groups, 0.0);
    }

    pub(super) fn dequantize(&self, scheme: Scheme, out: &mut [f32]) {
        let groups = out.chunks_mut(scheme.group).zip(self.codes.chunks(scheme.group));
        for ((values, codes), (&scale, &bias)) in groups.zip(self.scales.iter().zip(&self.biases)) {
            let pairs = values.iter_mut().zip(codes);
            match scheme.levels {
                Levels::Centered => {
                    let zero = (1 << (scheme.bits - 1)) as f32;
                    pairs.for_each(|(value, &q)| *value = scale * (f32::from(q) - zero));
                }
                Levels::Affine => pairs.for_each(|(value, &q)| *value = scale * f32::from(q) + bias),
                Levels::Codebook(codebook) => {
                    let levels = codebook.levels();
                    pairs.for_each(|(value, &q)| *value = scale * f32::from(levels[usize::from(q & 15)]));
                }
            }
        }
    }
}
