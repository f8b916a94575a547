//! All that has been written in a chat and not sent: the draft's files, the queue, and edits in progress.

use serde::Serialize;
use ts_rs::TS;

use super::{ArrivalId, Attached, ChatId, MessageId, Store};
use crate::error::{Error, ErrorCode, Result};

/// A queued message or an edit. Where one may be absent, that stands for the draft.
pub(crate) type UnsentId = i64;

#[derive(Debug, Serialize, TS)]
pub(crate) struct Unsent {
    pub draft: UnsentFiles,
    /// In the order in which they go.
    pub queue: Vec<Queued>,
    pub edits: Vec<UnsentEdit>,
}

#[derive(Debug, Serialize, TS)]
pub(crate) struct UnsentFiles {
    pub attachments: Vec<Attached>,
    pub arriving: Vec<Arriving>,
}

/// A file that is still being read.
#[derive(Debug, Serialize, TS)]
pub(crate) struct Arriving {
    ticket: u32,
    name: String,
}

#[derive(Debug, Serialize, TS)]
pub(crate) struct Queued {
    pub id: UnsentId,
    pub text: String,
    pub files: UnsentFiles,
    /// Whether it is to be asked of each file.
    pub each: bool,
    /// Why it will not go by itself, as a sentence.
    pub held: Option<String>,
}

#[derive(Debug, Serialize, TS)]
pub(crate) struct UnsentEdit {
    pub message: MessageId,
    pub text: String,
    pub files: UnsentFiles,
    /// Whether its editor is showing.
    open: bool,
}

impl Store {
    /// `ticket` gives what the page knows a file by, if it is being read now.
    pub fn unsent(&self, chat: ChatId, ticket: impl Fn(ArrivalId) -> Option<u32>) -> Result<Unsent> {
        let arrivals = self.arrivals(chat)?;
        let files = |unsent: Option<UnsentId>| -> Result<UnsentFiles> {
            let own = arrivals.iter().filter(|arrival| arrival.unsent == unsent);
            let arriving =
                own.filter_map(|it| Some(Arriving { ticket: ticket(it.id)?, name: it.name.clone() }));
            Ok(UnsentFiles { attachments: self.unsent_files(chat, unsent)?, arriving: arriving.collect() })
        };
        let sql = "SELECT id, text, edit_of, editor IS 'open', is_each, held FROM unsent
                   WHERE chat = ? AND editor IS NOT 'discarded' ORDER BY id";
        let mut all = Unsent { draft: files(None)?, queue: Vec::new(), edits: Vec::new() };
        for (id, text, edit_of, open, each, held) in self.all(sql, [chat], |row| row.try_into())? {
            let (files, pending) = (files(Some(id))?, self.pending.borrow());
            let text = pending.edits.get(&id).cloned().unwrap_or(text);
            let held = pending.holds.get(&id).cloned().or(held);
            match edit_of {
                Some(message) => all.edits.push(UnsentEdit { message, text, files, open }),
                None => all.queue.push(Queued { id, text, files, each, held }),
            }
        }
        Ok(all)
    }

    pub fn unsent_files(&self, chat: ChatId, unsent: Option<UnsentId>) -> Result<Vec<Attached>> {
        self.attachments_of(chat, None, unsent)
    }

    /// A file of any of the chat's messages, sent or not.
    pub fn attachment(&self, chat: ChatId, id: i64) -> Result<Attached> {
        let sql = "SELECT message, unsent FROM attachments WHERE id = ?";
        let (message, unsent) = self.all(sql, [id], |row| row.try_into())?.pop().unwrap_or_default();
        let found =
            self.attachments_of(chat, message, unsent)?.into_iter().find(|attached| attached.id == id);
        found.ok_or_else(|| Error::new(ErrorCode::NotFound, "There is no such attachment."))
    }

    /// Adds a file that is stored already.
    pub fn attach_again(&self, chat: ChatId, unsent: Option<UnsentId>, attached: &Attached) -> Result<()> {
        self.atomically(|| {
            let id =
                self.link(chat, None, &attached.name, &attached.file.hash, attached.detail, attached.way)?;
            self.give_file(id, unsent)
        })
    }

    pub(super) fn give_file(&self, attachment: i64, unsent: Option<UnsentId>) -> Result<()> {
        self.run("UPDATE attachments SET unsent = ? WHERE id = ?", (unsent, attachment))
    }

    /// Both those that have been read and those that are on their way.
    pub(super) fn move_files(
        &self,
        chat: ChatId,
        from: Option<UnsentId>,
        to: Option<UnsentId>,
    ) -> Result<()> {
        let sql = "UPDATE attachments SET unsent = ? WHERE chat = ? AND message IS NULL AND unsent IS ?";
        self.run(sql, (to, chat, from))?;
        self.run("UPDATE arrivals SET unsent = ? WHERE chat = ? AND unsent IS ?", (to, chat, from))
    }

    /// Whether there is a queued message, an edit, a file on its way or a folder.
    pub(super) fn has_unsent(&self, chat: ChatId) -> Result<bool> {
        let sql = "SELECT ?1 IN (SELECT chat FROM unsent) OR ?1 IN (SELECT chat FROM arrivals)
                       OR ?1 IN (SELECT chat FROM folders)";
        self.one(sql, [chat], |row| row.get(0))
    }

    /// At a start, nothing is sent unasked, and the chance to undo has passed.
    pub(super) fn settle_unsent(&self) -> Result<()> {
        let sql = "UPDATE unsent SET held = ? WHERE edit_of IS NULL AND held IS NULL";
        self.run(sql, ["Bezel closed before this was sent."])?;
        self.run("DELETE FROM unsent WHERE editor = 'discarded'", [])
    }
}
