//! Chats on disk: a SQLite database, and attachments stored once by their hash.

pub(crate) mod archive;
mod attachments;
mod database;
pub(crate) mod markdown;
mod messages;
mod search;
#[cfg(test)]
mod tests;
pub(crate) mod title;
mod types;

use std::fs;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, OptionalExtension, Params, Row, params};

pub(crate) use attachments::{Shelf, Staged};
pub(crate) use types::*;

use crate::Home;
use crate::error::{Error, Result};

const CHAT_COLUMNS: &str = "chats.id, chats.title, chats.pinned, chats.updated";

pub(crate) struct Store {
    db: Connection,
    shelf: Shelf,
    cache: PathBuf,
}

impl Store {
    /// Also finishes what the last run left undone.
    pub fn open(home: &Home) -> Result<Self> {
        fs::create_dir_all(home.data()).map_err(Error::file("create", home.data()))?;
        let store = Self {
            db: database::open(&home.data().join(database::FILE_NAME))?,
            shelf: Shelf::of(home),
            cache: home.cache().to_owned(),
        };
        store.end_interrupted_answers()?;
        store.shelf.clear_staged()?;
        for chat in store.column("SELECT id FROM chats WHERE deleted", [])? {
            store.purge(chat)?;
        }
        store.release_unused_files()?;
        Ok(store)
    }

    /// Moves a store that cannot be opened into a new folder beside it, which is returned.
    pub fn set_aside(home: &Home) -> Result<PathBuf> {
        let folder = home.data().join(format!("set-aside-{}", now()));
        fs::create_dir(&folder).map_err(Error::file("create", &folder))?;
        // The database goes last: until it has gone, nothing will touch the rest.
        let database = ["-wal", "-shm", ""].map(|suffix| format!("{}{suffix}", database::FILE_NAME));
        for name in [attachments::FOLDER].into_iter().chain(database.iter().map(String::as_str)) {
            let path = home.data().join(name);
            if path.exists() {
                fs::rename(&path, folder.join(name)).map_err(Error::file("move", &path))?;
            }
        }
        Ok(folder)
    }

    /// The one chat with no messages. It keeps the draft of a new chat, and is not listed.
    pub fn blank_chat(&self) -> Result<ChatId> {
        if let Some(&chat) =
            self.column("SELECT id FROM chats WHERE title IS NULL AND NOT deleted", [])?.first()
        {
            return Ok(chat);
        }
        self.run("INSERT INTO chats (uid, created, updated) VALUES (?1, ?2, ?2)", params![new_uid(), now()])?;
        Ok(self.db.last_insert_rowid())
    }

    /// Where to pick up: the new chat if something waits in it, or else the latest.
    pub fn latest_chat(&self) -> Result<ChatId> {
        let blank = self.blank_chat()?;
        if self.draft(blank)? != Draft::default() {
            return Ok(blank);
        }
        let latest = |pinned: bool| {
            let sql = "SELECT updated, id FROM chats WHERE title IS NOT NULL AND NOT deleted AND pinned = ?
                       ORDER BY updated DESC, id DESC LIMIT 1";
            self.db.query_row(sql, [pinned], |row| <(i64, ChatId)>::try_from(row)).optional()
        };
        Ok(latest(true)?.max(latest(false)?).map_or(blank, |(_, chat)| chat))
    }

    pub fn chat(&self, chat: ChatId) -> Result<Chat> {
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
        self.one("SELECT uid FROM chats WHERE id = ?", [chat], |row| row.get(0))
    }

    /// Erases a chat for good, with its cache and every file that only it used, if it is still deleted.
    /// It then gives the chat's uid.
    pub fn purge(&self, chat: ChatId) -> Result<Option<String>> {
        let sql = "SELECT uid FROM chats WHERE id = ? AND deleted";
        let Some(uid) = self.all(sql, [chat], |row| row.get::<_, String>(0))?.pop() else { return Ok(None) };
        bezel_engine::forget_chat(&self.cache, &uid);
        self.run("DELETE FROM chats WHERE id = ?", [chat])?;
        self.release_unused_files()?;
        // Its words would stay in the journal.
        self.db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        Ok(Some(uid))
    }

    pub fn draft(&self, chat: ChatId) -> Result<Draft> {
        let text = self.one("SELECT draft FROM chats WHERE id = ?", [chat], |row| row.get(0))?;
        Ok(Draft { text, attachments: self.attachments(chat, None)? })
    }

    pub fn save_draft(&self, chat: ChatId, text: &str) -> Result<()> {
        self.run("UPDATE chats SET draft = ?1 WHERE id = ?2 AND draft != ?1", params![text, chat])
    }

    /// All of `change` is saved, or none of it. It may be nested.
    pub fn atomically<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.db.is_autocommit() {
            return change();
        }
        let transaction = self.db.unchecked_transaction()?;
        let value = change()?;
        transaction.commit()?;
        Ok(value)
    }

    fn run(&self, sql: &str, params: impl Params) -> Result<()> {
        self.db.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<T> {
        Ok(self.db.prepare_cached(sql)?.query_row(params, read)?)
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    fn column(&self, sql: &str, params: impl Params) -> Result<Vec<i64>> {
        self.all(sql, params, |row| row.get(0))
    }
}

fn read_chat(row: &Row) -> rusqlite::Result<Chat> {
    Ok(Chat { id: row.get(0)?, title: row.get(1)?, pinned: row.get(2)?, updated: row.get(3)? })
}

fn new_uid() -> String {
    uuid::Uuid::new_v4().to_string()
}

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}
