//! PDF: each page as Markdown, and drawn when a model is to look at it.
//!
//! `content` records what a page draws, `text` makes words of its glyphs, `layout` puts them in reading
//! order and in tables, and `markdown` writes them. `figures` decides which pages are shown as well.

mod annotations;
mod content;
mod drawing;
mod fields;
mod figures;
mod file;
mod fonts;
mod inflation;
mod layout;
mod markdown;
mod page;
mod pages;
mod places;
mod text;

use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::Dict;

pub(crate) use self::drawing::PageDrawing;
pub(super) use self::drawing::draw;
pub(super) use self::file::has_late_header;
use self::markdown::Styles;
pub(super) use self::places::place_words;
use super::{Chunk, DecodedBlock, DecodedSection, Input, Sink};
use crate::allowance;
use crate::error::Cause;

pub(super) fn decode(Input { bytes, cancel, .. }: Input, sink: Sink) -> Result<Vec<DecodedSection>, Cause> {
    if file::is_cut_off(bytes) {
        return Err(Cause::CutOff);
    }
    if !inflation::is_within_the_limit(bytes) {
        return Err(Cause::UnpacksTooFar);
    }
    let pdf = file::parse(bytes)?;
    let readings = pages::read(pdf.pages(), cancel)?;
    let styles = Styles::of(readings.iter().flat_map(|reading| &reading.blocks));
    let (shown, notes) = figures::choose(&readings.iter().map(|reading| &reading.look).collect::<Vec<_>>());

    let mut sections = Vec::new();
    for ((page, reading), is_shown) in pdf.pages().iter().zip(readings).zip(shown) {
        let text = markdown::write(&reading.blocks, &reading.comments, &styles);
        let text = (!text.is_empty() || !is_shown).then_some(DecodedBlock::Text(text));
        sections.push(DecodedSection {
            label: (pdf.pages().len() > 1).then(|| format!("Page {}", sections.len() + 1)),
            blocks: text.into_iter().chain(is_shown.then_some(DecodedBlock::Page)).collect(),
            page: Some(drawing::facts(page, reading.embedded_pixels)),
        });
    }
    if sections.iter().all(|page| matches!(&page.blocks[..], [DecodedBlock::Text(text)] if text.is_empty())) {
        return Err(Cause::Empty);
    }
    if allowance::is_enforced() {
        drawing::draw_on_trial(&pdf, &sections);
    }
    notes.into_iter().chain(unread_parts(&pdf)).try_for_each(|note| sink(Chunk::Note(note)))?;
    Ok(sections)
}

/// Notes on what a file holds beside its pages.
fn unread_parts(pdf: &Pdf) -> impl Iterator<Item = String> {
    let catalog: Dict = pdf.xref().get(pdf.xref().root_id()).unwrap_or_default();
    let files = catalog.get::<Dict>("Names").and_then(|names| names.get::<Dict>("EmbeddedFiles"));
    let has_files = files.is_some_and(|files| annotations::names_a_file(&files))
        || pdf.pages().iter().any(annotations::has_file);
    let is_xfa = catalog.get::<bool>("NeedsRendering") == Some(true);
    let notes = [
        (has_files, "The files inside this PDF were left out. Save them from a PDF viewer, and attach them."),
        (is_xfa, "Its XFA form was left out. Print the form to a new PDF, and attach that."),
    ];
    notes.into_iter().filter(|&(applies, _)| applies).map(|(_, note)| note.into())
}
