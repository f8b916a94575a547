//! Where a page's words stand, so that a passage can be marked on its picture.

use hayro::hayro_interpret::{InterpreterCache, RenderContent};

use super::text::{self, Word, is_mostly_right_to_left, logical_order, turning};
use super::{content, file};
use crate::allowance;
use crate::decoders::PlacedWord;
use crate::error::Cause;

/// In ems, above and below a word's own area, which leaves out accents and descenders.
const MARGIN: f64 = 0.15;

pub(in crate::decoders) fn place_words(bytes: &[u8], index: usize) -> Result<Vec<PlacedWord>, Cause> {
    allowance::grant_page();
    let pdf = file::parse(bytes)?;
    let page = pdf.pages().get(index).ok_or(Cause::Changed)?;
    let bounds = content::bounds(page);
    let words = text::words(content::record(page, &InterpreterCache::new(), RenderContent::PAGE)?.glyphs);
    let placed = words.into_iter().map(|Word { text, place, .. }| {
        let level = place.area().inflate(0.0, MARGIN * place.size);
        let area = turning(place.angle).inverse().transform_rect_bbox(level);
        let across = |x: f64| ((x - bounds.x0) / bounds.width()) as f32;
        let down = |y: f64| ((y - bounds.y0) / bounds.height()) as f32;
        let is_right_to_left = is_mostly_right_to_left([text.as_str()].into_iter());
        PlacedWord {
            text: logical_order(text, is_right_to_left),
            area: [across(area.x0), down(area.y0), across(area.x1), down(area.y1)],
        }
    });
    Ok(placed.filter(|word| word.area.iter().all(|side| side.is_finite())).collect())
}
