//! GGUF's block formats.

use half::f16;

use super::{Codebook, Fp4, Levels, QuantizedRow, Scheme, grids};

/// A quantised type of GGUF, which stores a row as blocks that each hold their own scales.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BlockType {
    Q4_0,
    Q4_1,
    Q5_0,
    Q5_1,
    Q8_0,
    Q2K,
    Q3K,
    Q4K,
    Q5K,
    Q6K,
    Iq4Nl,
    Iq4Xs,
    Iq3Xxs,
    Iq3S,
    Mxfp4,
    Nvfp4,
}

/// Where one block unpacks to.
struct Unpacked<'a> {
    codes: &'a mut [u8],
    scales: &'a mut [f32],
    biases: &'a mut [f32],
}

impl BlockType {
    pub const ALL: [Self; 16] = {
        use BlockType::*;
        [Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, Q2K, Q3K, Q4K, Q5K, Q6K, Iq4Nl, Iq4Xs, Iq3Xxs, Iq3S, Mxfp4, Nvfp4]
    };

    /// The number of values in a block.
    pub fn values(self) -> usize {
        match self {
            Self::Q4_0 | Self::Q4_1 | Self::Q5_0 | Self::Q5_1 | Self::Q8_0 | Self::Iq4Nl | Self::Mxfp4 => 32,
            Self::Nvfp4 => 64,
            Self::Q2K | Self::Q3K | Self::Q4K | Self::Q5K | Self::Q6K => 256,
            Self::Iq4Xs | Self::Iq3Xxs | Self::Iq3S => 256,
        }
    }

    /// The number of bytes in a block.
    pub fn size(self) -> usize {
        match self {
            Self::Q4_0 | Self::Iq4Nl => 18,
            Self::Q4_1 => 20,
            Self::Q5_0 => 22,
            Self::Q5_1 => 24,
            Self::Q8_0 => 34,
            Self::Q2K => 84,
            Self::Q3K | Self::Iq3S => 110,
            Self::Q4K => 144,
            Self::Q5K => 176,
            Self::Q6K => 210,
            Self::Iq4Xs => 136,
            Self::Iq3Xxs => 98,
            Self::Mxfp4 => 17,
            Self::Nvfp4 => 36,
        }
    }

    pub fn scheme(self) -> Scheme {
        let (bits, group, levels) = match self {
            Self::Q4_0 => (4, 32, Levels::Centered),
            Self::Q5_0 => (5, 32, Levels::Centered),
            Self::Q8_0 => (8, 32, Levels::Centered),
            Self::Q4_1 | Self::Q4K | Self::Iq3S => (4, 32, Levels::Affine),
            Self::Q5_1 | Self::Q5K => (5, 32, Levels::Affine),
            Self::Q2K => (2, 16, Levels::Affine),
            Self::Q3K => (3, 16, Levels::Centered),
            Self::Q6K => (6, 16, Levels::Centered),
            Self::Iq4Nl | Self::Iq4Xs => (4, 32, Levels::Codebook(Codebook::Iq4)),
            Self::Iq3Xxs => (4, 32, Levels::Codebook(Codebook::Iq3Xxs)),
            Self::Mxfp4 => return Fp4::Mx.scheme(),
            Self::Nvfp4 => return Fp4::Nv.scheme(),
        };
        Scheme { bits, group, levels }
    }

    pub(super) fn unpack_row(self, bytes: &[u8], row: &mut QuantizedRow) {
        match self {
            Self::Q4_0 | Self::Iq4Nl => self.each_block(bytes, row, q4_0),
            Self::Q4_1 => self.each_block(bytes, row, q4_1),
            Self::Q5_0 => self.each_block(bytes, row, q5_0),
            Self::Q5_1 => self.each_block(bytes, row, q5_1),
            Self::Q8_0 => self.each_block(bytes, row, q8_0),
            Self::Q2K => self.each_block(bytes, row, q2_k),
            Self::Q3K => self.each_block(bytes, row, q3_k),
            Self::Q4K => self.each_block(bytes, row, q4_k),
            Self::Q5K => self.each_block(bytes, row, q5_k),
            Self::Q6K => self.each_block(bytes, row, q6_k),
            Self::Iq4Xs => self.each_block(bytes, row, iq4_xs),
            Self::Iq3Xxs => self.each_block(bytes, row, iq3_xxs),
            Self::Iq3S => self.each_block(bytes, row, iq3_s),
            Self::Mxfp4 => self.each_block(bytes, row, mxfp4),
            Self::Nvfp4 => self.each_block(bytes, row, nvfp4),
        }
        let Scheme { bits, levels, .. } = self.scheme();
        match levels {
            Levels::Affine => {}
            Levels::Codebook(_) => row.biases.fill(0.0),
            Levels::Centered => {
                let zero = (1 << (bits - 1)) as f32;
                row.biases.iter_mut().zip(&row.scales).for_each(|(bias, scale)| *bias = -zero * scale);
            }
        }
    }

    #[inline(always)]
    fn each_block(self, bytes: &[u8], row: &mut QuantizedRow, unpack: impl Fn(&[u8], Unpacked)) {
        let groups = self.values() / self.scheme().group;
        let blocks = bytes.chunks_exact(self.size()).zip(row.codes.chunks_exact_mut(self.values()));
        let factors = row.scales.chunks_exact_mut(groups).zip(row.biases.chunks_exact_mut(groups));
        for ((block, codes), (scales, biases)) in blocks.zip(factors) {
            unpack(block, Unpacked { codes, scales, biases });
        }
    }
}

#[inline]
fn half_at(block: &[u8], at: usize) -> f32 {
    f16::from_le_bytes([block[at], block[at + 1]]).to_f32_const()
}

/// Spreads each run of `RUN` bytes into `8 / BITS` runs of codes: the lowest `BITS` bits of every
/// byte first, then the next, and so on. `merge` puts a field into its code.
#[inline(always)]
fn spread<const BITS: usize, const RUN: usize>(bytes: &[u8], codes: &mut [u8], merge: impl Fn(u8, u8) -> u8) {
    let runs = bytes.as_chunks::<RUN>().0.iter().zip(codes.chunks_exact_mut(RUN * 8 / BITS));
    for (bytes, codes) in runs {
        for (field, codes) in codes.as_chunks_mut::<RUN>().0.iter_mut().enumerate() {
            for (code, byte) in codes.iter_mut().zip(bytes) {
                *code = merge(*code, (byte >> (field * BITS)) & ((1 << BITS) - 1));
            }
        }
    }
}

#[inline(always)]
fn low_bits<const BITS: usize, const RUN: usize>(bytes: &[u8], codes: &mut [u8]) {
    spread::<BITS, RUN>(bytes, codes, |_, field| field);
}

#[inline(always)]
fn high_bits<const BITS: usize, const RUN: usize>(bytes: &[u8], codes: &mut [u8], above: u32) {
    spread::<BITS, RUN>(bytes, codes, |code, field| code | (field << above));
}

fn q4_0(block: &[u8], out: Unpacked) {
    out.scales[0] = half_at(block, 0);
    low_bits::<4, 16>(&block[2..], out.codes);
}

fn q4_1(block: &[u8], out: Unpacked) {
    (out.scales[0], out.biases[0]) = (half_at(block, 0), half_at(block, 2));
    low_bits::<4, 16>(&block[4..], out.codes);
}

fn q5_0(block: &[u8], out: Unpacked) {
    out.scales[0] = half_at(block, 0);
    low_bits::<4, 16>(&block[6..], out.codes);
    high_bits::<1, 1>(&block[2..6], out.codes, 4);
}

fn q5_1(block: &[u8], out: Unpacked) {
    (out.scales[0], out.biases[0]) = (half_at(block, 0), half_at(block, 2));
    low_bits::<4, 16>(&block[8..], out.codes);
    high_bits::<1, 1>(&block[4..8], out.codes, 4);
}

fn q8_0(block: &[u8], out: Unpacked) {
    out.scales[0] = half_at(block, 0);
    out.codes.iter_mut().zip(&block[2..]).for_each(|(code, signed)| *code = signed ^ 0x80);
}

fn q2_k(block: &[u8], out: Unpacked) {
    let (scale, min) = (half_at(block, 80), half_at(block, 82));
    for (group, factors) in block[..16].iter().enumerate() {
        out.scales[group] = scale * f32::from(factors & 15);
        out.biases[group] = -min * f32::from(factors >> 4);
    }
    low_bits::<2, 32>(&block[16..80], out.codes);
}

fn q3_k(block: &[u8], out: Unpacked) {
    let mut factors = [0; 16];
    low_bits::<4, 8>(&block[96..104], &mut factors);
    high_bits::<2, 4>(&block[104..108], &mut factors, 4);
    signed_scales(half_at(block, 108), &factors, out.scales);
    low_bits::<2, 32>(&block[32..96], out.codes);
    high_bits::<1, 32>(&block[..32], out.codes, 2);
}

fn q4_k(block: &[u8], out: Unpacked) {
    six_bit_scales_and_mins(block, out.scales, out.biases);
    low_bits::<4, 32>(&block[16..], out.codes);
}

fn q5_k(block: &[u8], out: Unpacked) {
    six_bit_scales_and_mins(block, out.scales, out.biases);
    low_bits::<4, 32>(&block[48..], out.codes);
    high_bits::<1, 32>(&block[16..48], out.codes, 4);
}

fn q6_k(block: &[u8], out: Unpacked) {
    let scale = half_at(block, 208);
    for (out, factor) in out.scales.iter_mut().zip(&block[192..208]) {
        *out = scale * f32::from(factor.cast_signed());
    }
    low_bits::<4, 64>(&block[..128], out.codes);
    high_bits::<2, 32>(&block[128..192], out.codes, 4);
}

fn iq4_xs(block: &[u8], out: Unpacked) {
    let mut factors = [0; 8];
    low_bits::<4, 1>(&block[4..8], &mut factors);
    high_bits::<2, 1>(&block[2..4], &mut factors, 4);
    signed_scales(half_at(block, 0), &factors, out.scales);
    low_bits::<4, 16>(&block[8..], out.codes);
}

fn iq3_xxs(block: &[u8], out: Unpacked) {
    let (scale, points) = (half_at(block, 0), &block[2..66]);
    for (group, word) in block[66..].as_chunks().0.iter().enumerate() {
        // Seven signs for each eight values, and then the group's factor.
        let word = u32::from_le_bytes(*word);
        out.scales[group] = scale * (0.5 + (word >> 28) as f32) * 0.5;
        for octet in 0..4 {
            let seven = (word >> (7 * octet)) as u8 & 0x7f;
            // The eighth makes the number of minus signs even.
            let signs = seven | ((seven.count_ones() as u8 & 1) << 7);
            let at = 4 * group + octet;
            let runs = [0, 1].map(|half| grids::IQ3_XXS[usize::from(points[2 * at + half])]);
            signed_magnitudes(runs, signs, &mut out.codes[8 * at..][..8]);
        }
    }
}

/// Its levels are the odd numbers from -15 to 15, which are evenly spaced.
fn iq3_s(block: &[u8], out: Unpacked) {
    let (points, ninth_bits, signs) = (&block[2..66], &block[66..74], &block[74..106]);
    let mut factors = [0; 8];
    low_bits::<4, 1>(&block[106..], &mut factors);
    for (group, factor) in factors.into_iter().enumerate() {
        let unit = half_at(block, 0) * f32::from(1 + 2 * factor);
        (out.scales[group], out.biases[group]) = (2.0 * unit, -15.0 * unit);
    }
    let run = |at: usize| {
        let ninth_bit = (ninth_bits[at / 8] >> (at % 8)) & 1;
        grids::IQ3_S[usize::from(ninth_bit) << 8 | usize::from(points[at])]
    };
    for (at, codes) in out.codes.chunks_exact_mut(8).enumerate() {
        signed_magnitudes([run(2 * at), run(2 * at + 1)], signs[at], codes);
    }
}

/// Eight codes from two runs of a grid. They count up from the most negative level.
#[inline(always)]
fn signed_magnitudes(runs: [u16; 2], signs: u8, codes: &mut [u8]) {
    for (at, code) in codes.iter_mut().enumerate() {
        let rank = (runs[at / 4] >> (3 * (at % 4))) as u8 & 7;
        *code = if (signs >> at) & 1 == 1 { 7 - rank } else { 8 + rank };
    }
}

fn mxfp4(block: &[u8], out: Unpacked) {
    out.scales[0] = Fp4::Mx.scale(block[0]);
    low_bits::<4, 16>(&block[1..], out.codes);
}

fn nvfp4(block: &[u8], out: Unpacked) {
    for (scale, &byte) in out.scales.iter_mut().zip(block) {
        *scale = Fp4::Nv.scale(byte);
    }
    low_bits::<4, 8>(&block[4..], out.codes);
}

/// Six-bit factors that are stored plus 32.
fn signed_scales(scale: f32, factors: &[u8], scales: &mut [f32]) {
    for (out, &factor) in scales.iter_mut().zip(factors) {
        *out = scale * (f32::from(factor) - 32.0);
    }
}

/// The head of a Q4_K or Q5_K block: two halves, then sixteen six-bit factors in twelve bytes.
fn six_bit_scales_and_mins(block: &[u8], scales: &mut [f32], biases: &mut [f32]) {
    let (scale, min) = (half_at(block, 0), half_at(block, 2));
    for group in 0..4 {
        let [of_scale, of_min, shared] = [4, 8, 12].map(|at| block[at + group]);
        scales[group] = scale * f32::from(of_scale & 63);
        biases[group] = -min * f32::from(of_min & 63);
        scales[group + 4] = scale * f32::from((shared & 15) | (of_scale >> 6 << 4));
        biases[group + 4] = -min * f32::from((shared >> 4) | (of_min >> 6 << 4));
    }
}
