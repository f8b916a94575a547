//! From a page's glyphs to its words. Distances between glyphs are judged in ems: in sizes of their type.

mod bidi;
mod characters;
mod clusters;
mod collections;
mod reader;
mod strings;
mod vertical;
mod words;

use hayro::kurbo::{Affine, Point, Rect};

pub(super) use self::bidi::{is_mostly_right_to_left, logical_order, visual_order};
pub(super) use self::characters::{is_bullet, is_cjk, is_list_marker, is_number, lowered, raised};
pub(super) use self::reader::GlyphReader;
pub(super) use self::strings::{decode_string, text_string};
pub(super) use self::words::SPACE;

/// Where a glyph, a word or a line stands, on the page turned so that it runs from left to right.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    pub size: f64,
    /// Of its baseline, in degrees clockwise.
    pub angle: i32,
}

impl Place {
    pub fn width(&self) -> f64 {
        self.right - self.left
    }

    pub fn middle(&self) -> f64 {
        f64::midpoint(self.left, self.right)
    }

    /// Less than an em high, so that closely set lines do not touch.
    pub fn area(&self) -> Rect {
        Rect::new(self.left, self.baseline - 0.7 * self.size, self.right, self.baseline + 0.1 * self.size)
    }

    pub fn centre_on_page(&self) -> Point {
        turning(self.angle).inverse() * self.area().center()
    }
}

/// From the page as it is shown to the page on which text at this angle is level.
pub(super) fn turning(angle: i32) -> Affine {
    if angle == 0 { Affine::IDENTITY } else { Affine::rotate(-f64::from(angle).to_radians()) }
}

/// Or several that make one letter or syllable.
#[derive(Default)]
pub(super) struct Glyph {
    /// In the order of reading.
    pub text: String,
    pub place: Place,
    /// Whether a space was drawn just before it. Many programs leave only a gap.
    pub follows_space: bool,
    /// Which of a tagged page's elements it belongs to, such as a table's cell.
    pub element: u32,
    /// Whether it is the first that its operator shows.
    pub begins_string: bool,
}

#[derive(Clone, Default)]
pub(super) struct Word {
    /// From left to right, whatever its script.
    pub text: String,
    pub place: Place,
    pub follows_space: bool,
    /// Whether it has no space before it on a page that draws its spaces, as at the start of a cell.
    pub stands_apart: bool,
    /// How many were drawn before it.
    pub order: usize,
    /// The value of a form's field.
    pub is_field: bool,
}

pub(super) fn words(mut glyphs: Vec<Glyph>) -> Vec<Word> {
    clusters::drop_overprints(&mut glyphs);
    clusters::attach_marks(&mut glyphs);
    clusters::shrink_drop_caps(&mut glyphs);
    vertical::turn_columns(&mut glyphs);
    words::join(&glyphs)
}
