//! What belongs to one window, and the commands that need it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bezel_engine::Cancel;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use super::services::Services;
use crate::chats::{Chat, ChatId, OpenChat, Place};
use crate::drafts::Recorder;
use crate::error::{Error, ErrorCode, Result};
use crate::events::Event;
use crate::host::Host;
use crate::incoming::Incoming;
use crate::menu::{MENUS, Menu};
use crate::models::CurrentModel;
use crate::readings::{FileRef, ReadFile};
use crate::settings::Settings;
use crate::windows::Window;

/// What the page needs before it can draw.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Start {
    settings: Settings,
    model: Option<CurrentModel>,
    place: Place,
    /// Whether the sidebar is shown, if the user has said.
    sidebar: Option<bool>,
    menus: &'static [Menu],
    data_folder: String,
    /// What was wrong with `settings.json`. It is told once.
    notice: Option<String>,
}

pub(super) struct Session {
    pub services: Arc<Services>,
    pub window: Arc<Window>,
    pub recorder: Recorder,
    /// Stops the export or the import that is under way.
    pub transfer: Mutex<Cancel>,
    /// Those that wait for a choice, or files that are too many for a message. `None` unless the page offers one.
    pub dropped_folders: Mutex<Option<Vec<PathBuf>>>,
    first_place: Place,
}

impl Session {
    pub fn new(services: Arc<Services>, host: Arc<dyn Host>, first_place: Place) -> Self {
        let window = services.windows.add(host);
        Self {
            services,
            window,
            recorder: Recorder::default(),
            transfer: Mutex::default(),
            dropped_folders: Mutex::default(),
            first_place,
        }
    }

    pub fn start(&self) -> Start {
        let Services { settings, models, home, .. } = &*self.services;
        Start {
            settings: settings.get().settings,
            model: models.current(),
            place: self.first_place,
            sidebar: settings.get().sidebar,
            menus: MENUS,
            data_folder: home.data().display().to_string(),
            notice: settings.take_notice(),
        }
    }

    /// Files that are dropped on the window go to this chat from now on.
    pub fn open_chat(&self, place: Place) -> Result<OpenChat> {
        let Services { chats, windows, answers, drafts, .. } = &*self.services;
        let taken = || windows.blank_chats_of_others(&self.window);
        let opened =
            chats.open(place, taken, |chat: &Chat| self.window.show(chat.id, chat.title.is_none()))?;
        answers.update_priorities();
        drafts.resume_attaching(&self.window, opened.chat.id)?;
        if let Some(project) = chats.setup(opened.chat.id)?.project {
            drafts.resume_attaching(&self.window, project.id)?;
        }
        Ok(opened)
    }

    /// Passes on the outcome of a change to the list of chats, and tells the other windows of a success.
    pub fn announce<T>(&self, outcome: Result<T>) -> Result<T> {
        if outcome.is_ok() {
            self.services.windows.emit_to_others(&self.window, Event::ChatsChanged);
        }
        outcome
    }

    pub fn attach(&self, chat: ChatId, incoming: Vec<Incoming>) -> Result<()> {
        let Some(incoming) = self.hold_folders(chat, incoming) else { return Ok(()) };
        self.services.drafts.attach(&self.window, chat, incoming)
    }

    pub fn pick_attachments(&self, chat: ChatId) -> Result<()> {
        let paths = self.window.host.pick_files("Attach Files");
        if paths.is_empty() {
            return Ok(());
        }
        self.attach(chat, paths.into_iter().map(Incoming::Path).collect())
    }

    pub fn attach_sample(&self, chat: ChatId) -> Result<()> {
        let bytes = include_bytes!("../../../assets/sample.png").to_vec();
        self.attach(chat, vec![Incoming::Bytes { name: "Sample.png".into(), bytes }])
    }

    /// Says whether the clipboard held anything to attach.
    pub fn paste(&self, chat: ChatId) -> Result<bool> {
        let incoming = self.window.host.clipboard();
        if incoming.is_empty() {
            return Ok(false);
        }
        self.attach(chat, incoming)?;
        Ok(true)
    }

    pub fn submit(&self, chat: ChatId, text: String, each: bool) -> Result<()> {
        self.services.queue.submit(chat, text, each)?;
        if each {
            self.window.restart_read_ahead();
        }
        Ok(())
    }

    /// With the transcripts that were made for the visible chat.
    pub fn read_file(&self, file: &FileRef) -> Result<ReadFile> {
        let Services { chats, readings, .. } = &*self.services;
        let uid = self.window.visible_chat().and_then(|chat| chats.store_of(chat).ok()?.uid(chat).ok());
        readings.read(file, uid.as_deref())
    }

    /// Settings that cannot be saved apply all the same.
    pub fn save_settings(&self, settings: Settings) -> Result<()> {
        let saved = self.services.save_settings(settings);
        let settings = self.services.settings.get().settings;
        self.services.windows.emit_to_others(&self.window, Event::SettingsChanged { settings });
        saved
    }

    /// Returns the paths of the models in it, and none if the dialog is dismissed.
    pub fn add_model_folder(&self) -> Result<Vec<PathBuf>> {
        self.add_models(self.window.host.pick_folder("Choose a folder with models"))
    }

    pub fn add_model_file(&self) -> Result<Vec<PathBuf>> {
        self.add_models(self.window.host.pick_file("Choose a GGUF file"))
    }

    fn add_models(&self, place: Option<PathBuf>) -> Result<Vec<PathBuf>> {
        let Some(place) = place else { return Ok(Vec::new()) };
        Ok(self.services.library.add_folder(&place)?)
    }

    pub fn choose_download_folder(&self) -> Result<()> {
        let Some(folder) = self.window.host.pick_folder("Choose a folder for downloads") else {
            return Ok(());
        };
        Ok(self.services.library.set_download_folder(Some(&folder))?)
    }

    pub fn open_link(&self, url: &str) -> Result<()> {
        let is_web = url.starts_with("https://") || url.starts_with("http://");
        if !is_web || url.contains(|c: char| c.is_whitespace() || c.is_control() || c == '"') {
            return Err(Error::new(ErrorCode::Invalid, "Only http and https links can be opened."));
        }
        let opened = self.window.host.open_link(url);
        opened.map_err(|cause| Error::new(ErrorCode::File, format!("Could not open {url}: {cause}")))
    }

    pub fn open_path(&self, path: &Path) -> Result<()> {
        self.window.host.open_path(path).map_err(Error::file("open", path))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.services.windows.remove(&self.window);
        self.services.answers.update_priorities();
    }
}
