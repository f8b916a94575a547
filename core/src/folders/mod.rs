//! The folders that chats are answered from. Each has an index, and a thread that keeps it up to date.

mod folder;
mod watching;
mod worker;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bezel_engine::Cancel;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use self::folder::Folder;
use self::worker::Surroundings;
use crate::chats::{ChatId, Chats, ChosenFolder, FolderId, is_temporary};
use crate::embedders::Embedders;
use crate::error::{Error, ErrorCode, Result};
use crate::events::Event;
use crate::home::Home;
use crate::models::Models;
use crate::sources::{self, FileIndexes, Index, Status};
use crate::speeds::Work;
use crate::windows::Windows;

const MOST_PROBLEMS_LISTED: u32 = 500;

// What having a picture read takes, for an estimate.
const TOKENS_SEEN_A_PICTURE: f64 = 600.0;
const TOKENS_WRITTEN_A_PICTURE: f64 = 250.0;

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FolderInfo {
    id: FolderId,
    name: String,
    path: String,
    /// It is that of the chat's project.
    is_inherited: bool,
    status: Status,
    /// It has never been looked through.
    is_new: bool,
    is_paused: bool,
    /// Whether its passages are found by their meaning too.
    has_embedder: bool,
    /// Of the work in hand: reading its files, embedding them, or having the model read them.
    seconds_left: Option<u32>,
    /// Why it cannot be kept up to date.
    failure: Option<String>,
}

/// What the loaded model could read of a folder's pictures and recordings.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MediaCost {
    pictures: u32,
    recordings: u32,
    recorded_seconds: f64,
    /// Once this machine's speed is known.
    seconds: Option<u32>,
}

pub(crate) struct Folders {
    pub embedders: Arc<Embedders>,
    pub file_indexes: Arc<FileIndexes>,
    home: Home,
    chats: Arc<Chats>,
    surroundings: Arc<Surroundings>,
    /// Lock it before a store.
    open: Mutex<BTreeMap<PathBuf, Arc<Folder>>>,
}

/// Holds all indexing back until it is dropped.
pub(crate) struct RightOfWay(Arc<Surroundings>);

impl Drop for RightOfWay {
    fn drop(&mut self) {
        self.0.answers.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Folders {
    pub fn new(
        home: Home,
        chats: Arc<Chats>,
        embedders: Arc<Embedders>,
        models: Arc<Models>,
        windows: Arc<Windows>,
    ) -> Self {
        let surroundings =
            Surroundings { embedders: embedders.clone(), models, windows, answers: AtomicUsize::new(0) };
        Self {
            embedders,
            file_indexes: Arc::default(),
            home,
            chats,
            surroundings: surroundings.into(),
            open: Mutex::default(),
        }
    }

    /// Opens the folders that any chat has, and deletes the indexes of those that none has any more. A folder of
    /// temporary chats alone is indexed in memory.
    pub fn sync(&self) -> Result<()> {
        let mut open = self.open.lock();
        let mut wanted = BTreeMap::<PathBuf, bool>::new();
        for ChosenFolder { id, path, .. } in self.chats.all_folders()? {
            *wanted.entry(path).or_default() |= !is_temporary(id);
        }
        let unwanted = open.extract_if(.., |path, folder| wanted.get(path) != Some(&folder.is_saved));
        let mut has_changed = false;
        for (_, folder) in unwanted {
            folder.close();
            has_changed = true;
        }
        sources::sweep(&self.home, wanted.iter().filter(|(_, is_saved)| **is_saved).map(|(path, _)| path));
        for (path, is_saved) in wanted {
            if !open.contains_key(&path) {
                open.insert(
                    path.clone(),
                    Folder::open(path, is_saved, &self.home, self.surroundings.clone())?,
                );
                has_changed = true;
            }
        }
        if has_changed {
            self.surroundings.announce();
        }
        Ok(())
    }

    pub fn add(&self, chat: ChatId, folder: &Path) -> Result<()> {
        let path = Index::locate(folder)?;
        self.chats.store_of(chat)?.add_folder(chat, &path)?;
        self.sync().inspect(|()| self.surroundings.announce())
    }

    pub fn remove(&self, folder: FolderId) -> Result<()> {
        self.chats.store_of(folder)?.remove_folder(folder)?;
        self.sync().inspect(|()| self.surroundings.announce())
    }

    /// A chat's own and its project's.
    pub fn list(&self, chat: ChatId) -> Result<Vec<FolderInfo>> {
        let embedder = self.embedders.in_use();
        let mut list = Vec::new();
        for (chosen, folder) in self.of_chat(chat)? {
            let (index, (is_paused, seconds_left, failure)) = (&folder.index, folder.progress());
            list.push(FolderInfo {
                id: chosen.id,
                name: index.name(),
                path: chosen.path.display().to_string(),
                is_inherited: chosen.chat != chat,
                // Its thread meets the same failure, and says so.
                status: index.status(embedder.as_deref()).unwrap_or_default(),
                is_new: !index.has_been_scanned().unwrap_or(false),
                is_paused,
                has_embedder: embedder.is_some(),
                seconds_left,
                failure,
            });
        }
        Ok(list)
    }

    pub fn problems(&self, folder: FolderId) -> Result<Vec<String>> {
        self.get(folder)?.index.problems(MOST_PROBLEMS_LISTED)
    }

    pub fn pause(&self, folder: FolderId, is_paused: bool) -> Result<()> {
        self.get(folder)?.pause(is_paused)?;
        self.surroundings.announce();
        Ok(())
    }

    /// It decodes each recording, until [`Folders::read_media`] is called.
    pub fn media_cost(&self, folder: FolderId) -> Result<MediaCost> {
        let (folder, models) = (self.get(folder)?, &self.surroundings.models);
        let (model, cancel) = (models.loaded()?, folder.restart_measuring());
        let info = model.engine.info();
        models.speeds.try_once(&model.name, &model.engine, &model.retired);
        let speed = models.speeds.of(&model.name, &model.engine);
        drop(model);
        let recorded_seconds = if info.hears { folder.index.measure_recordings(&cancel)? } else { 0.0 };
        let status = folder.index.status(None)?;
        let pictures = if info.sees { status.pictures } else { 0 };
        let work = [
            (Work::Media, f64::from(pictures) * TOKENS_SEEN_A_PICTURE),
            (Work::Writing, f64::from(pictures) * TOKENS_WRITTEN_A_PICTURE),
            (Work::Transcribing, recorded_seconds),
        ];
        let seconds: Option<f64> = work.iter().map(|&(work, amount)| speed.seconds_for(work, amount)).sum();
        let recordings = if info.hears { status.recordings } else { 0 };
        Ok(MediaCost { pictures, recordings, recorded_seconds, seconds: seconds.map(|it| it.round() as u32) })
    }

    /// Has the model read the pictures and the recordings that are there now, or stops that.
    pub fn read_media(&self, folder: FolderId, pictures: bool, recordings: bool) -> Result<()> {
        let folder = self.get(folder)?;
        folder.restart_measuring();
        folder.index.want(pictures, recordings)?;
        folder.interrupt();
        self.surroundings.announce();
        Ok(())
    }

    /// The chat's indexes, brought up to date as far as a moment allows, and whether each knows of every change.
    pub fn catch_up(&self, chat: ChatId, cancel: &Cancel) -> Result<Vec<(Arc<Index>, bool)>> {
        let folders: Vec<_> = self.of_chat(chat)?.into_iter().map(|(_, folder)| folder).collect();
        let indexes = folder::catch_up(&folders, self.embedders.in_use().as_deref(), cancel);
        cancel.check().map_err(|_| Error::cancelled())?;
        Ok(indexes)
    }

    pub fn give_way(&self) -> RightOfWay {
        self.surroundings.answers.fetch_add(1, Ordering::Relaxed);
        RightOfWay(self.surroundings.clone())
    }

    /// For when a model has been loaded.
    pub fn wake(&self) {
        for folder in self.open.lock().values() {
            folder.wake();
        }
    }

    /// For when an embedder may have been downloaded or deleted.
    pub fn look_for_embedder(&self) {
        let folders: Vec<_> = self.open.lock().values().cloned().collect();
        if !folders.is_empty() && self.embedders.has_changed() {
            folders.iter().for_each(|folder| folder.scan_soon());
        }
    }

    fn of_chat(&self, chat: ChatId) -> Result<Vec<(ChosenFolder, Arc<Folder>)>> {
        let chosen = self.chats.store_of(chat)?.folders(chat)?;
        if chosen.iter().any(|it| !self.open.lock().contains_key(&it.path)) {
            self.sync()?;
        }
        let open = self.open.lock();
        Ok(chosen
            .into_iter()
            .filter_map(|it| open.get(&it.path).cloned().map(|folder| (it, folder)))
            .collect())
    }

    fn get(&self, folder: FolderId) -> Result<Arc<Folder>> {
        let chosen = self.chats.all_folders()?.into_iter().find(|it| it.id == folder);
        let found = chosen.and_then(|it| self.open.lock().get(&it.path).cloned());
        found.ok_or_else(|| Error::new(ErrorCode::NotFound, "That folder has been removed."))
    }
}

impl Drop for Folders {
    fn drop(&mut self) {
        for folder in self.open.get_mut().values() {
            folder.close();
        }
    }
}

impl Surroundings {
    fn announce(&self) {
        self.windows.emit(Event::FoldersChanged);
    }
}
