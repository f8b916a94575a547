//! A response's `input`. A thought, a text and each call are items of their own here, and one message to the engine.

use bezel_engine::{Message, Part, Role, ToolCall};
use serde_json::{Value, json};

use super::NO_STATE;
use super::tools::Tools;
use crate::api::content::{File, Reader, message_of, not_fetched, paragraphs};
use crate::api::failure::{Failure, Result};
use crate::api::fields::Fields;
use crate::api::openai::{self, Speaker};
use crate::ask::Conversation;

pub(super) fn take_items(body: &mut Fields, reader: &Reader) -> Result<Vec<Fields>> {
    if !body.peek("input").is_string() {
        return reader.turns(body, "input");
    }
    let mut message = json!({ "role": "user" });
    message["content"] = body.value("input");
    Ok(vec![Fields::of(message, "input".into())?])
}

pub(super) fn read(
    instructions: Option<String>,
    items: Vec<Fields>,
    tools: &Tools,
    reader: &mut Reader,
) -> Result<Conversation> {
    let mut history = History::default();
    history.system.extend(instructions.filter(|text| !text.is_empty()).map(Part::Text));
    for item in items {
        history.add(item, tools, reader)?;
    }
    history.end_answer();
    let system = (!history.system.is_empty()).then(|| message_of(Role::System, history.system));
    Ok(Conversation::new(system.into_iter().chain(history.messages).collect()))
}

#[derive(Default)]
struct History {
    /// The instructions and the system messages at the start, for Gemma's one system turn.
    system: Vec<Part>,
    messages: Vec<Message>,
    /// The assistant's latest items.
    answer: Option<Answer>,
}

#[derive(Default)]
struct Answer {
    thought: String,
    parts: Vec<Part>,
    calls: Vec<ToolCall>,
}

impl History {
    fn add(&mut self, mut item: Fields, tools: &Tools, reader: &mut Reader) -> Result<()> {
        let untyped = if item.peek("role").is_null() { "item_reference" } else { "message" };
        let kind: Option<String> = item.take("type")?;
        match kind.as_deref().unwrap_or(untyped) {
            "message" => self.add_message(&mut item, reader)?,
            "reasoning" => self.answer.get_or_insert_default().thought += &thought(&mut item)?,
            kind @ ("function_call" | "custom_tool_call") => {
                let call = tools.read_call(&mut item, kind == "custom_tool_call")?;
                self.answer.get_or_insert_default().calls.push(call);
            }
            "function_call_output" | "custom_tool_call_output" => {
                let parts = paragraphs(reader.content(&mut item, "output", Role::Tool, part)?);
                self.push(Message::tool_result(item.require::<String>("call_id")?, parts));
            }
            "item_reference" => return Err(Failure::unsupported(item.place(), NO_STATE)),
            other => return Err(item.wrong_type(other, "message, reasoning, or a call or its output")),
        }
        item.finish()
    }

    fn add_message(&mut self, item: &mut Fields, reader: &mut Reader) -> Result<()> {
        let role = item.require::<Speaker>("role")?.into();
        let parts = reader.content(item, "content", role, part)?;
        match role {
            Role::Tool => {
                return Err(Failure::invalid(item.place(), "send a result as a function_call_output"));
            }
            Role::Assistant => self.answer.get_or_insert_default().parts.extend(parts),
            Role::System if self.messages.is_empty() && self.answer.is_none() => self.system.extend(parts),
            _ => self.push(message_of(role, parts)),
        }
        Ok(())
    }

    fn push(&mut self, message: Message) {
        self.end_answer();
        self.messages.push(message);
    }

    fn end_answer(&mut self) {
        if let Some(Answer { thought, parts, calls }) = self.answer.take() {
            self.messages
                .push(message_of(Role::Assistant, parts).with_thought(thought).with_tool_calls(calls));
        }
    }
}

/// Its own words, or else their summary. One that another server encrypted has neither.
fn thought(item: &mut Fields) -> Result<String> {
    let (content, summary) = (item.list("content")?, item.list("summary")?);
    let parts = if content.is_empty() { summary } else { content };
    parts.into_iter().map(|mut part| part.require::<String>("text")).collect()
}

fn part(reader: &mut Reader, kind: &str, part: &mut Fields) -> Result<Part> {
    let param = part.place().to_owned();
    let file = match kind {
        "input_text" | "output_text" | "text" => return reader.text(part.require("text")?).map(Part::Text),
        "refusal" => return reader.text(part.require("refusal")?).map(Part::Text),
        "input_image" => match part.value("image_url") {
            Value::String(url) => reader.linked(&url, File::Picture, &param)?,
            _ => return Err(not_fetched(&param)),
        },
        "input_file" => openai::read_file(reader, part, &param)?,
        "input_audio" => openai::read_sound(reader, part)?,
        _ => {
            return Err(
                part.wrong_type(kind, "input_text, output_text, input_image, input_file or input_audio")
            );
        }
    };
    Ok(Part::Attachment(openai::with_detail(file, part.take("detail")?)))
}
