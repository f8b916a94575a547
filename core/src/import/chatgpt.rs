//! A conversation of ChatGPT's: a `mapping` of nodes, each of which names its parent and may hold a message.

use serde_json::Value;

use super::json::{list, text};
use super::markers;
use super::tree::{Asset, Author, Conversation, Node};
use crate::chats::{Ending, Part, markdown};

/// `None` if it is not ChatGPT's.
pub(super) fn read(conversation: &Value) -> Option<Conversation> {
    let nodes = conversation["mapping"].as_object()?.iter().map(|(id, it)| node(id, it)).collect();
    // The earliest exports have no id for a conversation.
    let ids = ["conversation_id", "id", "create_time"].map(|key| &conversation[key]);
    let id = ids.into_iter().find(|id| !id.is_null())?;
    Some(Conversation {
        uid: format!("chatgpt:{}", id.as_str().map_or_else(|| id.to_string(), str::to_owned)),
        title: text(&conversation["title"]).to_owned(),
        pinned: conversation["is_starred"] == true || !conversation["pinned_time"].is_null(),
        created: milliseconds(&conversation["create_time"]),
        updated: milliseconds(&conversation["update_time"]),
        model: "ChatGPT".to_owned(),
        nodes,
        current: conversation["current_node"].as_str().map(str::to_owned),
    })
}

fn node(id: &str, node: &Value) -> Node {
    let message = &node["message"];
    let (content, metadata) = (&message["content"], &message["metadata"]);
    let mut node = Node {
        id: id.to_owned(),
        parent: node["parent"].as_str().map(str::to_owned),
        created: milliseconds(&message["create_time"]),
        model: metadata["model_slug"].as_str().map(str::to_owned),
        ending: match text(&metadata["finish_details"]["type"]) {
            "max_tokens" => Some(Ending::Length),
            "interrupted" => Some(Ending::Stopped),
            _ => None,
        },
        ..Node::default()
    };
    let is_hidden = metadata["is_visually_hidden_from_conversation"] == true;
    let words = if is_hidden { String::new() } else { words(content) };
    let recipient = message["recipient"].as_str().filter(|&recipient| recipient != "all");
    node.author = Author::Model;
    match (text(&message["author"]["role"]), text(&content["content_type"]), recipient) {
        // Custom instructions and memories.
        (_, "user_editable_context" | "model_editable_context", _) => node.author = Author::Hidden,
        ("user", ..) if !is_hidden => {
            node.author = Author::User;
            node.parts.push_text(&words);
        }
        ("assistant", "thoughts", _) => node.parts.push_thought(&thoughts(content)),
        ("assistant", "reasoning_recap", _) => {
            node.thought_ms = milliseconds(&metadata["finished_duration_sec"]).unwrap_or_default() as u32;
        }
        ("assistant" | "tool", ..) if words.is_empty() => {}
        ("assistant", _, Some(tool)) => {
            node.parts.push(Part::ToolCall {
                id: id.into(),
                name: tool.into(),
                server: None,
                arguments: words,
            });
        }
        ("assistant", "code", None) => node.parts.push_text(&markdown::fenced("", &words)),
        ("assistant", ..) => node.parts.push_text(&markers::resolve(&words, &metadata["content_references"])),
        ("tool", kind, _) => {
            let is_error = kind == "system_error";
            node.parts.push(Part::ToolResult {
                call: String::new(),
                text: words,
                is_error,
                files: Vec::new(),
            });
        }
        _ => node.author = Author::Hidden,
    }
    if node.author != Author::Hidden {
        node.assets = assets(message);
    }
    node
}

/// What was typed, spoken or returned, whatever the kind of content.
fn words(content: &Value) -> String {
    let parts = list(&content["parts"]).iter().map(|part| part.as_str().unwrap_or(text(&part["text"])));
    let others = ["text", "result"].map(|key| text(&content[key]));
    parts.chain(others).filter(|words| !words.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn thoughts(content: &Value) -> String {
    let steps =
        list(&content["thoughts"]).iter().flat_map(|step| [text(&step["summary"]), text(&step["content"])]);
    steps.filter(|words| !words.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// An uploaded picture is listed twice: among the attachments with its name, and as a part.
fn assets(message: &Value) -> Vec<Asset> {
    let metadata = &message["metadata"];
    let uploads = list(&metadata["attachments"]).iter().map(|file| (text(&file["id"]), text(&file["name"])));
    let parts = list(&message["content"]["parts"]).iter();
    let pictures = parts.filter(|part| part["content_type"] == "image_asset_pointer");
    let charts = list(&metadata["aggregate_result"]["messages"]).iter().map(|output| &output["image_url"]);
    let pointers = pictures.map(|part| &part["asset_pointer"]).chain(charts);
    let ids = pointers.filter_map(|pointer| text(pointer).split_once("://")).map(|(_, id)| (id, ""));

    let mut assets: Vec<Asset> = Vec::new();
    for (id, name) in uploads.chain(ids) {
        // An id with a # is a page of an uploaded document, as a tool saw it.
        if !id.is_empty() && !id.contains('#') && assets.iter().all(|asset| asset.id != id) {
            let name = if name.is_empty() { "Picture" } else { name };
            assets.push(Asset { id: id.to_owned(), name: name.to_owned(), text: None });
        }
    }
    assets
}

fn milliseconds(seconds: &Value) -> Option<i64> {
    // A few times are in milliseconds already. As seconds, this would be after the year 5000.
    const MOST_SECONDS: f64 = 1e11;
    let time = seconds.as_f64().map(|time| if time > MOST_SECONDS { time } else { time * 1000.0 });
    time.filter(|time| (0.0..MOST_SECONDS * 1000.0).contains(time)).map(|time| time as i64)
}
