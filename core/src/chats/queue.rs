//! Messages that wait for an answer to end, for their files or for the model.

use super::{ArrivalId, ChatId, Store, UnsentId};
use crate::error::{Error, Result};
use crate::files;

impl Store {
    /// Moves the draft to the end of the queue, with this text and all its files but a recording that is `ongoing`.
    pub fn enqueue(&self, chat: ChatId, text: &str, each: bool, ongoing: &[ArrivalId]) -> Result<()> {
        self.atomically(|| {
            let id =
                self.insert("INSERT INTO unsent (chat, text, is_each) VALUES (?, ?, ?)", (chat, text, each))?;
            self.move_files(chat, None, Some(id))?;
            for recording in ongoing {
                self.run("UPDATE arrivals SET unsent = NULL WHERE id = ?", [recording])?;
            }
            self.write_draft(chat, "")
        })
    }

    /// For the transaction that sends a message, which fails if it has been held or taken back meanwhile.
    pub fn dequeue(&self, id: UnsentId) -> Result<()> {
        if self.column("SELECT id FROM unsent WHERE id = ? AND held IS NULL", [id])?.is_empty() {
            return Err(Error::cancelled());
        }
        self.run("DELETE FROM unsent WHERE id = ?", [id])
    }

    /// Puts a queued message back into the draft, before what is there. Gives its text, unless it has gone.
    pub fn take_back(&self, chat: ChatId, id: UnsentId) -> Result<Option<String>> {
        self.atomically(|| {
            let sql = "SELECT text FROM unsent WHERE id = ? AND chat = ? AND edit_of IS NULL";
            let Some(text) = self.all(sql, [id, chat], |row| row.get::<_, String>(0))?.pop() else {
                return Ok(None);
            };
            let typed = self.draft(chat)?.text;
            let gap = if text.is_empty() || typed.is_empty() { "" } else { "\n\n" };
            self.write_draft(chat, &format!("{text}{gap}{typed}"))?;
            self.move_files(chat, Some(id), None)?;
            self.run("DELETE FROM unsent WHERE id = ?", [id])?;
            Ok(Some(text))
        })
    }

    /// Keeps every waiting message from going by itself.
    pub fn hold_queue(&self, chat: ChatId, reason: &str) -> Result<()> {
        self.hold(self.waiting(chat)?.into_iter().map(|id| (id, reason)))
    }

    /// Keeps a message from going by itself, and those after it, which may follow up on it. An edit is left alone.
    pub fn hold_from(&self, first: UnsentId, reason: &str) -> Result<()> {
        let sql = "SELECT chat FROM unsent WHERE id = ? AND edit_of IS NULL";
        let Some(chat) = self.column(sql, [first])?.pop() else { return Ok(()) };
        let later = self.waiting(chat)?.into_iter().filter(|&id| id > first);
        self.hold(later.map(|id| (id, "The message before this was not sent.")).chain([(first, reason)]))
    }

    pub fn release(&self, id: UnsentId) -> Result<()> {
        self.run("UPDATE unsent SET held = NULL WHERE id = ?", [id])
    }

    /// The messages that will go by themselves.
    pub fn waiting(&self, chat: ChatId) -> Result<Vec<UnsentId>> {
        let sql = "SELECT id FROM unsent WHERE chat = ? AND edit_of IS NULL AND held IS NULL ORDER BY id";
        let mut waiting = self.column(sql, [chat])?;
        waiting.retain(|id| !self.pending.borrow().holds.contains_key(id));
        Ok(waiting)
    }

    /// It holds on a full disk too, which may be the very reason.
    fn hold<'a>(&self, reasons: impl Iterator<Item = (UnsentId, &'a str)>) -> Result<()> {
        self.pending.borrow_mut().holds.extend(reasons.map(|(id, reason)| (id, reason.to_owned())));
        match self.save_pending() {
            Err(error) if files::is_unwritable(&error) => Ok(()),
            outcome => outcome,
        }
    }
}
