//! Records what a page draws. Places are in points from the top left corner of the page as it is shown.

use hayro::hayro_interpret::font::GlyphRun;
use hayro::hayro_interpret::{
    BlendMode, CacheKey, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, Paint, RenderContent, SoftMask, TransformExt, interpret_page,
};
use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{BezPath, PathSeg, Rect, Shape as _};

use super::text::{Glyph, GlyphReader, text_string};
use crate::decoders::raster::check_size;
use crate::error::Cause;

/// Anything filled that is thinner than this is a line.
const MAX_RULE_WIDTH: f64 = 2.5;

/// A page with more is a map or a plan, and the rest tell nothing new.
const MAX_PATHS: usize = 20_000;
const MAX_SLOPES: usize = 50;

#[derive(Default)]
pub(super) struct Content {
    pub glyphs: Vec<Glyph>,
    /// Glyphs for which the file names no character.
    pub nameless_glyphs: usize,
    /// Such as those that OCR lays over a scan.
    pub invisible_glyphs: usize,
    /// Level and upright lines.
    pub rules: Vec<Rect>,
    /// The bounds of curves, slopes and dark boxes.
    pub shapes: Vec<Rect>,
    /// Each with what tells it from the file's other pictures.
    pub pictures: Vec<(Rect, u128)>,
    pub embedded_pixels: u64,
    pub has_paths: bool,
}

pub(super) fn bounds(page: &Page) -> Rect {
    let (width, height) = page.render_dimensions();
    Rect::new(0.0, 0.0, width.into(), height.into())
}

pub(super) fn record<'a>(
    page: &Page<'a>,
    cache: &InterpreterCache<'a>,
    render_content: RenderContent,
) -> Result<Content, Cause> {
    let (transform, bounds) = (page.initial_transform(true).to_kurbo(), bounds(page));
    let settings = InterpreterSettings { render_content, ..InterpreterSettings::default() };
    let mut recorder =
        Recorder { content: Content::default(), text: GlyphReader::new(page, bounds), bounds, refusal: None };
    interpret_page(page, &mut Context::new(transform, bounds, cache, page.xref(), settings), &mut recorder);
    let Recorder { mut content, text, refusal, .. } = recorder;
    (content.glyphs, content.nameless_glyphs) = text.finish();
    refusal.map_or(Ok(content), Err)
}

struct Recorder<'a> {
    content: Content,
    text: GlyphReader<'a>,
    bounds: Rect,
    refusal: Option<Cause>,
}

impl<'a> Device<'a> for Recorder<'a> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        if matches!(mode, DrawMode::Invisible) {
            self.content.invisible_glyphs += run.glyphs().len();
        }
        self.text.add(run, props.transform);
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let actual_text = properties.and_then(|properties| text_string(properties, "ActualText"));
        self.text.begin_span(actual_text, properties.is_some_and(|it| it.contains_key("MCID")));
    }

    fn end_marked_content(&mut self) {
        self.text.end_span();
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let area = props.transform.transform_rect_bbox(Rect::new(
            0.0,
            0.0,
            image.width().into(),
            image.height().into(),
        ));
        self.content.pictures.push((area.intersect(self.bounds), image.cache_key()));
        match check_size(image.width(), image.height()) {
            Ok(pixels) => self.content.embedded_pixels += pixels,
            Err(refusal @ (Cause::TooManyPixels(..) | Cause::SideTooLong(..))) => {
                self.refusal = Some(refusal)
            }
            Err(_) => {}
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let Content { rules, shapes, has_paths, .. } = &mut self.content;
        *has_paths = true;
        if rules.len() + shapes.len() > MAX_PATHS {
            return;
        }
        let path = props.transform * path;
        let is_rule = |area: &Rect| area.size().min_side() < MAX_RULE_WIDTH;
        let is_square = |segment: PathSeg| {
            matches!(segment, PathSeg::Line(_)) && segment.bounding_box().size().min_side() < 0.5
        };
        let shown = |area: Rect| area.intersect(self.bounds);
        if !matches!(mode, DrawMode::Fill(_)) {
            let straight = path.segments().filter(|&segment| is_square(segment));
            rules.extend(straight.map(|segment| shown(segment.bounding_box())));
            // Each slope counts, so that one line makes a chart.
            let slopes = path.segments().filter(|&it| matches!(it, PathSeg::Line(_)) && !is_square(it));
            shapes.extend(slopes.take(MAX_SLOPES).map(|slope| shown(slope.bounding_box())));
            let is_curved = path.segments().any(|segment| !matches!(segment, PathSeg::Line(_)));
            shapes.extend(is_curved.then(|| shown(path.control_box())));
        } else if path.segments().all(is_square) {
            for area in path.subpaths().map(|part| shown(part.bounding_box())) {
                if is_rule(&area) {
                    rules.push(area);
                } else if !is_pale(&props.paint) {
                    shapes.push(area);
                }
            }
        } else if is_rule(&path.control_box()) && path.control_box().size().max_side() > MAX_RULE_WIDTH {
            rules.push(shown(path.control_box()));
        } else if !is_pale(&props.paint) {
            shapes.push(shown(path.control_box()));
        }
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn push_clip_rect(&mut self, _: &Rect) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}

    fn pop_transparency_group(&mut self) {}
}

/// As the shading of a table or the background of a box is.
fn is_pale(paint: &Paint) -> bool {
    let Paint::Color(colour) = paint else { return false };
    let [red, green, blue, alpha] = colour.to_rgba().to_rgba8();
    red.min(green).min(blue) > 190 || alpha < 50
}
