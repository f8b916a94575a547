//! What the formats of presentations have in common.

use anydoc::model::{Block, inlines_to_plain_text};

use super::render::Renderer;
use crate::decoders::structured::Writer;
use crate::error::Cause;

/// The text of a shape that is put first on each slide. Unicode sets it aside for a program's own use.
pub(super) const SLIDE_MARK: &str = "\u{fdd0}";

#[derive(Default)]
pub(super) struct Slide {
    pub is_hidden: bool,
    /// Markdown.
    pub text: String,
    pub speaker_notes: String,
    pub comments: Vec<String>,
    pub figures: usize,
}

/// Gives each slide the blocks that follow its mark.
pub(super) fn fill(slides: &mut [Slide], blocks: &[Block]) {
    let is_mark = |block: &Block| match block {
        Block::Paragraph(content) | Block::Heading { content, .. } => {
            inlines_to_plain_text(content) == SLIDE_MARK
        }
        _ => false,
    };
    for (slide, mut blocks) in slides.iter_mut().zip(blocks.split(is_mark).skip(1)) {
        let mut renderer = Renderer::default();
        if let [before @ .., Block::BlockQuote(notes)] = blocks {
            slide.speaker_notes = renderer.blocks(notes);
            blocks = before;
        }
        slide.text = renderer.blocks(blocks);
        slide.figures += renderer.figures;
    }
}

/// A hidden slide keeps its number, as it does in the program.
pub(super) fn write(slides: &[Slide], writer: &mut Writer) -> Result<(), Cause> {
    let mut hidden = Vec::new();
    for (number, slide) in (1..).zip(slides) {
        if slide.is_hidden {
            hidden.push(number);
            continue;
        }
        writer.begin_section(&format!("Slide {number}"));
        writer.text(&slide.text)?;
        if !slide.speaker_notes.is_empty() {
            writer.text(&format!("Speaker notes: {}", slide.speaker_notes))?;
        }
        writer.text(&slide.comments.join("\n"))?;
        writer.leave_out_figures(slide.figures);
    }
    writer.leave_out("the hidden slide", "the hidden slides", &hidden);
    Ok(())
}
