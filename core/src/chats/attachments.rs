//! Attached files. A row is written before its file and deleted after it, so no file is ever forgotten.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use rusqlite::params;
use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempPath};

use super::{Attached, ChatId, MessageId, Store, StoredFile};
use crate::Home;
use crate::error::{Error, ErrorCode, Result};
use crate::files;
use crate::hex::hex;

pub(super) const FOLDER: &str = "attachments";

/// The folders of attachments and of the pictures made from them. Using it needs no lock on the database.
#[derive(Clone)]
pub(crate) struct Shelf {
    originals: PathBuf,
    previews: PathBuf,
}

/// A copy that is on disk but not yet part of the store. Dropping it deletes it.
pub(crate) struct Staged {
    pub hash: String,
    path: TempPath,
}

impl Staged {
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Shelf {
    pub fn of(home: &Home) -> Self {
        Self { originals: home.data().join(FOLDER), previews: home.cache().join("previews") }
    }

    pub fn original(&self, hash: &str) -> Result<PathBuf> {
        Ok(self.originals.join(checked(hash)?))
    }

    /// The folder for whatever is derived from a file, which goes when the file does.
    pub fn previews(&self, hash: &str) -> Result<PathBuf> {
        Ok(self.previews.join(checked(hash)?))
    }

    pub fn stage(&self, mut source: impl Read) -> io::Result<Staged> {
        fs::create_dir_all(self.staging())?;
        let mut file = NamedTempFile::new_in(self.staging())?;
        let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
        while let count @ 1.. = source.read(&mut buffer)? {
            hasher.update(&buffer[..count]);
            file.write_all(&buffer[..count])?;
        }
        file.as_file().sync_all()?;
        Ok(Staged { hash: hex(&hasher.finalize()), path: file.into_temp_path() })
    }

    pub(super) fn clear_staged(&self) -> Result<()> {
        files::remove(&self.staging())
    }

    fn staging(&self) -> PathBuf {
        self.originals.join("incoming")
    }
}

/// Hashes come from the page and from archives, and become file names.
fn checked(hash: &str) -> Result<&str> {
    let is_hash = hash.len() == 64 && hash.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    is_hash.then_some(hash).ok_or_else(|| Error::new(ErrorCode::NotFound, "There is no such attachment."))
}

impl Store {
    /// Adds a file to a chat's draft.
    pub fn attach(
        &self,
        chat: ChatId,
        name: &str,
        detail: Option<u32>,
        file: StoredFile,
        staged: Staged,
    ) -> Result<Attached> {
        self.chat(chat)?;
        self.keep(&file, staged)?;
        Ok(Attached {
            id: self.link(chat, None, name, &file.hash, detail)?,
            name: name.to_owned(),
            file,
            detail,
        })
    }

    pub fn set_detail(&self, attachment: i64, detail: Option<u32>) -> Result<()> {
        self.run(
            "UPDATE attachments SET detail = ? WHERE id = ? AND message IS NULL",
            params![detail, attachment],
        )
    }

    /// Takes a file out of its draft.
    pub fn detach(&self, attachment: i64) -> Result<()> {
        self.run("DELETE FROM attachments WHERE id = ? AND message IS NULL", [attachment])?;
        self.release_unused_files()
    }

    /// A message's files, or with `None` the draft's.
    pub(super) fn attachments(&self, chat: ChatId, message: Option<MessageId>) -> Result<Vec<Attached>> {
        let sql =
            "SELECT id, name, hash, mime, width, height, seconds, pieces, pages, detail FROM attachments JOIN files ON hash = file
                   WHERE chat = ? AND message IS ? ORDER BY id";
        self.all(sql, params![chat, message], |row| {
            let (id, name, hash, mime, width, height, seconds, pieces, pages, detail) = row.try_into()?;
            Ok(Attached {
                id,
                name,
                detail,
                file: StoredFile { hash, mime, width, height, seconds, pieces, pages },
            })
        })
    }

    pub(super) fn register(&self, file: &StoredFile) -> Result<()> {
        let StoredFile { hash, mime, width, height, seconds, pieces, pages } = file;
        self.run(
            "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET pieces = coalesce(pieces, excluded.pieces), pages = coalesce(pages, excluded.pages)",
            params![checked(hash)?, mime, width, height, seconds, pieces, pages],
        )
    }

    pub(super) fn keep(&self, file: &StoredFile, staged: Staged) -> Result<()> {
        self.register(file)?;
        files::persist(staged.path, &self.shelf.original(&staged.hash)?)
    }

    pub(super) fn link(
        &self,
        chat: ChatId,
        message: Option<MessageId>,
        name: &str,
        hash: &str,
        detail: Option<u32>,
    ) -> Result<i64> {
        let sql = "INSERT INTO attachments (chat, message, name, file, detail) VALUES (?, ?, ?, ?, ?)";
        self.run(sql, params![chat, message, name, hash, detail])?;
        Ok(self.db.last_insert_rowid())
    }

    pub(super) fn release_unused_files(&self) -> Result<()> {
        let sql = "SELECT hash FROM files WHERE NOT EXISTS (SELECT 1 FROM attachments WHERE file = hash)";
        for hash in self.all(sql, [], |row| row.get::<_, String>(0))? {
            match files::remove(&self.shelf.previews(&hash)?).and(files::remove(&self.shelf.original(&hash)?))
            {
                Ok(()) => self.run("DELETE FROM files WHERE hash = ?", [hash])?,
                // Its row stays, so it is tried again.
                Err(error) => tracing::warn!("{error}"),
            }
        }
        Ok(())
    }
}
