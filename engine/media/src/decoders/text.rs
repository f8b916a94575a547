//! Text files, in whatever encoding they were saved.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use unicode_normalization::UnicodeNormalization;

use super::file_type::SIGNATURE_BYTES;
use crate::error::Cause;
use crate::limits::MAX_TEXT_BYTES;

/// Whether a file that begins like this is text.
pub(super) fn is_text(start: &[u8]) -> bool {
    let text = match wide_encoding(start) {
        Some(encoding) => encoding.decode(start).0,
        None => String::from_utf8_lossy(start),
    };
    !text.contains(is_binary)
}

/// With Unix line ends, composed accents and no byte order mark: how a file was saved never reaches the model.
pub(super) fn decode(bytes: &[u8]) -> Result<String, Cause> {
    if bytes.len() > MAX_TEXT_BYTES {
        return Err(Cause::TooMuchText);
    }
    let (text, ..) = encoding(bytes).decode(bytes);
    if text.contains('\0') {
        return Err(Cause::Unknown);
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    match text.trim_end_matches(END_OF_FILE).trim_end() {
        "" => Err(Cause::Empty),
        text => Ok(text.nfc().collect()),
    }
}

/// A guess from the bytes alone.
pub(super) fn encoding(bytes: &[u8]) -> &'static Encoding {
    wide_encoding(&bytes[..bytes.len().min(SIGNATURE_BYTES)]).unwrap_or_else(|| narrow_encoding(bytes))
}

/// What DOS programs end a file with.
const END_OF_FILE: char = '\x1a';

/// Logs have bells, backspaces and escapes, and source files have form feeds.
fn is_binary(character: char) -> bool {
    character < ' ' && !matches!(character, '\x07'..='\r' | END_OF_FILE | '\x1b')
}

/// UTF-16 with no mark shows in its spaces, digits and line ends, whose high bytes are zero.
fn wide_encoding(start: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(start) {
        return Some(encoding).filter(|&encoding| encoding != UTF_8);
    }
    let zeros = |first: usize| start.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd) = (zeros(0), zeros(1));
    let is_telling = |many: usize, few: usize| many > start.len() / 20 && many > 10 * few;
    if is_telling(odd, even) { Some(UTF_16LE) } else { is_telling(even, odd).then_some(UTF_16BE) }
}

/// A stray byte does not make UTF-8 a legacy encoding, in which hardly any letter is sound UTF-8.
fn narrow_encoding(bytes: &[u8]) -> &'static Encoding {
    let (mut sound, mut stray) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        stray += usize::from(!chunk.invalid().is_empty());
    }
    if sound >= 4 * stray {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Deny)
}
