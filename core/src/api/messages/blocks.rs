//! Anthropic's messages. Calls and results are blocks within them.

use bezel_engine::{Attachment, Message, Part, Partial, Role, ToolCall};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::content::{File, Reader, message_of, not_fetched, paragraphs};
use crate::api::failure::Result;
use crate::api::fields::Fields;
use crate::ask::Conversation;

/// Claude Code starts its system prompt with such a block. It changes with each request, which would cost the cache.
const BILLING_HEADER: &str = "x-anthropic-billing-header:";

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Speaker {
    System,
    User,
    Assistant,
}

/// One of Anthropic's messages, taken apart.
#[derive(Default)]
struct Turn {
    results: Vec<Message>,
    thought: String,
    parts: Vec<Part>,
    calls: Vec<ToolCall>,
}

pub(super) fn take_system(body: &mut Fields, reader: &mut Reader) -> Result<Option<Message>> {
    if [Value::Null, json!(""), json!([])].contains(body.peek("system")) {
        return Ok(None);
    }
    let mut parts = reader.content(body, "system", Role::System, part)?;
    let is_header = |text: &str| text.starts_with(BILLING_HEADER) && !text.trim_end().contains('\n');
    parts.retain(|part| !matches!(part, Part::Text(text) if is_header(text)));
    Ok((!parts.is_empty()).then(|| message_of(Role::System, parts)))
}

pub(super) fn read(system: Option<Message>, turns: Vec<Fields>, reader: &mut Reader) -> Result<Conversation> {
    let mut conversation = Conversation::new(Vec::from_iter(system));
    let last = turns.len() - 1;
    for (index, mut fields) in turns.into_iter().enumerate() {
        let role = match fields.require("role")? {
            Speaker::System => Role::System,
            Speaker::User => Role::User,
            Speaker::Assistant => Role::Assistant,
        };
        let Turn { results, thought, parts, calls } = turn(&mut fields, role, reader)?;
        fields.finish()?;
        let has_only_results = !results.is_empty() && parts.is_empty() && calls.is_empty();
        conversation.messages.extend(results);
        if role == Role::Assistant && index == last && calls.is_empty() {
            // The caller has begun the answer.
            let text =
                if let Some(Part::Text(text)) = paragraphs(parts).pop() { text } else { String::new() };
            conversation.resume = (!text.is_empty()).then_some(Partial { thought, text });
        } else if !has_only_results {
            conversation.messages.push(message_of(role, parts).with_thought(thought).with_tool_calls(calls));
        }
    }
    Ok(conversation)
}

fn turn(message: &mut Fields, role: Role, reader: &mut Reader) -> Result<Turn> {
    let mut turn = Turn::default();
    if message.peek("content").as_array().is_none_or(Vec::is_empty) {
        turn.parts = reader.content(message, "content", role, part)?;
        return Ok(turn);
    }
    for mut block in message.list("content")? {
        match block.peek("type").as_str() {
            Some("thinking") => turn.thought += &block.require::<String>("thinking")?,
            // Only Anthropic can read it.
            Some("redacted_thinking") => {}
            Some("tool_use") => {
                let (id, name): (String, String) = (block.require("id")?, block.require("name")?);
                turn.calls.push(ToolCall::new(id, name, block.require("input")?));
            }
            Some("tool_result") => turn.results.push(result(&mut block, reader)?),
            _ => turn.parts.push(reader.part(block, role, part)?),
        }
    }
    Ok(turn)
}

fn result(block: &mut Fields, reader: &mut Reader) -> Result<Message> {
    let mut parts = reader.content(block, "content", Role::Tool, part)?;
    // Gemma's results have no such flag.
    if block.flag("is_error")? {
        parts.insert(0, Part::Text("The tool failed.".into()));
    }
    Ok(Message::tool_result(block.require::<String>("tool_use_id")?, paragraphs(parts)))
}

fn part(reader: &mut Reader, kind: &str, block: &mut Fields) -> Result<Part> {
    match kind {
        "text" => reader.text(block.require("text")?).map(Part::Text),
        "image" => source(reader, block, File::Picture).map(Part::Attachment),
        "document" => {
            let title: Option<String> = block.take("title")?;
            source(reader, block, File::Any { name: title.as_deref() }).map(Part::Attachment)
        }
        _ => Err(block.wrong_type(kind, "text, image, document, thinking, tool_use or tool_result")),
    }
}

fn source(reader: &mut Reader, block: &mut Fields, file: File) -> Result<Attachment> {
    let (mut source, param) = (block.object("source")?, block.place());
    match &*source.require::<String>("type")? {
        "base64" => reader.encoded(&source.require::<String>("data")?, file, param),
        "text" => reader.attachment(source.require::<String>("data")?.as_bytes(), file, param),
        "url" => reader.linked(&source.require::<String>("url")?, file, param),
        "file" => Err(not_fetched(param)),
        other => Err(source.wrong_type(other, "base64 or text")),
    }
}
