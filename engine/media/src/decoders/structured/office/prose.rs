//! What the formats of word processors have in common.

use anydoc::model::{Asset, Block, Document, Inline, Note, NoteKind};

use super::render::Renderer;
use crate::decoders::structured::Writer;
use crate::decoders::structured::markdown::{self, one_line};
use crate::error::Cause;

/// What anydoc does not read of a text document.
#[derive(Default)]
pub(super) struct Extras {
    /// Each with the id of the footnote that has been put in its place.
    pub comments: Vec<(String, String)>,
    /// Headers, footers and text boxes.
    asides: Vec<String>,
}

impl Extras {
    /// One that repeats another, or has no more than a page's number, is dropped.
    pub fn add_aside(&mut self, kind: &str, text: &str) {
        let aside = format!("{kind}: {}", one_line(text));
        let is_page_number = text.trim().len() < 4 && !text.contains(char::is_alphabetic);
        if !is_page_number && !self.asides.contains(&aside) {
            self.asides.push(aside);
        }
    }
}

/// Pictures are left out, unless there is nothing else. Then `load` gives their bytes.
pub(super) fn write(
    mut document: Document,
    extras: Extras,
    mut load: impl FnMut(Asset) -> Result<Vec<u8>, Cause>,
    writer: &mut Writer,
) -> Result<(), Cause> {
    document.notes.extend(extras.comments.iter().map(|(id, text)| Note {
        id: id.clone(),
        kind: NoteKind::Footnote,
        blocks: vec![Block::Paragraph(vec![Inline::plain(text)])],
    }));
    let mut renderer = Renderer::new(document.notes);
    let body = renderer.blocks(&document.blocks);
    let is_figure = |line: &str| line.is_empty() || line.starts_with("[Figure") && line.ends_with(']');
    if body.lines().all(is_figure) && !document.assets.is_empty() {
        writer.text(&body.replace(&markdown::figure(""), ""))?;
        for asset in document.assets {
            let name = asset.origin_part.rsplit('/').next().unwrap_or_default().to_owned();
            writer.file(&name, &load(asset)?)?;
        }
    } else {
        writer.text(&body)?;
        writer.leave_out_figures(renderer.figures);
    }
    writer.text(&renderer.footnotes())?;
    for (_, comment) in extras.comments.iter().filter(|(id, _)| !renderer.has_used(id)) {
        writer.text(comment)?;
    }
    writer.text(&extras.asides.join("\n"))
}
