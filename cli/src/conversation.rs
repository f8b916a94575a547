//! The file that `ask --messages` reads.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use bezel_core::ask::OpenAiCall;
use bezel_engine::{Attachment, Message, Part, Role};
use serde::Deserialize;
use serde_json::{Map, Value};

/// Far more text than any context holds.
const MOST_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
struct Entry {
    role: RoleName,
    #[serde(default)]
    content: Value,
    tool_calls: Option<Vec<OpenAiCall>>,
    #[serde(alias = "reasoning")]
    reasoning_content: Option<String>,
    tool_call_id: Option<String>,
    /// Google's form, in which results come with their calls and in the same order.
    tool_responses: Option<Vec<Response>>,
}

#[derive(Deserialize)]
struct Response {
    response: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum RoleName {
    System,
    User,
    Assistant,
    Tool,
}

/// What a file holds decides how it is read, whichever of the three types names it.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Item {
    Text {
        text: String,
    },
    #[serde(alias = "audio", alias = "video")]
    Image {
        path: PathBuf,
    },
}

pub fn read(file: &Path) -> Result<Vec<Message>> {
    let folder = file.parent().unwrap_or(file);
    let messages = || {
        let entries: Vec<Entry> = serde_json::from_str(&read_text(File::open(file)?)?)?;
        ensure!(!entries.is_empty(), "it holds no messages");
        let mut messages = Vec::new();
        for (mut entry, number) in entries.into_iter().zip(1..) {
            let results = entry.tool_responses.take().into_iter().flatten();
            messages.push(message(entry, folder).map_err(|error| anyhow!("message {number}: {error}"))?);
            messages.extend(results.map(|result| Message::structured_tool_result("", result.response)));
        }
        Ok(messages)
    };
    messages().map_err(|error: anyhow::Error| anyhow!("{}: {error}", file.display()))
}

/// Before any is decoded.
pub fn check_file_count(count: usize) -> Result<()> {
    ensure!(
        count <= Message::MOST_FILES,
        "a message takes at most {} files, not {count}",
        Message::MOST_FILES
    );
    Ok(())
}

/// UTF-8, or what a byte order mark says: Windows PowerShell saves UTF-16.
pub fn read_text(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_BYTES, "it is larger than {} MB", MOST_BYTES >> 20);
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let advice = if cfg!(windows) { ". Save it as UTF-8, or run `chcp 65001` before piping it" } else { "" };
    ensure!(!is_malformed, "it is not {} text{advice}", encoding.name());
    Ok(text.into_owned())
}

fn message(entry: Entry, folder: &Path) -> Result<Message> {
    let Entry { role, content, tool_calls, reasoning_content, tool_call_id, .. } = entry;
    let role = match role {
        RoleName::System => Role::System,
        RoleName::User => Role::User,
        RoleName::Assistant => Role::Assistant,
        RoleName::Tool => Role::Tool,
    };
    let part = |item| match serde_json::from_value(item)? {
        Item::Text { text } => Ok(Part::Text(text)),
        Item::Image { path } => Ok(Part::Attachment(Attachment::open(folder.join(path))?)),
    };
    check_file_count(content.as_array().into_iter().flatten().filter(|item| item["type"] != "text").count())?;
    let parts = |items: Vec<Value>| items.into_iter().map(part).collect::<Result<Vec<_>>>();
    let id = tool_call_id.unwrap_or_default();
    let message = match (role, content) {
        (Role::Tool, Value::String(text)) => Message::tool_result(id, vec![Part::Text(text)]),
        (Role::Tool, Value::Array(items)) => Message::tool_result(id, parts(items)?),
        (Role::Tool, Value::Object(fields)) => Message::structured_tool_result(id, fields),
        (_, Value::String(text)) => Message::text(role, text),
        (_, Value::Array(items)) => Message::new(role, parts(items)?),
        (Role::Assistant, Value::Null) if tool_calls.is_some() => Message::assistant(""),
        _ => return Err(anyhow!("its content is neither a string nor a list")),
    };
    let calls = tool_calls.into_iter().flatten().map(|OpenAiCall(call)| call);
    Ok(message.with_thought(reasoning_content.unwrap_or_default()).with_tool_calls(calls.collect()))
}

#[test]
fn text_is_read_as_windows_saves_it_and_a_legacy_code_page_is_refused() {
    let utf16: Vec<u8> = "\u{feff}Привет".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in ["Привет".as_bytes(), "\u{feff}Привет".as_bytes(), &utf16] {
        assert_eq!(read_text(bytes).unwrap(), "Привет");
    }
    let from_cmd = encoding_rs::IBM866.encode("Привет").0;
    assert!(read_text(&from_cmd[..]).unwrap_err().to_string().starts_with("it is not UTF-8 text"));
}
