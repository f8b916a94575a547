//! From a conversation to token ids, through the checkpoint's own template and tokenizer.

mod builder;
mod escape;
mod expand;
mod long_text;
mod model;
mod rounds;
mod template;
mod token_bytes;
mod tool_turns;
mod tools_in_words;
mod vocabulary;

use std::ops::Range;

pub(crate) use self::builder::PromptBuilder;
pub(crate) use self::expand::Expanded;
pub(crate) use self::model::PromptModel;
pub(crate) use self::rounds::SpeltAnswers;
pub(crate) use self::vocabulary::{THOUGHT_LABEL, Vocabulary};
use crate::Attachment;

#[derive(Debug, Clone, Default)]
pub(crate) struct Prompt {
    /// With a run of placeholders for each block.
    pub ids: Vec<u32>,
    /// In order.
    pub blocks: Vec<Block>,
    /// How many of the last ids are the start of an answer that is resumed.
    pub resumed: usize,
    /// With tools, how many ids before those open a thought that the model has not written.
    pub opening: usize,
}

impl Prompt {
    /// Appends a block of `tokens` copies of `placeholder`.
    pub fn push_block(&mut self, placeholder: u32, tokens: usize, source: Source, two_way: bool) {
        let positions = self.ids.len()..self.ids.len() + tokens;
        self.ids.resize(positions.end, placeholder);
        self.blocks.push(Block { positions, source, two_way });
    }

    /// Where a step that starts at `start` ends: after `size` tokens, but never inside a two-way block.
    pub fn chunk_end(&self, start: usize, size: usize) -> usize {
        let end = self.ids.len().min(start.saturating_add(size));
        match self.blocks.iter().find(|block| block.two_way && block.is_cut_at(end)) {
            Some(block) if block.positions.start > start => block.positions.start,
            Some(block) => block.positions.end,
            None => end,
        }
    }
}

/// A run of placeholders whose embeddings come from an encoder.
#[derive(Debug, Clone)]
pub(crate) struct Block {
    pub positions: Range<usize>,
    pub source: Source,
    /// Whether its tokens see each other in both directions, on sliding layers.
    pub two_way: bool,
}

impl Block {
    pub fn is_cut_at(&self, position: usize) -> bool {
        self.positions.start < position && position < self.positions.end
    }
}

/// Everything that a block's embeddings depend on.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    pub attachment: Attachment,
    pub extent: Extent,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Extent {
    /// The whole picture, scaled to this size.
    Pixels {
        width: u32,
        height: u32,
    },
    /// One square of the picture scaled to a grid of squares, across and down, or with no place all of it.
    Tile {
        grid: [u32; 2],
        place: Option<[u32; 2]>,
    },
    Samples(Range<usize>),
}

/// Equal for two sources that encode alike. It keeps no attachment alive.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct SourceKey([u8; 32], Extent);

impl Source {
    pub fn key(&self) -> SourceKey {
        SourceKey(self.attachment.digest(), self.extent.clone())
    }
}

#[cfg(test)]
mod tests;
#[cfg(test)]
mod tool_tests;
