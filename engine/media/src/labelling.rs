//! A picture with labelled boxes drawn on it.

use image::RgbImage;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree};

use crate::Pixels;
use crate::decoders::{Area, svg};

/// White text has a contrast of at least 4.5 on each. `ui/src/pictures/boxes.ts` has the same.
const COLOURS: [&str; 6] = ["#d1242f", "#0b63ce", "#1a7f37", "#8250df", "#b35900", "#bf3989"];
/// Of a letter's width to its height, with room to spare.
const LETTER_WIDTH: f32 = 0.62;
const LONGEST_LABEL: usize = 60;

/// Boxes of one label have one colour.
pub(crate) fn draw(picture: &Pixels, boxes: &[(Area, &str)]) -> Pixels {
    let (width, height) = (picture.width(), picture.height());
    let drawing = drawing(width as f32, height as f32, boxes);
    let resolvers = Resolvers { font: &FontdbResolver::new(svg::fonts), ..Resolvers::default() };
    let tree = Tree::from_str(&drawing, &Options::default(), &resolvers).expect("our own SVG");
    let mut canvas = Pixmap::new(width, height).expect("a picture has pixels");
    for (rgba, rgb) in canvas.data_mut().chunks_exact_mut(4).zip(picture.rgb().chunks_exact(3)) {
        rgba.copy_from_slice(&[rgb[0], rgb[1], rgb[2], u8::MAX]);
    }
    resvg::render(&tree, Transform::identity(), &mut canvas.as_mut());
    let rgb = canvas.pixels().iter().flat_map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]).collect();
    Pixels::new(RgbImage::from_raw(width, height, rgb).expect("three bytes a pixel"))
}

fn drawing(width: f32, height: f32, boxes: &[(Area, &str)]) -> String {
    let size = (width.min(height) / 40.0).max(12.0);
    let (mut outlines, mut tags, mut labels) = (String::new(), String::new(), Vec::new());
    for &([left, top, right, bottom], label) in boxes {
        if !labels.contains(&label) {
            labels.push(label);
        }
        let colour = COLOURS[labels.iter().position(|&other| other == label).unwrap_or(0) % COLOURS.len()];
        let (left, top, right, bottom) = (left * width, top * height, right * width, bottom * height);
        outlines += &format!(
            r#"<path d="M{left} {top}H{right}V{bottom}H{left}Z" fill="none" stroke="{colour}" stroke-width="{}"/>"#,
            size / 6.0
        );
        if label.is_empty() {
            continue;
        }
        let letters: Vec<char> = label.chars().take(LONGEST_LABEL).collect();
        let ems: f32 =
            letters.iter().map(|letter| if letter.len_utf8() > 2 { 1.0 } else { LETTER_WIDTH }).sum();
        let (tag_width, tag_height) = ((ems + 0.6) * size, 1.4 * size);
        let (x, y) = (left.min(width - tag_width).max(0.0), (top - tag_height).max(0.0));
        let text: String = letters.into_iter().map(character_reference).collect();
        tags += &format!(
            r#"<rect x="{x}" y="{y}" width="{tag_width}" height="{tag_height}" fill="{colour}"/>
               <text x="{}" y="{}" font-size="{size}" text-anchor="middle" fill="white">{text}</text>"#,
            x + tag_width / 2.0,
            y + 1.05 * size
        );
    }
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif">
           {outlines}{tags}</svg>"#
    )
}

/// So that a label stays text. XML has no reference for a few characters.
fn character_reference(letter: char) -> String {
    let is_allowed = !letter.is_control() && !matches!(letter, '\u{FFFE}' | '\u{FFFF}');
    format!("&#{};", u32::from(if is_allowed { letter } else { ' ' }))
}
