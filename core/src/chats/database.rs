//! Opening and migrating `chats.db`, without ever writing to one that is damaged or too new.

use std::fs::{self, File};
use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode as Sqlite, MAIN_DB, OpenFlags, ffi};
use rusqlite_migration::{M, Migrations};

use super::{backup, new_uid, search};
use crate::error::{Error, ErrorCode, Result};
use crate::files;

pub(super) const FILE_NAME: &str = "chats.db";
pub(super) const WAL: &str = "chats.db-wal";
pub(super) const WAL_INDEX: &str = "chats.db-shm";

/// One step for each schema version. A step that has shipped is never changed.
const STEPS: &[M] = &[
    M::up(include_str!("schema-1.sql")),
    M::up(include_str!("schema-2.sql")),
    M::up(include_str!("schema-3.sql")),
    M::up(include_str!("schema-4.sql")),
    M::up(include_str!("schema-5.sql")),
    M::up(include_str!("schema-6.sql")),
    M::up(include_str!("schema-7.sql")),
    M::up(include_str!("schema-8.sql")),
];

/// The free space that a migration needs, in sizes of the database: for the backup, the WAL, and growth.
const ROOM_TO_MIGRATE: u64 = 3;

/// SQLite overwrites a deleted row, but not the copies that moving it left in the gaps of pages. This does.
pub(super) const COMPACT: &str = "VACUUM";

/// SQLite's VFS that takes no locks, since a file that is open only for reading cannot be locked exclusively.
const NO_LOCKS: &str = if cfg!(windows) { "win32-none" } else { "unix-none" };

/// Opens the folder's database for writing, at the latest schema.
pub(super) fn open(folder: &Path) -> Result<Connection> {
    let mut db = Connection::open(folder.join(FILE_NAME))?;
    // SQLite falls back to reading, and would then give a new WAL the same permissions.
    if db.is_readonly(MAIN_DB)? {
        return Err(read_only(format!("{FILE_NAME} cannot be written to")));
    }
    // Closing would otherwise move a leftover WAL into the file.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let is_old = (1..STEPS.len() as i64).contains(&version(&db)?);
    if is_old {
        check_room_to_migrate(&db, folder)?;
    }
    check(&db)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;

    db.set_prepared_statement_cache_capacity(64);
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON",
    )?;
    // On a Mac, fsync leaves the data in the drive's own cache.
    db.pragma_update(None, "fullfsync", true)?;
    // Fails if the WAL is read-only, which it would stay for as long as this connection lasts.
    db.execute_batch("BEGIN IMMEDIATE; COMMIT")?;
    if is_old {
        backup::create(&db, folder)?;
    }
    migrate(&mut db)?;
    if is_old {
        compact(&db);
        checkpoint(&db)?;
    }
    Ok(db)
}

/// A copy in memory of the folder's database and its WAL, at the latest schema. It writes nothing to the disk.
pub(super) fn open_copy(folder: &Path) -> Result<Connection> {
    let open = |uri: &str, flags| Connection::open_with_flags_and_vfs(uri, flags, NO_LOCKS);
    let copy_uri = format!("file:{}?mode=memory&cache=shared", new_uid());
    let mut copy = open(&copy_uri, OpenFlags::default())?;
    let path = folder.join(FILE_NAME);
    if path.try_exists().map_err(Error::file("read", &path))? {
        File::open(&path).map_err(Error::file("read", &path))?;
        // An immutable database needs no WAL to be created, but also ignores one that is there.
        let has_wal = fs::metadata(folder.join(WAL)).is_ok_and(|wal| wal.len() > 0);
        let uri = format!("{}?immutable={}", uri(&path), !has_wal);
        let original = open(&uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
        original.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        // This keeps the WAL's index in memory instead of in a file.
        original.execute_batch("PRAGMA main.locking_mode = EXCLUSIVE")?;
        check(&original)?;
        original.execute("VACUUM INTO ?", [copy_uri])?;
    }
    copy.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = ON")?;
    migrate(&mut copy)?;
    Ok(copy)
}

/// An empty database that never makes a file, not even to sort.
pub(super) fn open_in_memory() -> Result<Connection> {
    let mut db = Connection::open_in_memory()?;
    db.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = ON")?;
    migrate(&mut db)?;
    Ok(db)
}

/// It writes the whole database anew, so it is kept for a migration and for quitting. A failure loses nothing.
pub(super) fn compact(db: &Connection) {
    if let Err(cause) = db.execute_batch(COMPACT) {
        tracing::warn!("the chats were not compacted: {:?}", Error::from(cause).code);
    }
}

/// Moves all of the WAL into the database's own file, and empties it.
pub(super) fn checkpoint(db: &Connection) -> Result<()> {
    let is_blocked: bool = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
    if is_blocked {
        tracing::warn!("the WAL was not emptied, because another program is reading the chats");
    }
    Ok(())
}

/// Names any path to SQLite, even one that is not Unicode.
pub(super) fn uri(path: &Path) -> String {
    format!("file:{}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC))
}

fn version(db: &Connection) -> Result<i64> {
    Ok(db.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

/// All the steps are one transaction, so a kill leaves the old schema or the new.
fn migrate(db: &mut Connection) -> Result<()> {
    Migrations::from_slice(STEPS).to_latest(db).map_err(|cause| match cause {
        rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
        _ => Error::new(ErrorCode::Database, format!("The chats could not be set up: {cause}")),
    })?;
    Ok(search::refold(db)?)
}

/// Spares a disk that is nearly full from being filled by each new attempt.
fn check_room_to_migrate(db: &Connection, folder: &Path) -> Result<()> {
    let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    let needed = ROOM_TO_MIGRATE * db.query_row(sql, [], |row| row.get::<_, i64>(0))? as u64;
    if fs4::available_space(folder).is_ok_and(|free| free < needed) {
        let megabytes = needed.div_ceil(1_000_000);
        return Err(disk_full(format!("backing them up for this version of Bezel takes {megabytes} MB")));
    }
    Ok(())
}

fn check(db: &Connection) -> Result<()> {
    let version = version(db)?;
    if version > STEPS.len() as i64 {
        let message = "These chats were saved by a newer version of Bezel. Update Bezel to open them.";
        return Err(Error::new(ErrorCode::DatabaseNewer, message));
    }
    // Table by table, because checking the search index's content means reading every word again.
    let mut tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0")?;
    for table in tables.query_map([], |row| row.get::<_, String>(0))? {
        if version <= 0 {
            return Err(damaged("it is not one of Bezel's"));
        }
        let verdict: String =
            db.query_row("SELECT * FROM pragma_quick_check(?)", [table?], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(damaged(verdict.lines().last().unwrap_or_default()));
        }
    }
    Ok(())
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::DatabaseDamaged, format!("The file that holds your chats is damaged ({cause})."))
}

fn disk_full(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::DiskFull, format!("The disk is full, so your chats cannot be saved ({cause})."))
}

fn read_only(cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorCode::ReadOnly,
        format!("Bezel's folder is read-only, so your chats cannot be saved ({cause})."),
    )
}

/// SQLite says only that a file could not be opened or written. A write of our own finds out why.
pub(super) fn diagnose(error: Error, folder: &Path) -> Error {
    if !files::is_unwritable(&error) {
        return error;
    }
    match files::try_writing_in(folder) {
        Err(cause) => match ErrorCode::from(cause.kind()) {
            ErrorCode::DiskFull => disk_full(cause.kind()),
            ErrorCode::ReadOnly => read_only(cause.kind()),
            _ => error,
        },
        Ok(()) => error,
    }
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        // How SQLite reports a quota, a limit on a file's size, and no room for the WAL's index.
        const CANNOT_GROW: [i32; 2] = [ffi::SQLITE_IOERR_WRITE, ffi::SQLITE_IOERR_SHMSIZE];
        match cause.sqlite_error_code() {
            Some(Sqlite::DiskFull) => disk_full(cause),
            _ if cause.sqlite_error().is_some_and(|it| CANNOT_GROW.contains(&it.extended_code)) => {
                disk_full(cause)
            }
            Some(Sqlite::ReadOnly | Sqlite::CannotOpen | Sqlite::PermissionDenied) => read_only(cause),
            Some(Sqlite::OutOfMemory) => {
                Self::new(ErrorCode::OutOfMemory, "There is not enough memory to read or save the chats.")
            }
            Some(Sqlite::DatabaseCorrupt | Sqlite::NotADatabase) => damaged(cause),
            _ if matches!(cause, rusqlite::Error::QueryReturnedNoRows) => {
                Self::new(ErrorCode::NotFound, "That chat or message no longer exists.")
            }
            _ => Self::new(ErrorCode::Database, format!("The chats could not be read or saved: {cause}")),
        }
    }
}

#[test]
fn a_commit_is_asked_to_reach_the_disk_itself() {
    let folder = tempfile::tempdir().unwrap();
    let db = open(folder.path()).unwrap();
    let setting = |name| db.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    assert_eq!((setting("synchronous"), setting("fullfsync")), (Ok(2), Ok(1)));
}

#[test]
fn a_database_of_each_earlier_step_is_brought_up_to_date() {
    for step in 1..STEPS.len() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(FILE_NAME);
        let mut old = Connection::open(&path).unwrap();
        Migrations::from_slice(STEPS).to_version(&mut old, step).unwrap();
        old.execute("INSERT INTO files (hash, mime, seconds) VALUES ('ab', 'audio/wav', 1.5)", []).unwrap();
        drop(old);
        let file = open(folder.path())
            .unwrap()
            .query_row("SELECT seconds, pieces FROM files", [], |row| row.try_into());
        assert_eq!(file, Ok((1.5, None::<u32>)));
    }
}
