//! Where the reader left off: in which chat, and where in each.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{ChatId, MessageId, Store};
use crate::error::Result;
use crate::files;

/// A place in a chat other than its end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
pub(crate) struct Bookmark {
    /// The first message in view.
    pub message: MessageId,
    /// Of that message, in pixels below the top of the view.
    pub top: f64,
}

impl Store {
    /// Also notes that this is the chat to come back to. On a full disk it is not worth a word.
    pub fn keep_place(&self, chat: ChatId, bookmark: Option<Bookmark>) -> Result<()> {
        let (message, top) = bookmark.map(|it| (it.message, it.top)).unzip();
        let sql = "REPLACE INTO places (chat, message, top) SELECT id, ?, ? FROM chats WHERE id = ?";
        match self.run(sql, (message, top, chat)) {
            Err(error) if files::is_unwritable(&error) => Ok(()),
            outcome => outcome,
        }
    }

    pub(super) fn bookmark(&self, chat: ChatId) -> Result<Option<Bookmark>> {
        let sql = "SELECT message, top FROM places WHERE chat = ? AND message NOT NULL";
        Ok(self.all(sql, [chat], |row| Ok(Bookmark { message: row.get(0)?, top: row.get(1)? }))?.pop())
    }

    /// The chat that was visible last, other than those `taken`.
    pub(super) fn last_visited(&self, taken: &[ChatId]) -> Result<Option<ChatId>> {
        let sql = "SELECT chat FROM places JOIN chats ON chats.id = chat WHERE NOT deleted
                   ORDER BY places.id DESC LIMIT ?";
        Ok(self.column(sql, [taken.len() as i64 + 1])?.into_iter().find(|chat| !taken.contains(chat)))
    }
}
