//! Files that are being read or recorded. Each has a row until it is attached or refused, so a later run can
//! finish what a quit or a crash cut short.

use super::{ChatId, Staged, Store, StoredFile, UnsentId};
use crate::error::{Error, Result};

pub(crate) type ArrivalId = i64;

#[derive(Clone, Debug, Default)]
pub(crate) struct Arrival {
    pub id: ArrivalId,
    pub chat: ChatId,
    /// What it was for when it was read. It follows the draft into the queue, and back.
    pub unsent: Option<UnsentId>,
    pub name: String,
    /// The path that it came from.
    pub source: Option<String>,
    /// The name of its [staged](super::FileStore::staged_path) copy.
    pub copy: Option<String>,
    /// Whether it came from the microphone, so that the copy is all there is.
    pub is_recording: bool,
}

impl Store {
    /// Gives each its id.
    pub fn expect(&self, arrivals: &mut [Arrival]) -> Result<()> {
        let sql =
            "INSERT INTO arrivals (chat, unsent, name, source, copy, is_recording) VALUES (?, ?, ?, ?, ?, ?)";
        self.atomically(|| {
            for it in arrivals {
                self.chat(it.chat)?;
                it.id =
                    self.insert(sql, (it.chat, it.unsent, &it.name, &it.source, &it.copy, it.is_recording))?;
            }
            Ok(())
        })
    }

    pub fn note_copy(&self, arrival: ArrivalId, copy: &str) -> Result<()> {
        self.run("UPDATE arrivals SET copy = ? WHERE id = ?", (copy, arrival))
    }

    pub fn arrivals(&self, chat: ChatId) -> Result<Vec<Arrival>> {
        let sql =
            "SELECT id, unsent, name, source, copy, is_recording FROM arrivals WHERE chat = ? ORDER BY id";
        self.all(sql, [chat], |row| {
            let (id, unsent, name, source, copy, is_recording) = row.try_into()?;
            Ok(Arrival { id, chat, unsent, name, source, copy, is_recording })
        })
    }

    /// Attaches a file to whatever waits for it now.
    pub fn arrive(
        &self,
        arrival: &Arrival,
        detail: Option<u32>,
        file: StoredFile,
        staged: Staged,
    ) -> Result<()> {
        let unsent = self.awaiting(arrival.id)?.ok_or_else(Error::cancelled)?;
        // Apart, since a file's row must be on disk before the file is.
        self.register(&file)?;
        self.atomically(|| {
            let attached = self.attach(arrival.chat, &arrival.name, detail, file, staged)?;
            self.give_file(attached.id, unsent)?;
            self.forget_arrival(arrival.id)
        })
    }

    /// A queued message does not go by itself without a file that it was to have.
    pub fn hold_for_lack_of(&self, arrival: ArrivalId, reason: &str) -> Result<()> {
        self.awaiting(arrival)?.flatten().map_or(Ok(()), |unsent| self.hold_from(unsent, reason))
    }

    pub fn forget_arrival(&self, arrival: ArrivalId) -> Result<()> {
        self.run("DELETE FROM arrivals WHERE id = ?", [arrival])
    }

    /// Deletes the staged files that no arrival names.
    pub(super) fn clear_staged(&self) -> Result<()> {
        self.files
            .clear_staged(&self.all("SELECT copy FROM arrivals WHERE copy NOT NULL", [], |row| row.get(0))?)
    }

    pub(super) fn remove_copies(&self, chat: ChatId) -> Result<()> {
        let mut copies = self.arrivals(chat)?.into_iter().filter_map(|arrival| arrival.copy);
        copies.try_for_each(|copy| self.files.remove_staged(&copy))
    }

    /// What a file is for, unless nothing waits for it any more.
    fn awaiting(&self, arrival: ArrivalId) -> Result<Option<Option<UnsentId>>> {
        Ok(self.all("SELECT unsent FROM arrivals WHERE id = ?", [arrival], |row| row.get(0))?.pop())
    }
}
