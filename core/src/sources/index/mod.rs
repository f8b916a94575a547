//! The passages of a folder or a file, in a SQLite database that can be made again at any time.
//!
//! [`Index::scan`] notes which files wait to be read. [`Index::read_some`] and [`Index::embed_some`] then each do a
//! little of the work in one transaction, so it can stop anywhere, and any thread or process can go on with it.

mod media;
mod passages;
mod read;
mod scan;
mod storage;
mod vectors;
mod walk;

use std::fs;
use std::path::{Path, PathBuf};

use bezel_engine::Attachment;
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode as Sqlite, Transaction, TransactionBehavior};
use serde::Serialize;
use ts_rs::TS;

pub(crate) use self::media::Decoded;
pub(crate) use self::read::sha256_of;
pub(crate) use self::storage::sweep;
use super::{PassageEmbedder, split};
use crate::error::{Error, ErrorCode, Result};
use crate::home::Home;

pub(super) type PassageId = i64;
type FileId = i64;

pub struct Index {
    /// Empty in the index of an attachment.
    folder: PathBuf,
    /// Bezel's own, which may lie inside it.
    skipped_folders: Vec<PathBuf>,
    /// `None` in memory.
    file: Option<PathBuf>,
    db: Mutex<Connection>,
}

/// How far an index has got.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "IndexStatus")]
pub struct Status {
    pub files: u32,
    pub waiting_files: u32,
    /// Those that could not be read.
    pub problems: u32,
    pub passages: u32,
    /// Those with no vector of the embedder in use.
    pub waiting_passages: u32,
    /// Pictures and scanned pages that the model has not read.
    pub pictures: u32,
    /// Likewise, sounds and videos.
    pub recordings: u32,
    /// The files with those that it has been asked to read.
    pub wanted_files: u32,
}

impl Index {
    /// It is kept in the cache of `home`. Without one, or where that cannot be written to, it is in memory.
    pub fn open(folder: &Path, home: Option<&Home>) -> Result<Self> {
        let folder = Self::locate(folder)?;
        let mut index = Self::in_memory(folder)?;
        if let Some(home) = home {
            index.keep_in(home);
            index.skip_folders_of(home);
        }
        Ok(index)
    }

    /// The one path by which a folder is known.
    pub(crate) fn locate(folder: &Path) -> Result<PathBuf> {
        fs::read_dir(folder)
            .and_then(|_| dunce::canonicalize(folder))
            .map_err(Error::file("read the folder", folder))
    }

    /// For a folder that has been located, and may be gone for now.
    pub(crate) fn in_memory(folder: PathBuf) -> Result<Self> {
        let db = storage::open_in_memory().map_err(|cause| failure(&folder, &cause))?;
        Ok(Self { folder, skipped_folders: Vec::new(), file: None, db: Mutex::new(db) })
    }

    /// Takes up the folder's index in the cache, if that can be had.
    pub(crate) fn keep_in(&mut self, home: &Home) {
        home.create_private_folders();
        let file = storage::path(home, &self.folder);
        match storage::open(&file) {
            Ok(db) => (self.file, self.db) = (Some(file), Mutex::new(db)),
            Err(cause) => tracing::warn!("an index is kept in memory: {:?}", cause.sqlite_error_code()),
        }
    }

    pub(crate) fn skip_folders_of(&mut self, home: &Home) {
        self.skipped_folders = [home.data(), home.cache()].iter().flat_map(dunce::canonicalize).collect();
    }

    pub(crate) fn of_attachment(file: &Attachment) -> Result<Self> {
        let index = Self::in_memory(PathBuf::new())?;
        let (hash, found) = (hex::encode(file.digest()), split::passages(file));
        index.write(|db| {
            let sql = "INSERT INTO files (name, bytes, stamp, is_waiting, hash) VALUES (?, 0, '', 0, ?)";
            db.execute(sql, (file.name(), hash))?;
            passages::add(db, db.last_insert_rowid(), file.name(), &found).map(drop)
        })?;
        Ok(index)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether `path` is in one of Bezel's own folders.
    pub(crate) fn skips(&self, path: &Path) -> bool {
        self.skipped_folders.iter().any(|folder| path.starts_with(folder) && !self.folder.starts_with(folder))
    }

    /// The folder's own, without its path.
    pub fn name(&self) -> String {
        self.folder.file_name().unwrap_or(self.folder.as_os_str()).to_string_lossy().into_owned()
    }

    pub fn status(&self, embedder: Option<&PassageEmbedder>) -> Result<Status> {
        let sql = "SELECT count(*), total(is_waiting), count(problem), total(max(pictures - read_to, 0)),
                       total(is_recording), total(is_wanted), (SELECT count(*) FROM passages),
                       (SELECT count(*) FROM vectors WHERE embedder = ?) FROM files";
        let fingerprint = embedder.map(|embedder| &embedder.model.info().fingerprint);
        self.read(|db| {
            db.query_row(sql, [fingerprint], |row| {
                let count = |column| row.get::<_, f64>(column).map(|count| count as u32);
                Ok(Status {
                    files: count(0)?,
                    waiting_files: count(1)?,
                    problems: count(2)?,
                    pictures: count(3)?,
                    recordings: count(4)?,
                    wanted_files: count(5)?,
                    passages: count(6)?,
                    waiting_passages: if embedder.is_some() { count(6)? - count(7)? } else { 0 },
                })
            })
        })
    }

    /// Why files could not be read, in sentences that name them.
    pub fn problems(&self, most: u32) -> Result<Vec<String>> {
        let sql = "SELECT problem FROM files WHERE problem IS NOT NULL ORDER BY name LIMIT ?";
        self.read(|db| db.prepare(sql)?.query_map([most], |row| row.get(0))?.collect())
    }

    pub(crate) fn fact(&self, name: &str) -> Result<Option<i64>> {
        self.read(|db| db.query_row("SELECT max(value) FROM facts WHERE name = ?", [name], |row| row.get(0)))
    }

    pub(crate) fn set_fact(&self, name: &str, value: i64) -> Result<()> {
        self.write(|db| db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value)).map(drop))
    }

    fn write<T>(&self, change: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        self.read(|db| {
            let transaction = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
            let value = change(&transaction)?;
            transaction.commit().map(|()| value)
        })
    }

    /// A database that proves to be damaged is emptied, for the next scan to fill.
    fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let db = self.db.lock();
        query(&db).map_err(|cause| {
            if is_damage(&cause) && storage::reset(&db).is_ok() {
                let message =
                    format!("The index of {} was damaged, and is made anew. Try again.", self.name());
                return Error::new(ErrorCode::FileDamaged, message);
            }
            failure(&self.folder, &cause)
        })
    }
}

fn is_damage(cause: &rusqlite::Error) -> bool {
    matches!(cause.sqlite_error_code(), Some(Sqlite::DatabaseCorrupt | Sqlite::NotADatabase))
        || matches!(cause, rusqlite::Error::FromSqlConversionFailure(..))
}

fn failure(folder: &Path, cause: &rusqlite::Error) -> Error {
    let code = if cause.sqlite_error_code() == Some(Sqlite::DiskFull) {
        ErrorCode::DiskFull
    } else {
        ErrorCode::File
    };
    Error::new(code, format!("The index of {} could not be read or saved: {cause}.", folder.display()))
}
