//! Changes that wait in memory while the disk is full or read-only, so that any chat can still be opened and
//! nothing typed is lost. The next transaction saves them first.

use std::collections::BTreeMap;

use rusqlite::params;

use super::{Answer, ChatId, MessageId, Parts, Store, UnsentId, now};
use crate::error::Result;

#[derive(Default)]
pub(super) struct Pending {
    /// The uids of new chats.
    pub blank_chats: BTreeMap<ChatId, String>,
    /// The last message of each chat's visible branch.
    pub leaves: BTreeMap<ChatId, MessageId>,
    pub drafts: BTreeMap<ChatId, String>,
    pub edits: BTreeMap<UnsentId, String>,
    /// Why each of these queued messages will not go by itself.
    pub holds: BTreeMap<UnsentId, String>,
    pub answers: BTreeMap<MessageId, (Parts, Answer)>,
}

impl Pending {
    pub fn is_empty(&self) -> bool {
        self.blank_chats.is_empty()
            && self.leaves.is_empty()
            && self.drafts.is_empty()
            && self.edits.is_empty()
            && self.holds.is_empty()
            && self.answers.is_empty()
    }

    pub fn write_to(&self, store: &Store) -> Result<()> {
        for (chat, uid) in &self.blank_chats {
            let sql = "INSERT INTO chats (id, uid, created, updated) VALUES (?1, ?2, ?3, ?3)";
            store.run(sql, params![chat, uid, now()])?;
        }
        for (chat, leaf) in &self.leaves {
            store.run("UPDATE chats SET leaf = ? WHERE id = ?", [leaf, chat])?;
        }
        for (chat, text) in &self.drafts {
            store.write_draft(*chat, text)?;
        }
        for (id, text) in &self.edits {
            store.run("UPDATE unsent SET text = ? WHERE id = ?", params![text, id])?;
        }
        for (id, reason) in &self.holds {
            store.run("UPDATE unsent SET held = ? WHERE id = ?", params![reason, id])?;
        }
        for (id, (parts, answer)) in &self.answers {
            store.save_answer(*id, parts, answer)?;
        }
        Ok(())
    }
}

impl Store {
    /// An answer that cannot be saved gives an error, but is held until it can be.
    pub fn save_or_hold_answer(&self, id: MessageId, parts: &Parts, answer: &Answer) -> Result<()> {
        // One whose message is gone could never be saved, and would fail every later transaction.
        self.one("SELECT id FROM messages WHERE id = ?", [id], |row| row.get::<_, MessageId>(0))?;
        self.pending.borrow_mut().answers.insert(id, (parts.clone(), answer.clone()));
        self.save_pending()
    }
}
