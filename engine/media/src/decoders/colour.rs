//! Colour spaces. The models were trained on sRGB.

use image::RgbImage;
use moxcms::{ColorProfile, DataColorSpace, Layout, TransformOptions};

use super::tone_map::{Primaries, ToneMap, Transfer};

/// What a picture's numbers mean.
#[derive(Clone)]
pub(crate) enum ColourSpace {
    Srgb,
    Profile(Box<ColorProfile>),
    Hdr(Transfer, Primaries),
}

impl ColourSpace {
    /// A profile that cannot be read counts as sRGB.
    pub fn of_icc(icc: &[u8]) -> Self {
        let Ok(profile) = ColorProfile::new_from_slice(icc) else { return Self::Srgb };
        let codes = profile.cicp.map(|it| (it.color_primaries as u16, it.transfer_characteristics as u16));
        match codes.map(|(primaries, transfer)| Self::of_codes(primaries, transfer)) {
            Some(hdr @ Self::Hdr(..)) => hdr,
            _ => Self::Profile(profile.into()),
        }
    }

    /// From the code points of ITU-T H.273, which video codecs use.
    pub fn of_codes(primaries: u16, transfer: u16) -> Self {
        const UNSPECIFIED: u16 = 2;
        let transfer = match transfer {
            16 => Some(Transfer::Pq),
            18 => Some(Transfer::Hlg),
            _ => None,
        };
        let primaries = match primaries {
            9 => Primaries::Bt2020,
            12 => Primaries::DisplayP3,
            UNSPECIFIED if transfer.is_some() => Primaries::Bt2020,
            _ => Primaries::Bt709,
        };
        match (transfer, primaries) {
            (Some(transfer), _) => Self::Hdr(transfer, primaries),
            (None, Primaries::Bt2020) => Self::Profile(ColorProfile::new_bt2020().into()),
            (None, Primaries::DisplayP3) => Self::Profile(ColorProfile::new_display_p3().into()),
            (None, Primaries::Bt709) => Self::Srgb,
        }
    }

    pub fn is_for_print(&self) -> bool {
        matches!(self, Self::Profile(profile) if profile.color_space == DataColorSpace::Cmyk)
    }

    /// The sRGB of four inks a pixel, if this is the profile of a press.
    pub fn printed(&self, inks: &[u8]) -> Option<Vec<u8>> {
        match self {
            // Any four channels go by this name.
            Self::Profile(profile) if self.is_for_print() => converter(profile, Layout::Rgba)?(inks),
            _ => None,
        }
    }

    pub fn convert_to_srgb(&self, pixels: &mut RgbImage) {
        match self {
            Self::Srgb => {}
            Self::Profile(profile) => apply_profile(pixels, profile),
            Self::Hdr(transfer, primaries) => ToneMap::new(*transfer, *primaries).apply(pixels),
        }
    }
}

/// Leaves the pixels as they are if the profile is sRGB already, or is not one for RGB or grey.
fn apply_profile(pixels: &mut RgbImage, profile: &ColorProfile) {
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

fn converter(profile: &ColorProfile, layout: Layout) -> Option<impl Fn(&[u8]) -> Option<Vec<u8>>> {
    let srgb = ColorProfile::new_srgb();
    let transform =
        profile.create_transform_8bit(layout, &srgb, Layout::Rgb, TransformOptions::default()).ok()?;
    Some(move |source: &[u8]| {
        let mut target = vec![0; source.len() / layout.channels() * 3];
        transform.transform(source, &mut target).ok().map(|()| target)
    })
}
