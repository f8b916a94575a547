//! Reads a page's text from its glyphs, in the order in which they are drawn.

use hayro::hayro_interpret::font::{Glyph, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, RectExt, SoftMask, interpret_page,
};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, BezPath, Point};

use crate::decoders::raster::check_size;
use crate::error::Cause;

/// Glyphs are measured in thousandths of an em.
const EM: f64 = 1000.0;

/// Kerning stays below this, and the tightest space between words above it.
const SPACE: f64 = 0.15 * EM;

/// A page number or a scanner's stamp is not the text of a page that also has a picture.
const MIN_CHARACTERS: usize = 40;

pub(super) struct Reading {
    /// `None` if what is on the page cannot be had as text. A blank page gives an empty text.
    pub text: Option<String>,
    /// Of all the pictures on it.
    pub embedded_pixels: u64,
}

pub(super) fn read<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Result<Reading, Cause> {
    let bounds = page.intersected_crop_box().to_kurbo();
    let mut context =
        Context::new(Affine::IDENTITY, bounds, cache, page.xref(), InterpreterSettings::default());
    let mut reader = Reader::default();
    interpret_page(page, &mut context, &mut reader);
    if let Some(refusal) = reader.refusal {
        return Err(refusal);
    }

    let characters = reader.text.chars().filter(|character| !character.is_whitespace()).count();
    let must_be_seen = reader.nameless_glyphs > characters / 4
        || reader.has_pictures && characters < MIN_CHARACTERS
        || reader.has_paths && characters == 0;
    let lines: Vec<_> = reader.text.trim().lines().map(str::trim_end).collect();
    Ok(Reading { text: (!must_be_seen).then(|| lines.join("\n")), embedded_pixels: reader.embedded_pixels })
}

#[derive(Default)]
struct Reader {
    text: String,
    /// The last glyph's space, and its width if that is known.
    last: Option<(Affine, Option<f32>)>,
    /// Where the last run began. Outlined and mock bold text is drawn twice.
    last_run: Option<(Point, Vec<u32>)>,
    nameless_glyphs: usize,
    has_pictures: bool,
    embedded_pixels: u64,
    has_paths: bool,
    refusal: Option<Cause>,
}

impl Reader {
    fn add(&mut self, glyph: &Glyph, space: Affine) {
        if let Some((last, width)) = self.last {
            let Point { x, y } = last.inverse() * space.translation().to_point();
            if y.abs() > 0.7 * EM {
                self.text.push('\n');
            } else if (x < -EM || x > width.map_or(EM, f64::from) + SPACE) && !self.text.ends_with(' ') {
                self.text.push(' ');
            }
        }
        let width = match glyph {
            Glyph::Outline(glyph) => glyph.advance_width(),
            Glyph::Type3(glyph) => glyph.advance_width(),
        };
        self.last = Some((space, width));
        match glyph.as_unicode() {
            Some(BfString::Char(character)) => self.push(character),
            Some(BfString::String(characters)) => {
                characters.chars().for_each(|character| self.push(character))
            }
            None => self.nameless_glyphs += 1,
        }
    }

    fn push(&mut self, character: char) {
        const LIGATURES: [&str; 5] = ["ff", "fi", "fl", "ffi", "ffl"];
        match character {
            'ﬀ'..='ﬄ' => self.text += LIGATURES[character as usize - 'ﬀ' as usize],
            _ if character.is_whitespace() => self.text.extend((!self.text.ends_with(' ')).then_some(' ')),
            _ if character.is_control() => self.nameless_glyphs += 1,
            _ => self.text.push(character),
        }
    }
}

impl<'a> Device<'a> for Reader {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        let Some(first) = run.glyphs().first().map(|glyph| props.transform * glyph.transform()) else {
            return;
        };
        let codes: Vec<_> = run.glyphs().iter().map(|glyph| glyph.char_code()).collect();
        let is_repeat = self.last_run.as_ref().is_some_and(|(start, last)| {
            *last == codes && (first.inverse() * *start).to_vec2().length() < 0.1 * EM
        });
        if !is_repeat {
            self.last_run = Some((first.translation().to_point(), codes));
            run.glyphs().iter().for_each(|glyph| self.add(glyph, props.transform * glyph.transform()));
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.has_pictures = true;
        match check_size(image.width(), image.height()) {
            Ok(pixels) => self.embedded_pixels += pixels,
            Err(refusal @ (Cause::TooManyPixels(..) | Cause::SideTooLong(..))) => {
                self.refusal = Some(refusal)
            }
            Err(_) => {}
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {
        self.has_paths = true;
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}

    fn pop_transparency_group(&mut self) {}
}
