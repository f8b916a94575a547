//! What the library remembers, in one file that the window and the command line share.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::downloads::Plan;
use super::error::{At, LibraryError, Reason, Result};
use super::files::Lock;
use super::hub::{parse_mirror, parse_proxy};
use crate::error::ErrorCode;
use crate::salvage::{self, Damage};

const VERSION: u64 = 1;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Records {
    version: u64,
    /// Where downloads go instead of the Hugging Face cache.
    pub download_folder: Option<PathBuf>,
    /// Where the user keeps models of their own.
    pub added_folders: Vec<PathBuf>,
    /// Opening the keychain can prompt for a password, so it is left alone unless this is set.
    pub token_in_keychain: bool,
    pub mirror: Option<String>,
    pub proxy: Option<String>,
    /// A model has two while it is being updated: the finished one, and then the newer.
    pub plans: Vec<Plan>,
    /// Older revisions that have yet to be deleted, which Windows refuses while they are in use.
    pub superseded: Vec<Plan>,
    /// The blobs that Bezel itself downloaded: the only ones that it may delete.
    pub fetched: BTreeSet<PathBuf>,
}

impl Records {
    fn is_valid(&self) -> bool {
        self.plans.iter().chain(&self.superseded).all(Plan::is_valid)
            && self.download_folder.iter().chain(&self.added_folders).all(|folder| folder.is_absolute())
            && self.mirror.as_deref().is_none_or(|mirror| parse_mirror(mirror).is_ok())
            && self.proxy.as_deref().is_none_or(|proxy| parse_proxy(proxy).is_ok())
    }
}

pub(super) struct Ledger {
    path: PathBuf,
    locks: PathBuf,
    /// What was wrong with the file, until the user has been told.
    notice: Mutex<Option<String>>,
}

impl Ledger {
    pub fn new(data: &Path) -> Self {
        Self { path: data.join("models.json"), locks: data.join("locks"), notice: Mutex::default() }
    }

    /// Takes no lock, since the file is only ever replaced whole. A damaged one is mended.
    pub fn read(&self) -> Result<Records> {
        let (records, damage) = self.load()?;
        if let Some(damage) = damage
            && let Err(error) = self.update(|_| Ok(()))
        {
            *self.notice.lock() = Some(damage.notice(&self.path, &Err(io::Error::other(error))));
        }
        Ok(records)
    }

    /// Saves what `change` leaves, unless it fails.
    pub fn update<T>(&self, change: impl FnOnce(&mut Records) -> Result<T>) -> Result<T> {
        let _lock = Lock::wait(&self.lock_path("models"))?;
        let (mut records, damage) = self.load()?;
        let outcome = change(&mut records)?;
        records.version = VERSION;
        if let Some(damage) = damage {
            let copy = salvage::set_aside(&self.path).at(&self.path)?;
            *self.notice.lock() = Some(damage.notice(&self.path, &Ok(copy)));
        }
        self.write(&records).map(|()| outcome)
    }

    pub fn take_notice(&self) -> Option<String> {
        self.notice.lock().take()
    }

    pub fn lock_path(&self, name: &str) -> PathBuf {
        self.locks.join(format!("{name}.lock"))
    }

    fn load(&self) -> Result<(Records, Option<Damage>)> {
        let (records, damage) = match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => (Records::default(), None),
            bytes => salvage::read(&bytes.at(&self.path)?, Records::is_valid),
        };
        if records.version > VERSION {
            let path = self.path.display();
            let message = format!("{path} was written by a newer Bezel. Update this one to use it.");
            return Err(LibraryError::new(Reason::Storage, message));
        }
        Ok((records, damage))
    }

    fn write(&self, records: &Records) -> Result<()> {
        let json = serde_json::to_vec_pretty(records).map_err(io::Error::other).at(&self.path)?;
        // It is readable by its owner alone, as it must be: a proxy's address may hold a password.
        crate::files::replace(&self.path, &json).map_err(|error| {
            let reason = if error.code == ErrorCode::DiskFull { Reason::DiskFull } else { Reason::Storage };
            LibraryError::new(reason, error.message)
        })
    }
}
