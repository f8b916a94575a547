//! Which folders each chat or project is answered from.

use std::path::{Path, PathBuf};

use rusqlite::Row;

use super::{ChatId, Chats, Store};
use crate::error::{Error, ErrorCode, Result};

pub(crate) type FolderId = i64;

/// A folder of one chat or project. Others may have the same path.
pub(crate) struct ChosenFolder {
    pub id: FolderId,
    pub chat: ChatId,
    pub path: PathBuf,
}

impl Store {
    pub fn add_folder(&self, chat: ChatId, path: &Path) -> Result<()> {
        let not_unicode =
            || Error::new(ErrorCode::Invalid, format!("The name of {} is not Unicode.", path.display()));
        self.chat(chat)?;
        self.run(
            "INSERT OR IGNORE INTO folders (chat, path) VALUES (?, ?)",
            (chat, path.to_str().ok_or_else(not_unicode)?),
        )
    }

    pub fn remove_folder(&self, folder: FolderId) -> Result<()> {
        self.run("DELETE FROM folders WHERE id = ?", [folder])
    }

    /// Its own, and its project's.
    pub fn folders(&self, chat: ChatId) -> Result<Vec<ChosenFolder>> {
        let sql = "SELECT min(id), chat, path FROM folders
                   WHERE chat = ?1 OR chat = (SELECT project FROM chats WHERE id = ?1) GROUP BY path ORDER BY 1";
        self.all(sql, [chat], read_folder)
    }

    /// Those of chats whose deletion can still be undone too.
    fn all_folders(&self) -> Result<Vec<ChosenFolder>> {
        self.all("SELECT id, chat, path FROM folders", [], read_folder)
    }
}

impl Chats {
    /// Of saved and of temporary chats.
    pub fn all_folders(&self) -> Result<Vec<ChosenFolder>> {
        let mut folders = self.temporary_store()?.all_folders()?;
        folders.extend(self.store()?.all_folders()?);
        Ok(folders)
    }
}

fn read_folder(row: &Row) -> rusqlite::Result<ChosenFolder> {
    Ok(ChosenFolder { id: row.get(0)?, chat: row.get(1)?, path: row.get::<_, String>(2)?.into() })
}
