//! A document, which reaches the model as Markdown and pictures.

use crate::{Attachment, Picture};

#[derive(Clone)]
pub struct Document {
    /// At least one.
    pub sections: Vec<Section>,
    /// A web page's source, for someone who asks about the code.
    pub markup: Option<String>,
}

/// A page, slide, sheet or chapter, or all of a document that has none.
#[derive(Clone)]
pub struct Section {
    /// What it is cited by, such as "Slide 2".
    pub label: Option<String>,
    /// What the model is given, in order.
    pub blocks: Vec<Block>,
    /// All of it as it is printed, in a format whose pages can be drawn.
    pub page: Option<Picture>,
}

#[derive(Clone)]
pub enum Block {
    Text(String),
    /// The section's page.
    Picture(Picture),
    /// A file inside the document, such as a plot or an email's attachment.
    File(Attachment),
}

impl Document {
    pub(crate) fn of_text(text: String) -> Self {
        Self {
            sections: vec![Section { label: None, blocks: vec![Block::Text(text)], page: None }],
            markup: None,
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.sections.iter().flat_map(|section| &section.blocks)
    }

    pub(crate) fn has_pages(&self) -> bool {
        self.sections.iter().all(|section| section.page.is_some())
    }

    pub(crate) fn with_pages_as_pictures(&self) -> Self {
        let mut document = self.clone();
        for section in &mut document.sections {
            if let Some(page) = &section.page {
                section.blocks = vec![Block::Picture(page.clone())];
            }
        }
        document
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        let held = |block: &Block| match block {
            Block::Text(text) => text.len(),
            Block::Picture(picture) => picture.memory_bytes(),
            Block::File(file) => file.memory_bytes(),
        };
        let blocks: usize = self.blocks().map(held).sum();
        self.sections.len() * size_of::<Section>() + blocks + self.markup.as_ref().map_or(0, String::len)
    }
}

impl Section {
    pub fn has_text(&self) -> bool {
        self.blocks.iter().any(|block| matches!(block, Block::Text(text) if !text.is_empty()))
    }
}
