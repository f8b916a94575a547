//! A conversation of Claude's: a list of `chat_messages`, which name their parents only in later exports.

use serde_json::Value;

use super::json::{list, text};
use super::tree::{Asset, Author, Conversation, Node};
use crate::chats::Part;

/// `None` if it is not Claude's.
pub(super) fn read(conversation: &Value) -> Option<Conversation> {
    let mut nodes: Vec<Node> = Vec::new();
    for (index, message) in conversation["chat_messages"].as_array()?.iter().enumerate() {
        let mut node = node(index, message);
        node.parent = match (message.get("parent_message_uuid"), nodes.last()) {
            (Some(parent), _) => parent.as_str().map(str::to_owned),
            // An answer after an answer is a second try.
            (None, Some(last)) if (last.author, node.author) == (Author::Model, Author::Model) => {
                last.parent.clone()
            }
            (None, last) => last.map(|last| last.id.clone()),
        };
        nodes.push(node);
    }
    Some(Conversation {
        uid: format!("claude:{}", conversation["uuid"].as_str()?),
        title: text(&conversation["name"]).to_owned(),
        pinned: conversation["is_starred"] == true,
        created: milliseconds(&conversation["created_at"]),
        updated: milliseconds(&conversation["updated_at"]),
        model: conversation["model"].as_str().unwrap_or("Claude").to_owned(),
        nodes,
        current: conversation["current_leaf_message_uuid"].as_str().map(str::to_owned),
    })
}

fn node(index: usize, message: &Value) -> Node {
    let mut node = Node {
        id: message["uuid"].as_str().map_or_else(|| index.to_string(), str::to_owned),
        author: match text(&message["sender"]) {
            "human" | "user" => Author::User,
            "assistant" => Author::Model,
            _ => Author::Hidden,
        },
        created: milliseconds(&message["created_at"]),
        assets: assets(message),
        ..Node::default()
    };
    for (index, block) in list(&message["content"]).iter().enumerate() {
        let Some(part) = part(index, block) else { continue };
        if let (Part::Thought { .. }, Some(start), Some(stop)) =
            (&part, milliseconds(&block["start_timestamp"]), milliseconds(&block["stop_timestamp"]))
        {
            node.thought_ms = node.thought_ms.saturating_add(u32::try_from(stop - start).unwrap_or_default());
        }
        node.parts.push(part);
    }
    // The earliest exports have only this. In later ones it repeats the blocks.
    if node.parts.is_empty() {
        node.parts.push_text(text(&message["text"]));
    }
    node
}

fn part(index: usize, block: &Value) -> Option<Part> {
    Some(match text(&block["type"]) {
        "thinking" => Part::Thought { text: text(&block["thinking"]).to_owned() },
        "tool_use" => Part::ToolCall {
            id: block["id"].as_str().map_or_else(|| index.to_string(), str::to_owned),
            name: text(&block["name"]).to_owned(),
            server: None,
            arguments: block["input"].to_string(),
        },
        "tool_result" => Part::ToolResult {
            call: text(&block["tool_use_id"]).to_owned(),
            text: result(&block["content"]),
            is_error: block["is_error"] == true,
            files: Vec::new(),
        },
        // Text, and voice notes.
        _ => Part::Text { text: block["text"].as_str().or(block["transcript"].as_str())?.to_owned() },
    })
}

/// A string, or a list of texts and of pages that a search found.
fn result(content: &Value) -> String {
    let fields = list(content).iter().flat_map(|item| ["title", "url", "text"].map(|key| text(&item[key])));
    [text(content)].into_iter().chain(fields).filter(|field| !field.is_empty()).collect::<Vec<_>>().join("\n")
}

/// An export has the text that Claude read of a document, and of a picture only the name.
fn assets(message: &Value) -> Vec<Asset> {
    let mut assets: Vec<Asset> = Vec::new();
    for file in list(&message["attachments"]).iter().chain(list(&message["files"])) {
        let content = file["extracted_content"].as_str().filter(|content| !content.is_empty());
        let name = match (text(&file["file_name"]), content) {
            ("", Some(_)) => "Pasted text",
            ("", None) => continue,
            (name, None) if assets.iter().any(|asset| asset.name == name && asset.text.is_some()) => continue,
            (name, _) => name,
        };
        // A document has no id, so its text serves as one.
        let id = content.map_or_else(|| format!("{} {}", message["uuid"], assets.len()), str::to_owned);
        assets.push(Asset { id, name: name.to_owned(), text: content.map(str::to_owned) });
    }
    assets
}

fn milliseconds(time: &Value) -> Option<i64> {
    Some(time.as_str()?.parse::<jiff::Timestamp>().ok()?.as_millisecond())
}
