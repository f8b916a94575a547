//! `settings.json`: what the user has chosen, and where they left off.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bezel_engine::BackendChoice;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use crate::error::{Error, ErrorCode, Result};
use crate::presets::{self, NamedPreset, Presets, Sampling};
use crate::quick_ask::QuickAskSettings;
use crate::tables::ColumnSet;
use crate::tool_servers::SavedServer;
use crate::{Home, files, salvage};

const FILE_NAME: &str = "settings.json";

/// `None` leaves a choice to the model or the machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Settings {
    pub system_prompt: String,
    pub think: bool,
    pub sampling: Option<Sampling>,
    pub answer_limit: Option<usize>,
    pub context: Option<usize>,
    pub device: Option<DeviceChoice>,
    pub speculation: Speculation,
    pub theme: Option<Theme>,
    /// Of the messages and the composer, in percent.
    pub text_size: Option<u8>,
    /// Where the local API listens. Without a port it is off.
    pub api_port: Option<u16>,
    /// The pages and browser extensions that may call it, besides those of localhost.
    pub api_origins: Vec<String>,
    /// The names that it may be called by, besides localhost.
    pub api_hosts: Vec<String>,
    /// Whether a request may load the model that it names.
    pub api_loads_models: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub(crate) struct DeviceChoice {
    #[ts(type = "string")]
    pub backend: BackendChoice,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Theme {
    Light,
    Dark,
}

/// Where guesses at the next tokens come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Speculation {
    /// The model's drafter if it has been downloaded, or else as `Lookup`.
    #[default]
    Auto,
    /// Repeats in the chat.
    Lookup,
    Off,
}

/// A model on disk, and what to call it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub(crate) struct ModelChoice {
    pub name: String,
    pub path: PathBuf,
}

/// In logical pixels. A maximised window keeps the size that it goes back to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowSize {
    pub width: f64,
    pub height: f64,
    pub maximized: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Saved {
    pub settings: Settings,
    pub presets: Presets,
    pub model: Option<ModelChoice>,
    pub window: Option<WindowSize>,
    /// Whether the sidebar is shown. `None` leaves that to the window's width.
    pub sidebar: Option<bool>,
    /// Whether the local API has a key. The key itself is in no file.
    pub api_has_key: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_servers: Vec<SavedServer>,
    /// `None` until the user has changed them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quick_ask: Option<QuickAskSettings>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub column_sets: Vec<ColumnSet>,
    /// What a later version wrote, kept for it.
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

const SMALLEST_CONTEXT: usize = 64;

impl Settings {
    pub fn validate(&self) -> Result<()> {
        if self.context.is_some_and(|tokens| tokens < SMALLEST_CONTEXT) {
            let fault = format!("The context must hold at least {SMALLEST_CONTEXT} tokens.");
            return Err(Error::new(ErrorCode::Invalid, fault));
        }
        self.default_preset().validate()
    }

    /// How a chat is answered if neither it nor its project has a preset.
    pub fn default_preset(&self) -> NamedPreset {
        NamedPreset {
            name: presets::DEFAULT.into(),
            system_prompt: self.system_prompt.clone(),
            model: None,
            sampling: self.sampling,
            think: self.think,
            answer_limit: self.answer_limit,
            tools: Vec::new(),
        }
    }
}

impl Saved {
    /// The default preset, and then the list.
    pub fn all_presets(&self) -> Vec<NamedPreset> {
        [&[self.settings.default_preset()], &self.presets[..]].concat()
    }

    /// A default preset that differs from this one joins the list, unless nothing was ever set in it.
    pub fn import_presets(&mut self, presets: &[NamedPreset]) {
        let known = [self.settings.default_preset(), Settings::default().default_preset()];
        for preset in presets.iter().filter(|preset| !known.contains(preset)) {
            self.presets.import(preset);
        }
    }

    fn is_valid(&self) -> bool {
        self.settings.validate().is_ok() && self.presets.iter().all(|preset| preset.validate().is_ok())
    }
}

/// The window's preset of this name, in any case. It writes nothing, so the window may be open meanwhile.
pub fn find_preset(home: &Home, name: &str) -> Result<NamedPreset> {
    let path = home.data().join(FILE_NAME);
    let saved = match fs::read(&path) {
        Ok(bytes) => salvage::read(&bytes, Saved::is_valid).0,
        Err(error) if error.kind() == ErrorKind::NotFound => Saved::default(),
        Err(error) => return Err(Error::file("read", &path)(error)),
    };
    let presets = saved.all_presets();
    presets.iter().find(|preset| preset.is_named(name)).cloned().ok_or_else(|| {
        let names: Vec<_> = presets.iter().map(|preset| format!("{:?}", preset.name)).collect();
        Error::new(
            ErrorCode::NotFound,
            format!("no preset is named {name:?}. There are {}", names.join(", ")),
        )
    })
}

pub(crate) struct SettingsFile {
    state: Arc<Mutex<State>>,
    /// What was wrong with the file, until the user has been told.
    notice: Mutex<Option<String>>,
}

struct State {
    path: PathBuf,
    current: Saved,
    /// Whether the file lacks some of `current`.
    is_dirty: bool,
    is_retrying: bool,
}

impl State {
    fn save(&mut self) -> Result<()> {
        if self.is_dirty {
            write(&self.path, &self.current)?;
            self.is_dirty = false;
        }
        Ok(())
    }
}

impl SettingsFile {
    /// Of a damaged file it keeps what is valid, and sets a copy aside.
    pub fn open(folder: &Path) -> Self {
        let path = folder.join(FILE_NAME);
        let (saved, notice) = match fs::read(&path) {
            Ok(bytes) => keep_valid(&path, &bytes),
            Err(error) if error.kind() == ErrorKind::NotFound => (Saved::default(), None),
            Err(error) => {
                let notice = format!("Could not read {}: {error}. The defaults apply.", path.display());
                (Saved::default(), Some(notice))
            }
        };
        let state = State { path, current: saved, is_dirty: false, is_retrying: false };
        Self { state: Arc::new(Mutex::new(state)), notice: Mutex::new(notice) }
    }

    pub fn take_notice(&self) -> Option<String> {
        self.notice.lock().take()
    }

    pub fn get(&self) -> Saved {
        self.state.lock().current.clone()
    }

    /// A change that cannot be saved gives an error, but holds all the same, and is saved once the disk allows.
    pub fn update(&self, change: impl FnOnce(&mut Saved)) -> Result<()> {
        let mut state = self.state.lock();
        let before = state.current.clone();
        change(&mut state.current);
        state.is_dirty |= state.current != before;
        let outcome = state.save();
        if outcome.is_err() && !state.is_retrying {
            state.is_retrying = true;
            files::retry_until(&self.state, |state| {
                let mut state = state.lock();
                state.is_retrying = state.save().is_err();
                !state.is_retrying
            });
        }
        outcome
    }
}

fn write(path: &Path, saved: &Saved) -> Result<()> {
    files::replace(path, &serde_json::to_vec_pretty(saved).map_err(Error::file("write", path))?)
}

fn keep_valid(path: &Path, bytes: &[u8]) -> (Saved, Option<String>) {
    let (saved, damage) = salvage::read(bytes, Saved::is_valid);
    let Some(damage) = damage else { return (saved, None) };
    let copy = salvage::set_aside(path);
    if copy.is_ok() {
        // If this fails, the next start finds the same damage and keeps the same values.
        write(path, &saved).ok();
    }
    (saved, Some(damage.notice(path, &copy)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_persist_beside_what_a_later_version_wrote() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("settings.json"), r#"{"api": {"port": 1}}"#).unwrap();
        SettingsFile::open(folder.path()).update(|saved| saved.settings.think = true).unwrap();

        let saved = SettingsFile::open(folder.path()).get();
        assert!(saved.settings.think);
        assert_eq!(saved.unknown["api"]["port"], 1);
    }

    #[test]
    fn a_change_that_cannot_be_saved_holds_and_is_saved_by_itself_later() {
        let folder = tempfile::tempdir().unwrap();
        let (file, path) = (SettingsFile::open(folder.path()), folder.path().join("settings.json"));
        fs::create_dir_all(path.join("in the way")).unwrap();
        assert!(file.update(|saved| saved.settings.think = true).is_err());
        assert!(file.get().settings.think);

        fs::remove_dir_all(&path).unwrap();
        for _ in 0..100 {
            if !path.exists() {
                std::thread::sleep(files::RETRY_EVERY / 2);
            }
        }
        assert!(SettingsFile::open(folder.path()).get().settings.think);
    }

    #[test]
    fn a_bad_value_costs_only_itself_and_each_damaged_file_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        for (fault, key, copy) in [
            (r#""context": 0}}"#, "settings.context", "settings.unreadable.json"),
            (r#""theme": "blue"}}"#, "settings.theme", "settings.unreadable-2.json"),
            (r#""sampling": {"topK": 1}}}"#, "settings.sampling", "settings.unreadable-3.json"),
            (r#""systemPrompt": "Be brie"#, "settings.systemPrompt", "settings.unreadable-4.json"),
        ] {
            let text =
                format!(r#"{{"model": {{"name": "m", "path": "p"}}, "settings": {{"think": true, {fault}"#);
            fs::write(folder.path().join("settings.json"), &text).unwrap();
            let notice = SettingsFile::open(folder.path()).take_notice().unwrap();
            assert!(notice.contains(key) && notice.contains(copy), "{notice}");
            assert_eq!(fs::read_to_string(folder.path().join(copy)).unwrap(), text);

            let file = SettingsFile::open(folder.path());
            assert_eq!(file.take_notice(), None);
            assert_eq!(file.get().settings, Settings { think: true, ..Settings::default() });
            assert_eq!(file.get().model.unwrap().name, "m");
        }
    }
}
