//! A conversation on the device.

use bezel_backend::Backend;

use crate::cache::{History, KvCache};
use crate::error::Result;

/// A gigabyte of f16, which holds one snapshot of the largest model.
const MOST_SNAPSHOT_VALUES: usize = 1 << 29;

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
    /// Its cache may hold values that are not numbers.
    pub is_spoilt: bool,
    /// How many values the device has room for in all its caches.
    room: usize,
}

impl<B: Backend> Sequence<B> {
    pub fn new(history: History, cache: KvCache<B>, room: usize) -> Self {
        Self {
            cache,
            history,
            chat: None,
            prompt_len: 0,
            reused: 0,
            needs_saving: false,
            state: None,
            is_spoilt: false,
            room,
        }
    }

    pub fn shared_with(&self, next: &History) -> usize {
        self.history.shared_with(next, self.cache.len())
    }

    /// Keeps of the cache what also holds for `next`.
    pub fn turn_to(&mut self, b: &B, next: History) -> Result<()> {
        // Going back may land earlier than was asked, and that point too must lie outside every block.
        loop {
            let shared = self.shared_with(&next);
            self.cache.rewind(b, shared);
            if self.cache.len() == shared {
                break;
            }
        }
        (self.prompt_len, self.reused) = (next.len(), self.cache.len());
        (self.history, self.state) = (next, None);
        // A way back to here spares an edit of the new turn the answer before it, where copies are cheap.
        if self.reused + 1 < self.prompt_len && self.cache.snapshot_values() <= MOST_SNAPSHOT_VALUES / 8 {
            self.snapshot(b)?;
        }
        Ok(())
    }

    /// Keeps a way back to this point, for a later prompt that parts from this one here.
    pub fn snapshot(&mut self, b: &B) -> Result<()> {
        // Even a full device keeps one, or every turn would read the whole conversation again.
        let room = (self.room / 2).max(self.cache.snapshot_values());
        self.cache.snapshot(b, room.min(MOST_SNAPSHOT_VALUES))
    }
}
