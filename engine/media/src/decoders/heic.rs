//! HEIC, as phones save photos.

use heic_rs::context::Context;
use heic_rs::{DecodeOptions, Error, PixelLayout};
use image::{DynamicImage, ImageBuffer};
use moxcms::ColorProfile;

use super::raster::admit;
use crate::error::Cause;
use crate::limits::MAX_PIXELS;

/// The pixels come upright: the container turns them, and its EXIF only says so again.
pub(super) fn decode(bytes: &[u8]) -> Result<(DynamicImage, Option<ColorProfile>), Cause> {
    let info = heic_rs::probe(bytes)?;
    admit(info.width, info.height)?;
    let layout = if info.has_alpha { PixelLayout::Rgba8 } else { PixelLayout::Rgb8 };
    let options = DecodeOptions::default().with_layout(layout).with_max_pixels(Some(MAX_PIXELS));
    let heic_rs::Image { width, height, data, .. } = heic_rs::decode(bytes, &options)?;
    let image = match layout {
        PixelLayout::Rgba8 => ImageBuffer::from_raw(width, height, data).map(DynamicImage::ImageRgba8),
        _ => ImageBuffer::from_raw(width, height, data).map(DynamicImage::ImageRgb8),
    };
    Ok((image.ok_or(Cause::CutOff)?, profile(bytes)))
}

fn profile(bytes: &[u8]) -> Option<ColorProfile> {
    const DISPLAY_P3: u16 = 12;
    const BT_2020: u16 = 9;
    let context = Context::open(bytes).ok()?;
    let primary = context.meta.primary;
    // A photo is a grid of tiles, and some cameras describe only those.
    let first_tile = context.grid(primary).ok().flatten().and_then(|(_, tiles)| tiles.first().copied());
    [Some(primary), first_tile].into_iter().flatten().find_map(|item| {
        let properties = context.props(item).ok()?;
        match (properties.icc, properties.nclx.map(|coded| coded.primaries)) {
            (Some(icc), _) => ColorProfile::new_from_slice(icc).ok(),
            (None, Some(DISPLAY_P3)) => Some(ColorProfile::new_display_p3()),
            (None, Some(BT_2020)) => Some(ColorProfile::new_bt2020()),
            (None, _) => None,
        }
    })
}

impl From<Error> for Cause {
    fn from(error: Error) -> Self {
        match error {
            Error::Truncated(_) => Self::CutOff,
            Error::Unsupported(detail) => Self::Encoding(detail.into()),
            other => Self::damaged(other),
        }
    }
}
