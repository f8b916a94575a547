//! The window's whole behaviour, apart from drawing: commands in, events out.

#[macro_use]
mod dispatch;

mod answering;
mod api;
mod attaching;
#[cfg(test)]
mod bindings;
mod chats;
mod commands;
mod context;
mod decoded;
mod desktop;
mod detail;
mod each;
mod event;
mod host;
mod library;
mod log;
mod menu;
mod model;
mod recording;
mod stream;
#[cfg(test)]
mod tests;
mod transfer;

use std::sync::Arc;
use std::thread;

use bezel_engine::Cancel;
use parking_lot::Mutex;

pub use attaching::Incoming;
pub use host::{Host, OnSamples};
pub use menu::{MENUS, Menu, MenuItem};

use crate::Home;
use crate::chats::{ChatId, FileStore, Store};
use crate::library::Library;
use crate::settings::SettingsFile;

/// One running Bezel. Only one may use a data folder at a time.
pub struct App {
    host: Arc<dyn Host>,
    home: Home,
    settings: SettingsFile,
    api: api::ApiSlot,
    library: Library,
    look_ups: library::LookUps,
    store: Mutex<Option<Store>>,
    shelf: FileStore,
    /// The chat on show.
    open: Mutex<Option<ChatId>>,
    model: model::ModelSlot,
    decoded: decoded::Decoded,
    answering: answering::Answering,
    reading_ahead: Mutex<Cancel>,
    recorder: recording::Recorder,
    transfer: Mutex<Cancel>,
    /// Whether the window opens on a new chat instead of the latest.
    starts_new: bool,
}

impl App {
    /// Returns at once: whatever is slow goes on in the background.
    ///
    /// With `model`, as on the command line, it opens a new chat with that model.
    pub fn open(home: Home, host: Arc<dyn Host>, model: Option<&str>) -> Arc<Self> {
        let app = Arc::new(Self {
            host,
            settings: SettingsFile::open(home.data()),
            api: Mutex::default(),
            library: Library::open(&home),
            look_ups: Default::default(),
            store: Mutex::default(),
            shelf: FileStore::of(&home),
            open: Mutex::default(),
            model: Default::default(),
            decoded: Default::default(),
            answering: Default::default(),
            reading_ahead: Mutex::default(),
            recorder: Default::default(),
            transfer: Mutex::default(),
            starts_new: model.is_some(),
            home,
        });
        match model {
            Some(model) => app.load_named(model),
            None => app.load_chosen(),
        }
        app.apply_api_port();
        let opening = app.clone();
        // A failure is met again, and shown, when the page asks for a chat.
        thread::spawn(move || drop(opening.store()));
        app
    }

    /// Bezel was started a second time, with `--model`.
    pub fn start_chat_with(self: &Arc<Self>, model: &str) {
        self.load_named(model);
        self.emit(event::Event::Menu { action: menu::Action::NewChat });
    }
}
