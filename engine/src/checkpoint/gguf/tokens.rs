//! The tokenizer that a GGUF file describes.

use serde_json::{Map, Value};
use tokenizers::decoders::byte_fallback::ByteFallback;
use tokenizers::decoders::fuse::Fuse;
use tokenizers::decoders::sequence::Sequence;
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::normalizers::Replace;
use tokenizers::{AddedToken, Tokenizer};

use super::metadata::Metadata;

const TOKENS: &str = "tokenizer.ggml.tokens";
const MERGES: &str = "tokenizer.ggml.merges";
const TYPES: &str = "tokenizer.ggml.token_type";

/// Four times Gemma's vocabulary, with its two merges a token and to spare.
const MOST_TOKENS: usize = 1 << 20;
const MOST_MERGES: usize = 4 * MOST_TOKENS;

const UNKNOWN: f64 = 2.0;
const CONTROL: f64 = 3.0;
const USER_DEFINED: f64 = 4.0;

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
    let markers = keys.texts(TOKENS)?.enumerate().filter(|(_, token)| token.starts_with(b"<"));
    let named = markers.filter_map(|(id, token)| {
        let mut known = MEDIA_TOKENS.iter().chain([&("pad_token_id", "<pad>")]);
        known.find(|(_, text)| text.as_bytes() == token).map(|(key, _)| ((*key).into(), id.into()))
    });
    Ok(named.collect())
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
    if tokens > MOST_TOKENS || merges > MOST_MERGES || types != tokens {
        return Err(format!("its tokenizer cannot have {tokens} tokens, {types} types and {merges} merges"));
    }
    Ok(())
}

pub(super) fn tokenizer(keys: &Metadata) -> tokenizers::Result<Tokenizer> {
    let tokens = keys.texts(TOKENS)?;
    let mut vocabulary = Vocab::with_capacity(tokens.len());
    let (mut added, mut longest) = (Vec::new(), 0);
    for ((id, token), kind) in (0..).zip(tokens).zip(keys.numbers(TYPES)?) {
        let token = str::from_utf8(token).map_err(|_| format!("token {id} is not text"))?;
        vocabulary.entry(token.into()).or_insert(id);
        longest = longest.max(token.len());
        let is_special = kind == CONTROL || kind == UNKNOWN || is_special(token);
        if is_special || kind == USER_DEFINED {
            added.push(AddedToken::from(token, is_special).normalized(false));
        }
    }
    let merges = keys.texts(MERGES)?.enumerate().map(|(rank, merge)| {
        // The library panics on a pair that is longer than every token.
        let pair = str::from_utf8(merge).ok().filter(|merge| merge.len() <= longest + 1);
        let (left, right) =
            pair.and_then(|pair| pair.split_once(' ')).ok_or_else(|| format!("merge {rank} is damaged"))?;
        Ok((left.into(), right.into()))
    });
    let model = BPE::builder().vocab_and_merges(vocabulary, merges.collect::<Result<_, String>>()?);
    let mut tokenizer =
        Tokenizer::new(model.unk_token("<unk>".into()).fuse_unk(true).byte_fallback(true).build()?);
    tokenizer.with_normalizer(Some(Replace::new(" ", "▁")?))?;
    let decoders = vec![Replace::new("▁", " ")?.into(), ByteFallback::new().into(), Fuse::new().into()];
    tokenizer.with_decoder(Some(Sequence::new(decoders)));
    tokenizer.add_tokens(added)?;
    Ok(tokenizer)
}

fn is_special(token: &str) -> bool {
    token.starts_with('<')
        && (OTHER_SPECIAL_TOKENS.contains(&token) || MEDIA_TOKENS.iter().any(|(_, text)| *text == token))
}
