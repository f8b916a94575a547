//! Saved web pages.

mod convert;
mod styles;
mod table;

use encoding_rs::{Encoding, ISO_2022_JP, UTF_8};

pub(super) use self::convert::{Links, convert};
use super::{Identity, Writer};
use crate::decoders::text;
use crate::error::Cause;
use crate::limits::MAX_TEXT_BYTES;

/// How far in a page may declare its encoding. Programs that save pages put much before it.
const HEAD_BYTES: usize = 1 << 16;

/// A comment may last beyond the start.
pub(super) fn may_begin(start: &str) -> bool {
    after_prologue(start).is_none_or(is_page)
}

/// A text that is no page gives `None`.
pub(super) fn read(bytes: &[u8], writer: &mut Writer) -> Result<Option<Identity>, Cause> {
    let source = source(bytes, None);
    if !after_prologue(&source).is_some_and(is_page) {
        return Ok(None);
    }
    Ok(Some(Identity { mime: "text/html", markup: write_page(&source, writer)? }))
}

/// Gives the markup that may be asked for in the text's place.
pub(super) fn write_page(source: &str, writer: &mut Writer) -> Result<Option<String>, Cause> {
    let page = convert(source, Links::Dropped);
    let markup = (source.len() <= MAX_TEXT_BYTES).then(|| source.trim_end().replace("\r\n", "\n"));
    if page.markdown.is_empty() {
        writer.note("The page has no text of its own, so its source was read.");
        return writer.text(&markup.ok_or(Cause::TooMuchText)?).map(|()| None);
    }
    if !page.markdown.contains(&page.title) {
        writer.text(&format!("Title: {}", page.title))?;
    }
    writer.text(&page.markdown)?;
    writer.leave_out_figures(page.figures);
    if page.has_code {
        writer.note("Left out: the page's scripts and styles.");
    }
    if page.has_hidden_text {
        writer.note("Left out: text that the page hides.");
    }
    Ok(markup)
}

/// `sent_as` is the encoding that came with the page, which counts for more than the one in it.
pub(super) fn source(bytes: &[u8], sent_as: Option<&str>) -> String {
    let sent_as = sent_as.and_then(|name| Encoding::for_label(name.as_bytes()));
    let declared = sent_as.or_else(|| declared_encoding(&bytes[..bytes.len().min(HEAD_BYTES)]));
    let encoding = match declared {
        Some(encoding) if encoding == ISO_2022_JP => encoding,
        // An editor that saves a page as UTF-8 leaves its declaration as it was.
        Some(encoding) if encoding.output_encoding() != UTF_8 && str::from_utf8(bytes).is_err() => encoding,
        _ => text::encoding(bytes),
    };
    encoding.decode(bytes).0.into()
}

fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(head).to_ascii_lowercase();
    let mut tags = head.split('<').filter(|tag| tag.starts_with("meta") || tag.starts_with("?xml"));
    tags.find_map(|tag| {
        let (_, value) = tag.split_once("charset").or_else(|| tag.split_once("encoding"))?;
        let value = value.trim_start_matches([' ', '=', '"', '\'']);
        Encoding::for_label(value.split(['"', '\'', ' ', ';', '/', '>']).next()?.as_bytes())
    })
}

/// What follows the comments and the XML declaration, unless the text ends in one of them.
fn after_prologue(mut text: &str) -> Option<&str> {
    loop {
        text = text.trim_start();
        let marks = [("<!--", "-->"), ("<?xml", "?>")];
        let Some((_, end)) = marks.iter().find(|(start, _)| text.starts_with(start)) else {
            return Some(text);
        };
        text = text.split_once(end)?.1;
    }
}

/// Components and Markdown begin with other tags than a page does, and a template shows its language early.
fn is_page(text: &str) -> bool {
    let start: String = text.chars().take(512).collect();
    let tag = start.strip_prefix('<').and_then(|tag| tag.split([' ', '\t', '\r', '\n', '>']).next());
    let begins_page = match tag.unwrap_or_default() {
        "html" | "HTML" | "Html" | "head" | "HEAD" | "body" | "BODY" | "meta" | "META" | "title"
        | "TITLE" => true,
        tag if tag.eq_ignore_ascii_case("!doctype") => {
            start[1 + tag.len()..].trim_start().to_ascii_lowercase().starts_with("html")
        }
        _ => false,
    };
    begins_page && !["<?php", "<?=", "<%", "{% ", "{{ "].iter().any(|mark| start.contains(mark))
}
