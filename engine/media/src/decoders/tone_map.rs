//! High dynamic range, brought into sRGB as a player does for an ordinary screen.

use image::RgbImage;

/// The brightness of a sheet of paper, in cd/m², by ITU-R BT.2408.
const REFERENCE_WHITE: f32 = 203.0;

/// Light up to this part of the reference white is kept as it is. All above it shares the rest.
const KNEE: f32 = 0.75;

/// Fine enough to tell apart the darkest levels of sRGB.
const LIGHT_STEPS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Transfer {
    /// That of HDR10.
    Pq,
    /// That of phones' cameras.
    Hlg,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Primaries {
    Bt709,
    DisplayP3,
    Bt2020,
}

pub(super) struct ToneMap {
    transfer: Transfer,
    to_bt709: [[f32; 3]; 3],
    light_of_level: [f32; 256],
    srgb_of_light: Vec<u8>,
}

impl ToneMap {
    pub fn new(transfer: Transfer, primaries: Primaries) -> Self {
        let to_bt709 = match primaries {
            Primaries::Bt709 => [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
            Primaries::DisplayP3 => {
                [[1.2249, -0.2249, 0.0], [-0.0421, 1.0421, 0.0], [-0.0196, -0.0786, 1.0982]]
            }
            Primaries::Bt2020 => {
                [[1.6605, -0.5876, -0.0729], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1188]]
            }
        };
        let light = if transfer == Transfer::Pq { pq_light } else { hlg_light };
        Self {
            transfer,
            to_bt709,
            light_of_level: std::array::from_fn(|level| light(level as f32 / 255.0)),
            srgb_of_light: (0..=LIGHT_STEPS)
                .map(|step| srgb_level(step as f32 / LIGHT_STEPS as f32))
                .collect(),
        }
    }

    pub fn apply(&self, pixels: &mut RgbImage) {
        for pixel in pixels.pixels_mut() {
            pixel.0 = self.map(pixel.0);
        }
    }

    fn map(&self, levels: [u8; 3]) -> [u8; 3] {
        let [red, green, blue] = levels.map(|level| self.light_of_level[usize::from(level)]);
        let nits = match self.transfer {
            Transfer::Pq => 10_000.0,
            // It codes the scene's light, which a screen of 1,000 cd/m² shows with a gamma of 1.2.
            Transfer::Hlg => 1000.0 * (0.2627 * red + 0.678 * green + 0.0593 * blue).powf(0.2),
        };
        let light = self.to_bt709.map(|[r, g, b]| (r * red + g * green + b * blue) * nits / REFERENCE_WHITE);
        // One factor for the three channels keeps the hue.
        let peak = light[0].max(light[1]).max(light[2]);
        let factor = if peak > KNEE { roll_off(peak) / peak } else { 1.0 };
        light
            .map(|light| self.srgb_of_light[((light * factor).clamp(0.0, 1.0) * LIGHT_STEPS as f32) as usize])
    }
}

/// Leaves the knee with a slope of one, and never quite reaches white.
fn roll_off(light: f32) -> f32 {
    let excess = (light - KNEE) / (1.0 - KNEE);
    KNEE + (1.0 - KNEE) * excess / (1.0 + excess)
}

/// SMPTE ST 2084.
fn pq_light(signal: f32) -> f32 {
    let root = signal.powf(32.0 / 2523.0);
    ((root - 107.0 / 128.0).max(0.0) / (2413.0 / 128.0 - 299.0 / 16.0 * root)).powf(8192.0 / 1305.0)
}

/// ITU-R BT.2100.
fn hlg_light(signal: f32) -> f32 {
    if signal <= 0.5 {
        signal * signal / 3.0
    } else {
        (((signal - 0.559_910_7) / 0.178_832_77).exp() + 0.284_668_92) / 12.0
    }
}

fn srgb_level(light: f32) -> u8 {
    let signal = if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    (255.0 * signal).round() as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reference_white_is_nearly_white_and_highlights_stay_apart() {
        // BT.2408 puts it at 58% of PQ and 75% of HLG, and an 18% grey card at 38% of both.
        for (transfer, white) in [(Transfer::Pq, 148), (Transfer::Hlg, 191)] {
            let tone_map = ToneMap::new(transfer, Primaries::Bt2020);
            let seen = |level| tone_map.map([level; 3])[1];
            assert!((238..=242).contains(&seen(white)), "{transfer:?}: {}", seen(white));
            assert!((97..=104).contains(&seen(97)), "{transfer:?}: {}", seen(97));
            assert!(seen(0) == 0 && seen(white) < seen(white + 20) && seen(white + 20) < seen(255));
        }
    }
}
