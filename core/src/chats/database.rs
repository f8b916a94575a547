//! Opening `chats.db` without ever writing to one that is damaged or too new.

use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode as Sqlite};
use rusqlite_migration::{M, Migrations};

use crate::error::{Error, ErrorCode, Result};

pub(super) const FILE_NAME: &str = "chats.db";

/// One step for each schema version. A step that has shipped is never changed.
const STEPS: &[M] = &[M::up(include_str!("schema-1.sql")), M::up(include_str!("schema-2.sql"))];

pub(super) fn open(path: &Path) -> Result<Connection> {
    let mut db = Connection::open(path)?;
    // Closing would otherwise move a leftover journal into the file.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    check(&db)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;

    db.set_prepared_statement_cache_capacity(64);
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON",
    )?;
    // On a Mac, fsync leaves the data in the drive's own cache.
    db.pragma_update(None, "fullfsync", true)?;
    Migrations::from_slice(STEPS).to_latest(&mut db).map_err(|cause| {
        Error::new(ErrorCode::Database, format!("The chats could not be set up: {cause}"))
    })?;
    Ok(db)
}

fn check(db: &Connection) -> Result<()> {
    let version: i64 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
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

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        match cause.sqlite_error_code() {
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
    let db = open(&folder.path().join(FILE_NAME)).unwrap();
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
        let file =
            open(&path).unwrap().query_row("SELECT seconds, pieces FROM files", [], |row| row.try_into());
        assert_eq!(file, Ok((1.5, None::<u32>)));
    }
}
