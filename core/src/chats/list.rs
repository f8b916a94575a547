//! The chats themselves: finding, listing, renaming and erasing them, and their drafts.

use rusqlite::{Row, params};

use super::{Chat, ChatId, Draft, Store, backup, database, is_temporary, new_uid, now};
use crate::error::Result;
use crate::files;

pub(super) const CHAT_COLUMNS: &str = "chats.id, chats.title, chats.pinned, chats.updated";
/// Which rows of `chats` are new chats outside any project.
const BLANK: &str = "title IS NULL AND project IS NULL AND id NOT IN (SELECT id FROM projects)";

impl Store {
    /// A chat with no messages, other than those `taken` by other windows. It keeps the draft of a new chat, and
    /// is not listed. One that has a draft comes first, so that none is lost.
    pub fn blank_chat(&self, taken: &[ChatId]) -> Result<ChatId> {
        let mut blanks =
            self.column(&format!("SELECT id FROM chats WHERE {BLANK} AND NOT deleted ORDER BY id"), [])?;
        blanks.extend(self.pending.borrow().blank_chats.keys());
        blanks.retain(|chat| !taken.contains(chat));
        for &chat in &blanks {
            if self.has_draft(chat)? {
                return Ok(chat);
            }
        }
        match blanks.first() {
            Some(&chat) => Ok(chat),
            None => self.add_blank_chat(),
        }
    }

    pub(super) fn add_blank_chat(&self) -> Result<ChatId> {
        let last_saved = self.column("SELECT seq FROM sqlite_sequence WHERE name = 'chats'", [])?.pop();
        let last_pending = self.pending.borrow().blank_chats.keys().max().copied();
        let chat = last_saved.max(last_pending).unwrap_or(0) + 1;
        self.pending.borrow_mut().blank_chats.insert(chat, new_uid());
        match self.save_pending() {
            Err(error) if !files::is_unwritable(&error) => Err(error),
            _ => Ok(chat),
        }
    }

    /// Each window had a blank chat. Of the empty ones, one stays.
    pub(super) fn remove_spare_blank_chats(&self) -> Result<()> {
        let sql = format!(
            "DELETE FROM chats WHERE id IN (
                 SELECT id FROM chats WHERE {BLANK} AND draft = ''
                 AND NOT EXISTS (SELECT 1 FROM attachments WHERE chat = chats.id)
                 AND id NOT IN (SELECT chat FROM unsent UNION SELECT chat FROM arrivals UNION SELECT chat FROM folders)
                 ORDER BY id LIMIT -1 OFFSET 1
             )"
        );
        self.run(&sql, [])
    }

    /// Where to pick up, other than in the `taken` chats: the one that was visible last. Failing that, a new chat
    /// if something waits in it, or else the latest.
    pub fn latest_chat(&self, taken: &[ChatId]) -> Result<ChatId> {
        if let Some(chat) = self.last_visited(taken)? {
            return Ok(chat);
        }
        let blank = self.blank_chat(taken)?;
        if self.has_draft(blank)? {
            return Ok(blank);
        }
        // Pinned and other chats apart, as the index has them.
        let sql = "SELECT updated, id FROM chats WHERE title IS NOT NULL AND NOT deleted AND pinned = ?
                   ORDER BY updated DESC, id DESC LIMIT ?";
        let mut latest: Vec<(i64, ChatId)> = Vec::new();
        for pinned in [true, false] {
            latest.extend(
                self.all(sql, params![pinned, taken.len() as i64 + 1], |row| Ok((row.get(0)?, row.get(1)?)))?,
            );
        }
        latest.retain(|(_, chat)| !taken.contains(chat));
        Ok(latest.into_iter().max().map_or(blank, |(_, chat)| chat))
    }

    pub fn chat(&self, chat: ChatId) -> Result<Chat> {
        if self.is_pending(chat) {
            return Ok(Chat {
                id: chat,
                title: None,
                pinned: false,
                updated: now(),
                temporary: is_temporary(chat),
            });
        }
        self.one(&format!("SELECT {CHAT_COLUMNS} FROM chats WHERE id = ? AND NOT deleted"), [chat], read_chat)
    }

    /// Pinned chats first, then the latest.
    pub fn chats(&self, limit: u32) -> Result<Vec<Chat>> {
        let sql = format!(
            "SELECT {CHAT_COLUMNS} FROM chats WHERE title IS NOT NULL AND NOT deleted
             ORDER BY pinned DESC, updated DESC, id DESC LIMIT ?"
        );
        self.all(&sql, [limit], read_chat)
    }

    pub fn rename(&self, chat: ChatId, title: &str) -> Result<()> {
        self.atomically(|| {
            self.run("UPDATE chats SET title = ? WHERE id = ?", params![title, chat])?;
            self.index(-chat, title)
        })
    }

    pub fn set_pinned(&self, chat: ChatId, pinned: bool) -> Result<()> {
        self.run("UPDATE chats SET pinned = ? WHERE id = ?", params![pinned, chat])
    }

    /// Hides a chat, or brings it back.
    pub fn set_deleted(&self, chat: ChatId, deleted: bool) -> Result<()> {
        self.run("UPDATE chats SET deleted = ? WHERE id = ?", params![deleted, chat])
    }

    /// What names a chat to the engine, which keeps a cache for it.
    pub fn uid(&self, chat: ChatId) -> Result<String> {
        if let Some(uid) = self.pending.borrow().blank_chats.get(&chat) {
            return Ok(uid.clone());
        }
        self.one("SELECT uid FROM chats WHERE id = ?", [chat], |row| row.get(0))
    }

    /// Erases a chat for good, with its cache and every file that only it used, if it is still deleted.
    /// It then gives the chat's uid.
    pub fn purge(&self, chat: ChatId) -> Result<Option<String>> {
        let sql = "SELECT uid FROM chats WHERE id = ? AND deleted";
        let Some(uid) = self.all(sql, [chat], |row| row.get::<_, String>(0))?.pop() else { return Ok(None) };
        // The chat's own row goes last, so that the next start finishes what a kill cuts short.
        if let Some(home) = &self.home {
            bezel_engine::forget_chat(home.cache(), &uid);
            backup::erase_chat(home.data(), &uid)?;
        }
        self.remove_copies(chat)?;
        self.run("DELETE FROM chats WHERE id = ?", [chat])?;
        self.has_erased.set(true);
        self.release_unused_files()?;
        // Its words would stay in the WAL.
        database::checkpoint(&self.db.borrow())?;
        Ok(Some(uid))
    }

    pub fn draft(&self, chat: ChatId) -> Result<Draft> {
        let text = match self.pending.borrow().drafts.get(&chat) {
            Some(text) => text.clone(),
            None if self.is_pending(chat) => String::new(),
            None => self.one("SELECT draft FROM chats WHERE id = ?", [chat], |row| row.get(0))?,
        };
        Ok(Draft { text, attachments: self.attachments(chat, None)? })
    }

    pub(super) fn has_draft(&self, chat: ChatId) -> Result<bool> {
        Ok(self.draft(chat)? != Draft::default() || self.has_unsent(chat)?)
    }

    /// A text that cannot be saved gives an error, but is held until it can be.
    pub fn save_draft(&self, chat: ChatId, text: &str) -> Result<()> {
        if self.is_in_transaction() {
            return self.write_draft(chat, text);
        }
        self.pending.borrow_mut().drafts.insert(chat, text.to_owned());
        self.save_pending()
    }

    pub(super) fn write_draft(&self, chat: ChatId, text: &str) -> Result<()> {
        self.run("UPDATE chats SET draft = ?1 WHERE id = ?2 AND draft != ?1", params![text, chat])
    }
}

pub(super) fn read_chat(row: &Row) -> rusqlite::Result<Chat> {
    let id = row.get(0)?;
    Ok(Chat {
        id,
        title: row.get(1)?,
        pinned: row.get(2)?,
        updated: row.get(3)?,
        temporary: is_temporary(id),
    })
}
