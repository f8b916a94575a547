//! The window itself: its size, theme, menus and links.

use super::event::Event;
use super::{App, menu};
use crate::error::{Error, ErrorCode, Result};
use crate::settings::{Settings, Theme, WindowSize};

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

    pub(super) fn save_settings(&self, settings: Settings) -> Result<()> {
        settings.validate()?;
        self.host.set_theme(settings.theme);
        self.settings.update(|saved| saved.settings = settings)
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
