//! A request's messages. Pictures and sounds come in the body itself: no address is fetched, and no path read.

use bezel_engine::{self as engine, Attachment, AttachmentKind, Cancel, MediaErrorKind, ModelInfo};
use data_url::DataUrl;
use data_url::forgiving_base64::{self, InvalidBase64};
use serde::Deserialize;
use serde_json::Value;

use super::failure::{Failure, Result};
use super::question::{Rest, refuse_the_rest};
use crate::ask::{self, Detail, Refusal};

const MOST_ATTACHMENTS: usize = 64;

#[derive(Deserialize)]
#[serde(expecting = "a message")]
pub(super) struct Message {
    role: Role,
    content: Value,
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
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields, expecting = "a part with a type")]
enum Part {
    Text { text: String },
    ImageUrl { image_url: Image },
    InputAudio { input_audio: Audio },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a url")]
struct Image {
    url: String,
    detail: Option<Level>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Low,
    Auto,
    High,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with data")]
struct Audio {
    data: String,
    /// The bytes themselves say what they are.
    #[serde(rename = "format")]
    _format: Option<String>,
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
        refuse_the_rest(place, &message.rest)?;
        let role = match message.role {
            Role::System => engine::Role::System,
            Role::User => engine::Role::User,
            Role::Assistant => engine::Role::Assistant,
        };
        match message.content {
            Value::String(text) => Ok(engine::Message::text(role, self.text(text)?)),
            Value::Array(parts) if !parts.is_empty() => {
                let numbered = parts.into_iter().enumerate();
                let parts =
                    numbered.map(|(index, part)| self.part(part, role, &format!("{place}content[{index}]")));
                Ok(engine::Message::new(role, parts.collect::<Result<_>>()?))
            }
            _ => Err(Failure::invalid(&format!("{place}content"), "give a string or a list of parts")),
        }
    }

    fn part(&mut self, part: Value, role: engine::Role, param: &str) -> Result<engine::Part> {
        match serde_json::from_value(part).map_err(|cause| Failure::invalid(param, cause))? {
            Part::Text { text } => self.text(text).map(engine::Part::Text),
            _ if role != engine::Role::User => {
                Err(Failure::invalid(param, "only a user's message takes attachments"))
            }
            Part::ImageUrl { image_url: Image { url, detail } } => {
                let url = DataUrl::process(&url).map_err(|_| {
                    Failure::invalid(
                        param,
                        "Bezel fetches no address and reads no file: send data:image/png;base64,…",
                    )
                })?;
                let picture = self.attachment(bytes_of(&url), AttachmentKind::Image, param)?;
                let detail = match detail {
                    Some(Level::Low) => Detail::LOWEST,
                    Some(Level::High) => Detail::HIGHEST,
                    Some(Level::Auto) | None => Detail::Preset,
                };
                Ok(engine::Part::Attachment(detail.apply(picture)))
            }
            Part::InputAudio { input_audio: Audio { data, .. } } => {
                let decoded = match DataUrl::process(&data) {
                    Ok(url) => bytes_of(&url),
                    Err(_) => forgiving_base64::decode_to_vec(data.as_bytes()),
                };
                self.attachment(decoded, AttachmentKind::Audio, param).map(engine::Part::Attachment)
            }
        }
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
        kind: AttachmentKind,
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
        let name = if kind == AttachmentKind::Image { "the picture" } else { "the sound" };
        // Before decoding, so that no caller can start ffmpeg or the PDF reader.
        if let Some(other) = AttachmentKind::of(&bytes).filter(|&found| found != kind) {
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

fn bytes_of(url: &DataUrl) -> std::result::Result<Vec<u8>, InvalidBase64> {
    url.decode_to_vec().map(|(bytes, _fragment)| bytes)
}
