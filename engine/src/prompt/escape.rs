//! Keeps people's text from spelling a control token while it passes through the template.
//!
//! Each character that can start a control token is swapped for one that appears nowhere in the
//! conversation, and swapped back once the template's own tokens have been found. The template trims
//! as usual, the tokenizer sees the original text, and no two texts can join to spell a token.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

use super::vocabulary::{THOUGHT_MARKERS, Vocabulary};
use crate::error::{Error, Result};

const PRIVATE_USE: RangeInclusive<char> = '\u{f0000}'..='\u{10fffd}';

pub(super) struct Escape {
    /// Each character and its stand-in.
    swaps: Vec<[char; 2]>,
}

impl Escape {
    pub fn new<'a>(vocabulary: &Vocabulary, texts: impl Iterator<Item = &'a str>) -> Result<Self> {
        let taken: HashSet<char> = texts.flat_map(str::chars).filter(|c| PRIVATE_USE.contains(c)).collect();
        let starts: BTreeSet<char> =
            vocabulary.control_texts().filter_map(|text| text.chars().next()).collect();
        let free = PRIVATE_USE.filter(|c| !taken.contains(c));
        let swaps: Vec<[char; 2]> = starts.iter().copied().zip(free).map(Into::into).collect();
        if swaps.len() < starts.len() {
            return Err(Error::Unsupported("the text holds every private-use character".into()));
        }
        Ok(Self { swaps })
    }

    pub fn hide(&self, text: &str) -> String {
        self.swap(text, 0, 1)
    }

    /// Leaves the thought markers for the template to find, so that it drops earlier thoughts.
    pub fn hide_in_answer(&self, text: &str) -> String {
        THOUGHT_MARKERS.iter().fold(self.hide(text), |text, marker| text.replace(&self.hide(marker), marker))
    }

    pub fn restore(&self, text: &str) -> String {
        self.swap(text, 1, 0)
    }

    fn swap(&self, text: &str, from: usize, to: usize) -> String {
        text.chars()
            .map(|c| self.swaps.iter().find(|swap| swap[from] == c).map_or(c, |swap| swap[to]))
            .collect()
    }
}
