//! Colour profiles. The models were trained on sRGB.

use std::io::Cursor;

use image::{ImageFormat, RgbImage};
use moxcms::{ColorProfile, DataColorSpace, Layout, TransformOptions};
use tiff::decoder::{DecodingResult, Limits};
use tiff::tags::Tag;
use zune_core::colorspace::ColorSpace;
use zune_core::options::DecoderOptions;
use zune_jpeg::JpegDecoder;

/// Leaves the pixels as they are if the profile is sRGB already, or is not one for RGB or grey.
pub(super) fn convert_to_srgb(pixels: &mut RgbImage, profile: &ColorProfile) {
    const PROBE: [u8; 18] = [200, 40, 40, 40, 200, 40, 40, 40, 200, 30, 30, 30, 128, 128, 128, 220, 220, 220];
    match profile.color_space {
        DataColorSpace::Rgb => {
            let Some(convert) = converter(profile, Layout::Rgb) else { return };
            // sRGB has many spellings, and converting between them would only add rounding.
            if convert(&PROBE).is_some_and(|after| after.iter().zip(PROBE).any(|(a, b)| a.abs_diff(b) > 1)) {
                let row_len = 3 * pixels.width() as usize;
                for row in pixels.chunks_exact_mut(row_len) {
                    convert(row).inspect(|converted| row.copy_from_slice(converted));
                }
            }
        }
        DataColorSpace::Gray => {
            let levels: Vec<_> = (0..=u8::MAX).collect();
            if let Some(greys) = converter(profile, Layout::Gray).and_then(|convert| convert(&levels)) {
                pixels.iter_mut().for_each(|level| *level = greys[3 * usize::from(*level)]);
            }
        }
        _ => {}
    }
}

/// The colours of a picture that is meant for print. The `image` crate mixes its inks without their profile.
pub(super) fn printed(bytes: &[u8], format: ImageFormat, profile: &ColorProfile) -> Option<Vec<u8>> {
    if profile.color_space != DataColorSpace::Cmyk {
        return None;
    }
    // Any four channels go by this name.
    let convert = converter(profile, Layout::Rgba)?;
    convert(&if format == ImageFormat::Jpeg { jpeg_inks(bytes)? } else { tiff_inks(bytes)? })
}

/// The `image` crate drops a profile that is large beside its picture.
pub(super) fn tiff_profile(bytes: &[u8]) -> Option<ColorProfile> {
    let icc = tiff::decoder::Decoder::new(Cursor::new(bytes)).ok()?.get_tag_u8_vec(Tag::IccProfile).ok()?;
    ColorProfile::new_from_slice(&icc).ok()
}

fn converter(profile: &ColorProfile, layout: Layout) -> Option<impl Fn(&[u8]) -> Option<Vec<u8>>> {
    let srgb = ColorProfile::new_srgb();
    let transform =
        profile.create_transform_8bit(layout, &srgb, Layout::Rgb, TransformOptions::default()).ok()?;
    Some(move |source: &[u8]| {
        let mut target = vec![0; source.len() / layout.channels() * 3];
        transform.transform(source, &mut target).ok().map(|()| target)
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

fn tiff_inks(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut decoder = tiff::decoder::Decoder::new(Cursor::new(bytes)).ok()?.with_limits(Limits::unlimited());
    match (decoder.colortype().ok()?, decoder.read_image().ok()?) {
        (tiff::ColorType::CMYK(8), DecodingResult::U8(inks)) => Some(inks),
        _ => None,
    }
}
