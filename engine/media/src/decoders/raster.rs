//! Photos and other raster pictures, decoded upright, over white and in sRGB.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, RgbImage};
use moxcms::ColorProfile;

use super::{colour, heic, tiff_palette};
use crate::allowance;
use crate::error::Cause;
use crate::limits::{MAX_PIXELS, MAX_SIDE};
use crate::pixels::{Filter, resize, scaled};

/// Larger pictures are kept scaled down to this. It spares a 12-megapixel phone photo, and is five times
/// what the highest token budget shows the model.
const KEPT_PIXELS: u64 = 13_000_000;

pub(crate) struct Raster {
    pub width: u32,
    pub height: u32,
    /// Fewer than its size says if the file was huge.
    pub pixels: RgbImage,
}

impl From<RgbImage> for Raster {
    fn from(pixels: RgbImage) -> Self {
        Self { width: pixels.width(), height: pixels.height(), pixels }
    }
}

impl Raster {
    pub(super) fn decode(bytes: &[u8], format: ImageFormat) -> Result<Self, Cause> {
        Self::decode_keeping(bytes, format, KEPT_PIXELS)
    }

    pub fn decode_keeping(bytes: &[u8], format: ImageFormat, kept_pixels: u64) -> Result<Self, Cause> {
        if let Some(decoded) = tiff_palette::decode(bytes) {
            let profile = colour::tiff_profile(bytes);
            return decoded.map(|(pixels, turn)| Self::prepare(pixels.into(), profile, turn, kept_pixels));
        }
        let cut_off = is_cut_off(bytes, format);
        let explain = |error| if cut_off { Cause::CutOff } else { cause_of(error) };
        let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
        if format == ImageFormat::Tiff {
            // Its decoder counts the pixels too, and would stop short of our own limit.
            reader.no_limits();
        }
        let mut decoder = reader.into_decoder().map_err(explain)?;
        let (width, height) = decoder.dimensions();
        admit(width, height)?;
        if cut_off {
            return Err(Cause::CutOff);
        }
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let profile = match format {
            ImageFormat::Tiff => colour::tiff_profile(bytes),
            _ => decoder.icc_profile().ok().flatten().and_then(|icc| ColorProfile::new_from_slice(&icc).ok()),
        };
        let printed = profile.as_ref().and_then(|profile| colour::printed(bytes, format, profile));
        let image = match printed.and_then(|rgb| RgbImage::from_raw(width, height, rgb)) {
            Some(pixels) => pixels.into(),
            None => DynamicImage::from_decoder(decoder).map_err(cause_of)?,
        };
        Ok(Self::prepare(image, profile, orientation, kept_pixels))
    }

    pub(super) fn decode_heic(bytes: &[u8]) -> Result<Self, Cause> {
        let (image, profile) = heic::decode(bytes)?;
        Ok(Self::prepare(image, profile, Orientation::NoTransforms, KEPT_PIXELS))
    }

    fn prepare(
        image: DynamicImage,
        profile: Option<ColorProfile>,
        orientation: Orientation,
        kept_pixels: u64,
    ) -> Self {
        let (width, height) = (image.width(), image.height());
        let area = u64::from(width) * u64::from(height);
        let mut pixels = over_white(image);
        if area > kept_pixels {
            let (width, height) = scaled(width, height, (kept_pixels as f64 / area as f64).sqrt());
            pixels = resize(&pixels, width, height, Filter::Lanczos3);
        }
        if let Some(profile) = profile {
            colour::convert_to_srgb(&mut pixels, &profile);
        }
        let mut upright = DynamicImage::from(pixels);
        upright.apply_orientation(orientation);
        let (width, height) = if turns_on_its_side(orientation) { (height, width) } else { (width, height) };
        Self { width, height, ..upright.into_rgb8().into() }
    }
}

/// Checks the size of a picture that is about to be decoded, and asks for the time and memory that it takes.
pub(super) fn admit(width: u32, height: u32) -> Result<(), Cause> {
    allowance::grant_pixels(check_size(width, height)?);
    Ok(())
}

/// Gives the number of pixels.
pub(super) fn check_size(width: u32, height: u32) -> Result<u64, Cause> {
    match u64::from(width) * u64::from(height) {
        0 => Err(Cause::damaged("it has no pixels")),
        pixels if pixels > MAX_PIXELS => Err(Cause::TooManyPixels(width, height)),
        _ if width.max(height) > MAX_SIDE => Err(Cause::SideTooLong(width, height)),
        pixels => Ok(pixels),
    }
}

fn cause_of(error: ImageError) -> Cause {
    match error {
        ImageError::IoError(error) => Cause::from_decoder_io(error),
        // The GIF decoder has no other way to say so.
        ImageError::Decoding(error) if error.to_string().ends_with("Unexpected End of File") => Cause::CutOff,
        ImageError::Unsupported(error) => Cause::Encoding(error.to_string()),
        other => Cause::damaged(other),
    }
}

/// The JPEG and WebP decoders paint over a missing end, and PNG's finds it only after all the work.
fn is_cut_off(bytes: &[u8], format: ImageFormat) -> bool {
    match (format, bytes) {
        (ImageFormat::Jpeg, _) => !jpeg_scans(bytes).windows(2).any(|marker| marker == [0xff, 0xd9]),
        (ImageFormat::Png, _) => memchr::memmem::rfind(bytes, b"IEND").is_none(),
        (ImageFormat::WebP, &[_, _, _, _, a, b, c, d, ref rest @ ..]) => {
            // Some writers count a final padding byte and leave it out.
            rest.len() + 1 < u32::from_le_bytes([a, b, c, d]) as usize
        }
        _ => false,
    }
}

/// What follows a JPEG's header segments, which may hold a whole thumbnail with an end marker of its own.
fn jpeg_scans(bytes: &[u8]) -> &[u8] {
    const START_OF_SCAN: u8 = 0xda;
    let mut rest = &bytes[2..];
    loop {
        rest = match *rest {
            [0xff, 0xff, ..] => &rest[1..],
            [0xff, marker, high, low, ..] if marker != START_OF_SCAN => {
                rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default()
            }
            _ => return rest,
        };
    }
}

fn turns_on_its_side(orientation: Orientation) -> bool {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    matches!(orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH)
}

fn over_white(image: DynamicImage) -> RgbImage {
    if !image.color().has_alpha() {
        return image.into_rgb8();
    }
    let (width, height) = (image.width(), image.height());
    // In place, since a second copy of a huge picture would be the peak of the whole decode.
    let mut bytes = image.into_rgba8().into_raw();
    let pixels = bytes.len() / 4;
    for pixel in 0..pixels {
        let alpha = u32::from(bytes[4 * pixel + 3]);
        for channel in 0..3 {
            let blended = u32::from(bytes[4 * pixel + channel]) * alpha + 255 * (255 - alpha);
            bytes[3 * pixel + channel] = ((blended + 127) / 255) as u8;
        }
    }
    bytes.truncate(3 * pixels);
    bytes.shrink_to_fit();
    RgbImage::from_raw(width, height, bytes).expect("three bytes a pixel")
}
