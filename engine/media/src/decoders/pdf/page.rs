//! Reads one page.

use hayro::hayro_interpret::{InterpreterCache, RenderContent};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::Rect;

use super::annotations::{self, Annotation};
use super::content::{self, Content};
use super::fields;
use super::figures::Look;
use super::layout::{self, Block};
use super::text::{self, Place, Word};
use crate::error::Cause;

pub(super) struct Reading {
    pub blocks: Vec<Block>,
    pub comments: Vec<String>,
    pub look: Look,
    /// Of all the pictures on it.
    pub embedded_pixels: u64,
}

impl Reading {
    pub fn text_bytes(&self) -> usize {
        let bytes = |block: &Block| match block {
            Block::Row { text, .. } => text.len(),
            Block::Table(cells) => cells.iter().flatten().map(|cell| cell.len() + " | ".len()).sum(),
        };
        self.blocks.iter().map(bytes).chain(self.comments.iter().map(String::len)).sum()
    }
}

pub(super) fn read<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Result<Reading, Cause> {
    let mut content = content::record(page, cache, RenderContent::PAGE)?;
    let annotations = annotations::of(page);
    if !annotations.is_empty() {
        overlay(&mut content, content::record(page, cache, RenderContent::ANNOTATIONS)?, &annotations);
    }
    let mut words = text::words(std::mem::take(&mut content.glyphs));
    take_bullets(&mut content.shapes, &mut words);
    let look = Look::of(&content, &words, content::bounds(page));
    if look.is_illegible() {
        words.clear();
    }
    let comments = annotations.iter().filter_map(|annotation| annotation.comment(&words)).collect();
    fields::fill_in(&mut words, &annotations);
    let blocks = layout::arrange(words, &content.rules);
    Ok(Reading { blocks, comments, look, embedded_pixels: content.embedded_pixels })
}

/// Adds stamps, signatures and typed notes. A field that has a value is read from that, not from its look.
fn overlay(content: &mut Content, mut over: Content, annotations: &[Annotation]) {
    for annotation in annotations.iter().filter(|it| it.is_icon() || it.value().is_some()) {
        over.glyphs.retain(|glyph| !annotation.area.inflate(1.0, 1.0).contains(glyph.place.centre_on_page()));
    }
    content.glyphs.extend(over.glyphs);
    content.pictures.extend(over.pictures);
    content.embedded_pixels += over.embedded_pixels;
    content.has_paths |= over.has_paths;
}

/// A browser draws a list's bullets as shapes.
fn take_bullets(shapes: &mut Vec<Rect>, words: &mut Vec<Word>) {
    let mut bullets: Vec<Word> = Vec::new();
    shapes.retain(|shape| {
        if shape.width() > 12.0 || (shape.width() - shape.height()).abs() > 0.15 * shape.width() {
            return true;
        }
        let is_level = |word: &&Word| {
            let Place { baseline, size, angle, .. } = word.place;
            angle == 0
                && (0.15..0.5).contains(&(shape.width() / size))
                && (0.15..0.55).contains(&((baseline - shape.center().y) / size))
        };
        let gap =
            |word: &Word| (word.place.left - shape.x1).max(shape.x0 - word.place.right) / word.place.size;
        let mut near = words.iter().filter(is_level).filter(|word| gap(word) < 1.2);
        let (Some(item), None) = (near.next(), near.find(|word| gap(word) < 0.6)) else { return true };
        let place = Place { left: shape.x0, right: shape.x1, ..item.place };
        // One that is filled and stroked comes twice.
        if bullets.last().is_none_or(|last| last.order != item.order) {
            bullets.push(Word { text: "•".into(), place, order: item.order, ..Word::default() });
        }
        false
    });
    words.extend(bullets);
}
