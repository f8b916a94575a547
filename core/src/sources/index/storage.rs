//! An index's file in the cache: making it, and deleting it again.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, Transaction, TransactionBehavior};
use sha2::{Digest, Sha256};

use super::{Index, is_damage};
use crate::home::Home;

/// Raise it with any change to the schema, to how files are read or split, or to their terms. Every index is then
/// made anew.
const VERSION: i64 = 1;

const FOLDER: &str = "indexes";
/// An empty file with this extension says that the index beside it is that of a source in the window.
const SOURCE: &str = "source";
/// Any other goes once it has not been opened for this long.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// For another process that is writing to it.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) fn path(home: &Home, folder: &Path) -> PathBuf {
    let name = hex::encode(&Sha256::digest(folder.as_os_str().as_encoded_bytes())[..16]);
    home.cache().join(FOLDER).join(name).with_extension("db")
}

pub(super) fn open(file: &Path) -> rusqlite::Result<Connection> {
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder).ok();
        remove_where(folder, |other| other != file && !is_source(other) && is_stale(other));
    }
    let db = Connection::open(file)?;
    db.busy_timeout(PATIENCE)?;
    match prepare(&db) {
        Ok(true) => {}
        Err(cause) if !is_damage(&cause) => return Err(cause),
        _ => reset(&db)?,
    }
    Ok(db)
}

pub(super) fn open_in_memory() -> rusqlite::Result<Connection> {
    let db = Connection::open_in_memory()?;
    db.execute_batch("PRAGMA temp_store = MEMORY")?;
    prepare(&db)?;
    Ok(db)
}

/// Empties it, however damaged it is.
pub(super) fn reset(db: &Connection) -> rusqlite::Result<()> {
    db.flush_prepared_statement_cache();
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
    let emptied = db.execute_batch("VACUUM");
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, false)?;
    emptied.and_then(|()| prepare(db)).map(drop)
}

/// Gives an empty database its tables. Says whether it is of this version.
fn prepare(db: &Connection) -> rusqlite::Result<bool> {
    // Two processes that open a new file at once may both ask, and one of them is refused without a wait.
    db.execute_batch("PRAGMA journal_mode = WAL").ok();
    db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")?;
    let transaction = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
    match transaction.pragma_query_value(None, "user_version", |row| row.get(0))? {
        0 => transaction.execute_batch(include_str!("schema.sql"))?,
        VERSION => {}
        _ => return Ok(false),
    }
    // Writing it each time dates the file.
    transaction.pragma_update(None, "user_version", VERSION)?;
    transaction.commit().map(|()| true)
}

impl Index {
    /// It is then kept for as long as [`sweep`] is told of its folder.
    pub(crate) fn mark_as_source(&self) {
        if let Some(file) = &self.file {
            fs::write(file.with_extension(SOURCE), []).ok();
        }
    }
}

/// Deletes the indexes of what were sources in the window, but for these.
pub(crate) fn sweep<'a>(home: &Home, sources: impl Iterator<Item = &'a PathBuf>) {
    let kept: Vec<_> = sources.map(|folder| path(home, folder)).collect();
    remove_where(&home.cache().join(FOLDER), |file| is_source(file) && kept.iter().all(|it| it != file));
}

/// What cannot be deleted now is tried again the next time.
fn remove_where(folder: &Path, is_unwanted: impl Fn(&Path) -> bool) {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    for file in files.filter(|file| file.extension() == Some("db".as_ref()) && is_unwanted(file)) {
        if fs::remove_file(&file).is_ok() {
            for companion in ["db-wal", "db-shm", SOURCE] {
                fs::remove_file(file.with_extension(companion)).ok();
            }
        }
    }
}

fn is_source(file: &Path) -> bool {
    file.with_extension(SOURCE).exists()
}

fn is_stale(file: &Path) -> bool {
    let modified = file.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR))
}
