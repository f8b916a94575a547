//! The model manager's commands.

use std::collections::HashMap;
use std::path::PathBuf;

use bezel_engine::Cancel;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use super::App;
use crate::error::{Error, ErrorCode, Result};
use crate::library::{
    CatalogueEntry, Connection, Download, Goal, LibraryError, Model, Offer, Reason, Repo, Storage, Update,
};

/// All that the manager shows, but for the downloads, which change by the second.
#[derive(Serialize, TS)]
pub(super) struct Inventory {
    models: Vec<Model>,
    catalogue: Vec<CatalogueEntry>,
    storage: Storage,
    connection: Connection,
    /// What was wrong with `models.json`. It is told once.
    notice: Option<String>,
}

/// The questions that the hub has yet to answer, by the name that was asked about.
#[derive(Default)]
pub(super) struct LookUps(Mutex<HashMap<String, Cancel>>);

impl LookUps {
    fn run<T>(&self, name: &str, ask: impl FnOnce(&Cancel) -> T) -> T {
        let cancel = self.0.lock().entry(name.to_owned()).or_default().clone();
        let answer = ask(&cancel);
        if !cancel.is_cancelled() {
            self.0.lock().remove(name);
        }
        answer
    }
}

impl App {
    pub(super) fn list_models(&self) -> Result<Inventory> {
        let library = &self.library;
        // A failure costs only room, and must not cost the list.
        library.sweep().ok();
        Ok(Inventory {
            models: library.models()?,
            catalogue: library.catalogue(),
            storage: library.storage()?,
            connection: library.connection()?,
            notice: library.take_notice(),
        })
    }

    pub(super) fn list_downloads(&self) -> Result<Vec<Download>> {
        Ok(self.library.downloads()?)
    }

    pub(super) fn look_up_model(&self, name: String) -> Result<Offer> {
        Ok(self.look_ups.run(&name, |cancel| self.library.look_up(&name, cancel))?)
    }

    /// `stop_look_up` stops it by its words.
    pub(super) fn search_models(&self, words: String) -> Result<Vec<Repo>> {
        Ok(self.look_ups.run(&words, |cancel| self.library.search(&words, cancel))?)
    }

    pub(super) fn check_for_update(&self, name: String) -> Result<Option<Update>> {
        Ok(self.look_ups.run(&name, |cancel| self.library.check_for_update(&name, cancel))?)
    }

    pub(super) fn stop_look_up(&self, name: String) -> Result<()> {
        if let Some(cancel) = self.look_ups.0.lock().remove(&name) {
            cancel.cancel();
        }
        Ok(())
    }

    /// Returns the full name, under which the download and then the model are listed.
    pub(super) fn download_model(&self, name: String) -> Result<String> {
        self.enqueue(&name, Goal::Have)
    }

    pub(super) fn download_update(&self, name: String) -> Result<String> {
        self.enqueue(&name, Goal::Update)
    }

    pub(super) fn repair_model(&self, name: String) -> Result<String> {
        // Its files may be replaced, and what was read of them may be wrong. It stays chosen.
        let in_use = self.current_model().and_then(|model| model.path);
        if self.library.models()?.into_iter().any(|model| model.name == name && Some(model.path) == in_use) {
            self.unload_model()?;
        }
        self.enqueue(&name, Goal::Repair)
    }

    fn enqueue(&self, name: &str, goal: Goal) -> Result<String> {
        Ok(self.look_ups.run(name, |cancel| self.library.enqueue(name, goal, cancel))?)
    }

    pub(super) fn cancel_download(&self, name: String) -> Result<()> {
        Ok(self.library.cancel(&name)?)
    }

    pub(super) fn pause_download(&self, name: String) -> Result<()> {
        self.library.pause(&name);
        self.stop_look_up(name)
    }

    pub(super) fn remove_model(&self, name: String) -> Result<()> {
        if let Some(model) = self.library.models()?.iter().find(|model| model.name == name) {
            self.release_model(&model.path);
        }
        self.library.remove(&name)?;
        Ok(())
    }

    /// Returns the paths of the models in it, and none if the dialog is dismissed.
    pub(super) fn add_model_folder(&self) -> Result<Vec<PathBuf>> {
        self.add_models(self.host.pick_folder("Choose a folder with models"))
    }

    pub(super) fn add_model_file(&self) -> Result<Vec<PathBuf>> {
        self.add_models(self.host.pick_file("Choose a GGUF file"))
    }

    fn add_models(&self, place: Option<PathBuf>) -> Result<Vec<PathBuf>> {
        Ok(place.map(|place| self.library.add_folder(&place)).transpose()?.unwrap_or_default())
    }

    pub(super) fn forget_model_folder(&self, folder: PathBuf) -> Result<()> {
        Ok(self.library.forget_folder(&folder)?)
    }

    pub(super) fn choose_download_folder(&self) -> Result<()> {
        match self.host.pick_folder("Choose a folder for downloads") {
            Some(folder) => Ok(self.library.set_download_folder(Some(&folder))?),
            None => Ok(()),
        }
    }

    pub(super) fn reset_download_folder(&self) -> Result<()> {
        Ok(self.library.set_download_folder(None)?)
    }

    pub(super) fn set_mirror(&self, address: Option<String>) -> Result<()> {
        Ok(self.library.set_mirror(address.as_deref())?)
    }

    pub(super) fn set_proxy(&self, address: Option<String>) -> Result<()> {
        Ok(self.library.set_proxy(address.as_deref())?)
    }

    pub(super) fn set_hub_token(&self, token: Option<String>) -> Result<()> {
        Ok(self.library.set_token(token.as_deref())?)
    }
}

impl From<LibraryError> for Error {
    fn from(error: LibraryError) -> Self {
        let code = match error.reason {
            Reason::Cancelled => ErrorCode::Cancelled,
            Reason::Refused => ErrorCode::Refused,
            Reason::NotFound => ErrorCode::NotFound,
            Reason::Invalid => ErrorCode::Invalid,
            Reason::DiskFull | Reason::Storage | Reason::Unavailable => ErrorCode::File,
            Reason::Unreachable
            | Reason::Interrupted
            | Reason::HubBusy
            | Reason::Certificate
            | Reason::Corrupt => ErrorCode::Network,
        };
        Self::new(code, error)
    }
}
