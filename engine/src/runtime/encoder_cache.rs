//! The embeddings of recent attachments, so that an edited question does not encode its picture again.

use std::rc::Rc;

use lru::LruCache;

use crate::prompt::{Source, SourceKey};

/// 64 MB, or some forty pictures on E2B.
const MAX_VALUES: usize = 16 << 20;

pub(super) struct EncoderCache(LruCache<SourceKey, Rc<[f32]>>);

impl EncoderCache {
    pub fn new() -> Self {
        Self(LruCache::unbounded())
    }

    pub fn get(&mut self, source: &Source) -> Option<Rc<[f32]>> {
        self.0.get(&source.key()).cloned()
    }

    /// The newest always stays, however large.
    pub fn insert(&mut self, source: &Source, values: Vec<f32>) {
        self.0.put(source.key(), values.into());
        while self.0.len() > 1 && self.values() > MAX_VALUES {
            self.0.pop_lru();
        }
    }

    fn values(&self) -> usize {
        self.0.iter().map(|(_, values)| values.len()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prompt::Extent;
    use crate::testing::media;

    #[test]
    fn the_least_recently_used_goes_and_the_newest_stays() {
        let sources = [1, 2, 3, 4]
            .map(|end| Source { attachment: media("seven.wav"), extent: Extent::Samples(0..end) });
        let mut cache = EncoderCache::new();
        let kept = |cache: &EncoderCache| sources.each_ref().map(|source| cache.0.contains(&source.key()));
        cache.insert(&sources[0], vec![0.0; MAX_VALUES / 2]);
        cache.insert(&sources[1], vec![0.0; MAX_VALUES / 2]);
        cache.get(&sources[0]);
        cache.insert(&sources[2], vec![0.0]);
        assert_eq!(kept(&cache), [true, false, true, false]);
        cache.insert(&sources[3], vec![0.0; MAX_VALUES + 1]);
        assert_eq!(kept(&cache), [false, false, false, true]);
    }
}
