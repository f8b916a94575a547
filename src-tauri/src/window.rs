//! The one window.

use std::sync::{Arc, Mutex, PoisonError};

use bezel_core::{App, Home, Incoming, WindowSize};
use tauri::webview::NewWindowResponse;
use tauri::{
    AppHandle, DragDropEvent, LogicalSize, Manager, Result, Url, WebviewUrl, WebviewWindow,
    WebviewWindowBuilder, WindowEvent,
};

use crate::desktop::native_theme;

const FIRST_SIZE: WindowSize = WindowSize { width: 1100.0, height: 760.0, maximized: false };

/// Followed as it changes, because a closed window cannot be measured.
struct LastSize(Mutex<WindowSize>);

pub fn open(shell: &AppHandle, app: &Arc<App>, home: &Home) -> Result<WebviewWindow> {
    let size = app.window_size().unwrap_or(FIRST_SIZE);
    shell.manage(LastSize(Mutex::new(size)));
    let mut builder = WebviewWindowBuilder::new(shell, "main", WebviewUrl::default())
        .title("Bezel")
        .inner_size(size.width, size.height)
        .min_inner_size(560.0, 440.0)
        .maximized(size.maximized)
        .prevent_overflow()
        .center()
        .theme(app.theme().map(native_theme))
        // On Windows, Ctrl+R would reload the page.
        .browser_accelerator_keys(false)
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .on_download(|_, _| false);
    // Tauri would refuse to open the window if it could not create this folder.
    let webview_files = home.cache().join("webview");
    if std::fs::create_dir_all(&webview_files).is_ok() {
        builder = builder.data_directory(webview_files);
    }
    // Tauri's handler knows only paths. WebKit's also takes a picture's data, or the file that Photos or Mail promises.
    if cfg!(target_os = "macos") {
        builder = builder.disable_drag_drop_handler();
    }
    let window = builder.build()?;

    let (this, app) = (window.clone(), app.clone());
    window.on_window_event(move |event| match event {
        WindowEvent::Resized(_) => {
            note_size(&this).ok();
        }
        WindowEvent::DragDrop(DragDropEvent::Enter { paths, .. }) => app.drag(!paths.is_empty()),
        WindowEvent::DragDrop(DragDropEvent::Leave) => app.drag(false),
        WindowEvent::DragDrop(DragDropEvent::Drop { paths, .. }) => {
            app.drag(false);
            app.receive(paths.iter().cloned().map(Incoming::Path).collect());
            raise(&this);
        }
        _ => {}
    });
    Ok(window)
}

fn is_own_page(url: &Url) -> bool {
    let host = if cfg!(windows) { ("http", Some("tauri.localhost")) } else { ("tauri", Some("localhost")) };
    (url.scheme(), url.host_str()) == host && matches!(url.path(), "" | "/" | "/index.html")
}

fn note_size(window: &WebviewWindow) -> Result<()> {
    if window.is_minimized()? || window.is_fullscreen()? {
        return Ok(());
    }
    let maximized = window.is_maximized()?;
    let size = inner_size(window)?;
    let last = window.state::<LastSize>();
    let mut last = last.0.lock().unwrap_or_else(PoisonError::into_inner);
    *last = if maximized {
        WindowSize { maximized, ..*last }
    } else {
        WindowSize { width: size.width, height: size.height, maximized }
    };
    Ok(())
}

/// Tauri's figure includes the title bar and the shadow wherever GTK draws them itself, as on Wayland.
#[cfg(target_os = "linux")]
fn inner_size(window: &WebviewWindow) -> Result<LogicalSize<f64>> {
    Ok(gtk::prelude::GtkWindowExt::size(&window.gtk_window()?).into())
}

#[cfg(not(target_os = "linux"))]
fn inner_size(window: &WebviewWindow) -> Result<LogicalSize<f64>> {
    Ok(window.inner_size()?.to_logical(window.scale_factor()?))
}

pub fn save_size(shell: &AppHandle, app: &App) {
    let size = *shell.state::<LastSize>().0.lock().unwrap_or_else(PoisonError::into_inner);
    if let Err(error) = app.remember_window_size(size) {
        eprintln!("bezel: {error}");
    }
}

pub fn raise(window: &WebviewWindow) {
    // A window manager may refuse either.
    window.unminimize().ok();
    window.set_focus().ok();
}
