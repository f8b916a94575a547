//! The window's whole behaviour, apart from drawing: commands in, events out.

#[macro_use]
mod dispatch;

#[cfg(test)]
mod bindings;
mod commands;
mod desktop;
mod event;
mod host;
mod library;
mod menu;

use std::sync::Arc;

pub use host::Host;
pub use menu::{MENUS, Menu, MenuItem};

use crate::Home;
use crate::library::Library;
use crate::settings::{Settings, SettingsFile};

/// One running Bezel. Only one may use a data folder at a time.
pub struct App {
    host: Arc<dyn Host>,
    settings: SettingsFile,
    library: Library,
    look_ups: library::LookUps,
}

impl App {
    /// Returns at once: whatever is slow goes on in the background.
    pub fn open(home: Home, host: Arc<dyn Host>) -> Arc<Self> {
        Arc::new(Self {
            library: Library::open(&home),
            look_ups: Default::default(),
            settings: SettingsFile::open(home.data()),
            host,
        })
    }
}
