//! Taking a region of the screen. macOS and Wayland have pickers of their own; X11 and Windows get ours.

#[cfg(target_os = "macos")]
mod macos;
pub mod overlay;
#[cfg(target_os = "linux")]
mod portal;
#[cfg(not(target_os = "macos"))]
mod screens;

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use bezel_core::{Error, ErrorCode, Incoming};
use tauri::{AppHandle, Manager, WebviewWindow};

use crate::pages::Pages;
use crate::window;

/// Until a hidden window has faded from the screen.
const FADING: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct Snipping {
    is_under_way: AtomicBool,
    overlays: overlay::Overlays,
}

pub fn is_under_way(shell: &AppHandle) -> bool {
    shell.state::<Snipping>().is_under_way.load(Ordering::Relaxed)
}

/// It blocks until the user has chosen. `None` if they decline, or are choosing already.
pub fn take(shell: &AppHandle) -> Result<Option<Incoming>, Error> {
    let snipping = shell.state::<Snipping>();
    if snipping.is_under_way.swap(true, Ordering::Relaxed) {
        return Ok(None);
    }
    let png = pick(shell);
    snipping.is_under_way.store(false, Ordering::Relaxed);
    let png =
        png.map_err(|cause| Error::new(ErrorCode::Attachment, format!("Could not take a snip: {cause}.")))?;
    Ok(png.map(|bytes| Incoming::Bytes { name: "Snip.png".into(), bytes }))
}

#[cfg(target_os = "macos")]
fn pick(_: &AppHandle) -> Result<Option<Vec<u8>>, String> {
    macos::snip()
}

#[cfg(not(target_os = "macos"))]
fn pick(shell: &AppHandle) -> Result<Option<Vec<u8>>, String> {
    #[cfg(target_os = "linux")]
    if window::is_wayland() {
        return portal::snip();
    }
    overlay::pick(shell, screens::capture(shell)?).map_err(|cause| cause.to_string())
}

/// It blocks until the window is out of the picture.
pub fn hide_for_a_snip(window: &WebviewWindow) {
    window.hide().ok();
    thread::sleep(FADING);
}

/// For the window's own chat. The window gets out of the way meanwhile.
#[tauri::command]
pub fn attach_snip(window: WebviewWindow) {
    thread::spawn(move || {
        hide_for_a_snip(&window);
        let snip = take(window.app_handle());
        window::raise(&window);
        let app = window.state::<Pages>().of(window.label()).app.clone();
        match snip {
            Ok(Some(snip)) => app.receive(vec![snip]),
            Ok(None) => {}
            Err(failure) => app.report(failure),
        }
    });
}
