//! The strings of a PDF's dictionaries.

use encoding_rs::Encoding;
use hayro::hayro_syntax::object::{self, Dict};

/// Where PDFDocEncoding differs from Latin-1, from 0x80 on.
const DOC_ENCODING: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";

pub(in crate::decoders::pdf) fn text_string(dictionary: &Dict, key: &str) -> Option<String> {
    dictionary.get::<object::String>(key).map(|string| decode_string(&string))
}

pub(in crate::decoders::pdf) fn decode_string(bytes: &[u8]) -> String {
    // UTF-8 should have a mark too, but some programs leave it out.
    let text = match (Encoding::for_bom(bytes), str::from_utf8(bytes)) {
        (Some((encoding, _)), _) => encoding.decode(bytes).0.into_owned(),
        (None, Ok(text)) => text.into(),
        (None, Err(_)) => bytes.iter().copied().map(doc_character).collect(),
    };
    text.replace(|character: char| character.is_control(), " ")
}

fn doc_character(byte: u8) -> char {
    byte.checked_sub(0x80).and_then(|index| DOC_ENCODING.chars().nth(index.into())).unwrap_or(byte.into())
}
