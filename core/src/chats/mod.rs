//! Chats on disk: a SQLite database, and attachments stored once by their hash.

pub(crate) mod archive;
mod arrivals;
mod attachments;
mod backup;
mod database;
mod edits;
mod file_store;
mod folders;
mod growing_file;
pub(crate) mod markdown;
mod messages;
mod parts;
mod pending;
mod places;
mod projects;
mod queue;
mod rows;
mod search;
mod service;
mod temporary;
#[cfg(test)]
mod tests;
pub(crate) mod title;
mod types;
mod unsent;

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, Params, Row, params};

pub(crate) use arrivals::{Arrival, ArrivalId};
pub(crate) use edits::EditorChange;
pub(crate) use file_store::{FileStore, Staged};
pub(crate) use folders::{ChosenFolder, FolderId};
pub(crate) use growing_file::GrowingFile;
pub(crate) use parts::{Part, Parts};
pub(crate) use places::Bookmark;
pub(crate) use projects::{Project, ProjectId, Setup};
pub(crate) use search::Matches;
pub(crate) use service::{Chats, OpenChat, Place};
pub(crate) use temporary::is_temporary;
pub(crate) use types::*;
pub(crate) use unsent::{Queued, Unsent, UnsentId};

use self::pending::Pending;
use crate::error::{Error, Result};
use crate::{Home, files};

const CHAT_COLUMNS: &str = "chats.id, chats.title, chats.pinned, chats.updated";
/// Which rows of `chats` are new chats outside any project.
const BLANK: &str = "title IS NULL AND project IS NULL AND id NOT IN (SELECT id FROM projects)";

pub(crate) struct Store {
    db: RefCell<Connection>,
    /// `db` is a copy in memory, because the disk could not be written to. Each write tries the disk again.
    is_copy: Cell<bool>,
    pending: RefCell<Pending>,
    /// A chat has been erased, so closing compacts the database.
    has_erased: Cell<bool>,
    /// The answers that the last run left unfinished.
    interrupted: RefCell<Vec<MessageId>>,
    files: FileStore,
    /// `None` in the store of temporary chats.
    home: Option<Home>,
}

impl Store {
    /// Also finishes what the last run left undone. On a full or read-only disk the chats can still be read.
    pub fn open(home: &Home) -> Result<Self> {
        home.create_private_folders();
        let store = match Self::open_on_disk(home) {
            Err(error) if files::is_unwritable(&error) => {
                tracing::warn!("the chats can only be read for now: {:?}", error.code);
                return Self::open_copy(home);
            }
            store => store?,
        };
        if let Err(error) = store.clear_staged().and(store.remove_spare_blank_chats()) {
            tracing::warn!("the last run's leftovers stay: {:?}", error.code);
        }
        Ok(store)
    }

    fn open_on_disk(home: &Home) -> Result<Self> {
        fs::create_dir_all(home.data()).map_err(files::write_error(home.data()))?;
        let store = Self::new(database::open(home.data())?, FileStore::of(home), Some(home));
        store.end_interrupted_answers()?;
        store.settle_unsent()?;
        for chat in store.column("SELECT id FROM chats WHERE deleted", [])? {
            store.purge(chat)?;
        }
        store.release_unused_files()?;
        crate::chat_caches::sweep(home, &store.all("SELECT uid FROM chats", [], |row| row.get(0))?);
        Ok(store)
    }

    fn open_copy(home: &Home) -> Result<Self> {
        let store = Self::new(database::open_copy(home.data())?, FileStore::of(home), Some(home));
        store.end_interrupted_answers()?;
        store.settle_unsent()?;
        store.is_copy.set(true);
        Ok(store)
    }

    fn new(db: Connection, files: FileStore, home: Option<&Home>) -> Self {
        Self {
            db: RefCell::new(db),
            is_copy: Cell::new(false),
            pending: RefCell::default(),
            has_erased: Cell::new(false),
            interrupted: RefCell::default(),
            files,
            home: home.cloned(),
        }
    }

    /// Leaves everything in `chats.db` itself, so that a copy of that file alone is whole. The store stays usable.
    pub fn close(&self) -> Result<()> {
        let saved = self.save_pending();
        if self.is_copy.get() {
            return saved;
        }
        let db = self.db.borrow();
        if self.has_erased.take() {
            database::compact(&db);
        }
        // Whatever is still written on the way out goes straight into the file too.
        db.pragma_update(None, "wal_autocheckpoint", 1)?;
        database::checkpoint(&db).and(saved)
    }

    /// Moves a store that cannot be opened into a new folder beside it, which is returned.
    pub fn set_aside(home: &Home) -> Result<PathBuf> {
        let folder = home.data().join(format!("set-aside-{}", now()));
        fs::create_dir(&folder).map_err(Error::file("create", &folder))?;
        // The database goes last: until it has gone, nothing will touch the rest.
        let names =
            [file_store::FOLDER, backup::FILE_NAME, database::WAL, database::WAL_INDEX, database::FILE_NAME];
        for name in names {
            let path = home.data().join(name);
            if path.exists() {
                files::rename(&path, &folder.join(name)).map_err(Error::file("move", &path))?;
            }
        }
        Ok(folder)
    }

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
    fn remove_spare_blank_chats(&self) -> Result<()> {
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

    fn has_draft(&self, chat: ChatId) -> Result<bool> {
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

    fn write_draft(&self, chat: ChatId, text: &str) -> Result<()> {
        self.run("UPDATE chats SET draft = ?1 WHERE id = ?2 AND draft != ?1", params![text, chat])
    }

    /// All of `change` is saved, or none of it. It may be nested.
    pub fn atomically<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_in_transaction() {
            return change();
        }
        let pending = self.pending.take();
        let commit = || {
            self.return_to_disk()?;
            let db = self.db.borrow();
            let transaction = db.unchecked_transaction()?;
            pending.write_to(self)?;
            let value = change()?;
            transaction.commit()?;
            Ok(value)
        };
        commit().map_err(|error| {
            self.pending.replace(pending);
            match &self.home {
                Some(home) => database::diagnose(error, home.data()),
                None => error,
            }
        })
    }

    /// Swaps a copy in memory for the database itself, if the disk now allows.
    fn return_to_disk(&self) -> Result<()> {
        if self.is_copy.get()
            && let Some(home) = &self.home
        {
            // Opening reads the whole database, which is too slow to try at each keystroke.
            files::try_writing_in(home.data()).map_err(files::write_error(home.data()))?;
            let on_disk = Self::open_on_disk(home)?;
            self.db.swap(&on_disk.db);
            self.has_erased.swap(&on_disk.has_erased);
            self.is_copy.set(false);
            tracing::info!("the chats can be saved again");
        }
        Ok(())
    }

    fn save_pending(&self) -> Result<()> {
        if self.pending.borrow().is_empty() { Ok(()) } else { self.atomically(|| Ok(())) }
    }

    fn is_pending(&self, chat: ChatId) -> bool {
        self.pending.borrow().blank_chats.contains_key(&chat)
    }

    fn is_in_transaction(&self) -> bool {
        !self.db.borrow().is_autocommit()
    }

    fn run(&self, sql: &str, params: impl Params) -> Result<()> {
        self.atomically(|| {
            self.db.borrow().prepare_cached(sql)?.execute(params)?;
            Ok(())
        })
    }

    /// Runs an `INSERT`, and gives the new row's id.
    fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        self.run(sql, params)?;
        Ok(self.db.borrow().last_insert_rowid())
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<T> {
        Ok(self.db.borrow().prepare_cached(sql)?.query_row(params, read)?)
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db.borrow().prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    fn column(&self, sql: &str, params: impl Params) -> Result<Vec<i64>> {
        self.all(sql, params, |row| row.get(0))
    }
}

fn read_chat(row: &Row) -> rusqlite::Result<Chat> {
    let id = row.get(0)?;
    Ok(Chat {
        id,
        title: row.get(1)?,
        pinned: row.get(2)?,
        updated: row.get(3)?,
        temporary: is_temporary(id),
    })
}

fn new_uid() -> String {
    uuid::Uuid::new_v4().to_string()
}

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}
