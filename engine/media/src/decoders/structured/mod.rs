//! Documents whose text has to be dug out of a structure: office files, web pages, email and notebooks.

mod email;
mod html;
mod markdown;
mod notebook;
mod office;
mod writer;

use self::writer::Writer;
use super::{Decoded, Sink, text};
use crate::error::Cause;
use crate::limits::MAX_MARKUP_BYTES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Structure {
    /// A ZIP package, a compound file or RTF.
    Office,
    WebPage,
    Email,
    Notebook,
}

/// What the whole of a file has shown it to be.
struct Identity {
    mime: &'static str,
    markup: Option<String>,
}

impl Identity {
    fn of(mime: &'static str) -> Self {
        Self { mime, markup: None }
    }
}

impl Structure {
    /// A guess from a file's start, which [`decode`] puts to the test.
    pub(super) fn of(start: &[u8]) -> Option<Self> {
        if office::has_signature(start) {
            return Some(Self::Office);
        }
        // Its parts may be binary.
        if email::may_begin(&String::from_utf8_lossy(start)) {
            return Some(Self::Email);
        }
        if !text::is_text(start) {
            return None;
        }
        let start = text::encoding(start).decode(start).0;
        if html::may_begin(&start) {
            Some(Self::WebPage)
        } else {
            notebook::may_begin(&start).then_some(Self::Notebook)
        }
    }
}

/// Sets `mime` to the file's true type. A text that only began like a structure is read as plain text.
pub(super) fn decode(
    structure: Structure,
    bytes: &[u8],
    mime: &mut &'static str,
    sink: Sink,
) -> Result<Decoded, Cause> {
    if structure != Structure::Office && bytes.len() > MAX_MARKUP_BYTES {
        return Err(Cause::TooMuchMarkup);
    }
    let mut writer = Writer::new(sink);
    let identity = match structure {
        Structure::Office => Some(Identity::of(office::read(bytes, &mut writer)?)),
        Structure::WebPage => html::read(bytes, &mut writer)?,
        Structure::Email => email::read(bytes, &mut writer)?,
        Structure::Notebook => notebook::read(bytes, &mut writer)?,
    };
    let Some(identity) = identity else {
        *mime = "text/plain";
        return text::decode(bytes).map(Decoded::text);
    };
    *mime = identity.mime;
    Ok(Decoded::Document { sections: writer.finish()?, markup: identity.markup })
}
