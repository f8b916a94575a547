//! What every raster picture goes through once it is decoded: it is turned upright, laid over white and
//! converted to sRGB.

use image::metadata::Orientation;
use image::{DynamicImage, RgbImage, RgbaImage};
use serde::{Deserialize, Serialize};

use super::colour::ColourSpace;
use super::{Chunk, Decoded, Sink};
use crate::error::Cause;
use crate::limits::{MAX_PIXELS, MAX_SIDE};
use crate::pixels::{Filter, resize, scaled};
use crate::slicing::Slicing;
use crate::{Pixels, allowance};

/// Larger pictures are kept scaled down to this. It spares a 12-megapixel phone photo, and is five times
/// what the highest token budget shows the model.
pub(super) const KEPT_PIXELS: u64 = 13_000_000;

/// The same for one that is read in slices: what the default budget shows of as many as there may be.
const KEPT_PIXELS_OF_SLICES: u64 = 21_000_000;

/// In the pixels of an upright picture.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Rectangle {
    pub left: u32,
    pub top: u32,
    pub width: u32,
    pub height: u32,
}

/// A picture as its file has it.
pub(crate) struct Raster {
    pub image: DynamicImage,
    pub colours: ColourSpace,
    pub orientation: Orientation,
}

impl From<RgbImage> for Raster {
    fn from(pixels: RgbImage) -> Self {
        Self { image: pixels.into(), colours: ColourSpace::Srgb, orientation: Orientation::NoTransforms }
    }
}

impl Raster {
    pub fn upright_size(&self) -> (u32, u32) {
        turned((self.image.width(), self.image.height()), self.orientation)
    }

    /// As the whole of its file.
    pub fn send(mut self, sink: Sink) -> Result<Decoded, Cause> {
        let (width, height) = self.upright_size();
        let slicing = Slicing::of(width, height);
        if let Some(slicing) = slicing.as_ref().filter(|slicing| slicing.covered() < width.max(height)) {
            let (covered, end) = (slicing.covered(), if slicing.is_tall { "top" } else { "left" });
            let note = format!("Only the {end} {covered} of its {} pixels are read.", width.max(height));
            sink(Chunk::Note(note))?;
            self.image.apply_orientation(self.orientation);
            self.orientation = Orientation::NoTransforms;
            self.image = self.image.crop_imm(0, 0, width.min(covered), height.min(covered));
        }
        let (width, height) = self.upright_size();
        let kept_pixels = if slicing.is_some() { KEPT_PIXELS_OF_SLICES } else { KEPT_PIXELS };
        sink(Chunk::Picture(Pixels::new(self.develop(kept_pixels))))?;
        Ok(Decoded::Picture { width, height })
    }

    /// It is cut before it is turned, which spares a copy of the whole.
    pub fn send_part(mut self, part: Rectangle, sink: Sink) -> Result<Decoded, Cause> {
        let (across, down) = self.upright_size();
        let Rectangle { left, top, width, height } = part;
        let (right, bottom) = (across.saturating_sub(left + width), down.saturating_sub(top + height));
        let (x, y) = match self.orientation {
            Orientation::NoTransforms => (left, top),
            Orientation::FlipHorizontal => (right, top),
            Orientation::FlipVertical => (left, bottom),
            Orientation::Rotate180 => (right, bottom),
            Orientation::Rotate90 => (top, right),
            Orientation::Rotate270 => (bottom, left),
            Orientation::Rotate90FlipH => (top, left),
            Orientation::Rotate270FlipH => (bottom, right),
        };
        let (stored_width, stored_height) = turned((width, height), self.orientation);
        self.image = self.image.crop_imm(x, y, stored_width, stored_height);
        sink(Chunk::Picture(Pixels::new(self.develop(KEPT_PIXELS))))?;
        Ok(Decoded::Picture { width, height })
    }

    /// As the model sees it, scaled down to at most so many pixels.
    pub fn develop(self, kept_pixels: u64) -> RgbImage {
        let (width, height) = (self.image.width(), self.image.height());
        let area = u64::from(width) * u64::from(height);
        let mut pixels = over_white(self.image);
        if area > kept_pixels {
            let (width, height) = scaled(width, height, (kept_pixels as f64 / area as f64).sqrt());
            pixels = resize(&pixels, width, height, Filter::Lanczos3);
        }
        self.colours.convert_to_srgb(&mut pixels);
        match self.orientation {
            Orientation::NoTransforms => pixels,
            orientation => {
                let mut upright = DynamicImage::from(pixels);
                upright.apply_orientation(orientation);
                upright.into_rgb8()
            }
        }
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

pub(super) fn turned((width, height): (u32, u32), orientation: Orientation) -> (u32, u32) {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    let is_on_its_side = matches!(orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH);
    if is_on_its_side { (height, width) } else { (width, height) }
}

/// For colours that are stored already multiplied by their opacity.
pub(super) fn unmultiply(image: &mut RgbaImage) {
    for pixel in image.pixels_mut() {
        let alpha = u32::from(pixel[3]).max(1);
        for level in &mut pixel.0[..3] {
            *level = ((u32::from(*level) * 255 + alpha / 2) / alpha).min(255) as u8;
        }
    }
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
