//! The main window, which remembers its size.

use std::sync::{Mutex, PoisonError};

use bezel_core::WindowSize;
use tauri::{AppHandle, LogicalSize, Manager, Result, WebviewWindow, WindowEvent};

use crate::lifetime::Lifetime;
use crate::pages::{MAIN, Pages};
use crate::{menu, window};

const FIRST_SIZE: WindowSize = WindowSize { width: 1100.0, height: 760.0, maximized: false };

/// Followed as it changes, because a closed window cannot be measured.
struct LastSize(Mutex<WindowSize>);

pub fn open(shell: &AppHandle, is_visible: bool) -> Result<()> {
    let size = shell.state::<Pages>().main.app.window_size().unwrap_or(FIRST_SIZE);
    shell.manage(LastSize(Mutex::new(size)));
    let mut builder = window::builder(shell, MAIN, "index.html")
        .title("Bezel")
        .inner_size(size.width, size.height)
        .min_inner_size(560.0, 440.0)
        .maximized(size.maximized)
        .prevent_overflow()
        .center()
        .visible(is_visible);
    // A Mac has one menu bar for all windows. Elsewhere the other windows have none.
    let bar = menu::bar(shell)?;
    if cfg!(target_os = "macos") {
        shell.set_menu(bar)?;
    } else {
        builder = builder.menu(bar);
    }
    let window = builder.build()?;
    window::connect(&window);

    let this = window.clone();
    window.on_window_event(move |event| match event {
        WindowEvent::Resized(_) => {
            note_size(&this).ok();
        }
        WindowEvent::CloseRequested { api, .. } if this.state::<Lifetime>().has_tray() => {
            api.prevent_close();
            this.hide().ok();
        }
        // The hidden quick-ask window would keep Bezel running.
        WindowEvent::Destroyed => this.app_handle().exit(0),
        _ => {}
    });
    Ok(())
}

pub fn raise(shell: &AppHandle) {
    if let Some(main) = shell.get_webview_window(MAIN) {
        window::raise(&main);
    }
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

pub fn save_size(shell: &AppHandle) {
    let size = *shell.state::<LastSize>().0.lock().unwrap_or_else(PoisonError::into_inner);
    if let Err(error) = shell.state::<Pages>().main.app.remember_window_size(size) {
        eprintln!("bezel: {error}");
    }
}
