//! What the library remembers, in one file that the window and the command line share.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::downloads::Plan;
use super::error::{At, LibraryError, Reason, Result};
use super::files::{Lock, open_to_append, remove_if_present};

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
    pub plans: Vec<Plan>,
    /// The blobs that Bezel itself downloaded: the only ones that it may delete.
    pub fetched: BTreeSet<PathBuf>,
}

pub(super) struct Ledger {
    path: PathBuf,
    locks: PathBuf,
}

impl Ledger {
    pub fn new(data: &Path) -> Self {
        Self { path: data.join("models.json"), locks: data.join("locks") }
    }

    /// Takes no lock, since the file is only ever replaced whole.
    pub fn read(&self) -> Result<Records> {
        match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Records::default()),
            bytes => self.parse(&bytes.at(&self.path)?),
        }
    }

    /// Saves what `change` leaves, unless it fails.
    pub fn update<T>(&self, change: impl FnOnce(&mut Records) -> Result<T>) -> Result<T> {
        let _lock = Lock::wait(&self.lock_path("models"))?;
        let mut records = self.read()?;
        let outcome = change(&mut records)?;
        records.version = VERSION;

        let json = serde_json::to_vec_pretty(&records).map_err(io::Error::other).at(&self.path)?;
        let draft = self.path.with_extension("json.new");
        remove_if_present(&draft)?;
        let mut file = open_to_append(&draft)?;
        file.write_all(&json).and_then(|()| file.sync_all()).at(&draft)?;
        drop(file);
        fs::rename(&draft, &self.path).at(&self.path)?;
        Ok(outcome)
    }

    pub fn lock_path(&self, name: &str) -> PathBuf {
        self.locks.join(format!("{name}.lock"))
    }

    fn parse(&self, bytes: &[u8]) -> Result<Records> {
        let path = self.path.display();
        let damaged = |error| {
            let advice = "Delete it: your models stay, and are found again.";
            LibraryError::new(Reason::Storage, format!("{path} is damaged ({error}). {advice}"))
        };
        let json: serde_json::Value = serde_json::from_slice(bytes).map_err(damaged)?;
        if json["version"].as_u64() > Some(VERSION) {
            let message = format!("{path} was written by a newer Bezel. Update this one to use it.");
            return Err(LibraryError::new(Reason::Storage, message));
        }
        serde_json::from_value(json).map_err(damaged)
    }
}
