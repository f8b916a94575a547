//! How Bezel is reached from other programs.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// For the shell, and no part of what this crate keeps from one release to the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct QuickAskSettings {
    /// Such as `Ctrl+Alt+Space`.
    pub ask_shortcut: Option<String>,
    pub snip_shortcut: Option<String>,
    /// Closing the window leaves Bezel running, with an icon in the tray.
    pub stays_in_tray: bool,
    pub starts_at_login: bool,
}

impl Default for QuickAskSettings {
    fn default() -> Self {
        // Wayland would greet a newcomer with a dialog about them.
        let is_wanted = std::env::var_os("WAYLAND_DISPLAY").is_none();
        // With a letter, Ctrl+Alt would take a character from the keyboards that have AltGr.
        let held = if cfg!(target_os = "macos") { "Alt" } else { "Ctrl+Alt" };
        Self {
            ask_shortcut: is_wanted.then(|| format!("{held}+Space")),
            snip_shortcut: is_wanted.then(|| format!("{held}+Shift+Space")),
            stays_in_tray: false,
            starts_at_login: false,
        }
    }
}
