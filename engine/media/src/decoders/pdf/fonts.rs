//! One of the machine's fonts, for characters that neither the file's fonts nor the built-in ones can draw.

use std::collections::BTreeSet;
use std::sync::Arc;

use hayro::hayro_interpret::font::{FontData, FontQuery, Glyph, GlyphId, GlyphRun, StandardFont};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, RectExt, SoftMask, interpret_page,
};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, BezPath};
use resvg::usvg::fontdb::{Database, FaceInfo, Style, Weight};
use skrifa::{FontRef, MetadataProvider};

pub(super) fn settings_for(page: &Page) -> InterpreterSettings {
    let mut settings = InterpreterSettings::default();
    let Some(Substitute { font, has_latin }) = substitute(&undrawable(page)) else { return settings };
    let built_in = settings.font_resolver;
    settings.font_resolver = Arc::new(move |query| {
        let is_wanted = match query {
            FontQuery::Standard(StandardFont::Symbol | StandardFont::ZapfDingBats) => false,
            FontQuery::Fallback(wanted) if wanted.character_collection.is_some() => true,
            // Any font with "Sans" in its name is asked for as Helvetica, whatever its script.
            _ => has_latin,
        };
        if is_wanted { Some(font.clone()) } else { built_in(query) }
    });
    settings
}

struct Substitute {
    /// A file, and the font's number in it.
    font: (FontData, u32),
    has_latin: bool,
}

/// The font that has most of these characters, and of several the plainest.
fn substitute(wanted: &BTreeSet<char>) -> Option<Substitute> {
    if wanted.is_empty() {
        return None;
    }
    let mut fonts = Database::new();
    fonts.load_system_fonts();
    let merit = |face: &FaceInfo| {
        let is_plain = face.style == Style::Normal && face.weight == Weight::NORMAL;
        fonts.with_face_data(face.id, |data, index| {
            let font = FontRef::from_index(data, index).ok()?;
            // Fonts of bitmaps, and Apple's newest, have no outlines that the renderer can read.
            font.outline_glyphs().format()?;
            let characters = font.charmap();
            let count = wanted.iter().filter(|&&character| characters.map(character).is_some()).count();
            (count > 0).then(|| (count, characters.map('a').is_some(), is_plain, face.id))
        })?
    };
    // macOS has a font that draws a placeholder for every character.
    let faces = fonts.faces().filter(|face| !face.post_script_name.contains("LastResort"));
    let (_, has_latin, _, best) = faces.filter_map(merit).max()?;
    let font = fonts.with_face_data(best, |data, index| (Arc::new(data.to_vec()) as FontData, index))?;
    Some(Substitute { font, has_latin })
}

fn undrawable(page: &Page) -> BTreeSet<char> {
    let (bounds, cache) = (page.intersected_crop_box().to_kurbo(), InterpreterCache::new());
    let mut context =
        Context::new(Affine::IDENTITY, bounds, &cache, page.xref(), InterpreterSettings::default());
    let mut found = Undrawable::default();
    interpret_page(page, &mut context, &mut found);
    found.0
}

#[derive(Default)]
struct Undrawable(BTreeSet<char>);

impl<'a> Device<'a> for Undrawable {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, _: DrawProps<'a>, mode: &DrawMode) {
        for glyph in run.glyphs().iter().filter(|_| !matches!(mode, DrawMode::Invisible)) {
            if let (Glyph::Outline(glyph), Some(BfString::Char(character))) = (&**glyph, glyph.as_unicode())
                && !character.is_ascii()
                && character.is_alphabetic()
                && (glyph.glyph_id() == GlyphId::NOTDEF || glyph.outline().is_empty())
            {
                self.0.insert(character);
            }
        }
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}

    fn pop_transparency_group(&mut self) {}
}
