//! PDF: each page's text, and the page drawn when a model is to look at it.

mod inflation;
mod reader;

use std::sync::Arc;

use hayro::hayro_interpret::{InterpreterCache, InterpreterSettings};
use hayro::hayro_syntax::{LoadPdfError, Pdf};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use image::RgbImage;

pub(super) use self::inflation::MAX_UNPACKED_BYTES;
use super::document::Page;
use super::error::Cause;
use super::{Picture, text};

pub(super) const MAX_PAGES: usize = 1000;

/// What a page counts as, in pixels. It is drawn at whatever size is asked for.
const LONGEST_SIDE: f32 = 2048.0;

pub(super) fn decode(bytes: &[u8]) -> Result<Vec<Page>, Cause> {
    // The parser would mend a file with no end, and leave out the pages that it lost.
    let padding = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
    if !bytes.windows(5).rev().skip(padding).take(2048).any(|window| window == b"%%EOF") {
        return Err(Cause::CutOff);
    }
    if !inflation::is_within_the_limit(bytes) {
        return Err(Cause::UnpacksTooFar);
    }
    let pdf = Arc::new(Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Cause::Encrypted,
        LoadPdfError::Invalid => Cause::damaged("its pages cannot be found"),
    })?);
    match pdf.pages().len() {
        0 => return Err(Cause::Empty),
        count if count > MAX_PAGES => return Err(Cause::TooManyPages(count)),
        _ => {}
    }
    let (mut pages, mut text_bytes, cache) = (Vec::new(), 0, InterpreterCache::new());
    for (index, page) in pdf.pages().iter().enumerate() {
        let text = reader::text(page, &cache)?;
        text_bytes += text.as_ref().map_or(0, String::len);
        if text_bytes > text::MAX_BYTES {
            return Err(Cause::TooMuchText);
        }
        let (width, height) = page.render_dimensions();
        let side = |side: f32| ((side / width.max(height) * LONGEST_SIDE).round() as u32).max(1);
        let picture = Picture::drawn(side(width), side(height), Drawing { pdf: pdf.clone(), index });
        pages.push(Page { text, picture });
    }
    if pages.iter().all(|page| page.text.as_deref() == Some("")) { Err(Cause::Empty) } else { Ok(pages) }
}

/// A page that has not been drawn. A thousand that had been would take gigabytes.
#[derive(Clone)]
pub(super) struct Drawing {
    pdf: Arc<Pdf>,
    index: usize,
}

impl Drawing {
    pub fn draw(&self, width: u32, height: u32) -> RgbImage {
        let page = &self.pdf.pages()[self.index];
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
}
