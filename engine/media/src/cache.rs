//! The pixels that were decoded last, under one budget in bytes for the whole process.

use std::sync::{Arc, LazyLock};

use lru::LruCache;
use parking_lot::Mutex;

use crate::Pixels;

/// Three photos of the largest size that is kept, or dozens of screenshots and pages.
const BUDGET_BYTES: usize = 128 << 20;

static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(|| Mutex::new(Cache::new(BUDGET_BYTES)));

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    /// By the digest of its file.
    Picture([u8; 32]),
    Page {
        digest: [u8; 32],
        index: usize,
        width: u32,
        height: u32,
    },
}

pub(crate) fn get(key: Key) -> Option<Arc<Pixels>> {
    CACHE.lock().entries.get(&key).cloned()
}

pub(crate) fn insert(key: Key, pixels: Arc<Pixels>) {
    CACHE.lock().insert(key, pixels);
}

/// Drops all decoded pixels. They are decoded again when they are needed.
pub fn clear_cache() {
    *CACHE.lock() = Cache::new(BUDGET_BYTES);
}

struct Cache {
    entries: LruCache<Key, Arc<Pixels>>,
    bytes: usize,
    budget: usize,
}

impl Cache {
    fn new(budget: usize) -> Self {
        Self { entries: LruCache::unbounded(), bytes: 0, budget }
    }

    fn insert(&mut self, key: Key, pixels: Arc<Pixels>) {
        self.bytes += cost(&pixels);
        if let Some(replaced) = self.entries.put(key, pixels) {
            self.bytes -= cost(&replaced);
        }
        while self.bytes > self.budget
            && let Some((_, oldest)) = self.entries.pop_lru()
        {
            self.bytes -= cost(&oldest);
        }
    }
}

/// With its entry, so that countless tiny pictures are bounded too.
fn cost(pixels: &Pixels) -> usize {
    const ENTRY_BYTES: usize = 256;
    ENTRY_BYTES + pixels.rgb().len()
}

#[cfg(test)]
mod tests {
    use image::RgbImage;
    use proptest::prelude::*;

    use super::*;
    use crate::tests::seeded;

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn it_keeps_the_most_recently_used_that_fit(
            steps in prop::collection::vec((0u8..8, prop::option::of(1u32..900)), 1..60),
        ) {
            const BUDGET: usize = 2_500;
            let mut cache = Cache::new(BUDGET);
            // Each key and its cost, with the most recently used first.
            let mut expected: Vec<(u8, usize)> = Vec::new();
            for (id, width) in steps {
                let key = Key::Picture([id; 32]);
                let known = expected.iter().position(|entry| entry.0 == id).map(|at| expected.remove(at));
                let entry = match width {
                    Some(width) => {
                        let pixels = Arc::new(Pixels::new(RgbImage::new(width, 1)));
                        cache.insert(key, pixels.clone());
                        Some((id, cost(&pixels)))
                    }
                    None => {
                        prop_assert_eq!(cache.entries.get(&key).map(|it| cost(it)), known.map(|it| it.1));
                        known
                    }
                };
                expected.splice(..0, entry);
                while expected.iter().map(|entry| entry.1).sum::<usize>() > BUDGET {
                    expected.pop();
                }
                prop_assert_eq!(cache.bytes, expected.iter().map(|entry| entry.1).sum::<usize>());
                prop_assert_eq!(cache.entries.len(), expected.len());
            }
        }
    }
}
