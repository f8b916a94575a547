//! What the window does with the [`Library`] beyond passing a command on: it can stop a question to the hub,
//! and lets go of a model before its files change.

use std::collections::HashMap;
use std::sync::Arc;

use bezel_engine::Cancel;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use crate::error::Result;
use crate::folders::Folders;
use crate::library::{
    CatalogueEntry, Connection, EmbedderEntry, Goal, Library, LibraryError, Model, Offer, Repo, Storage,
    Update,
};
use crate::models::Models;

/// All that the manager shows, but for the downloads, which change by the second.
#[derive(Serialize, TS)]
pub(crate) struct Inventory {
    models: Vec<Model>,
    catalogue: Vec<CatalogueEntry>,
    embedders: Vec<Model>,
    embedder: EmbedderEntry,
    storage: Storage,
    connection: Connection,
    /// What was wrong with `models.json`. It is told once.
    notice: Option<String>,
}

pub(crate) struct ModelManager {
    library: Library,
    models: Arc<Models>,
    folders: Arc<Folders>,
    /// The questions that the hub has yet to answer, by the name or the words that were asked about.
    look_ups: Mutex<HashMap<String, Cancel>>,
}

impl ModelManager {
    pub fn new(library: Library, models: Arc<Models>, folders: Arc<Folders>) -> Self {
        Self { library, models, folders, look_ups: Mutex::default() }
    }

    pub fn inventory(&self) -> Result<Inventory> {
        let library = &self.library;
        // A failure costs only room, and must not cost the list.
        library.sweep().ok();
        // The page asks when a download ends, and when another program may have made one.
        self.folders.look_for_embedder();
        Ok(Inventory {
            models: library.models()?,
            embedders: library.embedders()?,
            embedder: library.embedder_entry(),
            catalogue: library.catalogue(),
            storage: library.storage()?,
            connection: library.connection()?,
            notice: library.take_notice(),
        })
    }

    pub fn look_up(&self, name: &str) -> Result<Offer> {
        self.ask_hub(name, |cancel| self.library.look_up(name, cancel))
    }

    pub fn search(&self, words: &str) -> Result<Vec<Repo>> {
        self.ask_hub(words, |cancel| self.library.search(words, cancel))
    }

    pub fn check_for_update(&self, name: &str) -> Result<Option<Update>> {
        self.ask_hub(name, |cancel| self.library.check_for_update(name, cancel))
    }

    pub fn stop_look_up(&self, subject: &str) {
        if let Some(cancel) = self.look_ups.lock().remove(subject) {
            cancel.cancel();
        }
    }

    /// Returns the full name, under which the download and then the model are listed.
    pub fn download(&self, name: &str, goal: Goal) -> Result<String> {
        self.ask_hub(name, |cancel| self.library.enqueue(name, goal, cancel))
    }

    pub fn repair(&self, name: &str) -> Result<String> {
        // Its files may be replaced, and what was read of them may be wrong. It stays chosen.
        if self.find(name)?.is_some_and(|model| self.models.is_current(&model.path)) {
            self.models.unload();
        }
        self.folders.embedders.unload(name);
        self.download(name, Goal::Repair)
    }

    pub fn pause(&self, name: &str) {
        self.library.pause(name);
        self.stop_look_up(name);
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        if let Some(model) = self.find(name)? {
            self.models.forget(&model.path);
        }
        self.folders.embedders.unload(name);
        self.library.remove(name)?;
        Ok(())
    }

    fn find(&self, name: &str) -> Result<Option<Model>> {
        Ok(self.library.models()?.into_iter().find(|model| model.name == name))
    }

    fn ask_hub<T>(&self, subject: &str, ask: impl FnOnce(&Cancel) -> Result<T, LibraryError>) -> Result<T> {
        let cancel = self.look_ups.lock().entry(subject.to_owned()).or_default().clone();
        let answer = ask(&cancel);
        if !cancel.is_cancelled() {
            self.look_ups.lock().remove(subject);
        }
        Ok(answer?)
    }
}
