//! Chats as the page sees them.

use bezel_engine::{Attachment, AttachmentKind, Reading};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Parts;
use crate::error::ErrorCode;
use crate::sources::Way;
use crate::tables::Column;

pub(crate) type ChatId = i64;
pub(crate) type MessageId = i64;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct Chat {
    pub id: ChatId,
    /// `None` until the first message.
    pub title: Option<String>,
    pub pinned: bool,
    pub updated: i64,
    /// It is only in memory.
    pub temporary: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct Message {
    pub id: MessageId,
    pub chat: ChatId,
    #[serde(skip)]
    pub parent: Option<MessageId>,
    pub created: i64,
    /// For an answer, the text of its parts.
    pub text: String,
    /// Empty for the user's messages.
    pub parts: Parts,
    pub attachments: Vec<Attached>,
    /// `None` for the user's messages.
    pub answer: Option<Answer>,
    /// Whether it is one row of an "Ask each".
    pub each: bool,
    #[serde(skip)]
    pub row: RowFacts,
    pub form: Option<Form>,
    /// This message and its alternatives, oldest first.
    pub versions: Vec<MessageId>,
}

/// What a question's answer is held to. Part of the archive format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum Form {
    /// A list of boxes on its picture.
    Boxes,
    /// A cell for each of these.
    Cells { columns: Vec<Column> },
}

/// Of a row of "Ask each". Part of the archive format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RowFacts {
    /// Which of the tables that are versions of one another it is in.
    pub table_version: u32,
    /// Of a file that is attached only when the row's turn comes.
    pub file_name: Option<String>,
    /// Where that is. In no archive, which could otherwise name any file to be read.
    #[serde(skip)]
    pub file_path: Option<String>,
}

impl Message {
    /// None unless it is a row of a table that has some.
    pub fn columns(&self) -> &[Column] {
        if let Some(Form::Cells { columns }) = &self.form { columns } else { &[] }
    }

    /// This message as an answer, with the fields that are derived from `parts`.
    pub fn with_answer(self, parts: Parts, answer: Answer) -> Self {
        let answer = Answer { thought: parts.thought(), ..answer };
        Self { text: parts.text(), parts, answer: Some(answer), ..self }
    }
}

/// Part of the archive format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Answer {
    pub model: String,
    /// `None` while it is being written.
    pub ending: Option<Ending>,
    pub error: Option<String>,
    #[serde(with = "known_code")]
    #[ts(as = "Option<ErrorCode>")]
    pub error_code: Option<ErrorCode>,
    pub tokens: u32,
    /// In tokens a second.
    pub speed: Option<f64>,
    pub thought_ms: u32,
    /// The thought of its parts. Saving ignores it.
    pub thought: String,
}

/// A later version may have more codes, and the error's sentence is enough without one.
mod known_code {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use serde_json::Value;

    use crate::error::ErrorCode;

    pub fn serialize<S: Serializer>(code: &Option<ErrorCode>, serializer: S) -> Result<S::Ok, S::Error> {
        code.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(code: D) -> Result<Option<ErrorCode>, D::Error> {
        Ok(serde_json::from_value(Value::deserialize(code)?).ok())
    }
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
    /// With 0, a web page is read as markup.
    pub detail: Option<u32>,
    /// Of reading a long file. In a draft, `None` leaves the choice to Bezel.
    pub way: Option<Way>,
}

impl Attached {
    pub fn is_read_whole(&self) -> bool {
        matches!(self.way, None | Some(Way::Whole))
    }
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
    /// How many a sound is heard in, or a long picture seen in.
    pub pieces: Option<u32>,
    pub pages: Option<u32>,
    /// What was left out in reading it, whatever the model.
    #[serde(default)]
    pub notes: Vec<String>,
}

impl StoredFile {
    pub fn of(attachment: &Attachment, hash: &str) -> Self {
        let (width, height) = attachment.dimensions().unzip();
        let pieces = match attachment.kind() {
            AttachmentKind::Image => {
                Some(Reading::of(attachment).pictures().count()).filter(|&count| count > 1)
            }
            _ => Some(attachment.pieces().len()).filter(|&count| count > 0),
        };
        Self {
            hash: hash.into(),
            mime: attachment.mime().into(),
            width,
            height,
            seconds: attachment.duration().map(|duration| duration.as_secs_f64()),
            pieces: pieces.map(|count| count as u32),
            pages: attachment.pages().map(|pages| pages as u32),
            notes: attachment.notes().to_vec(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub(crate) struct Draft {
    pub text: String,
    pub attachments: Vec<Attached>,
}

/// A run of messages from the visible branch.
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
