//! What a cache was computed from, which decides how much of it the next prompt can use.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::prompt::{Block, Prompt};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct History {
    ids: Vec<u32>,
    /// Placeholders look alike, so each block is known by a digest of its content and budget.
    blocks: Vec<(Range<usize>, [u8; 32])>,
}

impl History {
    pub fn of(prompt: &Prompt) -> Self {
        let digest = |block: &Block| Sha256::digest(format!("{:?}", block.source.key())).into();
        let blocks = prompt.blocks.iter().map(|block| (block.positions.clone(), digest(block)));
        Self { ids: prompt.ids.clone(), blocks: blocks.collect() }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Adds the tokens that have been appended to its prompt.
    pub fn extend_from(&mut self, prompt: &Prompt) {
        self.ids.extend(&prompt.ids[self.ids.len()..]);
    }

    /// How many of the first `cached` positions hold for `next` too. The count never ends inside a
    /// block, and leaves the last token out, since that one has to be run for its logits.
    pub fn shared_with(&self, next: &Self, cached: usize) -> usize {
        let same_ids = self.ids.iter().zip(&next.ids).take_while(|(old, new)| old == new).count();
        let shared = same_ids.min(cached).min(next.ids.len().saturating_sub(1));
        let unusable = next.blocks.iter().find(|block| block.0.end > shared || !self.blocks.contains(block));
        unusable.map_or(shared, |(positions, _)| shared.min(positions.start))
    }
}
