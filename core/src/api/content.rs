//! The texts and files of a request. Files come in the body itself: no address is fetched, and no path read.

use bezel_engine::{Attachment, AttachmentKind, Cancel, Error, MediaErrorKind, Message, Part, Role};
use data_url::DataUrl;
use data_url::forgiving_base64::{self, InvalidBase64};
use serde_json::Value;

use super::failure::{Failure, Result};
use super::fields::Fields;
use crate::ask::{self, Refusal};

const MOST_ATTACHMENTS: usize = 64;
const LONGEST_FILE_NAME: usize = 255;

/// Reads one dialect's part, whose `type` is given.
pub(super) type ReadPart = fn(&mut Reader, &str, &mut Fields) -> Result<Part>;

/// Holds all that one request sends to the limits.
pub(super) struct Reader {
    context: usize,
    cancel: Cancel,
    text_bytes: usize,
    attachments: usize,
    /// Of the message that is being read.
    role: Role,
}

impl Reader {
    pub fn new(context: usize, cancel: Cancel) -> Self {
        Self { context, cancel, text_bytes: 0, attachments: 0, role: Role::User }
    }

    /// The messages or items of a conversation.
    pub fn turns(&self, body: &mut Fields, name: &str) -> Result<Vec<Fields>> {
        match body.peek(name) {
            Value::Null => Err(body.missing(name)),
            Value::Array(list) if list.is_empty() => Err(Failure::invalid(name, "give at least one")),
            Value::Array(list) if list.len() > self.context => {
                Err(Refusal::FarTooLong { context: self.context }.into())
            }
            _ => body.list(name),
        }
    }

    /// A field that is a string or a list of parts. Only a result or an answer may have none.
    pub fn content(
        &mut self,
        owner: &mut Fields,
        name: &str,
        role: Role,
        read: ReadPart,
    ) -> Result<Vec<Part>> {
        let may_be_empty = matches!(role, Role::Assistant | Role::Tool);
        match owner.value(name) {
            Value::Null if may_be_empty => Ok(Vec::new()),
            Value::String(text) => Ok(vec![Part::Text(self.text(text)?)]),
            Value::Array(parts) if may_be_empty || !parts.is_empty() => {
                let parts = Fields::each(parts, &owner.param(name))?;
                parts.into_iter().map(|part| self.part(part, role, read)).collect()
            }
            _ => Err(Failure::invalid(&owner.param(name), "give a string or a list of parts")),
        }
    }

    pub fn part(&mut self, mut fields: Fields, role: Role, read: ReadPart) -> Result<Part> {
        self.role = role;
        let kind: String = fields.require("type")?;
        let part = read(self, &kind, &mut fields)?;
        fields.finish().map(|()| part)
    }

    pub fn text(&mut self, text: String) -> Result<String> {
        self.text_bytes += text.len();
        // As it is read, so that no later attachment is decoded in vain.
        ask::check_length(self.text_bytes, self.context)?;
        Ok(text)
    }

    /// From a `data:` URL.
    pub fn linked(&mut self, url: &str, file: File, param: &str) -> Result<Attachment> {
        let url = DataUrl::process(url).map_err(|_| not_fetched(param))?;
        self.attachment(&bytes_of(&url).map_err(not_base64(param))?, file, param)
    }

    /// From a `data:` URL, or base64 alone.
    pub fn encoded(&mut self, data: &str, file: File, param: &str) -> Result<Attachment> {
        let bytes = match DataUrl::process(data) {
            Ok(url) => bytes_of(&url),
            Err(_) => forgiving_base64::decode_to_vec(data.as_bytes()),
        };
        self.attachment(&bytes.map_err(not_base64(param))?, file, param)
    }

    pub fn attachment(&mut self, bytes: &[u8], file: File, param: &str) -> Result<Attachment> {
        if !matches!(self.role, Role::User | Role::Tool) {
            return Err(Failure::invalid(
                param,
                "only a user's message or a tool's result takes attachments",
            ));
        }
        self.attachments += 1;
        if self.attachments > MOST_ATTACHMENTS {
            let limit = format_args!("a request takes at most {MOST_ATTACHMENTS} attachments");
            return Err(Failure::invalid(param, limit));
        }
        let (name, kind) = match file {
            File::Picture => ("the picture", Some(AttachmentKind::Image)),
            File::Video => ("the video", Some(AttachmentKind::Video)),
            File::Sound => ("the sound", Some(AttachmentKind::Audio)),
            File::Any { name } => (name.unwrap_or("the file"), None),
        };
        // Before decoding, so that no reader is started for a file that would be refused.
        if let Some(other) = AttachmentKind::of(bytes).filter(|&found| kind.is_some_and(|kind| found != kind))
        {
            let other = format!("{other:?}").to_lowercase();
            return Err(Failure::invalid(param, format_args!("{name} holds {other} data")));
        }
        let name = format!("{name:.LONGEST_FILE_NAME$}");
        Attachment::from_bytes_with(name, bytes, &self.cancel).map_err(|error| match error.kind() {
            MediaErrorKind::Cancelled => Error::Cancelled.into(),
            // These are the machine's faults, and not the request's.
            MediaErrorKind::DiskFull | MediaErrorKind::OutOfMemory => Error::from(error).into(),
            _ => Failure::invalid(param, error),
        })
    }
}

/// What a part says that its bytes are.
#[derive(Clone, Copy)]
pub(super) enum File<'a> {
    Picture,
    Video,
    Sound,
    Any { name: Option<&'a str> },
}

/// With a blank line between texts. Agents send paragraphs as parts, which a template would run together.
pub(super) fn paragraphs(parts: Vec<Part>) -> Vec<Part> {
    let mut joined = Vec::new();
    for part in parts {
        match (joined.last_mut(), part) {
            (Some(Part::Text(before)), Part::Text(text)) => *before += &format!("\n\n{text}"),
            (_, part) => joined.push(part),
        }
    }
    joined
}

/// A message of these [`paragraphs`].
pub(super) fn message_of(role: Role, parts: Vec<Part>) -> Message {
    let mut parts = paragraphs(parts);
    match &mut parts[..] {
        [] => Message::text(role, ""),
        [Part::Text(text)] => Message::text(role, std::mem::take(text)),
        _ => Message::new(role, parts),
    }
}

pub(super) fn not_fetched(param: &str) -> Failure {
    Failure::invalid(param, "Bezel fetches no address and reads no file: send its data in base64")
}

fn not_base64(param: &str) -> impl FnOnce(InvalidBase64) -> Failure {
    move |cause| Failure::invalid(param, format_args!("it is not base64: {cause}"))
}

fn bytes_of(url: &DataUrl) -> std::result::Result<Vec<u8>, InvalidBase64> {
    url.decode_to_vec().map(|(bytes, _fragment)| bytes)
}
