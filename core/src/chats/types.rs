//! Chats as the page sees them.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub(crate) type ChatId = i64;
pub(crate) type MessageId = i64;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct Chat {
    pub id: ChatId,
    /// `None` until the first message.
    pub title: Option<String>,
    pub pinned: bool,
    pub updated: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct Message {
    pub id: MessageId,
    pub chat: ChatId,
    #[serde(skip)]
    pub parent: Option<MessageId>,
    pub created: i64,
    pub text: String,
    pub attachments: Vec<Attached>,
    /// `None` for the user's messages.
    pub answer: Option<Answer>,
    /// Whether it is one row of an "Ask each".
    pub each: bool,
    /// This message and its alternatives, oldest first.
    pub versions: Vec<MessageId>,
}

/// Part of the archive format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Answer {
    pub model: String,
    /// `None` while it is being written.
    pub ending: Option<Ending>,
    pub error: Option<String>,
    pub tokens: u32,
    /// In tokens a second.
    pub speed: Option<f64>,
    pub thought_ms: u32,
    pub thought: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Ending {
    Finished,
    /// It reached the token limit or the end of the context.
    Length,
    /// The user stopped it.
    Stopped,
    Failed,
    /// The app closed first.
    Interrupted,
    /// The user wrote this version.
    Edited,
}

/// A file in a message or a draft.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct Attached {
    pub id: i64,
    pub name: String,
    pub file: StoredFile,
    /// A picture's budget in tokens, where `None` is the model's own. With one, a PDF's pages are all pictures.
    pub detail: Option<u32>,
}

/// Part of the archive format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub(crate) struct StoredFile {
    /// The SHA-256 of its bytes, in hexadecimal.
    pub hash: String,
    pub mime: String,
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub seconds: Option<f64>,
    /// How many a sound is heard in.
    pub pieces: Option<u32>,
    pub pages: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub(crate) struct Draft {
    pub text: String,
    pub attachments: Vec<Attached>,
}

/// A run of messages from the branch on show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub(crate) struct Page {
    pub messages: Vec<Message>,
    /// How many of the branch's messages come before these.
    pub start: usize,
    pub total: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct Hit {
    pub chat: Chat,
    /// `None` when the title matched.
    pub message: Option<MessageId>,
    /// Plain and matching text in turn, plain first.
    pub excerpt: Vec<String>,
}
