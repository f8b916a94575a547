//! Turns a row of samples of any depth into bytes.

use super::colours::Colours;
use super::compression::Compression;
use super::directory::{Directory, tag};
use crate::error::Cause;

pub(super) struct Samples {
    bits: usize,
    is_float: bool,
    is_big_endian: bool,
    predictor: Predictor,
    /// They count through a palette, and so are not scaled.
    are_indices: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Predictor {
    None,
    /// Each sample is the difference from the pixel before.
    Horizontal,
    /// The same for each byte, with the row's highest bytes first.
    FloatingPoint,
}

impl Samples {
    pub fn of(directory: &Directory, colours: &Colours, compression: &Compression) -> Result<Self, Cause> {
        let depths = directory.numbers(tag::BITS_PER_SAMPLE)?;
        let per_pixel = directory.number(tag::SAMPLES_PER_PIXEL).unwrap_or(1) as usize;
        let bits = depths.first().copied().unwrap_or(1);
        let unsupported =
            |what: &str| Err(Cause::picture_encoding(format_args!("TIFF with {what} of {bits} bits")));
        let is_float = match (directory.number(tag::SAMPLE_FORMAT).unwrap_or(1), bits) {
            _ if depths.iter().take(per_pixel).any(|&other| other != bits) => {
                return unsupported("only some channels");
            }
            (_, 9..) if colours.has_palette() => return unsupported("a palette"),
            (1 | 4, 1..=16) => false,
            // Colours run from 0 to 1. One channel of such numbers is a measurement, with no agreed black or white.
            (3, 32) if colours.channels() >= 3 => true,
            (3, _) => return unsupported("floating-point samples"),
            (2, _) => return unsupported("signed samples"),
            _ => return unsupported("samples"),
        };
        let predictor =
            match (directory.number(tag::PREDICTOR).filter(|_| compression.takes_predictor()), bits) {
                (None | Some(1), _) => Predictor::None,
                (Some(2), 8 | 16) => Predictor::Horizontal,
                (Some(3), 32) => Predictor::FloatingPoint,
                _ => return unsupported("a predictor for samples"),
            };
        let (is_big_endian, are_indices) = (directory.is_big_endian, colours.has_palette());
        Ok(Self { bits: bits as usize, is_float, is_big_endian, predictor, are_indices })
    }

    pub fn row_bytes(&self, count: usize) -> usize {
        (count * self.bits).div_ceil(8)
    }

    /// Leaves a byte in `levels` for each of the channels of `width` pixels.
    pub fn read_row(&self, row: &mut [u8], width: usize, channels: usize, levels: &mut Vec<u8>) {
        let count = width * channels;
        levels.clear();
        if self.predictor != Predictor::None && self.bits != 16 {
            for at in channels..row.len() {
                row[at] = row[at].wrapping_add(row[at - channels]);
            }
        }
        match self.bits {
            8 => levels.extend_from_slice(row),
            16 => {
                let word = if self.is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
                let mut words: Vec<_> = row.as_chunks().0.iter().map(|&bytes| word(bytes)).collect();
                if self.predictor == Predictor::Horizontal {
                    for at in channels..count {
                        words[at] = words[at].wrapping_add(words[at - channels]);
                    }
                }
                levels.extend(words.into_iter().map(|word| self.level(word.into())));
            }
            _ if self.is_float => {
                levels.extend((0..count).map(|index| (255.0 * self.float(row, index) + 0.5) as u8))
            }
            1 if !self.are_indices => {
                levels.extend((0..count).map(|x| 255 * (row[x / 8] >> (7 - x % 8) & 1)))
            }
            _ => levels.extend((0..count).map(|index| self.level(self.packed(row, index)))),
        }
    }

    fn level(&self, sample: u32) -> u8 {
        let max = (1 << self.bits) - 1;
        (if self.are_indices { sample } else { (sample * 255 + max / 2) / max }) as u8
    }

    /// A sample that is not a whole number of bytes has its highest bit first.
    fn packed(&self, row: &[u8], index: usize) -> u32 {
        let bit = index * self.bits;
        let window =
            u32::from_be_bytes(std::array::from_fn(|at| row.get(bit / 8 + at).copied().unwrap_or(0)));
        window << (bit % 8) >> (32 - self.bits)
    }

    fn float(&self, row: &[u8], index: usize) -> f32 {
        match self.predictor {
            Predictor::FloatingPoint => {
                f32::from_be_bytes(std::array::from_fn(|at| row[at * row.len() / 4 + index]))
            }
            _ if self.is_big_endian => f32::from_be_bytes(row.as_chunks().0[index]),
            _ => f32::from_le_bytes(row.as_chunks().0[index]),
        }
    }
}
