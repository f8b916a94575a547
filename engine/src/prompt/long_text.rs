//! A long text is tokenised a block at a time, and each block's ids are kept. A tokenizer takes over a hundred
//! bytes of memory for each that it is given, and a document is laid out again whenever its question changes.

use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::error::Result;

const BLOCK_BYTES: usize = 32 << 10;
/// How much text on each side of a cut is tokenised to see that no token crosses it.
const MARGIN_BYTES: usize = 256;
/// How many places are tried before a block is made longer.
const MOST_TRIES: usize = 16;
/// 32 MB, which holds the largest document even at one token a byte.
const MOST_KEPT_IDS: usize = 1 << 23;

pub(super) struct LongTexts {
    block_bytes: usize,
    /// Locked while a block is tokenised, so that only one is at a time, and none twice.
    kept: Mutex<Kept>,
}

struct Kept {
    blocks: LruCache<[u8; 32], Arc<[u32]>>,
    ids: usize,
}

impl Default for LongTexts {
    fn default() -> Self {
        Self::with_blocks_of(BLOCK_BYTES)
    }
}

impl LongTexts {
    pub fn with_blocks_of(block_bytes: usize) -> Self {
        Self { block_bytes, kept: Mutex::new(Kept { blocks: LruCache::unbounded(), ids: 0 }) }
    }

    /// What `tokenise` would give for all of `text`.
    pub fn tokenise(&self, text: &str, tokenise: impl Fn(&str) -> Result<Vec<u32>>) -> Result<Vec<u32>> {
        if text.len() <= self.block_bytes {
            return tokenise(text);
        }
        let (mut ids, mut rest) = (Vec::new(), text);
        while !rest.is_empty() {
            let (block, after) = rest.split_at(self.first_cut(rest, &tokenise)?);
            ids.extend_from_slice(&self.block(block, &tokenise)?);
            rest = after;
        }
        Ok(ids)
    }

    fn block(&self, text: &str, tokenise: impl Fn(&str) -> Result<Vec<u32>>) -> Result<Arc<[u32]>> {
        let key = Sha256::digest(text).into();
        let mut kept = self.kept.lock();
        if let Some(ids) = kept.blocks.get(&key) {
            return Ok(ids.clone());
        }
        let ids: Arc<[u32]> = tokenise(text)?.into();
        kept.ids += ids.len();
        kept.blocks.put(key, ids.clone());
        while kept.ids > MOST_KEPT_IDS
            && let Some((_, oldest)) = kept.blocks.pop_lru()
        {
            kept.ids -= oldest.len();
        }
        Ok(ids)
    }

    /// The first place after a block's length where cutting changes no token, or else the end.
    fn first_cut(&self, text: &str, tokenise: impl Fn(&str) -> Result<Vec<u32>>) -> Result<usize> {
        for start in (self.block_bytes..text.len()).step_by(self.block_bytes) {
            let start = text.ceil_char_boundary(start);
            let end = text.ceil_char_boundary(start + self.block_bytes);
            for cut in word_ends(&text[start..end]).take(MOST_TRIES).map(|offset| start + offset) {
                let from = text.floor_char_boundary(cut.saturating_sub(MARGIN_BYTES));
                let to = text.ceil_char_boundary(cut + MARGIN_BYTES);
                let apart = [tokenise(&text[from..cut])?, tokenise(&text[cut..to])?].concat();
                if apart == tokenise(&text[from..to])? {
                    return Ok(cut);
                }
            }
        }
        Ok(text.len())
    }
}

/// Where a letter or a digit is followed by something else. Inside a word or a run of one character, merges can
/// depend on text that is further away than the margin.
fn word_ends(text: &str) -> impl Iterator<Item = usize> {
    let pairs = text.chars().zip(text.char_indices().skip(1));
    pairs.filter(|(last, (_, next))| last.is_alphanumeric() && !next.is_alphanumeric()).map(|(_, (at, _))| at)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::{checkpoint, seeded};

    #[test]
    fn blocks_give_the_ids_of_the_whole() {
        let tokenizer = checkpoint("toy").tokenizer().unwrap();
        let tokenise = |text: &str| Ok(tokenizer.encode_fast(text, false).unwrap().get_ids().to_vec());
        let texts = LongTexts::with_blocks_of(24);
        let word = prop::sample::select(vec![
            "the", " shape", "red.", "  ", "\n", "\n\n", "aaaaaaa", "12", "上。", "é", "e\u{301}", "'s",
            "?!", "🙂",
        ]);
        proptest!(seeded(64), |(words in prop::collection::vec(word, 0..120))| {
            let text = words.concat();
            prop_assert_eq!(texts.tokenise(&text, tokenise).unwrap(), tokenise(&text).unwrap());
        });
    }

    #[test]
    fn a_cut_that_would_change_a_token_is_not_made() {
        // As some tokenizers do, it marks the start of every text.
        let tokenise = |text: &str| Ok([0].into_iter().chain(text.bytes().map(u32::from)).collect());
        let text = "one two ".repeat(20);
        assert_eq!(
            LongTexts::with_blocks_of(16).tokenise(&text, tokenise).unwrap(),
            tokenise(&text).unwrap()
        );
    }

    #[test]
    fn a_document_is_tokenised_once_and_in_blocks_however_its_question_changes() {
        let (total, longest) = (Cell::new(0), Cell::new(0));
        let tokenise = |text: &str| {
            total.set(total.get() + text.len());
            longest.set(longest.get().max(text.len()));
            Ok(text.bytes().map(u32::from).collect())
        };
        let document: String = (0..200_000).map(|line| format!("line {line}\n")).collect();
        let texts = LongTexts::default();
        texts.tokenise(&format!("{document}Wh"), tokenise).unwrap();
        assert!(total.replace(0) > document.len() && longest.get() < 2 * BLOCK_BYTES);

        let asked = format!("{document}What is this?");
        assert_eq!(texts.tokenise(&asked, tokenise).unwrap().len(), asked.len());
        assert!(total.get() < document.len() / 10, "{} bytes again", total.get());
    }
}
