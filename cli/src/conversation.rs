//! The file that `ask --messages` reads.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use bezel_engine::{Attachment, Message, Part, Role};
use serde::Deserialize;
use serde_json::Value;

/// Far more text than any context holds.
const MOST_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
struct Entry {
    role: RoleName,
    content: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum RoleName {
    System,
    User,
    Assistant,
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
        let numbered =
            |(entry, number)| message(entry, folder).map_err(|error| anyhow!("message {number}: {error}"));
        entries.into_iter().zip(1..).map(numbered).collect()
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

/// UTF-8, less the byte order mark that some editors write.
pub fn read_text(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_BYTES, "it is larger than {} MB", MOST_BYTES >> 20);
    let text = String::from_utf8(bytes).map_err(|_| anyhow!("it is not UTF-8 text"))?;
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

fn message(Entry { role, content }: Entry, folder: &Path) -> Result<Message> {
    let role = match role {
        RoleName::System => Role::System,
        RoleName::User => Role::User,
        RoleName::Assistant => Role::Assistant,
    };
    let part = |item| match serde_json::from_value(item)? {
        Item::Text { text } => Ok(Part::Text(text)),
        Item::Image { path } => Ok(Part::Attachment(Attachment::open(folder.join(path))?)),
    };
    check_file_count(content.as_array().into_iter().flatten().filter(|item| item["type"] != "text").count())?;
    match content {
        Value::String(text) => Ok(Message::text(role, text)),
        Value::Array(items) => Ok(Message::new(role, items.into_iter().map(part).collect::<Result<_>>()?)),
        _ => Err(anyhow!("its content is neither a string nor a list")),
    }
}
