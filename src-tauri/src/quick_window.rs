//! The small window that a shortcut brings up over any program. It is made once, and then only hidden.

use std::sync::{Mutex, PoisonError};
use std::thread;

use bezel_core::{Error, ErrorCode, Incoming};
use tauri::{AppHandle, Manager, PhysicalPosition, Result, WebviewWindow, WindowEvent};

use crate::lifetime::Lifetime;
use crate::pages::{MAIN, Pages, QUICK};
use crate::{main_window, snip, window};

const SIZE: (f64, f64) = (600.0, 440.0);

pub fn prepare(shell: &AppHandle) -> Result<WebviewWindow> {
    static MAKING: Mutex<()> = Mutex::new(());
    let _making = MAKING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(window) = shell.get_webview_window(QUICK) {
        return Ok(window);
    }
    let window = window::builder(shell, QUICK, "quick.html")
        .title("Quick ask")
        .inner_size(SIZE.0, SIZE.1)
        .min_inner_size(420.0, 320.0)
        .always_on_top(true)
        .visible_on_all_workspaces(true)
        .visible(false)
        .build()?;
    window::connect(&window);
    let this = window.clone();
    window.on_window_event(move |event| {
        if let WindowEvent::CloseRequested { api, .. } = event {
            api.prevent_close();
            this.eval("dispatchEvent(new Event('closerequested'))").ok();
        }
    });
    Ok(window)
}

/// It returns at once.
pub fn ask(shell: &AppHandle) {
    let shell = shell.clone();
    thread::spawn(move || show(&shell, None));
}

/// It returns at once.
pub fn snip_and_ask(shell: &AppHandle) {
    let shell = shell.clone();
    thread::spawn(move || {
        let in_the_way = shell.get_webview_window(QUICK).filter(|it| it.is_visible().unwrap_or(false));
        if let Some(window) = &in_the_way {
            snip::hide_for_a_snip(window);
        }
        match (snip::take(&shell), in_the_way) {
            (Ok(Some(snip)), _) => show(&shell, Some(snip)),
            (Ok(None), Some(window)) => window::raise(&window),
            (Ok(None), None) => quit_if_unseen(&shell),
            (Err(failure), _) => {
                show(&shell, None);
                shell.state::<Pages>().quick.app.report(failure);
            }
        }
    });
}

fn show(shell: &AppHandle, snip: Option<Incoming>) {
    let Pages { main, quick, .. } = &*shell.state();
    let window = match prepare(shell) {
        Ok(window) => window,
        Err(cause) => {
            main_window::raise(shell);
            return main
                .app
                .report(Error::new(ErrorCode::Invalid, format!("Could not open Quick ask: {cause}")));
        }
    };
    quick.ready.wait();
    if !window.is_visible().unwrap_or(false) {
        // Wayland places it by itself.
        move_to_the_pointer(&window).ok();
    }
    window::raise(&window);
    quick.app.quick_ask(snip);
}

/// To the middle of the monitor that the user is working on.
fn move_to_the_pointer(window: &WebviewWindow) -> Result<()> {
    let Some(monitor) = window::monitor_with_the_pointer(window.app_handle())? else { return Ok(()) };
    let (corner, room, scale) = (monitor.position(), monitor.size(), monitor.scale_factor());
    let middle = |start: i32, room: u32, side: f64| start + ((f64::from(room) - side * scale) / 2.0) as i32;
    window.set_position(PhysicalPosition::new(
        middle(corner.x, room.width, SIZE.0),
        middle(corner.y, room.height, SIZE.1),
    ))
}

#[tauri::command]
pub async fn put_away(window: WebviewWindow, for_main: bool) {
    window.hide().ok();
    if for_main {
        main_window::raise(window.app_handle());
    } else if !is_visible(window.app_handle(), MAIN) {
        quit_unless_wanted(window.app_handle());
    }
}

fn quit_if_unseen(shell: &AppHandle) {
    if !is_visible(shell, MAIN) && !is_visible(shell, QUICK) && !snip::is_under_way(shell) {
        quit_unless_wanted(shell);
    }
}

/// `bezel --quick` must not leave a Bezel running that nobody asked for.
fn quit_unless_wanted(shell: &AppHandle) {
    if !shell.state::<Lifetime>().runs_without_a_window() {
        shell.exit(0);
    }
}

/// A minimised one counts.
fn is_visible(shell: &AppHandle, label: &str) -> bool {
    let window = shell.get_webview_window(label);
    window.is_some_and(|it| it.is_visible().unwrap_or(true) || it.is_minimized().unwrap_or(true))
}
