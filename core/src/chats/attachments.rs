//! Attached files. A row is written before its file and deleted after it, so no file is ever forgotten.

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{ToSql, params};
use serde_json::json;

use super::file_store::checked;
use super::{Attached, ChatId, MessageId, Staged, Store, StoredFile, UnsentId};
use crate::error::Result;
use crate::sources::Way;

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
        self.attach_to(chat, None, name, detail, file, staged)
    }

    /// Adds a file to a message, or with `None` to the draft.
    pub fn attach_to(
        &self,
        chat: ChatId,
        message: Option<MessageId>,
        name: &str,
        detail: Option<u32>,
        file: StoredFile,
        staged: Staged,
    ) -> Result<Attached> {
        self.chat(chat)?;
        self.keep(&file, staged)?;
        Ok(Attached {
            id: self.link(chat, message, name, &file.hash, detail, None)?,
            name: name.to_owned(),
            file,
            detail,
            way: None,
        })
    }

    pub fn set_detail(&self, attachment: i64, detail: Option<u32>) -> Result<()> {
        self.run(
            "UPDATE attachments SET detail = ? WHERE id = ? AND message IS NULL",
            params![detail, attachment],
        )
    }

    pub fn set_way(&self, attachment: i64, way: Way) -> Result<()> {
        self.run("UPDATE attachments SET way = ? WHERE id = ? AND message IS NULL", (way, attachment))
    }

    /// The files of these messages that were not read whole, each with its message.
    pub fn files_not_read_whole(
        &self,
        chat: ChatId,
        messages: &[MessageId],
    ) -> Result<Vec<(MessageId, Attached)>> {
        let sql =
            "SELECT DISTINCT message FROM attachments WHERE chat = ? AND way != 'whole' AND message NOTNULL";
        let mut files = Vec::new();
        for message in self.column(sql, [chat])?.into_iter().filter(|message| messages.contains(message)) {
            let attachments = self.attachments(chat, Some(message))?.into_iter();
            files.extend(attachments.filter(|it| !it.is_read_whole()).map(|attached| (message, attached)));
        }
        Ok(files)
    }

    /// Takes a file out of its draft.
    pub fn detach(&self, attachment: i64) -> Result<()> {
        self.run("DELETE FROM attachments WHERE id = ? AND message IS NULL", [attachment])?;
        self.release_unused_files()
    }

    /// For the transaction that sends a file which may be in the draft too.
    pub fn unlink_from_draft(&self, chat: ChatId, hash: &str) -> Result<()> {
        let sql =
            "DELETE FROM attachments WHERE chat = ? AND file = ? AND message IS NULL AND unsent IS NULL";
        self.run(sql, (chat, hash))
    }

    /// Of any message of the chat, sent or not.
    pub fn attachment_with(&self, chat: ChatId, hash: &str) -> Result<Attached> {
        let sql = "SELECT max(id) FROM attachments WHERE chat = ? AND file = ?";
        let id: Option<i64> = self.one(sql, (chat, hash), |row| row.get(0))?;
        self.attachment(chat, id.unwrap_or_default())
    }

    pub fn is_attached(&self, hash: &str) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM attachments WHERE file = ?)", [hash], |row| row.get(0))
    }

    /// Puts a file in every message that has the one with the hash `missing`.
    pub fn supply(&self, missing: &str, file: &StoredFile, staged: Staged) -> Result<()> {
        self.keep(file, staged)?;
        self.atomically(|| {
            self.run("UPDATE attachments SET file = ? WHERE file = ?", [&file.hash, missing])?;
            self.run("DELETE FROM files WHERE hash = ?", [missing])
        })
    }

    /// A message's files, or with `None` the draft's.
    pub fn attachments(&self, chat: ChatId, message: Option<MessageId>) -> Result<Vec<Attached>> {
        self.attachments_of(chat, message, None)
    }

    pub(super) fn attachments_of(
        &self,
        chat: ChatId,
        message: Option<MessageId>,
        unsent: Option<UnsentId>,
    ) -> Result<Vec<Attached>> {
        let sql =
            "SELECT id, name, hash, mime, width, height, seconds, pieces, pages, notes, detail, way FROM attachments JOIN files ON hash = file
                   WHERE chat = ? AND message IS ? AND unsent IS ? ORDER BY id";
        self.all(sql, params![chat, message, unsent], |row| {
            let (id, name, hash, mime, width, height, seconds, pieces, pages, notes, detail, way) =
                row.try_into()?;
            let notes = serde_json::from_str(String::as_str(&notes)).unwrap_or_default();
            Ok(Attached {
                id,
                name,
                detail,
                way,
                file: StoredFile { hash, mime, width, height, seconds, pieces, pages, notes },
            })
        })
    }

    pub(super) fn register(&self, file: &StoredFile) -> Result<()> {
        let StoredFile { hash, mime, width, height, seconds, pieces, pages, notes } = file;
        // A file may have been stored by a Bezel that knew less of it.
        self.run(
            "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET
                 mime = iif(mime = 'text/plain', excluded.mime, mime),
                 pieces = coalesce(pieces, excluded.pieces),
                 pages = coalesce(pages, excluded.pages),
                 notes = iif(notes = '[]', excluded.notes, notes)",
            params![checked(hash)?, mime, width, height, seconds, pieces, pages, json!(notes).to_string()],
        )
    }

    pub(super) fn keep(&self, file: &StoredFile, staged: Staged) -> Result<()> {
        self.register(file)?;
        self.files.keep(staged)
    }

    pub(super) fn link(
        &self,
        chat: ChatId,
        message: Option<MessageId>,
        name: &str,
        hash: &str,
        detail: Option<u32>,
        way: Option<Way>,
    ) -> Result<i64> {
        let sql =
            "INSERT INTO attachments (chat, message, name, file, detail, way) VALUES (?, ?, ?, ?, ?, ?)";
        self.insert(sql, params![chat, message, name, hash, detail, way])
    }

    pub(super) fn release_unused_files(&self) -> Result<()> {
        let sql = "SELECT hash FROM files WHERE NOT EXISTS (SELECT 1 FROM attachments WHERE file = hash)";
        for hash in self.all(sql, [], |row| row.get::<_, String>(0))? {
            match self.files.remove(&hash) {
                Ok(()) => self.run("DELETE FROM files WHERE hash = ?", [hash])?,
                // Its row stays, so it is tried again.
                Err(error) => tracing::warn!("{error}"),
            }
        }
        Ok(())
    }
}

impl ToSql for Way {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(json!(self).as_str().unwrap_or_default().to_owned().into())
    }
}

impl FromSql for Way {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_value(value.as_str()?.into()).map_err(FromSqlError::other)
    }
}
