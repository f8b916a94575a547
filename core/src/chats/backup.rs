//! `chats.backup.db`: the database as it was before its last migration.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use super::database;
use crate::error::{Error, Result};
use crate::files;

pub(super) const FILE_NAME: &str = "chats.backup.db";
pub(super) const UNFINISHED: &str = "chats.backup.db.part";

/// Replaces any earlier backup. A backup has its name only once it is whole.
pub(super) fn create(db: &Connection, folder: &Path) -> Result<()> {
    remove(folder)?;
    let (unfinished, path) = (folder.join(UNFINISHED), folder.join(FILE_NAME));
    if let Err(error) = db.execute("VACUUM INTO ?", [database::uri(&unfinished)]) {
        remove(folder)?;
        return Err(error.into());
    }
    files::rename(&unfinished, &path).map_err(files::write_error(&path))
}

/// Erases a chat from the backup too. If that cannot be done, the whole backup is deleted.
pub(super) fn erase_chat(folder: &Path, uid: &str) -> Result<()> {
    let path = folder.join(FILE_NAME);
    if !path.exists() {
        return Ok(());
    }
    let erase = || -> rusqlite::Result<()> {
        let backup = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        backup.execute_batch("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")?;
        backup.execute("DELETE FROM chats WHERE uid = ?", [uid])?;
        // Even if the chat was gone: a kill may have come between that and this.
        backup.execute_batch(database::COMPACT)
    };
    erase().or_else(|cause| {
        tracing::warn!(
            "the backup is deleted, as erasing a chat in it failed: {:?}",
            Error::from(cause).code
        );
        remove(folder)
    })
}

fn remove(folder: &Path) -> Result<()> {
    for name in [FILE_NAME, UNFINISHED] {
        files::remove(&folder.join(format!("{name}-journal")))?;
        files::remove(&folder.join(name))?;
    }
    Ok(())
}
