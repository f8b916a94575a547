//! Gives each glyph its characters and its place.

use hayro::hayro_interpret::font::{self, GlyphRun, PositionedGlyph};
use hayro::hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Point, Rect, Shape, Vec2};

use super::characters::{is_floating_mark, is_mark, plain};
use super::collections::Collections;
use super::{Glyph, Place, turning, vertical};

/// Fonts measure in thousandths of an em.
const EM: f64 = 1000.0;

/// Lines of a scan that lay askew are within this many degrees of level.
const MAX_SKEW: f64 = 6.0;

pub(in crate::decoders::pdf) struct GlyphReader<'a> {
    bounds: Rect,
    collections: Collections<'a>,
    glyphs: Vec<Glyph>,
    nameless: usize,
    /// The place and the number of the nameless glyphs that came last.
    unclaimed: Option<(Place, usize)>,
    begins_string: bool,
    /// Where a space was drawn, if that came last.
    space: Option<Place>,
    element: u32,
    /// How many spans of marked content are open.
    depth: usize,
    replacement: Option<Replacement>,
}

/// A span's `ActualText`, which stands for all of its glyphs. Ligatures and reordered vowels have one.
struct Replacement {
    text: String,
    depth: usize,
    place: Option<Place>,
}

impl<'a> GlyphReader<'a> {
    pub fn new(page: &Page<'a>, bounds: Rect) -> Self {
        Self {
            bounds,
            collections: Collections::of(page),
            glyphs: Vec::new(),
            nameless: 0,
            unclaimed: None,
            begins_string: false,
            space: None,
            element: 0,
            depth: 0,
            replacement: None,
        }
    }

    /// The glyphs, and how many more had no characters.
    pub fn finish(mut self) -> (Vec<Glyph>, usize) {
        self.replace();
        (self.glyphs, self.nameless)
    }

    pub fn begin_span(&mut self, actual_text: Option<String>, is_element: bool) {
        self.depth += 1;
        self.element += u32::from(is_element);
        if self.replacement.is_none() {
            self.replacement = actual_text.map(|text| Replacement { text, depth: self.depth, place: None });
        }
    }

    pub fn end_span(&mut self) {
        if self.replacement.as_ref().is_some_and(|replacement| replacement.depth == self.depth) {
            self.replace();
        }
        self.depth = self.depth.saturating_sub(1);
    }

    fn replace(&mut self) {
        if let Some(Replacement { text, place: Some(place), .. }) = self.replacement.take() {
            self.push(text, place);
        }
    }

    pub fn add(&mut self, run: &GlyphRun, to_page: Affine) {
        let origin = |glyph: &PositionedGlyph| to_page * glyph.transform().translation().to_point();
        let Some(setting) = Setting::of(run.glyphs(), to_page) else { return };
        if !run.glyphs().iter().any(|glyph| self.bounds.inflate(1.0, 1.0).contains(origin(glyph))) {
            return;
        }
        let turn = turning(setting.angle);
        self.begins_string = true;
        for glyph in run.glyphs() {
            let Point { x, y } = turn * origin(glyph);
            let (right, size, angle) = (x + advance(glyph) * setting.scale, setting.size, setting.angle);
            let mut place = Place { left: x, right, baseline: y, size, angle };
            if run.writing_mode() == WritingMode::Vertical {
                place = vertical::turned(Place { right: x + size, ..place });
            }
            if let Some(replacement) = &mut self.replacement {
                replacement.place = Some(replacement.place.map_or(place, |held| covering(held, place)));
                continue;
            }
            let text = match glyph.as_unicode().or_else(|| self.collections.look_up(glyph)) {
                Some(BfString::Char(character)) => character.into(),
                Some(BfString::String(text)) => text,
                None => char::REPLACEMENT_CHARACTER.into(),
            };
            if let (font::Glyph::Outline(mark), true) = (&**glyph, is_floating_mark(&text)) {
                // Only its ink shows which letter it is on.
                let ink = turn * to_page * glyph.transform() * mark.outline().bounding_box().center();
                (place.left, place.right) = (ink.x, ink.x);
            }
            self.push(text, place);
        }
    }

    fn push(&mut self, text: String, mut place: Place) {
        if !text.is_empty() && text.chars().all(char::is_whitespace) {
            self.space.get_or_insert(place);
            return;
        }
        let Some(text) = plain(text) else { return self.push_nameless(place) };
        if text.is_empty() || !(place.left + place.right + place.baseline).is_finite() {
            return;
        }
        if let Some((rest, count)) = self.unclaimed.take().filter(|(rest, _)| claims(&text, &place, rest)) {
            (place, self.nameless) = (covering(place, rest), self.nameless - count);
        }
        // Some programs draw a space and then step back over it.
        let follows_space = self.space.take().is_some_and(|space| {
            (place.baseline - space.baseline).abs() < 0.6 * place.size
                && place.left - space.left > 0.06 * place.size
        });
        let begins_string = std::mem::take(&mut self.begins_string);
        self.glyphs.push(Glyph { text, place, follows_space, element: self.element, begins_string });
    }

    fn push_nameless(&mut self, place: Place) {
        match self.glyphs.last_mut().filter(|last| claims(&last.text, &last.place, &place)) {
            Some(last) => last.place = covering(last.place, place),
            None => {
                self.nameless += 1;
                let (held, count) = self.unclaimed.unwrap_or((place, 0));
                self.unclaimed = Some((covering(held, place), count + 1));
            }
        }
    }
}

/// Some programs give all of a syllable's characters to one of its glyphs, and none to those beside it.
fn claims(text: &str, place: &Place, nameless: &Place) -> bool {
    let gap = (nameless.left - place.right).max(place.left - nameless.right);
    let shaped = text.chars().filter(|character| ('\u{590}'..'\u{1e00}').contains(character)).count();
    (shaped > 1 || shaped == 1 && is_mark(text))
        && gap < 0.15 * place.size
        && (nameless.baseline - place.baseline).abs() < 0.7 * place.size
}

/// What the glyphs of a run share.
struct Setting {
    angle: i32,
    size: f64,
    /// Points for each unit of a glyph's advance.
    scale: f64,
}

impl Setting {
    fn of(glyphs: &[PositionedGlyph], to_page: Affine) -> Option<Self> {
        let first = glyphs.first()?;
        let space = to_page * first.transform();
        let along = Vec2::new(space.as_coeffs()[0], space.as_coeffs()[1]);
        let (mut scale, mut size) = (along.length(), EM * space.determinant().abs() / along.length());
        if !size.is_normal() {
            return None;
        }
        match &**first {
            // Such a font may have any units, so its widths tell its size if its em does not.
            font::Glyph::Type3(_) => {
                let width = scale * glyphs.iter().map(advance).sum::<f64>() / glyphs.len() as f64;
                if width > 0.0 && !(0.1..2.5).contains(&(width / size)) {
                    size = 2.0 * width;
                }
            }
            // A stand-in for a missing font is stretched to that font's widths, which must not count twice.
            font::Glyph::Outline(outline) if (scale * EM / size - 1.0).abs() > 0.01 => {
                let misfit = |scale: f64| -> f64 {
                    let origin = |glyph: &PositionedGlyph| (to_page * glyph.transform()).translation();
                    let step = |pair: &[PositionedGlyph]| (origin(&pair[1]) - origin(&pair[0])).length();
                    glyphs.windows(2).map(|pair| (step(pair) - scale * advance(&pair[0])).abs()).sum()
                };
                let is_stretched = match glyphs {
                    [_] => outline.font_data().is_none(),
                    _ => misfit(size / EM) < misfit(scale),
                };
                if is_stretched {
                    scale = size / EM;
                }
            }
            font::Glyph::Outline(_) => {}
        }
        let degrees = along.atan2().to_degrees();
        let square = (degrees / 90.0).round() * 90.0;
        let angle = if (degrees - square).abs() < MAX_SKEW { square } else { degrees.round() };
        Some(Self { angle: (angle as i32).rem_euclid(360), size, scale })
    }
}

fn advance(glyph: &PositionedGlyph) -> f64 {
    let width = match &**glyph {
        font::Glyph::Outline(glyph) => glyph.advance_width(),
        font::Glyph::Type3(glyph) => glyph.advance_width(),
    };
    width.map_or(EM / 2.0, |width| width.abs().into())
}

/// The place of a cluster with one more glyph. Marks have no width, and may stand off the baseline.
fn covering(cluster: Place, glyph: Place) -> Place {
    if cluster.width() == 0.0 {
        glyph
    } else if glyph.width() == 0.0 || (glyph.baseline - cluster.baseline).abs() > 0.7 * cluster.size {
        cluster
    } else {
        Place { left: cluster.left.min(glyph.left), right: cluster.right.max(glyph.right), ..cluster }
    }
}
