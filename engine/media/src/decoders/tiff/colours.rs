//! What a page's channels mean.

use image::{DynamicImage, GrayImage, RgbImage};

use super::compression::Compression;
use super::directory::{Directory, tag};
use crate::decoders::colour::ColourSpace;
use crate::decoders::raster::unmultiply;
use crate::decoders::ycbcr::Ycbcr;
use crate::error::Cause;

pub(super) struct Colours {
    model: Model,
    /// Of the channel after the colours.
    alpha: Option<Alpha>,
}

enum Model {
    WhiteIsZero,
    BlackIsZero,
    Rgb,
    Palette(Vec<[u8; 3]>),
    Cmyk,
    Ycbcr,
}

#[derive(Clone, Copy, PartialEq)]
enum Alpha {
    Premultiplied,
    Straight,
}

impl Colours {
    pub fn of(directory: &Directory, per_pixel: usize, compression: &Compression) -> Result<Self, Cause> {
        let unsupported = |what: &str| Err(Cause::picture_encoding(format_args!("TIFF with {what}")));
        let model = match directory.number(tag::PHOTOMETRIC).unwrap_or(if per_pixel < 3 { 0 } else { 2 }) {
            0 => Model::WhiteIsZero,
            1 => Model::BlackIsZero,
            2 => Model::Rgb,
            3 => Model::Palette(palette(&directory.numbers(tag::COLOUR_MAP)?)?),
            5 => Model::Cmyk,
            6 if per_pixel == 1 => Model::BlackIsZero,
            6 if compression.is_jpeg() || directory.numbers(tag::YCBCR_SUBSAMPLING)? == [1, 1] => {
                Model::Ycbcr
            }
            6 => return unsupported("subsampled YCbCr"),
            8..=10 => return unsupported("Lab colours"),
            32803 | 34892 => return unsupported("a camera's raw data"),
            other => return unsupported(&format!("colours of type {other}")),
        };
        let alpha = match (per_pixel.checked_sub(model.channels()), directory.number(tag::EXTRA_SAMPLES)) {
            (None, _) => return unsupported(&format!("only {per_pixel} of its colours' channels")),
            (Some(1..), Some(1)) => Some(Alpha::Premultiplied),
            (Some(1..), Some(2)) | (Some(1), None) => Some(Alpha::Straight),
            _ => None,
        };
        Ok(Self { model, alpha })
    }

    /// How many of a pixel's samples are used.
    pub fn channels(&self) -> usize {
        self.model.channels() + usize::from(self.alpha.is_some())
    }

    pub fn has_palette(&self) -> bool {
        matches!(self.model, Model::Palette(_))
    }

    /// From a byte for each of [`Colours::channels`].
    pub fn picture(&self, width: u32, height: u32, levels: Vec<u8>, space: &ColourSpace) -> DynamicImage {
        let Some(alpha) = self.alpha else { return self.model.picture(width, height, levels, space) };
        let pixels = || levels.chunks_exact(self.channels());
        let colours = pixels().flat_map(|pixel| &pixel[..self.model.channels()]).copied().collect();
        let mut image = self.model.picture(width, height, colours, space).into_rgba8();
        for (pixel, levels) in image.pixels_mut().zip(pixels()) {
            pixel[3] = levels[self.model.channels()];
        }
        if alpha == Alpha::Premultiplied {
            unmultiply(&mut image);
        }
        image.into()
    }
}

impl Model {
    fn channels(&self) -> usize {
        match self {
            Self::WhiteIsZero | Self::BlackIsZero | Self::Palette(_) => 1,
            Self::Rgb | Self::Ycbcr => 3,
            Self::Cmyk => 4,
        }
    }

    fn picture(&self, width: u32, height: u32, mut levels: Vec<u8>, space: &ColourSpace) -> DynamicImage {
        let grey = |levels| GrayImage::from_raw(width, height, levels).expect("a byte a pixel").into();
        let rgb = match self {
            Self::BlackIsZero => return grey(levels),
            Self::WhiteIsZero => return grey(levels.into_iter().map(|level| !level).collect()),
            Self::Rgb => levels,
            Self::Palette(palette) => levels
                .iter()
                .flat_map(|&index| palette.get(usize::from(index)).copied().unwrap_or_default())
                .collect(),
            Self::Cmyk => space
                .printed(&levels)
                .unwrap_or_else(|| levels.as_chunks().0.iter().flat_map(mixed).collect()),
            Self::Ycbcr => {
                let ycbcr = Ycbcr::new(Ycbcr::BT_601, true, 8).expect("a plain matrix");
                for pixel in levels.as_chunks_mut::<3>().0 {
                    *pixel = ycbcr.rgb(pixel[0].into(), pixel[1].into(), pixel[2].into());
                }
                levels
            }
        };
        RgbImage::from_raw(width, height, rgb).expect("three bytes a pixel").into()
    }
}

/// Inks that have no profile.
fn mixed(&[cyan, magenta, yellow, black]: &[u8; 4]) -> [u8; 3] {
    [cyan, magenta, yellow].map(|ink| ((u32::from(!ink) * u32::from(!black) + 127) / 255) as u8)
}

/// The field has all the reds, then the greens, then the blues.
fn palette(field: &[u64]) -> Result<Vec<[u8; 3]>, Cause> {
    let count = field.len() / 3;
    if count == 0 {
        return Err(Cause::damaged("its palette is missing"));
    }
    // They should have 16 bits, and some writers give them 8.
    let shift = if field.iter().all(|&level| level < 256) { 0 } else { 8 };
    Ok((0..count.min(256))
        .map(|index| [0, 1, 2].map(|channel| (field[channel * count + index] >> shift) as u8))
        .collect())
}
