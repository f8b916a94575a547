//! Wayland, where only the desktop may read the screen.

use std::fs;

use ashpd::desktop::ResponseError;
use ashpd::desktop::screenshot::Screenshot;
use ashpd::{Error, PortalError};
use tauri::Url;
use tauri::async_runtime::block_on;

/// A PNG of the region that the user chooses in the desktop's own picker.
pub fn snip() -> Result<Option<Vec<u8>>, String> {
    let uri = match block_on(async { Screenshot::request().interactive(true).send().await?.response() }) {
        Ok(screenshot) => screenshot.uri().to_string(),
        // GNOME gives the second for Esc.
        Err(Error::Response(ResponseError::Cancelled | ResponseError::Other)) => return Ok(None),
        Err(Error::Portal(PortalError::NotAllowed(_))) => {
            return Err(
                "it is not allowed. In the desktop's settings, open Apps, then Bezel, and allow screenshots"
                    .into(),
            );
        }
        Err(cause) => {
            return Err(format!("{cause}. It needs xdg-desktop-portal, with your desktop's own portal"));
        }
    };
    let path =
        Url::parse(&uri).ok().and_then(|url| url.to_file_path().ok()).ok_or(format!("{uri} is no file"))?;
    let png = fs::read(&path).map_err(|cause| format!("{}: {cause}", path.display()))?;
    // The portal leaves it among the user's pictures.
    fs::remove_file(&path).ok();
    Ok(Some(png))
}
