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

#[test]
fn text_is_read_as_windows_saves_it_and_a_legacy_code_page_is_refused() {
    let utf16: Vec<u8> = "\u{feff}Привет".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in ["Привет".as_bytes(), "\u{feff}Привет".as_bytes(), &utf16] {
        assert_eq!(read_text(bytes).unwrap(), "Привет");
    }
    let from_cmd = encoding_rs::IBM866.encode("Привет").0;
    assert!(read_text(&from_cmd[..]).unwrap_err().to_string().starts_with("it is not UTF-8 text"));
}
