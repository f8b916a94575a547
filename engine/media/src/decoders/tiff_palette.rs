//! TIFF with a palette. The library reads its indices only if it is told that they are shades of grey.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{Rgb, RgbImage};
use tiff::TiffError;
use tiff::decoder::{ChunkType, Decoder, DecodingResult, Limits};
use tiff::tags::{PhotometricInterpretation, Tag};

use super::raster::admit;
use crate::error::Cause;

/// `None` unless it is a TIFF file whose first picture has a palette.
pub(super) fn decode(bytes: &[u8]) -> Option<Result<(RgbImage, Orientation), Cause>> {
    let (mark, mut relabelled) = (find_palette_mark(bytes)?, bytes.to_vec());
    relabelled[mark] = PhotometricInterpretation::BlackIsZero.to_u16() as u8;
    Some(look_up_colours(&relabelled))
}

/// The place of the byte that says "palette".
fn find_palette_mark(bytes: &[u8]) -> Option<usize> {
    const ENTRY_BYTES: usize = 12;
    let is_big_endian = match bytes.first_chunk()? {
        b"II*\0" => false,
        b"MM\0*" => true,
        _ => return None,
    };
    let number = |at: usize, width: usize| {
        let (digits, join) = (bytes.get(at..at + width)?.iter(), |sum, &digit| sum << 8 | usize::from(digit));
        Some(if is_big_endian { digits.fold(0, join) } else { digits.rev().fold(0, join) })
    };
    let directory = number(4, 4)?;
    let mut entries = (0..number(directory, 2)?).map(|index| directory + 2 + index * ENTRY_BYTES);
    let value =
        entries.find(|&at| number(at, 2) == Some(Tag::PhotometricInterpretation.to_u16().into()))? + 8;
    let is_palette = number(value, 2)? == usize::from(PhotometricInterpretation::RGBPalette.to_u16());
    is_palette.then_some(value + usize::from(is_big_endian))
}

fn look_up_colours(relabelled: &[u8]) -> Result<(RgbImage, Orientation), Cause> {
    let mut decoder = Decoder::new(Cursor::new(relabelled))?.with_limits(Limits::unlimited());
    let (width, height) = decoder.dimensions()?;
    admit(width, height)?;
    if decoder.find_tag_unsigned::<u16>(Tag::SamplesPerPixel)?.is_some_and(|samples| samples > 1) {
        return Err(Cause::Encoding("a palette with transparency".into()));
    }
    let bits = decoder.find_tag_unsigned::<usize>(Tag::BitsPerSample)?.unwrap_or(1);
    if bits < 8 && decoder.get_chunk_type() == ChunkType::Tile {
        return Err(Cause::Encoding(format!("tiles with a palette of {bits} bits")));
    }
    // All the reds, then the greens, then the blues.
    let palette = decoder.get_tag_u16_vec(Tag::ColorMap)?;
    let orientation = decoder.find_tag_unsigned(Tag::Orientation)?.and_then(Orientation::from_exif);
    let (DecodingResult::U8(indices), 1 | 2 | 4 | 8) = (decoder.read_image()?, bits) else {
        return Err(Cause::Encoding(format!("a palette of {bits} bits")));
    };
    let (colours, row_bytes) = (1 << bits, (width as usize * bits).div_ceil(8));
    if palette.len() < 3 * colours || indices.len() != row_bytes * height as usize {
        return Err(Cause::damaged("its palette does not fit its pixels"));
    }
    let pixels = RgbImage::from_fn(width, height, |x, y| {
        let bit = x as usize * bits;
        let index = usize::from(indices[y as usize * row_bytes + bit / 8] >> (8 - bits - bit % 8)) % colours;
        Rgb([0, 1, 2].map(|channel| (palette[channel * colours + index] >> 8) as u8))
    });
    Ok((pixels, orientation.unwrap_or(Orientation::NoTransforms)))
}

impl From<TiffError> for Cause {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::IoError(error) => Self::from_decoder_io(error),
            TiffError::UnsupportedError(error) => Self::Encoding(error.to_string()),
            other => Self::damaged(other),
        }
    }
}
