//! PDF: each page's text, and the page drawn when a model is to look at it.

mod inflation;
mod reader;

use std::time::{Duration, Instant};

use hayro::hayro_interpret::{InterpreterCache, InterpreterSettings};
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{LoadPdfError, Pdf};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use image::RgbImage;
use serde::{Deserialize, Serialize};

use self::reader::Reading;
use super::raster::check_size;
use super::{DecodedBlock, DecodedPage, DecodedSection, Input};
use crate::allowance;
use crate::error::Cause;
use crate::limits::{MAX_PAGES, MAX_TEXT_BYTES};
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
    /// As [`decode`] counted them.
    pub embedded_pixels: u64,
}

pub(super) fn decode(Input { bytes, cancel, .. }: Input) -> Result<Vec<DecodedSection>, Cause> {
    // The parser would mend a file with no end, and leave out the pages that it lost.
    let padding = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
    if !bytes.windows(5).rev().skip(padding).take(2048).any(|window| window == b"%%EOF") {
        return Err(Cause::CutOff);
    }
    if !inflation::is_within_the_limit(bytes) {
        return Err(Cause::UnpacksTooFar);
    }
    let pdf = parse(bytes)?;
    match pdf.pages().len() {
        0 => return Err(Cause::Empty),
        count if count > MAX_PAGES => return Err(Cause::TooManyPages(count)),
        _ => {}
    }
    let (mut pages, mut text_bytes, cache) = (Vec::new(), 0, InterpreterCache::new());
    for page in pdf.pages().iter() {
        cancel.check()?;
        let Reading { text, embedded_pixels } = reader::read(page, &cache)?;
        allowance::grant_page();
        text_bytes += text.as_ref().map_or(0, String::len);
        if text_bytes > MAX_TEXT_BYTES {
            return Err(Cause::TooMuchText);
        }
        let (width, height) = page.render_dimensions();
        let side = |side: f32| ((side / width.max(height) * LONGEST_SIDE).round() as u32).max(1);
        pages.push(DecodedSection {
            label: (pdf.pages().len() > 1).then(|| format!("Page {}", pages.len() + 1)),
            blocks: vec![text.map_or(DecodedBlock::Page, DecodedBlock::Text)],
            page: Some(DecodedPage { width: side(width), height: side(height), embedded_pixels }),
        });
    }
    if pages.iter().all(|page| matches!(&page.blocks[..], [DecodedBlock::Text(text)] if text.is_empty())) {
        return Err(Cause::Empty);
    }
    if allowance::is_enforced() {
        draw_on_trial(&pdf, &pages);
    }
    Ok(pages)
}

pub(super) fn draw(bytes: &[u8], drawing: PageDrawing) -> Result<RgbImage, Cause> {
    allowance::grant_pixels(drawing.embedded_pixels + u64::from(drawing.width) * u64::from(drawing.height));
    let pdf = parse(bytes)?;
    let page = pdf.pages().get(drawing.index).ok_or(Cause::Changed)?;
    let pixels = render(page, drawing.width, drawing.height);
    check_size(pixels.width(), pixels.height())?;
    Ok(pixels)
}

fn parse(bytes: &[u8]) -> Result<Pdf, Cause> {
    Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Cause::Encrypted,
        LoadPdfError::Invalid => Cause::damaged("its pages cannot be found"),
    })
}

/// Only drawing shows what a page of shapes costs. One that goes over the allowance is better refused now
/// than after the question has been sent. A scan is left out: its cost is known from its pixels.
fn draw_on_trial(pdf: &Pdf, pages: &[DecodedSection]) {
    let started = Instant::now();
    for (page, section) in pdf.pages().iter().zip(pages) {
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
    let drawn = hayro::render(
        page,
        &RenderCache::new(),
        &InterpreterSettings::default(),
        &RenderSettings::default(),
        &size,
    );
    let rgb = drawn.data().iter().flat_map(|pixel| [pixel.r, pixel.g, pixel.b]).collect();
    RgbImage::from_raw(drawn.width().into(), drawn.height().into(), rgb).expect("three bytes a pixel")
}
