//! Colour profiles. The models were trained on sRGB.

use image::RgbImage;
use moxcms::{ColorProfile, DataColorSpace, Layout, TransformOptions};

/// Leaves the pixels as they are if the profile is sRGB already, or not one for RGB.
pub(super) fn convert_to_srgb(pixels: &mut RgbImage, profile: &ColorProfile) {
    const PROBE: [u8; 18] = [200, 40, 40, 40, 200, 40, 40, 40, 200, 30, 30, 30, 128, 128, 128, 220, 220, 220];
    if profile.color_space != DataColorSpace::Rgb {
        return;
    }
    let srgb = ColorProfile::new_srgb();
    let Ok(transform) =
        profile.create_transform_8bit(Layout::Rgb, &srgb, Layout::Rgb, TransformOptions::default())
    else {
        return;
    };
    let convert = |source: &[u8]| {
        let mut target = source.to_vec();
        transform.transform(source, &mut target).map_or_else(|_| source.to_vec(), |()| target)
    };
    // sRGB has many spellings, and converting between them would only add rounding.
    if convert(&PROBE).iter().zip(PROBE).any(|(after, before)| after.abs_diff(before) > 1) {
        let row_len = 3 * pixels.width() as usize;
        pixels.chunks_exact_mut(row_len).for_each(|row| row.copy_from_slice(&convert(row)));
    }
}
