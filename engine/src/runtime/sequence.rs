//! A conversation on the device.

use bezel_backend::Backend;

use crate::cache::{History, KvCache};
use crate::error::Result;

/// A gigabyte of f16, which holds one snapshot of the largest model.
const MAX_SNAPSHOT_VALUES: usize = 1 << 29;

/// A snapshot up to this size is taken even where it is only likely to be of use.
const CHEAP_SNAPSHOT_VALUES: usize = MAX_SNAPSHOT_VALUES / 8;

pub(super) struct Sequence<B: Backend> {
    pub cache: KvCache<B>,
    pub history: History,
    pub chat: Option<String>,
    /// The length of the prompt that it was last opened for, and how much of that it held already.
    pub prompt_len: usize,
    pub reused: usize,
    pub needs_saving: bool,
    /// The decoder's last state, which an assistant drafts from.
    pub state: Option<B::Matrix>,
    /// Never to be reused or saved: its chat was forgotten, or its cache may hold values that are not numbers.
    pub is_invalid: bool,
    /// How many values the device has room for in all its caches.
    budget: usize,
}

impl<B: Backend> Sequence<B> {
    pub fn new(history: History, cache: KvCache<B>, budget: usize) -> Self {
        Self {
            cache,
            history,
            chat: None,
            prompt_len: 0,
            reused: 0,
            needs_saving: false,
            state: None,
            is_invalid: false,
            budget,
        }
    }

    pub fn shared_with(&self, next: &History) -> usize {
        self.history.shared_with(next, self.cache.len())
    }

    /// Keeps of the cache what also holds for `next`.
    pub fn rewind_to_shared_prefix(&mut self, b: &B, next: History) -> Result<()> {
        // Going back may land earlier than was asked, and that point too must lie outside every block.
        loop {
            let shared = self.shared_with(&next);
            self.cache.rewind(b, shared);
            if self.cache.len() == shared {
                break;
            }
        }
        self.prompt_len = next.len();
        self.reused = self.cache.len();
        self.history = next;
        self.state = None;
        // With a snapshot here, an edit of the new turn does not read the answer before it again.
        if self.reused + 1 < self.prompt_len && self.cache.snapshot_values() <= CHEAP_SNAPSHOT_VALUES {
            self.snapshot(b)?;
        }
        Ok(())
    }

    /// Keeps a way back to this point, for a later prompt that parts from this one here.
    pub fn snapshot(&mut self, b: &B) -> Result<()> {
        // Even a full device keeps one, or every turn would read the whole conversation again.
        let budget = (self.budget / 2).max(self.cache.snapshot_values());
        self.cache.snapshot(b, budget.min(MAX_SNAPSHOT_VALUES))
    }
}
