//! SVG drawings. Nothing that one links to is loaded.

use image::RgbImage;
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::fontdb::{Database, Family, Query};
use resvg::usvg::{
    Error, FontdbResolver, Group, ImageHrefResolver, ImageKind, Node, Options, Resolvers, Tree, roxmltree,
};

use super::raster::admit;
use crate::allowance;
use crate::error::Cause;

/// A drawing has no pixels of its own. This is more than the highest token budget shows.
const LONGEST_SIDE: f32 = 2048.0;

/// Groups are parsed and drawn by recursion, which must fit a thread's stack.
const MAX_NESTING: u32 = 64;

/// A hundred times the canvas, which no processor filters within the allowance.
const MAX_FILTERED_PIXELS: f32 = 100.0 * LONGEST_SIDE * LONGEST_SIDE;

/// A few filters over the whole canvas are ordinary, and earn time.
const MAX_GRANTED_PIXELS: f32 = 3.0 * LONGEST_SIDE * LONGEST_SIDE;

pub(super) fn decode(text: &str) -> Result<RgbImage, Cause> {
    let embedded = ImageHrefResolver::default_data_resolver();
    let image_href = ImageHrefResolver {
        resolve_data: Box::new(move |mime, data, options, resolvers| {
            embedded(mime, data, options, resolvers).filter(is_within_the_limit)
        }),
        resolve_string: Box::new(|_, _, _| None),
    };
    let resolvers = Resolvers { image_href, font: &FontdbResolver::new(fonts) };
    let options = Options { max_depth: MAX_NESTING, ..Options::default() };
    let tree = Tree::from_str(text, &options, &resolvers).map_err(|error| match error {
        Error::ParsingFailed(
            roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream,
        ) => Cause::CutOff,
        other => Cause::damaged(other),
    })?;

    let (across, down) = (tree.size().width(), tree.size().height());
    let scale = LONGEST_SIDE / across.max(down);
    let [width, height] = [across, down].map(|side| ((side * scale).round() as u32).max(1));
    let filtered_pixels = filtered_area(tree.root(), across * down) * scale * scale;
    if filtered_pixels > MAX_FILTERED_PIXELS {
        return Err(Cause::TooManyFilters);
    }
    allowance::grant_pixels(filtered_pixels.min(MAX_GRANTED_PIXELS) as u64);

    let mut canvas = Pixmap::new(width, height).ok_or_else(|| Cause::damaged("it has no size"))?;
    canvas.fill(Color::WHITE);
    resvg::render(&tree, Transform::from_scale(scale, scale), &mut canvas.as_mut());
    let rgb = canvas.pixels().iter().flat_map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]).collect();
    Ok(RgbImage::from_raw(width, height, rgb).expect("three bytes a pixel"))
}

/// The sum of the areas that filters cover. No filter counts for more than the canvas.
fn filtered_area(group: &Group, canvas_area: f32) -> f32 {
    let mut area = match group.abs_layer_bounding_box() {
        Some(layer) if !group.filters().is_empty() => (layer.width() * layer.height()).min(canvas_area),
        _ => 0.0,
    };
    for child in group.children() {
        if let Node::Group(child) = child {
            area += filtered_area(child, canvas_area);
        }
    }
    area
}

/// Text in a family that is not installed is drawn in the serif one, and left out if that is missing too.
pub(crate) fn fonts() -> Database {
    let mut fonts = Database::new();
    fonts.load_system_fonts();
    let has =
        |fonts: &Database, family| fonts.query(&Query { families: &[family], ..Query::default() }).is_some();
    if !has(&fonts, Family::Serif) {
        let usual = ["DejaVu Sans", "Noto Sans", "Liberation Sans"]
            .into_iter()
            .find(|&name| has(&fonts, Family::Name(name)));
        let any = fonts.faces().find_map(|face| Some(face.families.first()?.0.clone()));
        fonts.set_serif_family(usual.map(String::from).or(any).unwrap_or_default());
    }
    fonts
}

fn is_within_the_limit(picture: &ImageKind) -> bool {
    let (ImageKind::JPEG(bytes) | ImageKind::PNG(bytes) | ImageKind::GIF(bytes) | ImageKind::WEBP(bytes)) =
        picture
    else {
        return true;
    };
    let reader = image::ImageReader::new(std::io::Cursor::new(&bytes[..])).with_guessed_format();
    let size = reader.ok().and_then(|reader| reader.into_dimensions().ok());
    size.is_some_and(|(width, height)| admit(width, height).is_ok())
}
