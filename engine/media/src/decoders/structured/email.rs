//! An email, a mailbox of several, or a web page saved as MHTML, which is an email in form.

use std::borrow::Cow;

use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::mailbox::mbox::MessageIterator;
use mail_parser::{Addr, Encoding, HeaderValue, Message, MessageParser, MessagePart, MimeHeaders, PartType};

use super::html::{self, Links};
use super::markdown::one_line;
use super::{Identity, Writer};
use crate::decoders::text;
use crate::error::Cause;

/// Headers that only a program writes. A note with none of them loses nothing by staying plain text.
const TELLING: [&str; 7] = [
    "arc-seal",
    "content-transfer-encoding",
    "delivered-to",
    "dkim-signature",
    "message-id",
    "mime-version",
    "return-path",
];

/// How the names of headers begin that a mail program does not show. All others are kept.
const TECHNICAL: [&str; 22] = [
    "accept-language",
    "arc-",
    "authentication-",
    "autocrypt",
    "content-",
    "delivered-to",
    "dkim-",
    "domainkey-",
    "errors-to",
    "feedback-id",
    "in-reply-to",
    "list-",
    "message-id",
    "mime-version",
    "msip_",
    "precedence",
    "received",
    "references",
    "return-path",
    "thread-",
    "user-agent",
    "x-",
];

const SMIME: Cause = Cause::Convertible(
    "an encrypted or sealed email",
    "Open it in your mail program, and attach its text or a PDF of it",
);

/// The headers that tell may come after the start.
pub(super) fn may_begin(start: &str) -> bool {
    let start = start.trim_start_matches('\u{feff}');
    let whole_lines = start.trim_end_matches(|it| it != '\n');
    let has_body = whole_lines.lines().any(str::is_empty);
    headers(whole_lines).is_some_and(|it| are_telling(&it) || !has_body && it.iter().any(is_of_mail))
}

/// A text that is no email gives `None`.
pub(super) fn read(bytes: &[u8], writer: &mut Writer) -> Result<Option<Identity>, Cause> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 18)]);
    if !headers(&start).is_some_and(|headers| are_telling(&headers)) {
        return Ok(None);
    }
    let parser = MessageParser::default();
    if bytes.starts_with(b"From ") {
        for (number, stored) in (1..).zip(MessageIterator::new(bytes)) {
            let stored = stored?;
            writer.begin_section(&format!("Message {number}"));
            match parser.parse(stored.contents()) {
                Some(message) => write_message(&message, writer)?,
                None => writer.text(&String::from_utf8_lossy(stored.contents()))?,
            }
        }
        return Ok(Some(Identity::of("application/mbox")));
    }
    let Some(message) = parser.parse(bytes) else { return Ok(None) };
    if let Some(page) = saved_page(&message) {
        let source = html::source(&contents(&message, page), charset(page));
        let markup = html::write_page(&source, writer)?;
        return Ok(Some(Identity { mime: "multipart/related", markup }));
    }
    if message.parts.first().is_some_and(is_sealed) {
        return Err(SMIME);
    }
    write_message(&message, writer)?;
    Ok(Some(Identity::of("message/rfc822")))
}

/// The names in lower case and the values of the headers that a text begins with, if it does.
fn headers(text: &str) -> Option<Vec<(String, &str)>> {
    let mut lines = text.lines().peekable();
    // A mailbox's first line. Git's patches have one too, with this date, and are best left as they are.
    lines.next_if(|line| line.starts_with("From ") && !line.ends_with("Mon Sep 17 00:00:00 2001"));
    let mut headers = Vec::new();
    for line in lines.take_while(|line| !line.is_empty()) {
        if !line.starts_with([' ', '\t']) || headers.is_empty() {
            let (name, value) = line.split_once(':')?;
            if !name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it)) {
                return None;
            }
            headers.push((name.to_ascii_lowercase(), value));
        }
    }
    Some(headers)
}

fn are_telling(headers: &[(String, &str)]) -> bool {
    let is_encoded = |(name, value): &(String, &str)| name == "content-type" || value.contains(" =?");
    let has_parts = |(name, value): &(String, &str)| name == "content-type" && value.contains("multipart/");
    headers.iter().any(|header| TELLING.contains(&header.0.as_str()) || has_parts(header))
        || headers.iter().any(is_of_mail) && headers.iter().any(is_encoded)
}

fn is_of_mail((name, _): &(String, &str)) -> bool {
    matches!(name.as_str(), "from" | "to" | "subject" | "received") || name.starts_with("x-")
}

fn saved_page<'a>(message: &'a Message) -> Option<&'a MessagePart<'a>> {
    let page = message.parts.iter().find(|part| part.is_text_html())?;
    (message.to().is_none() && page.content_location().is_some()).then_some(page)
}

fn is_sealed(part: &MessagePart) -> bool {
    subtype(part).ends_with("pkcs7-mime") || subtype(part) == "encrypted"
}

fn write_message(message: &Message, writer: &mut Writer) -> Result<(), Cause> {
    let mut lines = Vec::new();
    for header in message.parts.first().map_or(&[][..], |part| &part.headers) {
        let name = header.name().to_ascii_lowercase();
        if name == "received" {
            writer.note("Left out: the technical headers, such as the route that it took.");
        }
        if !TECHNICAL.iter().any(|start| name.starts_with(start)) {
            let raw = message.raw_message.get(header.offset_start as usize..header.offset_end as usize);
            let value = header_text(&header.value, raw.unwrap_or_default());
            lines.push(format!("{}: {}", header.name(), one_line(&value)));
        }
    }
    writer.text(&lines.join("\n"))?;

    // The HTML is what its reader saw: the plain alternative may only say to open that.
    let part = |&id: &u32| message.part(id);
    let body = if message.html_body.is_empty() { &message.text_body } else { &message.html_body };
    for part in body.iter().filter_map(part) {
        match &part.body {
            PartType::Html(_) => {
                let page = html::convert(&html::source(&contents(message, part), charset(part)), Links::Kept);
                writer.leave_out_figures(page.figures);
                writer.text(&page.markdown)?;
            }
            PartType::Text(_) => writer.text(&plain_text(message, part))?,
            _ => {}
        }
    }
    for (number, id) in (1..).zip(&message.attachments) {
        let Some(part) = part(id) else { continue };
        if subtype(part).ends_with("-signature") || part.is_text() && body.contains(id) {
            continue;
        }
        let subject = part.message().and_then(Message::subject);
        let name = part.attachment_name().or(subject).map_or(format!("attachment {number}"), String::from);
        writer.text(&format!("Attachment: {}", one_line(&name)))?;
        match &part.body {
            PartType::Text(text) if charset(part).is_some() => writer.file(&name, text.as_bytes())?,
            _ => writer.file(&name, &contents(message, part))?,
        }
    }
    Ok(())
}

fn header_text(value: &HeaderValue, raw: &[u8]) -> String {
    let address = |it: &Addr| match (it.name(), it.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().into(),
    };
    let is_encoded = raw.windows(2).any(|pair| pair == b"=?");
    match value {
        HeaderValue::Address(list) if is_encoded => list.iter().map(address).collect::<Vec<_>>().join(", "),
        HeaderValue::Text(text) if is_encoded => text.to_string(),
        HeaderValue::TextList(list) if is_encoded => list.join(", "),
        _ => text::encoding(raw).decode(raw).0.into(),
    }
}

fn plain_text(message: &Message, part: &MessagePart) -> String {
    let text = part.text_contents().unwrap_or_default();
    // The parser takes a text that declares no encoding for UTF-8.
    if !text.contains('\u{fffd}') {
        return text.into();
    }
    let bytes = contents(message, part);
    text::encoding(&bytes).decode(&bytes).0.into()
}

/// A part's bytes as its sender had them, where the parser has turned them into UTF-8 or a message.
fn contents<'a>(message: &'a Message, part: &'a MessagePart) -> Cow<'a, [u8]> {
    let raw = message.raw_message.get(part.offset_body as usize..part.offset_end as usize);
    let decoded = raw.filter(|_| !part.is_binary()).and_then(|raw| match part.encoding {
        Encoding::None => Some(raw.into()),
        Encoding::QuotedPrintable => quoted_printable_decode(raw).map(Cow::Owned),
        Encoding::Base64 => base64_decode(raw).map(Cow::Owned),
    });
    decoded.unwrap_or(part.contents().into())
}

fn charset<'a>(part: &'a MessagePart) -> Option<&'a str> {
    part.content_type()?.attribute("charset")
}

fn subtype<'a>(part: &'a MessagePart) -> &'a str {
    part.content_type().and_then(|it| it.subtype()).unwrap_or_default()
}
