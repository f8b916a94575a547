//! The embeddings of recent attachments, so that an edited question does not encode its picture again.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::error::Result;
use crate::prompt::{Source, SourceKey};

/// 64 MB, or some forty pictures on E2B.
const MOST_VALUES: usize = 16 << 20;

/// The least recently used come first.
#[derive(Default)]
pub(super) struct Encodings(VecDeque<(SourceKey, Rc<[f32]>)>);

impl Encodings {
    pub fn get_or(
        &mut self,
        source: &Source,
        encode: impl FnOnce() -> Result<Vec<f32>>,
    ) -> Result<Rc<[f32]>> {
        let key = source.key();
        let known = self.0.iter().position(|(known, _)| *known == key).and_then(|at| self.0.remove(at));
        let values = match known {
            Some((_, values)) => values,
            None => encode()?.into(),
        };
        self.0.push_back((key, values.clone()));
        while self.0.len() > 1 && self.0.iter().map(|(_, values)| values.len()).sum::<usize>() > MOST_VALUES {
            self.0.pop_front();
        }
        Ok(values)
    }
}
