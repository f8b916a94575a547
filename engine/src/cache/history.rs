//! What a cache was computed from, which decides how much of it the next prompt can use.

use std::ops::Range;

use crate::prompt::{Prompt, SourceKey};

#[derive(Default)]
pub(crate) struct History {
    ids: Vec<u32>,
    /// Placeholders look alike, so each block is known by its content.
    blocks: Vec<(Range<usize>, SourceKey)>,
}

impl History {
    pub fn of(prompt: &Prompt) -> Self {
        let blocks = prompt.blocks.iter().map(|block| (block.positions.clone(), block.source.key()));
        Self { ids: prompt.ids.clone(), blocks: blocks.collect() }
    }

    pub fn push(&mut self, id: u32) {
        self.ids.push(id);
    }

    /// How many of the first `cached` positions hold for `prompt` too. The count never ends inside a
    /// block, and leaves the last token out, since that one has to be run for its logits.
    pub fn shared_with(&self, prompt: &Prompt, cached: usize) -> usize {
        let same_ids = self.ids.iter().zip(&prompt.ids).take_while(|(old, new)| old == new).count();
        let shared = same_ids.min(cached).min(prompt.ids.len().saturating_sub(1));
        let unusable = prompt.blocks.iter().find(|block| {
            block.is_cut_at(shared) || !self.blocks.contains(&(block.positions.clone(), block.source.key()))
        });
        unusable.map_or(shared, |block| shared.min(block.positions.start))
    }
}
