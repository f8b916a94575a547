//! A chat completion's `messages`.

use bezel_engine::{Message, Part, Role};
use serde::Deserialize;
use serde_json::Value;

use crate::api::content::{File, Reader, message_of};
use crate::api::failure::Result;
use crate::api::fields::Fields;
use crate::api::openai::{self, Level, Speaker};
use crate::ask::{Conversation, OpenAiCall};

#[derive(Deserialize)]
#[serde(untagged, expecting = "give a URL, or an object with a url and a detail of low, auto or high")]
enum Link {
    Bare(String),
    Detailed { url: String, detail: Option<Level> },
}

pub(super) fn read(messages: Vec<Fields>, reader: &mut Reader) -> Result<Conversation> {
    messages.into_iter().map(|fields| message(fields, reader)).collect::<Result<_>>().map(Conversation::new)
}

fn message(mut fields: Fields, reader: &mut Reader) -> Result<Message> {
    let role = fields.require::<Speaker>("role")?.into();
    let id: String = fields.take("tool_call_id")?.unwrap_or_default();
    let calls: Vec<OpenAiCall> = fields.take("tool_calls")?.unwrap_or_default();
    // The second is Ollama's and OpenRouter's.
    let thoughts = [fields.value("reasoning_content"), fields.value("reasoning")];
    let message = match (role, fields.peek("content")) {
        (Role::Tool, Value::Object(_)) => Message::structured_tool_result(id, fields.require("content")?),
        (Role::Tool, _) => Message::tool_result(id, reader.content(&mut fields, "content", role, part)?),
        (_, Value::Array(_)) => Message::new(role, reader.content(&mut fields, "content", role, part)?),
        _ => message_of(role, reader.content(&mut fields, "content", role, part)?),
    };
    fields.finish()?;
    Ok(message
        .with_thought(thoughts.iter().find_map(Value::as_str).unwrap_or_default())
        .with_tool_calls(calls.into_iter().map(|OpenAiCall(call)| call).collect()))
}

fn part(reader: &mut Reader, kind: &str, part: &mut Fields) -> Result<Part> {
    let mut linked = |file| {
        let (url, detail) = match part.require(kind)? {
            Link::Bare(url) => (url, None),
            Link::Detailed { url, detail } => (url, detail),
        };
        reader.linked(&url, file, part.place()).map(|file| openai::with_detail(file, detail))
    };
    Ok(Part::Attachment(match kind {
        "image_url" => linked(File::Picture)?,
        "video_url" => linked(File::Video)?,
        "input_audio" => openai::read_sound(reader, part)?,
        "file" => openai::read_file(reader, &mut part.object("file")?, part.place())?,
        "text" => return reader.text(part.require("text")?).map(Part::Text),
        _ => return Err(part.wrong_type(kind, "text, image_url, video_url, input_audio or file")),
    }))
}
