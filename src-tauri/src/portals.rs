//! Wayland, where only the desktop may read the screen and hear shortcuts, and is asked through its portals.

use std::{env, fs};

use ashpd::desktop::global_shortcuts::{GlobalShortcuts, NewShortcut};
use ashpd::desktop::screenshot::Screenshot;
use ashpd::desktop::{ResponseError, Session};
use ashpd::{Error, PortalError};
use futures_util::StreamExt;
use tauri::async_runtime::{JoinHandle, Mutex, block_on, spawn};
use tauri::{AppHandle, Url};

use crate::shortcuts::{PURPOSES, Purpose, WAY_AROUND};

/// The shortcuts that are bound, and the task that listens for them.
static BOUND: Mutex<Option<(Session<GlobalShortcuts>, JoinHandle<()>)>> = Mutex::const_new(None);

/// Also under XWayland, where X11's own ways see only other X11 programs.
pub fn is_wayland() -> bool {
    env::var_os("WAYLAND_DISPLAY").is_some()
}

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

/// The desktop has the last word on the keys, and may ask the user. It gives a sentence for each that does not work.
pub fn bind_shortcuts(shell: &AppHandle, wanted: &[(String, Purpose)]) -> Vec<String> {
    block_on(bind(shell.clone(), wanted))
        .unwrap_or_else(|cause| vec![format!("The desktop gave Bezel no shortcuts: {cause}. {WAY_AROUND}")])
}

async fn bind(shell: AppHandle, wanted: &[(String, Purpose)]) -> Result<Vec<String>, Error> {
    let mut bound = BOUND.lock().await;
    if let Some((session, listener)) = bound.take() {
        listener.abort();
        session.close().await.ok();
    }
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let portal = GlobalShortcuts::new().await?;
    let session = portal.create_session(Default::default()).await?;
    let mut presses = portal.receive_activated().await?;
    let shortcut = |(keys, Purpose { name, .. }): &(String, Purpose)| {
        NewShortcut::new(*name, *name).preferred_trigger(trigger(keys).as_str())
    };
    let shortcuts: Vec<_> = wanted.iter().map(shortcut).collect();
    let granted = portal.bind_shortcuts(&session, &shortcuts, None, Default::default()).await?.response()?;
    let listener = spawn(async move {
        while let Some(press) = presses.next().await {
            if let Some(purpose) = PURPOSES.iter().find(|purpose| purpose.name == press.shortcut_id()) {
                (purpose.run)(&shell);
            }
        }
    });
    *bound = Some((session, listener));

    let has_keys =
        |name| granted.shortcuts().iter().any(|it| it.id() == name && !it.trigger_description().is_empty());
    let refused = wanted.iter().filter(|(_, purpose)| !has_keys(purpose.name));
    Ok(refused
        .map(|(keys, it)| format!("{} cannot have {keys}: the desktop refused it. {WAY_AROUND}", it.name))
        .collect())
}

/// `Ctrl+Alt+Space` as the portal spells it: `CTRL+ALT+space`.
fn trigger(keys: &str) -> String {
    let spell = |key: &str| match key {
        "Ctrl" | "Alt" | "Shift" => key.to_uppercase(),
        "Super" => "LOGO".into(),
        function if function.starts_with('F') && function.len() > 1 => function.into(),
        other => other.to_lowercase(),
    };
    keys.split('+').map(spell).collect::<Vec<_>>().join("+")
}
