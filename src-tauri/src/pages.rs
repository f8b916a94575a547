//! The two windows that show chats, each with an [`App`] of its own, and their way to it.

use std::sync::{Arc, OnceLock};

use bezel_core::{App, Error, ErrorCode, Home};
use serde_json::Value;
use tauri::ipc::Channel;
use tauri::{Manager, State, Webview};

use crate::desktop::{Desktop, SetUp};

pub const MAIN: &str = "main";
pub const QUICK: &str = "quick";

pub struct Page {
    pub app: Arc<App>,
    pub desktop: Arc<Desktop>,
    /// It has opened a chat, and listens.
    pub ready: OnceLock<()>,
}

pub struct Pages {
    pub home: Home,
    pub main: Arc<Page>,
    pub quick: Arc<Page>,
}

impl Pages {
    pub fn open(home: Home, model: Option<&str>, set_up: SetUp) -> Self {
        let page = |app, desktop| Arc::new(Page { app, desktop, ready: OnceLock::new() });
        let desktop = Arc::new(Desktop::new(set_up));
        let main = page(App::open(home.clone(), desktop.clone(), model), desktop);
        let desktop = Arc::new(Desktop::new(set_up));
        let quick = page(main.app.open_window(desktop.clone()), desktop);
        Self { home, main, quick }
    }

    pub fn of(&self, label: &str) -> &Arc<Page> {
        if label == QUICK { &self.quick } else { &self.main }
    }

    pub fn close(&self) {
        self.quick.app.close();
        self.main.app.close();
    }
}

/// Runs one of the commands listed in `core/src/app/commands.rs`.
#[tauri::command]
pub async fn call(webview: Webview, command: String, args: Value) -> Result<Value, Error> {
    let app = webview.state::<Pages>().of(webview.label()).app.clone();
    let result = tauri::async_runtime::spawn_blocking(move || app.call(&command, args)).await;
    result.map_err(|cause| Error::new(ErrorCode::Invalid, cause))?
}

/// Sends every later event to `events`.
#[tauri::command]
pub fn subscribe(pages: State<'_, Pages>, webview: Webview, events: Channel<Value>) {
    pages.of(webview.label()).desktop.subscribe(events);
}

#[tauri::command]
pub fn page_is_ready(pages: State<'_, Pages>, webview: Webview) {
    pages.of(webview.label()).ready.get_or_init(|| ());
}
