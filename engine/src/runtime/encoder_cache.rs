//! The embeddings of recent attachments, so that an edited question does not encode its picture again.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::prompt::{Source, SourceKey};

/// 64 MB, or some forty pictures on E2B.
const MAX_VALUES: usize = 16 << 20;

/// The least recently used come first.
#[derive(Default)]
pub(super) struct EncoderCache(VecDeque<(SourceKey, Rc<[f32]>)>);

impl EncoderCache {
    pub fn get(&mut self, source: &Source) -> Option<Rc<[f32]>> {
        let key = source.key();
        let (key, values) = self.0.remove(self.0.iter().position(|(known, _)| *known == key)?)?;
        self.0.push_back((key, values.clone()));
        Some(values)
    }

    /// The newest always stays, however large.
    pub fn insert(&mut self, source: &Source, values: Vec<f32>) {
        self.0.push_back((source.key(), values.into()));
        while self.0.len() > 1 && self.0.iter().map(|(_, values)| values.len()).sum::<usize>() > MAX_VALUES {
            self.0.pop_front();
        }
    }
}
