//! Compares a folder with its index, and notes what has changed.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use bezel_engine::Cancel;
use rusqlite::Transaction;

use super::walk::{self, Found};
use super::{FileId, Index, passages, sha256_of};
use crate::error::{Error, ErrorCode, Result};

const DEVICE: &str = "device";

struct Known {
    id: FileId,
    bytes: i64,
    stamp: String,
    hash: Option<String>,
}

impl Index {
    /// Forgets the files that are gone, follows those that have moved, and has the new and the changed ones wait for
    /// [`Index::read_some`]. A folder that is not there gives [`ErrorCode::NotFound`], and its index stays as it is.
    pub fn scan(&self, cancel: &Cancel) -> Result<()> {
        self.check_presence()?;
        // Before the walk, so that a file which another scan adds meanwhile is not taken to be gone.
        let mut gone = self.known_files()?;
        let mut changed = Vec::new();
        for found in walk::walk(&self.folder, &self.skipped_folders, cancel)? {
            if found.problem.is_some() {
                let (within, known) = (format!("{}/", found.name), gone.len());
                gone.retain(|name, _| !name.starts_with(&within));
                if found.is_dead_link && gone.len() == known {
                    continue;
                }
            }
            match gone.remove(&found.name) {
                Some(known) if known.stamp == found.stamp && !known.stamp.is_empty() => {}
                known => changed.push((found, known.is_none())),
            }
        }
        let device = self.check_presence()?;
        if gone.is_empty() && changed.is_empty() && self.fact(DEVICE)? == Some(device) {
            return Ok(());
        }

        let mut gone_alike = HashMap::<_, Vec<Known>>::new();
        for (name, known) in gone {
            gone_alike.entry(likeness(&name, known.bytes)).or_default().push(known);
        }
        let mut origins = Vec::new();
        for (found, is_new) in &changed {
            let alike = gone_alike.get_mut(&likeness(&found.name, found.bytes)).filter(|_| *is_new);
            origins.push(alike.and_then(|alike| self.take_origin(found, alike, cancel)));
        }
        cancel.check().map_err(|_| Error::cancelled())?;
        self.write(|db| {
            for known in gone_alike.values().flatten() {
                db.prepare_cached("DELETE FROM files WHERE id = ?")?.execute([known.id])?;
            }
            for ((found, _), origin) in changed.iter().zip(origins) {
                match origin {
                    Some(file) => follow(db, file, found)?,
                    None => note(db, found)?,
                }
            }
            Ok(())
        })?;
        self.set_fact(DEVICE, device)
    }

    pub(crate) fn has_been_scanned(&self) -> Result<bool> {
        Ok(self.fact(DEVICE)?.is_some())
    }

    /// Gives the device that the folder is on. A drive that is unplugged may leave an empty folder on another.
    pub(crate) fn check_presence(&self) -> Result<i64> {
        let (entries, metadata) = (fs::read_dir(&self.folder), self.folder.metadata());
        if let (Ok(mut entries), Ok(metadata)) = (entries, metadata) {
            let device = walk::device(&metadata);
            if entries.next().is_some() || self.fact(DEVICE)?.is_none_or(|known| known == device) {
                return Ok(device);
            }
        }
        let message = format!(
            "{} is not there. It may have been moved, or its drive unplugged.",
            self.folder.display()
        );
        Err(Error::new(ErrorCode::NotFound, message))
    }

    fn known_files(&self) -> Result<HashMap<String, Known>> {
        self.read(|db| {
            let mut select = db.prepare("SELECT name, id, bytes, stamp, hash FROM files")?;
            let rows = select.query_map([], |row| {
                let (name, id, bytes, stamp, hash) = row.try_into()?;
                Ok((name, Known { id, bytes, stamp, hash }))
            })?;
            rows.collect()
        })
    }

    /// Takes from `gone` the file that `found` used to be.
    fn take_origin(&self, found: &Found, gone: &mut Vec<Known>, cancel: &Cancel) -> Option<FileId> {
        gone.iter().find(|known| known.hash.is_some())?;
        let hash = Some(sha256_of(&self.folder.join(&found.name), cancel).ok()?);
        let place = gone.iter().position(|known| known.hash == hash)?;
        Some(gone.swap_remove(place).id)
    }
}

/// What a file keeps when it is moved. With another extension it may be split in another way.
fn likeness(name: &str, bytes: i64) -> (Option<OsString>, i64) {
    (Path::new(name).extension().map(OsString::from), bytes)
}

fn follow(db: &Transaction, file: FileId, Found { name, stamp, .. }: &Found) -> rusqlite::Result<()> {
    db.execute("UPDATE OR REPLACE files SET name = ?, stamp = ? WHERE id = ?", (name, stamp, file))?;
    passages::rename(db, file, name)
}

fn note(db: &Transaction, Found { name, bytes, stamp, problem, .. }: &Found) -> rusqlite::Result<()> {
    let sql =
        "INSERT INTO files (name, bytes, stamp, is_waiting, problem) VALUES (?1, ?2, ?3, ?4 IS NULL, ?4)
               ON CONFLICT DO UPDATE SET bytes = ?2, stamp = ?3, is_waiting = ?4 IS NULL, problem = ?4";
    db.prepare_cached(sql)?.execute((name, bytes, stamp, problem)).map(drop)
}
