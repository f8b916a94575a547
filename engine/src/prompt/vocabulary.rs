//! The tokenizer, with control tokens kept apart from text.

use std::collections::HashSet;

use aho_corasick::{AhoCorasick, MatchKind};
use tokenizers::{AddedToken, Tokenizer};

use super::long_text::LongTexts;
use super::token_bytes::token_bytes;
use crate::error::{Error, Result};
use crate::tools::Markers;

pub(super) const THOUGHT_MARKERS: [&str; 2] = ["<|channel>", "<channel|>"];

/// The ordinary text that follows a thought's opening marker.
pub(crate) const THOUGHT_LABEL: &str = "thought\n";

pub(crate) struct Vocabulary {
    /// Set up never to take text for a control token.
    tokenizer: Tokenizer,
    controls: Vec<(String, u32)>,
    control_ids: HashSet<u32>,
    /// Finds the texts of `controls`.
    finder: AhoCorasick,
    thought_markers: Option<[u32; 2]>,
    long_texts: LongTexts,
}

/// A stretch of a rendered template.
pub(super) enum Piece<'a> {
    Text(&'a str),
    Control(u32),
}

impl Vocabulary {
    pub fn new(mut tokenizer: Tokenizer) -> tokenizers::Result<Self> {
        // Some conversions fail to flag Gemma's markers as special.
        let is_marker = |text: &str| text.starts_with("<|") && text.ends_with('>') || text.ends_with("|>");
        let added = tokenizer.get_added_tokens_decoder().into_iter();
        let controls = added.filter(|(_, token)| token.special || is_marker(&token.content));
        let controls: Vec<(String, u32)> = controls.map(|(id, token)| (token.content, id)).collect();
        let unflagged =
            controls.iter().filter(|(text, _)| !tokenizer.get_added_vocabulary().is_special_token(text));
        let unflagged: Vec<_> = unflagged.map(|(text, _)| AddedToken::from(text, true)).collect();
        if !unflagged.is_empty() {
            tokenizer.add_special_tokens(unflagged)?;
        }
        tokenizer.set_encode_special_tokens(true);
        tokenizer.with_padding(None).with_truncation(None)?;

        let texts = controls.iter().map(|(text, _)| text);
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(texts)?;
        let [open, close] = THOUGHT_MARKERS.map(|text| tokenizer.token_to_id(text));
        let control_ids = controls.iter().map(|(_, id)| *id).collect();
        Ok(Self {
            tokenizer,
            controls,
            control_ids,
            finder,
            thought_markers: open.zip(close).map(Into::into),
            long_texts: LongTexts::default(),
        })
    }

    pub fn control(&self, text: &str) -> Option<u32> {
        self.controls.iter().find(|(control, _)| control == text).map(|(_, id)| *id)
    }

    pub fn is_control(&self, id: u32) -> bool {
        self.control_ids.contains(&id)
    }

    pub fn control_texts(&self) -> impl Iterator<Item = &str> {
        self.controls.iter().map(|(text, _)| text.as_str())
    }

    /// The ids that open and close a thought, if the model thinks.
    pub fn thought_markers(&self) -> Option<[u32; 2]> {
        self.thought_markers
    }

    pub fn ends_in_thought(&self, ids: &[u32]) -> bool {
        let last_control = ids.iter().rfind(|&&id| self.is_control(id));
        self.thought_markers.is_some_and(|[open, _]| last_control == Some(&open))
    }

    /// `None` if the model has no syntax for tools.
    pub fn tool_markers(&self) -> Option<Markers> {
        Markers::find(|text| self.control(text))
    }

    /// The bytes of each id below `size`. A control token has none.
    pub fn token_bytes(&self, size: usize) -> Vec<Vec<u8>> {
        let mut tokens = token_bytes(&self.tokenizer, size);
        for &id in self.control_ids.iter().filter(|&&id| (id as usize) < size) {
            tokens[id as usize].clear();
        }
        tokens
    }

    /// Ordinary text, which gives no control token whatever it spells.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        self.long_texts.tokenise(text, |block| self.encode_at_once(block))
    }

    fn encode_at_once(&self, text: &str) -> Result<Vec<u32>> {
        let mut ids = Vec::new();
        for id in self.merge(text)? {
            // A vocabulary's merges may lead to a control token all the same.
            match self.is_control(id).then(|| self.tokenizer.id_to_token(id)).flatten() {
                Some(spelling) if text.contains(&spelling) => {
                    for character in spelling.chars() {
                        ids.extend(self.merge(&character.to_string())?);
                    }
                }
                _ => ids.push(id),
            }
        }
        Ok(ids)
    }

    pub fn decode(&self, ids: &[u32]) -> String {
        self.tokenizer.decode(ids, true).unwrap_or_default()
    }

    /// One token's text, a control token's too.
    pub fn spell(&self, id: u32) -> String {
        self.tokenizer.decode(&[id], false).unwrap_or_default()
    }

    /// Splits a template's output at the control tokens that it spells.
    pub(super) fn split<'a>(&self, marked_up: &'a str) -> Vec<Piece<'a>> {
        let mut pieces = Vec::new();
        let mut start = 0;
        for found in self.finder.find_iter(marked_up) {
            pieces.push(Piece::Text(&marked_up[start..found.start()]));
            pieces.push(Piece::Control(self.controls[found.pattern().as_usize()].1));
            start = found.end();
        }
        pieces.push(Piece::Text(&marked_up[start..]));
        pieces
    }

    fn merge(&self, text: &str) -> Result<Vec<u32>> {
        let encoding = self.tokenizer.encode_fast(text, false);
        let encoding =
            encoding.map_err(|error| Error::Unsupported(format!("the text cannot be tokenised: {error}")))?;
        Ok(encoding.get_ids().to_vec())
    }

    #[cfg(test)]
    pub fn encode_marked_up(&self, marked_up: &str) -> Vec<u32> {
        let ids = |piece| match piece {
            Piece::Text(text) => self.encode(text).unwrap(),
            Piece::Control(id) => vec![id],
        };
        self.split(marked_up).into_iter().flat_map(ids).collect()
    }
}
