//! The window itself: its size, theme, menus and links.

use std::sync::Arc;

use serde::Serialize;
use ts_rs::TS;

use super::chats::Place;
use super::event::Event;
use super::model::CurrentModel;
use super::{App, MENUS, Menu, menu};
use crate::error::{Error, ErrorCode, Result};
use crate::settings::{Settings, Theme, WindowSize};

/// What the page needs before it can draw.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Start {
    settings: Settings,
    model: Option<CurrentModel>,
    place: Place,
    menus: &'static [Menu],
    data_folder: String,
    /// What was wrong with `settings.json`. It is told once.
    notice: Option<String>,
}

impl App {
    pub fn theme(&self) -> Option<Theme> {
        self.settings.get().settings.theme
    }

    pub fn window_size(&self) -> Option<WindowSize> {
        self.settings.get().window
    }

    pub fn remember_window_size(&self, size: WindowSize) -> Result<()> {
        self.settings.update(|saved| saved.window = Some(size))
    }

    /// The item of [`MENUS`](super::MENUS) with this label was chosen.
    pub fn choose_menu_item(&self, label: &str) {
        if let Some(action) = menu::action(label) {
            self.emit(Event::Menu { action });
        }
    }

    pub(super) fn start(&self) -> Result<Start> {
        Ok(Start {
            settings: self.settings.get().settings,
            model: self.current_model(),
            place: if self.starts_new { Place::New } else { Place::Latest },
            menus: MENUS,
            data_folder: self.home.data().display().to_string(),
            notice: self.settings.take_notice(),
        })
    }

    pub(super) fn save_settings(self: &Arc<Self>, settings: Settings) -> Result<()> {
        settings.validate()?;
        let old = self.settings.get().settings;
        self.settings.update(|saved| saved.settings = settings.clone())?;
        if settings.api_port != old.api_port {
            self.apply_api_port();
        }
        if settings.theme != old.theme {
            self.host.set_theme(settings.theme);
        }
        if (settings.context, settings.device, settings.speculation)
            != (old.context, old.device, old.speculation)
        {
            self.load_chosen();
        }
        Ok(())
    }

    pub(super) fn open_link(&self, url: String) -> Result<()> {
        let is_web = url.starts_with("https://") || url.starts_with("http://");
        if !is_web || url.contains(|c: char| c.is_whitespace() || c.is_control() || c == '"') {
            return Err(Error::new(ErrorCode::Invalid, "Only http and https links can be opened."));
        }
        self.host
            .open_link(&url)
            .map_err(|cause| Error::new(ErrorCode::File, format!("Could not open {url}: {cause}")))
    }
}
