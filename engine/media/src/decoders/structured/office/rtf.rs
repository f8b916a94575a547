//! Rich Text Format. anydoc would keep deleted text, and drop comments, headers and footers.

use std::iter::from_fn;

use anydoc::Format;

use super::prose::{self, Extras};
use super::render::Renderer;
use crate::decoders::structured::Writer;
use crate::decoders::structured::markdown::Script;
use crate::error::Cause;

/// Headers and footers are turned into footnotes that begin with this, and taken out again after parsing.
const ASIDE_MARK: char = '\u{fdd0}';

/// The control words that stand for text.
const CHARACTERS: [&str; 11] =
    ["u", "tab", "line", "emdash", "endash", "lquote", "rquote", "ldblquote", "rdblquote", "bullet", "chftn"];

const ASIDES: [&str; 8] =
    ["header", "headerl", "headerr", "headerf", "footer", "footerl", "footerr", "footerf"];

enum Token<'a> {
    Open,
    Close,
    /// With whether its parameter is other than zero.
    Word(&'a str, bool),
    /// `\*`, which begins a group that a reader may skip.
    Star,
    Escape,
    Text,
}

/// It lasts until its group ends.
#[derive(Clone, Copy, Default)]
struct State {
    is_deleted: bool,
    /// All of a deleted footnote or picture.
    is_dropped: bool,
    is_author: bool,
    is_aside: bool,
    script: Option<Script>,
}

/// The file without what may come before its first brace, if it is RTF.
pub(super) fn body(bytes: &[u8]) -> Option<&[u8]> {
    let body = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii_start();
    body.starts_with(b"{\\rtf").then_some(body)
}

pub(super) fn read(body: &[u8], writer: &mut Writer) -> Result<(), Cause> {
    let mut document = super::parse(&mend(body)?, Format::Rtf)?;
    let mut extras = Extras::default();
    document.notes.retain(|note| {
        let text = Renderer::default().blocks(&note.blocks);
        let aside = text.split_once(ASIDE_MARK);
        aside.inspect(|(kind, text)| extras.add_aside(kind, text)).is_none()
    });
    prose::write(document, extras, |asset| Ok(asset.bytes), writer)
}

fn mend(body: &[u8]) -> Result<Vec<u8>, Cause> {
    let (mut mended, mut author) = (Vec::with_capacity(body.len()), Vec::new());
    let (mut state, mut outer, mut follows_unicode) = (State::default(), Vec::new(), false);
    let mut rest = body;
    for (token, raw) in tokens(body) {
        rest = &rest[raw.len()..];
        let is_text = match token {
            Token::Word(word, _) => CHARACTERS.contains(&word),
            Token::Escape | Token::Text => true,
            Token::Open | Token::Close | Token::Star => false,
        };
        // The text after `\u` is for readers that know no Unicode.
        let is_stand_in = std::mem::replace(&mut follows_unicode, matches!(token, Token::Word("u", _)));
        let mut replacement = None;
        match token {
            Token::Open => outer.push(state),
            Token::Close => state = outer.pop().unwrap_or_default(),
            _ if state.is_dropped || is_text && state.is_deleted => continue,
            _ if state.is_author => author.extend(raw),
            Token::Word("footnote" | "pict", _) if state.is_deleted => {
                state.is_dropped = true;
                continue;
            }
            Token::Word("deleted", is_on) => state.is_deleted = is_on,
            Token::Word("plain", _) => (state.is_deleted, state.script) = (false, None),
            Token::Word("super", is_on) => state.script = is_on.then_some(Script::Super),
            Token::Word("sub", is_on) => state.script = is_on.then_some(Script::Sub),
            Token::Word("nosupersub", _) => state.script = None,
            Token::Word("footnote" | "pict" | "fldinst", _) if state.script.is_some() => state.script = None,
            Token::Word("atnauthor", _) => (state.is_author, author) = (true, b" by ".into()),
            Token::Word("annotation", _) => {
                state = State::default();
                replacement =
                    Some([b"\\footnote {\\plain Comment", &std::mem::take(&mut author)[..], b": }"].concat());
            }
            Token::Word(word, _) if ASIDES.contains(&word) => {
                let kind = if word.starts_with('h') { "Header" } else { "Footer" };
                state.is_aside = true;
                replacement =
                    Some(format!("\\footnote {{\\plain {kind}{}}}", unicode(&ASIDE_MARK.to_string())).into());
            }
            Token::Word("cell", _) if state.is_aside => replacement = Some(b"\\tab ".into()),
            Token::Word("fldinst", _) if is_ruby(rest) => replacement = Some(b"\\result ".into()),
            Token::Text if !is_stand_in => {
                let shifted = state
                    .script
                    .and_then(|script| script.apply(&str::from_utf8(raw).ok()?.replace(['\r', '\n'], "")));
                replacement = shifted.map(|text| unicode(&text).into());
            }
            _ => {}
        }
        mended.extend(replacement.as_deref().unwrap_or(raw));
    }
    // Some programs lose count of their braces.
    if outer.is_empty() || body.trim_ascii_end().ends_with(b"}") { Ok(mended) } else { Err(Cause::CutOff) }
}

/// Whether the instruction of a field is [`super::render::RUBY_FIELD`]. It must then be let through as text.
fn is_ruby(instruction: &[u8]) -> bool {
    let first_text = tokens(instruction)
        .take(40)
        .find(|(token, raw)| matches!(token, Token::Text) && !raw.trim_ascii().is_empty());
    first_text.is_some_and(|(_, raw)| raw.trim_ascii() == b"EQ")
        && memchr::memmem::find(&instruction[..instruction.len().min(400)], b"* jc").is_some()
}

fn unicode(text: &str) -> String {
    let escapes: String = text.encode_utf16().map(|unit| format!("\\u{}", unit as i16)).collect();
    format!("{{\\uc0{escapes}}}")
}

/// Each with its bytes.
fn tokens(mut rest: &[u8]) -> impl Iterator<Item = (Token<'_>, &[u8])> {
    from_fn(move || {
        let (token, len) = match rest {
            [] => return None,
            [b'{', ..] => (Token::Open, 1),
            [b'}', ..] => (Token::Close, 1),
            [b'\\', b'*', ..] => (Token::Star, 2),
            [b'\\', b'\'', ..] => (Token::Escape, 4),
            [b'\\', letter, ..] if letter.is_ascii_alphabetic() => control_word(rest),
            [b'\\', ..] => (Token::Escape, 2),
            _ => (Token::Text, memchr::memchr3(b'{', b'}', b'\\', rest).unwrap_or(rest.len())),
        };
        let raw;
        (raw, rest) = rest.split_at(len.min(rest.len()));
        Some((token, raw))
    })
}

/// With its length.
fn control_word(bytes: &[u8]) -> (Token<'_>, usize) {
    let end_of = |start: usize, is_part: fn(&u8) -> bool| {
        start + bytes[start..].iter().take_while(|it| is_part(it)).count()
    };
    let name_end = end_of(1, u8::is_ascii_alphabetic);
    let end = end_of(name_end + usize::from(bytes.get(name_end) == Some(&b'-')), u8::is_ascii_digit);
    let text = |bytes| str::from_utf8(bytes).unwrap_or_default();
    let (name, parameter) = (text(&bytes[1..name_end]), text(&bytes[name_end..end]));
    let binary_len = if name == "bin" { parameter.parse().unwrap_or(0) } else { 0 };
    let len = end + usize::from(bytes.get(end) == Some(&b' '));
    (Token::Word(name, parameter != "0"), len.saturating_add(binary_len))
}
