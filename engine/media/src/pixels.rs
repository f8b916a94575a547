//! Decoded pixels, resized as the models' reference code does it.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use image::codecs::png::PngEncoder;
use image::{RgbImage, imageops};

#[derive(Clone, Copy, Debug)]
pub enum Filter {
    /// What Pillow and torchvision call bicubic.
    CatmullRom,
    Lanczos3,
}

/// Upright, opaque, 8-bit sRGB.
pub struct Pixels(RgbImage);

impl Pixels {
    pub(crate) fn new(image: RgbImage) -> Self {
        Self(image)
    }

    pub fn width(&self) -> u32 {
        self.0.width()
    }

    pub fn height(&self) -> u32 {
        self.0.height()
    }

    /// Row after row.
    pub fn rgb(&self) -> &[u8] {
        &self.0
    }

    /// An antialiased copy of exactly this size, which must be at least one pixel a side.
    pub fn resized(&self, width: u32, height: u32, filter: Filter) -> Self {
        Self(resize(&self.0, width, height, filter))
    }

    pub fn square(&self, left: u32, top: u32, side: u32) -> Self {
        self.crop(left, top, side, side)
    }

    pub(crate) fn crop(&self, left: u32, top: u32, width: u32, height: u32) -> Self {
        Self(imageops::crop_imm(&self.0, left, top, width, height).to_image())
    }

    pub(crate) fn to_png(&self) -> Vec<u8> {
        let mut png = Vec::new();
        self.0.write_with_encoder(PngEncoder::new(&mut png)).expect("RGB pixels, written to memory");
        png
    }
}

pub(crate) fn scaled(width: u32, height: u32, scale: f64) -> (u32, u32) {
    let side = |side: u32| ((f64::from(side) * scale).round() as u32).max(1);
    (side(width), side(height))
}

/// Across and then down, rounding to 8 bits in between, because that is Pillow's and torchvision's order.
pub(crate) fn resize(source: &RgbImage, width: u32, height: u32, filter: Filter) -> RgbImage {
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
