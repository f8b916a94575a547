//! What all windows have in common.

use bezel_core::Incoming;
use tauri::webview::NewWindowResponse;
use tauri::{
    AppHandle, DragDropEvent, Manager, Monitor, Result, Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder,
    WindowEvent, Wry,
};

use crate::desktop::native_theme;
use crate::pages::Pages;

/// A window that shows this file of the UI, and can be led nowhere else.
pub fn builder<'a>(
    shell: &'a AppHandle,
    label: &str,
    file: &str,
) -> WebviewWindowBuilder<'a, Wry, AppHandle> {
    let pages = shell.state::<Pages>();
    let own = format!("/{file}");
    let mut builder = WebviewWindowBuilder::new(shell, label, WebviewUrl::App(file.into()))
        .theme(pages.main.app.theme().map(native_theme))
        // On Windows, Ctrl+R would reload the page.
        .browser_accelerator_keys(false)
        .on_navigation(move |url| is_own_site(url) && ["", "/", &own].contains(&url.path()))
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .on_download(|_, _| false);
    // The cache may have been deleted since the start.
    pages.home.create_private_folders();
    // Tauri would refuse to open the window if it could not create this folder.
    let webview_files = pages.home.cache().join("webview");
    if std::fs::create_dir_all(&webview_files).is_ok() {
        builder = builder.data_directory(webview_files);
    }
    // Tauri's handler knows only paths. WebKit's also takes a picture's data, or the file that Photos or Mail promises.
    if cfg!(target_os = "macos") {
        builder = builder.disable_drag_drop_handler();
    }
    builder
}

fn is_own_site(url: &Url) -> bool {
    let host = if cfg!(windows) { ("http", Some("tauri.localhost")) } else { ("tauri", Some("localhost")) };
    (url.scheme(), url.host_str()) == host
}

/// Gives a window to its page's dialogs, and what is dropped on it to its chat.
pub fn connect(window: &WebviewWindow) {
    let (this, page) = (window.clone(), window.state::<Pages>().of(window.label()).clone());
    page.desktop.attach(window.clone());
    window.on_window_event(move |event| match event {
        WindowEvent::DragDrop(DragDropEvent::Enter { paths, .. }) => page.app.drag(!paths.is_empty()),
        WindowEvent::DragDrop(DragDropEvent::Leave) => page.app.drag(false),
        WindowEvent::DragDrop(DragDropEvent::Drop { paths, .. }) => {
            page.app.drag(false);
            page.app.receive(paths.iter().cloned().map(Incoming::Path).collect());
            raise(&this);
        }
        _ => {}
    });
}

pub fn raise(window: &WebviewWindow) {
    // A window manager may refuse any of these.
    window.show().ok();
    window.unminimize().ok();
    window.set_focus().ok();
    #[cfg(target_os = "linux")]
    take_focus_on_x11(window.clone()).ok();
}

/// A window manager gives the focus only to a request that is newer than the user's last key in another program.
#[cfg(target_os = "linux")]
fn take_focus_on_x11(window: WebviewWindow) -> Result<()> {
    use gtk::prelude::{CastNone, GtkWindowExt, WidgetExt};

    window.clone().run_on_main_thread(move || {
        let Ok(window) = window.gtk_window() else { return };
        window.realize();
        if let Some(x11) = window.window().and_downcast::<gdkx11::X11Window>() {
            window.present_with_time(gdkx11::x11_get_server_time(&x11));
        }
    })
}

pub fn monitor_with_the_pointer(shell: &AppHandle) -> Result<Option<Monitor>> {
    let pointer = shell.cursor_position()?;
    let holds = |start: i32, size: u32, at: f64| (0.0..f64::from(size)).contains(&(at - f64::from(start)));
    Ok(shell.available_monitors()?.into_iter().find(|monitor| {
        let (corner, size) = (monitor.position(), monitor.size());
        holds(corner.x, size.width, pointer.x) && holds(corner.y, size.height, pointer.y)
    }))
}

/// Also under XWayland, where X11's own ways see only other X11 programs.
#[cfg(target_os = "linux")]
pub fn is_wayland() -> bool {
    std::env::var_os("WAYLAND_DISPLAY").is_some()
}
