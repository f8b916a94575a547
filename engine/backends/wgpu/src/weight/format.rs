//! How a row of weights is packed into 32-bit words, which `weights.wgsl` decodes.
//!
//! A row is padded to blocks of 32 inputs. Floats are stored as they come. Codes are cut into planes
//! of 8, 4, 2 and 1 bits, the widest holding the lowest bits, so that any width fills its words and
//! takes few operations to read. The scale of each group follows, with its bias if it has one.

use std::fmt;

use bezel_backend::{FloatType, Levels, Precision, QuantizedRow, Scheme, Weights};
use half::f16;

pub(crate) const BLOCK: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Format {
    Float(FloatType),
    Codes { scheme: Scheme, half_factors: bool },
}

/// What a weight that is stored in `scheme` takes on the fast path, its share of the scales included.
pub fn packed_bits(scheme: Scheme) -> f64 {
    const INPUTS: usize = 1024;
    (32 * Format::Codes { scheme, half_factors: true }.row_words(INPUTS)) as f64 / INPUTS as f64
}

impl Format {
    pub fn of(weights: &Weights, precision: Precision) -> Self {
        match (weights.scheme(), weights.as_floats()) {
            (Some(scheme), _) => Self::Codes {
                scheme,
                half_factors: weights.has_f16_factors() || precision == Precision::Fast,
            },
            (None, floats) => Self::Float(floats.expect("weights without a scheme are floats").0),
        }
    }

    pub fn is_quantized(self) -> bool {
        matches!(self, Self::Codes { .. })
    }

    /// log2 of the octets in a group.
    pub fn group_shift(self) -> usize {
        match self {
            Self::Float(_) => 0,
            Self::Codes { scheme, .. } => (scheme.group / 8).ilog2() as usize,
        }
    }

    /// As the `Format` of `weights.wgsl`.
    pub fn in_wgsl(self, in_second: bool) -> String {
        let (levels, bits, half_factors) = match self {
            Self::Float(FloatType::F32) => ("F32", 32, false),
            Self::Float(FloatType::F16) => ("F16", 16, false),
            Self::Float(FloatType::Bf16) => ("BF16", 16, false),
            Self::Codes { scheme: Scheme { bits, levels, .. }, half_factors } => match levels {
                Levels::Centered => ("CENTERED", bits, half_factors),
                Levels::Affine => ("AFFINE", bits, half_factors),
                Levels::Codebook(_) => ("CODEBOOK", bits, half_factors),
            },
        };
        let codebook = match self {
            Self::Codes { scheme: Scheme { levels: Levels::Codebook(codebook), .. }, .. } => {
                codebook.levels()
            }
            _ => [0; 16],
        };
        let [a, b, c, d]: [u32; 4] = bytemuck::cast(codebook.map(|level| level.cast_unsigned() ^ 0x80));
        format!("Format({levels}, {bits}u, {half_factors}, {in_second}, vec4({a}u, {b}u, {c}u, {d}u))")
    }

    pub fn row_words(self, inputs: usize) -> usize {
        let blocks = inputs.div_ceil(BLOCK);
        match self {
            Self::Float(kind) => blocks * BLOCK * kind.size() / 4,
            Self::Codes { scheme, half_factors } => {
                let groups = (blocks * BLOCK).div_ceil(scheme.group);
                let factors = if scheme.levels == Levels::Affine { 2 * groups } else { groups };
                scheme.bits as usize * blocks + if half_factors { factors.div_ceil(2) } else { factors }
            }
        }
    }

    /// Packs one row into [`Format::row_words`] words, leaving their padding as it is.
    pub fn pack_row(self, weights: &Weights, row: usize, unpacked: &mut QuantizedRow, words: &mut [u32]) {
        let Self::Codes { scheme, half_factors } = self else {
            let (kind, bytes) = weights.as_floats().expect("the format is that of the weights");
            let size = weights.cols() * kind.size();
            return bytemuck::cast_slice_mut(words)[..size].copy_from_slice(&bytes[row * size..][..size]);
        };
        weights.unpack_row(row, unpacked);
        let (planes, factor_words) =
            words.split_at_mut(scheme.bits as usize * weights.cols().div_ceil(BLOCK));
        pack_planes(&unpacked.codes, scheme.bits as usize, planes);

        let factors_a_group = if scheme.levels == Levels::Affine { 2 } else { 1 };
        let groups = unpacked.scales.iter().zip(&unpacked.biases);
        let factors = groups.flat_map(|(&scale, &bias)| [scale, bias].into_iter().take(factors_a_group));
        if half_factors {
            let halves = bytemuck::cast_slice_mut(factor_words);
            halves.iter_mut().zip(factors).for_each(|(half, factor)| *half = f16::from_f32(factor));
        } else {
            factor_words.iter_mut().zip(factors).for_each(|(word, factor)| *word = factor.to_bits());
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Float(kind) => write!(f, "{kind:?}"),
            Self::Codes { scheme, .. } => {
                write!(f, "{}-bit {:?} by {}", scheme.bits, scheme.levels, scheme.group)
            }
        }
    }
}

/// In a plane's word, each byte has one code's field from each of several runs of four codes.
fn pack_planes(codes: &[u8], bits: usize, planes: &mut [u32]) {
    let blocks = planes.len() / bits;
    let fours = codes.as_chunks::<4>().0;
    let mut below = 0;
    for width in [8, 4, 2, 1].into_iter().filter(|width| bits & width != 0) {
        let mask = 0x0101_0101 * ((1 << width) - 1);
        for (word, fours) in
            planes[below * blocks..][..width * blocks].iter_mut().zip(fours.chunks(8 / width))
        {
            *word = fours
                .iter()
                .rfold(0, |word, &four| (word << width) | ((u32::from_le_bytes(four) >> below) & mask));
        }
        below += width;
    }
}
