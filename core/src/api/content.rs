//! A request's messages. Files come in the body itself: no address is fetched, and no path read.

use bezel_engine::{self as engine, Attachment, AttachmentKind, Cancel, MediaErrorKind, ModelInfo};
use data_url::DataUrl;
use data_url::forgiving_base64::{self, InvalidBase64};
use serde::Deserialize;
use serde_json::Value;

use super::extras::{Rest, screen};
use super::failure::{Failure, Result};
use crate::ask::{self, Detail, OpenAiCall, Refusal};

const MOST_ATTACHMENTS: usize = 64;
const LONGEST_FILE_NAME: usize = 255;

#[derive(Deserialize)]
#[serde(expecting = "a message")]
pub(super) struct Message {
    role: Role,
    #[serde(default)]
    content: Value,
    tool_calls: Option<Vec<OpenAiCall>>,
    tool_call_id: Option<String>,
    #[serde(default)]
    reasoning_content: Value,
    /// As Ollama and OpenRouter call it.
    #[serde(default)]
    reasoning: Value,
    #[serde(flatten)]
    rest: Rest,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    #[serde(alias = "developer")]
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", expecting = "a part with a type")]
enum Part {
    Text { text: String },
    ImageUrl { image_url: Link },
    VideoUrl { video_url: Link },
    InputAudio { input_audio: Audio },
    File { file: File },
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "give a URL, or an object with a url and a detail of low, auto or high")]
enum Link {
    Bare(String),
    Detailed { url: String, detail: Option<Level> },
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Low,
    Auto,
    High,
}

/// Its `format` is not read, since the bytes themselves say what they are.
#[derive(Deserialize)]
#[serde(expecting = "an object with data")]
struct Audio {
    data: String,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with file_data")]
struct File {
    file_data: Option<String>,
    filename: Option<String>,
}

pub(super) fn read(
    messages: Vec<Message>,
    model: &ModelInfo,
    cancel: &Cancel,
) -> Result<Vec<engine::Message>> {
    if messages.is_empty() {
        return Err(Failure::invalid("messages", "give at least one"));
    }
    if messages.len() > model.context {
        return Err(Refusal::FarTooLong { context: model.context }.into());
    }
    let mut reader = Reader { model, cancel, text_bytes: 0, attachments: 0 };
    let numbered = messages.into_iter().enumerate();
    numbered.map(|(index, message)| reader.message(message, &format!("messages[{index}]."))).collect()
}

struct Reader<'a> {
    model: &'a ModelInfo,
    cancel: &'a Cancel,
    text_bytes: usize,
    attachments: usize,
}

impl Reader<'_> {
    fn message(&mut self, message: Message, place: &str) -> Result<engine::Message> {
        screen(place, &message.rest)?;
        let role = match message.role {
            Role::System => engine::Role::System,
            Role::User => engine::Role::User,
            Role::Assistant => engine::Role::Assistant,
            Role::Tool => engine::Role::Tool,
        };
        let (is_result, id) = (role == engine::Role::Tool, message.tool_call_id.unwrap_or_default());
        let may_be_empty = is_result || role == engine::Role::Assistant;
        let read = match message.content {
            Value::Null if is_result => engine::Message::tool_result(id, Vec::new()),
            Value::Null if may_be_empty => engine::Message::text(role, ""),
            Value::Object(fields) if is_result => engine::Message::structured_tool_result(id, fields),
            Value::String(text) if is_result => {
                engine::Message::tool_result(id, vec![engine::Part::Text(self.text(text)?)])
            }
            Value::String(text) => engine::Message::text(role, self.text(text)?),
            Value::Array(parts) if may_be_empty || !parts.is_empty() => {
                let numbered = parts.into_iter().enumerate();
                let parts =
                    numbered.map(|(index, part)| self.part(part, role, &format!("{place}content[{index}]")));
                let parts = parts.collect::<Result<_>>()?;
                if is_result {
                    engine::Message::tool_result(id, parts)
                } else {
                    engine::Message::new(role, parts)
                }
            }
            _ => {
                return Err(Failure::invalid(&format!("{place}content"), "give a string or a list of parts"));
            }
        };
        let thought = message.reasoning_content.as_str().or(message.reasoning.as_str()).unwrap_or_default();
        let calls = message.tool_calls.into_iter().flatten().map(|OpenAiCall(call)| call);
        Ok(read.with_thought(thought).with_tool_calls(calls.collect()))
    }

    fn part(&mut self, part: Value, role: engine::Role, param: &str) -> Result<engine::Part> {
        let extras = part
            .as_object()
            .into_iter()
            .flatten()
            .filter(|&(name, _)| name != "type" && part["type"] != *name);
        screen(&format!("{param}."), extras)?;
        let attachment = match serde_json::from_value(part).map_err(|cause| Failure::invalid(param, cause))? {
            Part::Text { text } => return self.text(text).map(engine::Part::Text),
            _ if !matches!(role, engine::Role::User | engine::Role::Tool) => {
                return Err(Failure::invalid(
                    param,
                    "only a user's message or a tool's result takes attachments",
                ));
            }
            Part::ImageUrl { image_url } => {
                self.linked(image_url, "the picture", AttachmentKind::Image, param)?
            }
            Part::VideoUrl { video_url } => {
                self.linked(video_url, "the video", AttachmentKind::Video, param)?
            }
            Part::InputAudio { input_audio: Audio { data } } => {
                self.attachment(decoded(&data), "the sound", Some(AttachmentKind::Audio), param)?
            }
            Part::File { file: File { file_data: Some(data), filename } } => {
                let name = format!("{:.LONGEST_FILE_NAME$}", filename.as_deref().unwrap_or("the file"));
                self.attachment(decoded(&data), &name, None, param)?
            }
            Part::File { .. } => {
                return Err(Failure::invalid(param, "Bezel stores no files: send file_data"));
            }
        };
        Ok(engine::Part::Attachment(attachment))
    }

    fn linked(&mut self, link: Link, name: &str, kind: AttachmentKind, param: &str) -> Result<Attachment> {
        let (url, detail) = match link {
            Link::Detailed { url, detail: Some(Level::Low) } => (url, Detail::LOWEST),
            Link::Detailed { url, detail: Some(Level::High) } => (url, Detail::HIGHEST),
            Link::Detailed { url, .. } | Link::Bare(url) => (url, Detail::Preset),
        };
        let url = DataUrl::process(&url).map_err(|_| {
            Failure::invalid(param, "Bezel fetches no address and reads no file: send a data: URL in base64")
        })?;
        Ok(detail.apply(self.attachment(bytes_of(&url), name, Some(kind), param)?))
    }

    fn text(&mut self, text: String) -> Result<String> {
        self.text_bytes += text.len();
        // As it is read, so that no later attachment is decoded in vain.
        ask::check_length(self.text_bytes, self.model.context)?;
        Ok(text)
    }

    fn attachment(
        &mut self,
        decoded: std::result::Result<Vec<u8>, InvalidBase64>,
        name: &str,
        kind: Option<AttachmentKind>,
        param: &str,
    ) -> Result<Attachment> {
        self.attachments += 1;
        if self.attachments > MOST_ATTACHMENTS {
            return Err(Failure::invalid(
                param,
                format_args!("a request takes at most {MOST_ATTACHMENTS} attachments"),
            ));
        }
        let bytes =
            decoded.map_err(|cause| Failure::invalid(param, format_args!("it is not base64: {cause}")))?;
        // Before decoding, so that no reader is started for a file that would be refused.
        if let Some(other) =
            AttachmentKind::of(&bytes).filter(|&found| kind.is_some_and(|kind| found != kind))
        {
            let other = format!("{other:?}").to_lowercase();
            return Err(Failure::invalid(param, format_args!("{name} holds {other} data")));
        }
        Attachment::from_bytes_with(name, bytes, self.cancel).map_err(|error| match error.kind() {
            MediaErrorKind::Cancelled => engine::Error::Cancelled.into(),
            // These are the machine's faults, and not the request's.
            MediaErrorKind::DiskFull | MediaErrorKind::OutOfMemory => engine::Error::from(error).into(),
            _ => Failure::invalid(param, error),
        })
    }
}

/// A `data:` URL, or base64 alone.
fn decoded(data: &str) -> std::result::Result<Vec<u8>, InvalidBase64> {
    match DataUrl::process(data) {
        Ok(url) => bytes_of(&url),
        Err(_) => forgiving_base64::decode_to_vec(data.as_bytes()),
    }
}

fn bytes_of(url: &DataUrl) -> std::result::Result<Vec<u8>, InvalidBase64> {
    url.decode_to_vec().map(|(bytes, _fragment)| bytes)
}
