//! The tokenizer that a GGUF file describes.

use std::collections::HashSet;

use serde_json::{Map, Value};
use tokenizers::decoders::byte_fallback::ByteFallback;
use tokenizers::decoders::fuse::Fuse;
use tokenizers::decoders::sequence::Sequence;
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::normalizers::Replace;
use tokenizers::normalizers::replace::ReplacePattern;
use tokenizers::{AddedToken, Tokenizer};

use super::metadata::Metadata;
use crate::error::damaged;

const TOKENS: &str = "tokenizer.ggml.tokens";
const MERGES: &str = "tokenizer.ggml.merges";
const TYPES: &str = "tokenizer.ggml.token_type";

/// Four times Gemma's vocabulary, with its two merges a token and to spare.
const MAX_TOKENS: usize = 1 << 20;
const MAX_MERGES: usize = 4 * MAX_TOKENS;

const UNKNOWN: f64 = 2.0;
const CONTROL: f64 = 3.0;
const USER_DEFINED: f64 = 4.0;

/// A noncharacter. It and the id follow the text of a token that repeats another's, until the decoder removes them.
const REPEAT_MARK: char = '\u{ffff}';

/// By their keys in `config.json`.
const MEDIA_TOKENS: [(&str, &str); 7] = [
    ("boi_token_id", "<|image>"),
    ("image_token_id", "<|image|>"),
    ("eoi_token_id", "<image|>"),
    ("boa_token_id", "<|audio>"),
    ("audio_token_id", "<|audio|>"),
    ("eoa_token_id", "<audio|>"),
    ("video_token_id", "<|video|>"),
];

/// Conversions type some of Gemma's special tokens as ordinary, so these are known by their text.
#[rustfmt::skip]
const OTHER_SPECIAL_TOKENS: [&str; 17] = [
    "<pad>", "<eos>", "<bos>", "<unk>", "<mask>", "<|turn>", "<turn|>", "<|think|>", "<|channel>", "<channel|>",
    "<|tool>", "<tool|>", "<|tool_call>", "<tool_call|>", "<|tool_response>", "<tool_response|>", "<|\"|>",
];

/// The ids that `config.json` would have.
pub(super) fn ids(keys: &Metadata) -> Result<Map<String, Value>, String> {
    let mut ids = Map::new();
    for (id, token) in keys.texts(TOKENS)?.enumerate().filter(|(_, token)| token.starts_with(b"<")) {
        let mut known = MEDIA_TOKENS.iter().chain([&("pad_token_id", "<pad>")]);
        if let Some((key, _)) = known.find(|(_, text)| text.as_bytes() == token) {
            ids.entry(*key).or_insert(id.into());
        }
    }
    Ok(ids)
}

/// The tokens that `tokenizer_config.json` would name for the template.
pub(super) fn named(keys: &Metadata) -> Value {
    let text = |key: &str| {
        let id = keys.count(&format!("tokenizer.ggml.{key}_token_id")).ok()?;
        Some(String::from_utf8_lossy(keys.texts(TOKENS).ok()?.nth(id)?))
    };
    let names =
        [("bos_token", "bos"), ("eos_token", "eos"), ("unk_token", "unknown"), ("pad_token", "padding")];
    names.into_iter().filter_map(|(name, key)| Some((name, text(key)?))).collect()
}

/// Refuses what [`tokenizer`] could not build, as far as that shows without building it.
pub(super) fn check(keys: &Metadata) -> Result<(), String> {
    let kind = keys.text("tokenizer.ggml.model")?;
    if kind != "gemma4" {
        return Err(format!("its tokenizer is {kind:.40}, not Gemma 4's; it needs converting again"));
    }
    let (tokens, merges, types) =
        (keys.texts(TOKENS)?.len(), keys.texts(MERGES)?.len(), keys.numbers(TYPES)?.len());
    if tokens > MAX_TOKENS || merges > MAX_MERGES || types != tokens {
        return Err(format!("its tokenizer cannot have {tokens} tokens, {types} types and {merges} merges"));
    }
    Ok(())
}

pub(super) fn tokenizer(keys: &Metadata) -> tokenizers::Result<Tokenizer> {
    let tokens = keys.texts(TOKENS)?;
    let mut vocabulary = Vocab::with_capacity(tokens.len());
    let (mut added, mut repeats, mut longest) = (Vec::new(), Vec::new(), 0);
    for ((id, token), kind) in (0..).zip(tokens).zip(keys.numbers(TYPES)?) {
        let token = str::from_utf8(token).map_err(|_| format!("token {id} is not text"))?;
        if *vocabulary.entry(token.into()).or_insert(id) != id {
            repeats.push((token, id));
            continue;
        }
        longest = longest.max(token.len());
        let is_special = kind == CONTROL || kind == UNKNOWN || is_special(token);
        if is_special || kind == USER_DEFINED {
            added.push(AddedToken::from(token, is_special).normalized(false));
        }
    }
    let (mut merges, mut orphans) = (Vec::new(), Vec::new());
    for (rank, merge) in keys.texts(MERGES)?.enumerate() {
        let bad_merge = || damaged(format!("merge {rank} is damaged"));
        let (left, right) =
            str::from_utf8(merge).ok().and_then(|pair| pair.split_once(' ')).ok_or_else(bad_merge)?;
        // A repeat stands where another token should, so that token's merges lead nowhere.
        let is_known = |token: &str| vocabulary.contains_key(token);
        if !repeats.is_empty() && ![left, right, &[left, right].concat()].into_iter().all(is_known) {
            orphans.push((left, right));
        } else if left.len() + right.len() > longest {
            // The library would panic.
            return Err(bad_merge().into());
        } else {
            merges.push((left.into(), right.into()));
        }
    }
    add_repeats(&mut vocabulary, &repeats, &orphans);

    // The library keeps its cache of words in each calling thread, where it would outlive the model.
    let model = BPE::builder().cache_capacity(0).vocab_and_merges(vocabulary, merges);
    let mut tokenizer =
        Tokenizer::new(model.unk_token("<unk>".into()).fuse_unk(true).byte_fallback(true).build()?);
    tokenizer.with_normalizer(Some(Replace::new(" ", "▁")?))?;
    let mut decoders = vec![Replace::new("▁", " ")?.into(), ByteFallback::new().into(), Fuse::new().into()];
    if !repeats.is_empty() {
        decoders.insert(0, Replace::new(ReplacePattern::Regex(format!("{REPEAT_MARK}[0-9]+$")), "")?.into());
    }
    tokenizer.with_decoder(Some(Sequence::new(decoders)));
    tokenizer.add_tokens(added)?;
    Ok(tokenizer)
}

/// Gives every id its text. Text is encoded as the first id that has it, but for one case: a converter dropped the
/// byte order mark from the few tokens that begin with one. A single character comes after every merged token, so
/// there the later id is the true one.
fn add_repeats(vocabulary: &mut Vocab, repeats: &[(&str, u32)], orphans: &[(&str, &str)]) {
    let after_a_mark = orphans.iter().filter(|(left, _)| matches!(*left, "\u{feff}" | ""));
    let lost_their_mark: HashSet<&str> = after_a_mark.map(|(_, right)| *right).collect();
    for &(token, mut id) in repeats {
        if token.chars().count() == 1 && lost_their_mark.contains(token) {
            id = vocabulary.insert(token.into(), id).expect("a repeat's first id is there");
        }
        vocabulary.insert(format!("{token}{REPEAT_MARK}{id}"), id);
    }
}

fn is_special(token: &str) -> bool {
    token.starts_with('<')
        && (OTHER_SPECIAL_TOKENS.contains(&token) || MEDIA_TOKENS.iter().any(|(_, text)| *text == token))
}
