//! Edits in progress. Each message may have one, with its own text and files, until that is sent or discarded.

use serde::Deserialize;
use ts_rs::TS;

use super::{Attached, Message, MessageId, Store, UnsentId};
use crate::error::Result;

/// What becomes of a message's editor.
#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum EditorChange {
    /// On the edit that was kept, or else on the message as it is. The chat's other editor closes.
    Open,
    /// The edit is kept, if it has changed anything.
    Close,
    Discard,
    /// Undoes `Discard`, until the message is edited anew or Bezel closes.
    Restore,
}

impl Store {
    pub fn change_editor(&self, message: MessageId, change: EditorChange) -> Result<()> {
        let message = self.message(message)?;
        self.atomically(|| match change {
            EditorChange::Open => {
                self.run("DELETE FROM unsent WHERE edit_of = ? AND editor = 'discarded'", [message.id])?;
                self.open_editor(&message)
            }
            EditorChange::Restore => self.open_editor(&message),
            EditorChange::Close => self.close_editor(&message),
            EditorChange::Discard => self.set_editor(message.id, "discarded"),
        })
    }

    /// A text that cannot be saved gives an error, but is held until it can be.
    pub fn save_edit(&self, message: MessageId, text: &str) -> Result<()> {
        let Some(edit) = self.edit_of(message)? else { return Ok(()) };
        self.pending.borrow_mut().edits.insert(edit, text.to_owned());
        self.save_pending()
    }

    pub fn edit_of(&self, message: MessageId) -> Result<Option<UnsentId>> {
        Ok(self.column("SELECT id FROM unsent WHERE edit_of = ? AND editor != 'discarded'", [message])?.pop())
    }

    /// For the transaction that sends it. A file that has arrived since `sent` was read goes to the draft.
    pub fn end_edit(&self, message: &Message, sent: &[Attached]) -> Result<()> {
        let Some(edit) = self.edit_of(message.id)? else { return Ok(()) };
        for attached in sent {
            self.run("DELETE FROM attachments WHERE id = ? AND unsent = ?", [attached.id, edit])?;
        }
        self.move_files(message.chat, Some(edit), None)?;
        self.run("DELETE FROM unsent WHERE id = ?", [edit])
    }

    fn open_editor(&self, message: &Message) -> Result<()> {
        let sql = "SELECT edit_of FROM unsent WHERE chat = ? AND editor = 'open' AND edit_of != ?";
        for other in self.column(sql, [message.chat, message.id])? {
            self.close_editor(&self.message(other)?)?;
        }
        self.set_editor(message.id, "open")?;
        if self.edit_of(message.id)?.is_none() {
            let sql = "INSERT INTO unsent (chat, edit_of, text, editor) VALUES (?, ?, ?, 'open')";
            let edit = self.insert(sql, (message.chat, message.id, &message.text))?;
            for attached in editable_files(message) {
                self.attach_again(message.chat, Some(edit), attached)?;
            }
        }
        Ok(())
    }

    fn close_editor(&self, message: &Message) -> Result<()> {
        let Some(edit) = self.edit_of(message.id)? else { return Ok(()) };
        let text: String = self.one("SELECT text FROM unsent WHERE id = ?", [edit], |row| row.get(0))?;
        let files = self.unsent_files(message.chat, Some(edit))?;
        let essence = |it: &Attached| (it.name.clone(), it.file.hash.clone(), it.detail, it.way);
        let is_unchanged = text == message.text
            && files.iter().map(essence).eq(editable_files(message).iter().map(essence))
            && self.arrivals(message.chat)?.iter().all(|arrival| arrival.unsent != Some(edit));
        if is_unchanged {
            self.run("DELETE FROM unsent WHERE id = ?", [edit])
        } else {
            self.set_editor(message.id, "closed")
        }
    }

    fn set_editor(&self, message: MessageId, state: &str) -> Result<()> {
        self.run("UPDATE unsent SET editor = ? WHERE edit_of = ?", (state, message))
    }
}

/// An answer's files are its tools', and an edit of it is only words.
fn editable_files(message: &Message) -> &[Attached] {
    if message.answer.is_some() { &[] } else { &message.attachments }
}
