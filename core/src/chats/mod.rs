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
mod list;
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

use rusqlite::{Connection, Params, Row};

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

use self::list::{CHAT_COLUMNS, read_chat};
use self::pending::Pending;
use crate::error::{Error, Result};
use crate::{Home, files};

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

fn new_uid() -> String {
    uuid::Uuid::new_v4().to_string()
}

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}
