//! The front that a shell sees: commands in, events out. It only routes.

#[macro_use]
mod dispatch;

#[cfg(test)]
mod bindings;
mod commands;
mod folders;
mod organising;
mod pictures;
mod quick_ask;
mod services;
mod session;
mod tables;
#[cfg(test)]
mod tests;
mod transfer;

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use self::services::Services;
use self::session::Session;
use crate::chats::Place;
use crate::error::{Error, Result};
use crate::events::Event;
use crate::home::Home;
use crate::host::Host;
use crate::incoming::Incoming;
use crate::menu::{self, Action};
use crate::settings::{Theme, WindowSize};

/// One window of a running Bezel. Only one Bezel may use a data folder at a time.
pub struct App {
    session: Session,
}

impl App {
    /// Starts Bezel with its first window. It returns at once: whatever is slow goes on in the background.
    ///
    /// With `model`, as on the command line, it opens a new chat with that model.
    pub fn open(home: Home, host: Arc<dyn Host>, model: Option<&str>) -> Arc<Self> {
        let place = if model.is_some() { Place::New } else { Place::Latest };
        let session = Session::new(Arc::new(Services::new(home)), host, place);
        session.services.start(model);
        Arc::new(Self { session })
    }

    /// Another window on the same chats and model, which starts on a new chat of its own.
    pub fn open_window(&self, host: Arc<dyn Host>) -> Arc<Self> {
        Arc::new(Self { session: Session::new(self.session.services.clone(), host, Place::New) })
    }

    /// For when the window closes. Returns once any recording that is being made is in its draft, and `chats.db`
    /// holds everything by itself.
    pub fn close(&self) {
        self.session.recorder.end_and_wait();
        // What cannot be erased now is at the next start.
        self.session.recorder.purge(&self.session.services.drafts).ok();
        self.session.services.chats.close();
    }

    /// The same as [`App::close`].
    pub fn keep_recording(&self) {
        self.close();
    }

    /// Bezel was started a second time, with `--model`.
    pub fn start_chat_with(self: &Arc<Self>, model: &str) {
        self.session.services.models.load_named(model);
        self.session.window.emit(Event::Menu { action: Action::NewChat });
    }

    /// Files are being dragged over the window, or no longer are.
    pub fn drag(&self, over: bool) {
        self.session.window.emit(Event::Drag { over });
    }

    /// Adds what was dropped or pasted to the visible chat's draft or the open project, in the background.
    pub fn receive(self: &Arc<Self>, incoming: Vec<Incoming>) {
        let Some(chat) = self.session.window.drop_target() else { return };
        let Some(incoming) = self.session.hold_folders(chat, incoming) else { return };
        let (drafts, window) = (self.session.services.drafts.clone(), self.session.window.clone());
        thread::spawn(move || {
            if let Err(failure) = drafts.attach(&window, chat, incoming) {
                window.report(failure);
            }
        });
    }

    /// The bytes behind `<hash>.small`, `<hash>.large` (both PNG) or `<hash>.original`. It may block.
    pub fn attachment(&self, address: &str) -> Result<Vec<u8>> {
        let Services { attachments, citations, pictures, readings, .. } = &*self.session.services;
        citations
            .read(address)
            .or_else(|| readings.picture(address))
            .or_else(|| pictures.read(address))
            .unwrap_or_else(|| attachments.read(address))
    }

    /// The item of [`MENUS`](crate::MENUS) with this label was chosen.
    pub fn choose_menu_item(&self, label: &str) {
        if let Some(action) = menu::action(label) {
            self.session.window.emit(Event::Menu { action });
        }
    }

    /// This window has come up as the quick-ask window, with a snip or empty.
    #[doc(hidden)]
    pub fn quick_ask(self: &Arc<Self>, snip: Option<Incoming>) {
        self.session.window.emit(Event::QuickAsk { is_empty: snip.is_none() });
        if let Some(snip) = snip {
            self.receive(vec![snip]);
        }
    }

    /// Shows a failure of the shell's own.
    #[doc(hidden)]
    pub fn report(&self, failure: Error) {
        self.session.window.report(failure);
    }

    /// Opens a new chat in this window, with these files attached. It waits for neither.
    #[doc(hidden)]
    pub fn start_chat_about(self: &Arc<Self>, paths: Vec<PathBuf>) {
        let app = self.clone();
        thread::spawn(move || {
            let Session { window, .. } = &app.session;
            let attached = app.session.open_chat(Place::New).and_then(|opened| {
                window.emit(Event::ShowChat { chat: opened.chat.id });
                app.session.attach(opened.chat.id, paths.into_iter().map(Incoming::Path).collect())
            });
            if let Err(failure) = attached {
                window.report(failure);
            }
        });
    }

    pub fn theme(&self) -> Option<Theme> {
        self.session.services.settings.get().settings.theme
    }

    pub fn window_size(&self) -> Option<WindowSize> {
        self.session.services.settings.get().window
    }

    pub fn remember_window_size(&self, size: WindowSize) -> Result<()> {
        self.session.services.settings.update(|saved| saved.window = Some(size))
    }
}
