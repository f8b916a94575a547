//! [`Host`] on Tauri.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, PoisonError, RwLock};

use bezel_core::{Host, Incoming, OnSamples, QuickAskSettings, Theme};
use serde_json::Value;
use tauri::ipc::Channel;
use tauri::{AppHandle, Manager, WebviewWindow, Wry};
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder};

use crate::clipboard;
use crate::main_thread::on_main_thread;

/// Does [`Host::set_up_quick_ask`], which takes the windows that are built on this.
pub type SetUp = fn(&AppHandle, &QuickAskSettings) -> Vec<String>;

pub struct Desktop {
    set_up: SetUp,
    window: OnceLock<WebviewWindow>,
    /// A channel, unlike Tauri's events, needs no capability.
    events: RwLock<Option<Channel<Value>>>,
}

impl Desktop {
    pub fn new(set_up: SetUp) -> Self {
        Self { set_up, window: OnceLock::new(), events: RwLock::default() }
    }

    pub fn attach(&self, window: WebviewWindow) {
        self.window.get_or_init(|| window);
    }

    pub fn subscribe(&self, events: Channel<Value>) {
        *self.events.write().unwrap_or_else(PoisonError::into_inner) = Some(events);
    }

    fn shell(&self) -> &AppHandle {
        self.window.wait().app_handle()
    }

    fn dialog(&self, title: &str) -> FileDialogBuilder<Wry> {
        let window = self.window.wait();
        window.dialog().file().set_parent(window).set_title(title)
    }
}

impl Host for Desktop {
    fn send(&self, event: Value) {
        let events = self.events.read().unwrap_or_else(PoisonError::into_inner).clone();
        // A page that is not listening yet asks for the whole state once it is.
        if let Some(events) = events {
            events.send(event).ok();
        }
    }

    fn pick_files(&self, title: &str) -> Vec<PathBuf> {
        let picked = self.dialog(title).blocking_pick_files().unwrap_or_default();
        picked.into_iter().filter_map(|file| file.into_path().ok()).collect()
    }

    fn pick_file(&self, title: &str) -> Option<PathBuf> {
        self.dialog(title).blocking_pick_file()?.into_path().ok()
    }

    fn pick_folder(&self, title: &str) -> Option<PathBuf> {
        self.dialog(title).blocking_pick_folder()?.into_path().ok()
    }

    fn pick_destination(&self, title: &str, name: &str) -> Option<PathBuf> {
        self.dialog(title).set_file_name(name).blocking_save_file()?.into_path().ok()
    }

    fn clipboard(&self) -> Vec<Incoming> {
        on_main_thread(self.shell(), clipboard::read).unwrap_or_default()
    }

    fn clipboard_text(&self) -> Option<String> {
        on_main_thread(self.shell(), clipboard::read_text).ok()?
    }

    fn copy_picture(&self, png: &[u8]) -> io::Result<()> {
        let png = png.to_vec();
        on_main_thread(self.shell(), move || clipboard::write_picture(png)).map_err(io::Error::other)?
    }

    fn set_up_quick_ask(&self, settings: &QuickAskSettings) -> Vec<String> {
        (self.set_up)(self.shell(), settings)
    }

    fn listen(&self, listener: &mut OnSamples) -> io::Result<()> {
        crate::microphone::listen(listener)
    }

    fn open_link(&self, url: &str) -> io::Result<()> {
        open::that_detached(url)
    }

    fn open_path(&self, path: &Path) -> io::Result<()> {
        open::that_detached(path)
    }

    fn set_theme(&self, theme: Option<Theme>) {
        // The quick-ask window may not have been made yet.
        if let Some(window) = self.window.get() {
            window.set_theme(theme.map(native_theme)).ok();
        }
    }
}

pub fn native_theme(theme: Theme) -> tauri::Theme {
    match theme {
        Theme::Light => tauri::Theme::Light,
        Theme::Dark => tauri::Theme::Dark,
    }
}
