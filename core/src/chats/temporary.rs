//! Temporary chats. They have a [`Store`] of their own, which is in memory and knows no folder. Its ids have a
//! range of their own too, so any id says which store it belongs to.

use bezel_engine::Cancel;

use super::archive::{Archive, Unpacked};
use super::{Attached, Chat, ChatId, Chats, FileStore, Store, database};
use crate::error::{Error, ErrorCode, Result};

/// Beyond any id on disk, and still exact as a number in the page.
const FIRST_ID: i64 = 1 << 52;

/// Whether the chat, message or attachment with this id belongs to a temporary chat.
pub(crate) fn is_temporary(id: i64) -> bool {
    id >= FIRST_ID
}

impl Store {
    pub(super) fn open_temporary(files: FileStore) -> Result<Self> {
        let db = database::open_in_memory()?;
        db.execute("DELETE FROM sqlite_sequence", [])?;
        let sql = "INSERT INTO sqlite_sequence
                   SELECT name, ? FROM sqlite_schema WHERE type = 'table' AND sql LIKE '%AUTOINCREMENT%'";
        db.execute(sql, [FIRST_ID])?;
        Ok(Self::new(db, files, None))
    }
}

impl Chats {
    /// A temporary chat with no message, other than those `taken` by other windows.
    pub fn new_temporary(&self, taken: &[ChatId]) -> Result<ChatId> {
        self.temporary_store()?.blank_chat(taken)
    }

    /// One that nobody has written in.
    pub fn fresh_temporary(&self) -> Result<ChatId> {
        self.temporary_store()?.add_blank_chat()
    }

    /// A new chat on disk, with the draft, the preset and the folders of this temporary one.
    pub fn copy_draft_to_disk(&self, chat: ChatId) -> Result<ChatId> {
        let memory = self.temporary_store()?;
        let (draft, setup) = (memory.draft(chat)?, memory.setup(chat)?);
        let disk = self.store()?;
        let copy = disk.add_blank_chat()?;
        disk.set_preset(copy, setup.preset.as_ref())?;
        for folder in memory.folders(chat)? {
            disk.add_folder(copy, &folder.path)?;
        }
        for Attached { name, file, detail, way, .. } in draft.attachments {
            let bytes = memory.files.bytes(&file.hash).unwrap_or_default();
            let staged = disk.files.stage(&bytes[..]).map_err(Error::file("save", name.as_ref()))?;
            disk.keep(&file, staged)?;
            disk.link(copy, None, &name, &file.hash, detail, way)?;
        }
        disk.save_draft(copy, &draft.text)?;
        Ok(copy)
    }

    pub fn temporary(&self) -> Result<Vec<Chat>> {
        self.temporary_store()?.chats(u32::MAX)
    }

    /// Moves a temporary chat to the disk, where it has another id. If that fails, it stays as it is.
    pub fn keep(&self, chat: ChatId) -> Result<ChatId> {
        if !is_temporary(chat) {
            return Ok(chat);
        }
        let memory = self.temporary_store()?;
        if memory.chat(chat)?.title.is_none() {
            return Err(Error::new(ErrorCode::Invalid, "A chat can be kept once it has a message."));
        }
        if !memory.arrivals(chat)?.is_empty() {
            return Err(Error::new(ErrorCode::Busy, "Wait until the chat's files have been read."));
        }
        let archive = Archive { chats: vec![memory.export_chat(chat)?], ..Archive::default() };
        let disk = self.store()?;
        disk.import(Unpacked::copy(archive, &memory.files, &disk.files)?, &Cancel::new())?;
        let kept = disk.one("SELECT id FROM chats WHERE uid = ?", [memory.uid(chat)?], |row| row.get(0))?;
        for folder in memory.folders(chat)? {
            disk.add_folder(kept, &folder.path)?;
        }
        memory.set_deleted(chat, true)?;
        memory.purge(chat)?;
        Ok(kept)
    }
}
