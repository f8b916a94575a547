//! Attachments cross between the page and the app as bytes, never as paths.

use bezel_core::{ErrorCode, Incoming};
use tauri::http::{self, Response, StatusCode, header};
use tauri::ipc::{InvokeBody, Request};
use tauri::{Manager, State, UriSchemeContext, UriSchemeResponder, WebviewWindow, Wry};

use crate::pages::Pages;
use crate::snip;

/// Takes a file from the page: its name, a zero byte, and its content.
#[tauri::command]
pub fn receive(pages: State<'_, Pages>, window: WebviewWindow, request: Request<'_>) {
    if let InvokeBody::Raw(body) = request.body()
        && let Some(end) = body.iter().position(|&byte| byte == 0)
    {
        let name = String::from_utf8_lossy(&body[..end]).into_owned();
        pages.of(window.label()).app.receive(vec![Incoming::Bytes { name, bytes: body[end + 1..].to_vec() }]);
    }
}

/// For a Mac, where drops reach the page. Takes the dropped files by their paths, and says whether they have any.
#[tauri::command]
pub fn receive_drop(pages: State<'_, Pages>, window: WebviewWindow) -> bool {
    #[cfg(target_os = "macos")]
    let paths = crate::drag_pasteboard::paths();
    #[cfg(not(target_os = "macos"))]
    let paths = Vec::new();

    crate::window::raise(&window);
    if paths.is_empty() {
        return false;
    }
    pages.of(window.label()).app.receive(paths.into_iter().map(Incoming::Path).collect());
    true
}

/// Answers `attachment:` URLs.
pub fn serve(
    context: UriSchemeContext<'_, Wry>,
    request: http::Request<Vec<u8>>,
    responder: UriSchemeResponder,
) {
    let (shell, label) = (context.app_handle().clone(), context.webview_label().to_owned());
    tauri::async_runtime::spawn_blocking(move || {
        let address = request.uri().path().trim_start_matches('/');
        let mime = if address.ends_with(".original") { "application/octet-stream" } else { "image/png" };
        let (mime, bytes) = match snip::overlay::screen_behind(&shell, &label) {
            Some(screen) => ("image/bmp", Ok(screen)),
            None => (mime, shell.state::<Pages>().main.app.attachment(address)),
        };
        let status = match &bytes {
            Ok(_) => StatusCode::OK,
            Err(error) if error.code == ErrorCode::Invalid => StatusCode::PAYLOAD_TOO_LARGE,
            Err(_) => StatusCode::NOT_FOUND,
        };
        let response = Response::builder()
            .status(status)
            .header(header::CONTENT_TYPE, mime)
            .header(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")
            .body(bytes.unwrap_or_default());
        responder.respond(response.unwrap_or_default());
    });
}
