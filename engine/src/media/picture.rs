//! Pictures: decoded upright and over white, and resized as the models' reference code does it.

use std::io::Cursor;
use std::sync::Arc;

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use image::codecs::png::PngEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, RgbImage, imageops};
use moxcms::ColorProfile;

use super::error::Cause;
use super::pdf::Drawing;
use super::{colour, heic, tiff_palette};

pub(super) const MAX_PIXELS: u64 = 200_000_000;

/// Larger pictures are kept scaled down to this. It spares a 12-megapixel phone photo, and is five times
/// what the highest token budget shows the model.
const KEPT_PIXELS: u64 = 13_000_000;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Filter {
    /// What Pillow and torchvision call bicubic.
    CatmullRom,
    Lanczos3,
}

/// An upright, opaque, 8-bit sRGB picture. Cloning shares its pixels.
#[derive(Clone)]
pub(crate) struct Picture {
    width: u32,
    height: u32,
    pixels: Pixels,
}

#[derive(Clone)]
enum Pixels {
    /// Fewer than the picture's size says if the file was huge.
    Kept(Arc<RgbImage>),
    Drawn(Drawing),
}

impl From<RgbImage> for Picture {
    fn from(pixels: RgbImage) -> Self {
        Self { width: pixels.width(), height: pixels.height(), pixels: Pixels::Kept(pixels.into()) }
    }
}

impl Picture {
    pub(super) fn decode(bytes: &[u8], format: ImageFormat) -> Result<Self, Cause> {
        Self::decode_keeping(bytes, format, KEPT_PIXELS)
    }

    pub(super) fn decode_keeping(bytes: &[u8], format: ImageFormat, kept_pixels: u64) -> Result<Self, Cause> {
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
        check_size(width, height)?;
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

    pub(super) fn drawn(width: u32, height: u32, drawing: Drawing) -> Self {
        Self { width, height, pixels: Pixels::Drawn(drawing) }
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

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    /// An antialiased copy of exactly this size, which must be at least one pixel a side.
    pub fn resized(&self, width: u32, height: u32, filter: Filter) -> Self {
        self.at_size(width, height, filter).into()
    }

    /// A part of the result of [`Self::resized`].
    pub fn square(&self, left: u32, top: u32, side: u32) -> Self {
        let whole = self.at_size(self.width, self.height, Filter::CatmullRom);
        imageops::crop_imm(&whole, left, top, side, side).to_image().into()
    }

    /// Rows of RGB pixels. Read them from the result of [`Self::resized`]: a huge original keeps fewer
    /// than its width and height say, and a page keeps none.
    pub fn rgb(&self) -> &[u8] {
        match &self.pixels {
            Pixels::Kept(pixels) => pixels,
            Pixels::Drawn(_) => &[],
        }
    }

    pub(super) fn thumbnail(&self, max_side: u32) -> Option<Vec<u8>> {
        let scale = f64::from(max_side) / f64::from(self.width.max(self.height));
        let (width, height) = scaled(self.width, self.height, scale.min(1.0));
        let mut png = Vec::new();
        self.at_size(width, height, Filter::CatmullRom).write_with_encoder(PngEncoder::new(&mut png)).ok()?;
        Some(png)
    }

    fn at_size(&self, width: u32, height: u32, filter: Filter) -> RgbImage {
        match &self.pixels {
            Pixels::Kept(pixels) => resize(pixels, width, height, filter),
            Pixels::Drawn(drawing) => resize(&drawing.draw(width, height), width, height, filter),
        }
    }
}

pub(super) fn check_size(width: u32, height: u32) -> Result<(), Cause> {
    match u64::from(width) * u64::from(height) {
        0 => Err(Cause::damaged("it has no pixels")),
        1..=MAX_PIXELS => Ok(()),
        _ => Err(Cause::TooManyPixels(width, height)),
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

fn scaled(width: u32, height: u32, scale: f64) -> (u32, u32) {
    let side = |side: u32| ((f64::from(side) * scale).round() as u32).max(1);
    (side(width), side(height))
}

/// Across and then down, rounding to 8 bits in between, because that is Pillow's and torchvision's order.
fn resize(source: &RgbImage, width: u32, height: u32, filter: Filter) -> RgbImage {
    match (width == source.width(), height == source.height()) {
        (true, true) => source.clone(),
        (false, false) => convolve(&convolve(source, width, source.height(), filter), width, height, filter),
        _ => convolve(source, width, height, filter),
    }
}

fn convolve(source: &RgbImage, width: u32, height: u32, filter: Filter) -> RgbImage {
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(match filter {
        Filter::CatmullRom => FilterType::CatmullRom,
        Filter::Lanczos3 => FilterType::Lanczos3,
    }));
    let mut target = RgbImage::new(width, height);
    let from = TypedImageRef::<U8x3>::from_buffer(source.width(), source.height(), source).expect("RGB rows");
    let mut to = TypedImage::<U8x3>::from_buffer(width, height, &mut target).expect("RGB rows");
    Resizer::new().resize_typed(&from, &mut to, &options).expect("nothing is cropped");
    target
}
