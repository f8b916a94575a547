//! The formats that the `image` crate reads: JPEG, PNG, WebP, GIF and BMP.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, RgbImage};
use zune_core::colorspace::ColorSpace;
use zune_core::options::DecoderOptions;
use zune_jpeg::JpegDecoder;

use super::colour::ColourSpace;
use super::orientation;
use super::raster::{Raster, admit};
use crate::error::Cause;

/// Of an animation, the first frame.
pub(crate) fn decode(bytes: &[u8], format: ImageFormat) -> Result<Raster, Cause> {
    let mut decoder = open(bytes, format)?;
    let (width, height) = decoder.dimensions();
    let (colours, orientation) = describe(&mut decoder, bytes);
    // The `image` crate mixes a JPEG's inks without their profile.
    let has_inks = format == ImageFormat::Jpeg && colours.is_for_print();
    let printed = has_inks.then(|| colours.printed(&jpeg_inks(bytes)?)).flatten();
    let image = match printed.and_then(|rgb| RgbImage::from_raw(width, height, rgb)) {
        Some(pixels) => pixels.into(),
        None => DynamicImage::from_decoder(decoder)?,
    };
    Ok(Raster { image, colours, orientation })
}

/// Reads the header of a file that is whole and within the limits.
pub(super) fn open(bytes: &[u8], format: ImageFormat) -> Result<impl ImageDecoder, Cause> {
    if format == ImageFormat::Jpeg {
        check_jpeg_coding(bytes)?;
    }
    let cut_off = is_cut_off(bytes, format);
    let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder();
    let decoder = decoder.map_err(|error| if cut_off { Cause::CutOff } else { error.into() })?;
    let (width, height) = decoder.dimensions();
    admit(width, height)?;
    if cut_off { Err(Cause::CutOff) } else { Ok(decoder) }
}

pub(super) fn describe(decoder: &mut impl ImageDecoder, bytes: &[u8]) -> (ColourSpace, Orientation) {
    let icc = decoder.icc_profile().ok().flatten().unwrap_or_default();
    (ColourSpace::of_icc(&icc), orientation::find(decoder, bytes))
}

/// The JPEG and WebP decoders paint over a missing end, and PNG's finds it only after all the work.
fn is_cut_off(bytes: &[u8], format: ImageFormat) -> bool {
    match (format, bytes) {
        (ImageFormat::Jpeg, _) => {
            // A header segment may hold a whole thumbnail, with an end marker of its own.
            let scans = jpeg_segments(bytes).last().unwrap_or_default();
            memchr::memmem::find(scans, &[0xff, 0xd9]).is_none()
        }
        (ImageFormat::Png, _) => memchr::memmem::rfind(bytes, b"IEND").is_none(),
        (ImageFormat::WebP, &[_, _, _, _, a, b, c, d, ref rest @ ..]) => {
            // Some writers count a final padding byte and leave it out.
            rest.len() + 1 < u32::from_le_bytes([a, b, c, d]) as usize
        }
        _ => false,
    }
}

/// The decoder takes the rare kinds of JPEG for damaged ones.
pub(super) fn check_jpeg_coding(bytes: &[u8]) -> Result<(), Cause> {
    let rare = jpeg_segments(bytes).find_map(|segment| match segment {
        [0xff, 0xc0..=0xc2, _, _, 12, ..] => Some("JPEG of 12 bits"),
        [0xff, 0xc3, ..] => Some("lossless JPEG"),
        [0xff, 0xc5..=0xc7, ..] => Some("hierarchical JPEG"),
        [0xff, 0xc9..=0xcf, ..] => Some("JPEG with arithmetic coding"),
        [0xff, 0xf7, ..] => Some("JPEG-LS"),
        _ => None,
    });
    rare.map_or(Ok(()), |name| Err(Cause::picture_encoding(name)))
}

/// The rest of a JPEG from each of its header segments, and last from its first scan.
fn jpeg_segments(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    const START_OF_SCAN: u8 = 0xda;
    std::iter::successors(bytes.get(2..), |rest| match **rest {
        [0xff, 0xff, ..] => Some(&rest[1..]),
        [0xff, marker, high, low, ..] if marker != START_OF_SCAN => {
            Some(rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default())
        }
        _ => None,
    })
}

fn jpeg_inks(bytes: &[u8]) -> Option<Vec<u8>> {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let options = options.set_strict_mode(false).jpeg_set_out_colorspace(ColorSpace::CMYK);
    let mut inks = JpegDecoder::new_with_options(Cursor::new(bytes), options).decode().ok()?;
    // JPEG stores how much of each ink is absent.
    inks.iter_mut().for_each(|ink| *ink = !*ink);
    Some(inks)
}

impl From<ImageError> for Cause {
    fn from(error: ImageError) -> Self {
        // The GIF and BMP decoders have no other way to say these.
        let says = |words| error.to_string().contains(words);
        match error {
            _ if says("Unexpected End of File") => Self::CutOff,
            _ if says("no color table") => Self::picture_encoding("GIF with no palette of its own"),
            _ if says("Unknown image compression type") => {
                Self::picture_encoding("BMP with a rare compression")
            }
            ImageError::IoError(error) => Self::from_decoder_io(error),
            ImageError::Unsupported(error) => Self::picture_encoding(error),
            ImageError::Limits(_) => Self::OverMemory,
            other => Self::damaged(other),
        }
    }
}
