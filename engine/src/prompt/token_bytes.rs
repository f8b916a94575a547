//! The bytes that each token stands for, which may be part of a character.

use std::collections::HashMap;

use tokenizers::{DecoderWrapper, Tokenizer};

/// For the ids below `size`, with none for one that the tokenizer lacks.
pub(super) fn token_bytes(tokenizer: &Tokenizer, size: usize) -> Vec<Vec<u8>> {
    let alphabet = matches!(tokenizer.get_decoder(), Some(DecoderWrapper::ByteLevel(_))).then(byte_alphabet);
    let bytes_of = |token: String| match &alphabet {
        Some(alphabet) => {
            let bytes: Option<Vec<u8>> = token.chars().map(|c| alphabet.get(&c).copied()).collect();
            bytes.unwrap_or(token.into_bytes())
        }
        None => fallback_byte(&token).map_or_else(|| token.replace('▁', " ").into_bytes(), |byte| vec![byte]),
    };
    (0..size as u32).map(|id| tokenizer.id_to_token(id).map(bytes_of).unwrap_or_default()).collect()
}

/// SentencePiece's `<0x0A>`.
fn fallback_byte(token: &str) -> Option<u8> {
    let digits = token.strip_prefix("<0x")?.strip_suffix('>').filter(|digits| digits.len() == 2)?;
    u8::from_str_radix(digits, 16).ok()
}

/// GPT-2's: a printable byte is its own character, and the others take those from U+0100 on.
fn byte_alphabet() -> HashMap<char, u8> {
    let (printable, others): (Vec<u8>, Vec<u8>) =
        (0..=u8::MAX).partition(|byte| matches!(byte, b'!'..=b'~' | 0xa1..=0xac | 0xae..));
    printable.into_iter().map(|byte| (char::from(byte), byte)).chain(('\u{100}'..).zip(others)).collect()
}

#[cfg(test)]
mod tests {
    use tokenizers::models::bpe::{BPE, Vocab};
    use tokenizers::pre_tokenizers::byte_level::ByteLevel;

    use super::*;
    use crate::testing::checkpoint;

    #[test]
    fn each_token_has_the_bytes_that_its_decoder_gives() {
        let vocab: Vocab = ByteLevel::alphabet().into_iter().map(String::from).zip(0..).collect();
        let mut byte_level = Tokenizer::new(BPE::builder().vocab_and_merges(vocab, vec![]).build().unwrap());
        byte_level.with_decoder(Some(ByteLevel::default()));
        for tokenizer in [byte_level, checkpoint("edge").tokenizer().unwrap()] {
            let tokens = token_bytes(&tokenizer, tokenizer.get_vocab_size(true));
            assert!((0..=u8::MAX).all(|byte| tokens.contains(&vec![byte])));
            for (id, bytes) in (0..).zip(tokens) {
                assert_eq!(String::from_utf8_lossy(&bytes), tokenizer.decode(&[id], false).unwrap());
            }
        }
    }
}
