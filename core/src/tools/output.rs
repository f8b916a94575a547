//! What a tool returned, as text and files.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};

const MOST_FILES: usize = 8;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Output {
    pub text: String,
    pub is_error: bool,
    /// Pictures, sounds and documents, yet to be decoded.
    pub files: Vec<Vec<u8>>,
}

impl Output {
    pub fn error(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_error: true, files: Vec::new() }
    }

    /// Adds a line.
    pub fn say(&mut self, line: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text += line;
    }

    /// Cuts the text, and says so in it.
    pub fn limit(&mut self, most_bytes: usize) {
        let bytes = self.text.len();
        if bytes > most_bytes {
            self.text.truncate(self.text.floor_char_boundary(most_bytes));
            self.say(&format!("[Cut short: these are the first {} of {bytes} bytes.]", self.text.len()));
        }
    }

    fn add_file(&mut self, base64: &str) {
        match BASE64_STANDARD.decode(base64) {
            Ok(bytes) if self.files.len() < MOST_FILES => self.files.push(bytes),
            Ok(_) => self.say(&format!("[A file was left out: a result has at most {MOST_FILES}.]")),
            Err(_) => self.say("[A file was left out: it is not valid base64.]"),
        }
    }
}

impl From<CallToolResult> for Output {
    fn from(result: CallToolResult) -> Self {
        let mut output = Self { is_error: result.is_error == Some(true), ..Self::default() };
        for block in result.content {
            match block {
                ContentBlock::Text(block) => output.say(&block.text),
                ContentBlock::Image(picture) => output.add_file(&picture.data),
                ContentBlock::Audio(sound) => output.add_file(&sound.data),
                ContentBlock::ResourceLink(link) => output.say(&format!("{}: {}", link.name, link.uri)),
                ContentBlock::Resource(embedded) => match embedded.resource {
                    ResourceContents::TextResourceContents { text, .. } => output.say(&text),
                    ResourceContents::BlobResourceContents { blob, .. } => output.add_file(&blob),
                    _ => output.say(UNKNOWN_KIND),
                },
                _ => output.say(UNKNOWN_KIND),
            }
        }
        // Where a server gives both, they say the same.
        if let Some(structured) = result.structured_content.filter(|_| output.text.is_empty()) {
            output.text = structured.to_string();
        }
        output
    }
}

const UNKNOWN_KIND: &str = "[Something of an unknown kind was left out.]";

#[test]
fn every_kind_of_content_is_kept_or_named() {
    let read = |json| Output::from(serde_json::from_value::<CallToolResult>(json).unwrap());
    let mut output = read(serde_json::json!({ "content": [
        { "type": "text", "text": "é" },
        { "type": "image", "data": "AQI=", "mimeType": "image/png" },
        { "type": "audio", "data": "?", "mimeType": "audio/wav" },
        { "type": "resource", "resource": { "uri": "a:b", "text": "inside" } },
        { "type": "resource_link", "uri": "a:c", "name": "link" },
    ]}));
    assert_eq!(output.text, "é\n[A file was left out: it is not valid base64.]\ninside\nlink: a:c");
    assert_eq!(output.files, [[1, 2]]);
    output.limit(1);
    assert_eq!(output.text, "[Cut short: these are the first 0 of 66 bytes.]");
    assert_eq!(
        read(serde_json::json!({ "content": [], "structuredContent": { "a": 1 } })).text,
        r#"{"a":1}"#
    );
}
