//! A page as pixels.

use std::time::{Duration, Instant};

use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::page::Page;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use image::RgbImage;
use serde::{Deserialize, Serialize};

use super::{file, fonts};
use crate::allowance;
use crate::decoders::raster::check_size;
use crate::decoders::{DecodedBlock, DecodedPage, DecodedSection};
use crate::error::Cause;
use crate::pixels::scaled;

/// What a page counts as, in pixels. It is drawn at whatever size is asked for.
const LONGEST_SIDE: f32 = 2048.0;

/// No page is drawn on trial after this long, so that a long document is still attached quickly.
const TRIAL_TIME: Duration = Duration::from_millis(300);
const TRIAL_SCALE: f64 = 0.25;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct PageDrawing {
    pub index: usize,
    pub width: u32,
    pub height: u32,
    /// As the page's decoder counted them.
    pub embedded_pixels: u64,
}

pub(super) fn facts(page: &Page, embedded_pixels: u64) -> DecodedPage {
    let (width, height) = page.render_dimensions();
    let side = |side: f32| ((side / width.max(height) * LONGEST_SIDE).round() as u32).max(1);
    DecodedPage { width: side(width), height: side(height), embedded_pixels }
}

pub(in crate::decoders) fn draw(bytes: &[u8], drawing: PageDrawing) -> Result<RgbImage, Cause> {
    allowance::grant_pixels(drawing.embedded_pixels + u64::from(drawing.width) * u64::from(drawing.height));
    let pdf = file::parse(bytes)?;
    let page = pdf.pages().get(drawing.index).ok_or(Cause::Changed)?;
    let pixels = render(page, drawing.width, drawing.height);
    check_size(pixels.width(), pixels.height())?;
    Ok(pixels)
}

/// Only drawing shows what a page of shapes costs. One that goes over the allowance is better refused now
/// than after the question has been sent. A scan is left out: its cost is known from its pixels.
pub(super) fn draw_on_trial(pdf: &Pdf, sections: &[DecodedSection]) {
    let started = Instant::now();
    for (page, section) in pdf.pages().iter().zip(sections) {
        if let ([DecodedBlock::Page], Some(facts)) = (&section.blocks[..], &section.page)
            && facts.embedded_pixels == 0
            && started.elapsed() < TRIAL_TIME
        {
            let (width, height) = scaled(facts.width, facts.height, TRIAL_SCALE);
            render(page, width, height);
        }
    }
}

fn render(page: &Page, width: u32, height: u32) -> RgbImage {
    let (across, down) = page.render_dimensions();
    // The renderer rounds its size down.
    let [x_scale, y_scale] =
        [(width, across), (height, down)].map(|(pixels, points)| (pixels as f32 + 0.1) / points);
    let size = PixmapSettings { x_scale, y_scale, bg_color: WHITE };
    let settings = fonts::settings_for(page);
    let drawn = hayro::render(page, &RenderCache::new(), &settings, &RenderSettings::default(), &size);
    let rgb = drawn.data().iter().flat_map(|pixel| [pixel.r, pixel.g, pixel.b]).collect();
    RgbImage::from_raw(drawn.width().into(), drawn.height().into(), rgb).expect("three bytes a pixel")
}
