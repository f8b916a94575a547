//! Wayland, where only the desktop may hear shortcuts.

use ashpd::Error;
use ashpd::desktop::Session;
use ashpd::desktop::global_shortcuts::{GlobalShortcuts, NewShortcut};
use futures_util::StreamExt;
use tauri::AppHandle;
use tauri::async_runtime::{JoinHandle, Mutex, block_on, spawn};

use super::keysyms::keysym_name;
use super::{PURPOSES, Purpose, WAY_AROUND};

/// The shortcuts that are bound, and the task that listens for them.
static BOUND: Mutex<Option<(Session<GlobalShortcuts>, JoinHandle<()>)>> = Mutex::const_new(None);

/// The desktop has the last word on the keys, and may ask the user. It gives a sentence for each that does not work.
pub(super) fn bind_shortcuts(shell: &AppHandle, wanted: &[(String, Purpose)]) -> Vec<String> {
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
        other => keysym_name(other),
    };
    keys.split('+').map(spell).collect::<Vec<_>>().join("+")
}
