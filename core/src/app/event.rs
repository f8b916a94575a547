//! What the page is told without asking.

use serde::Serialize;
use ts_rs::TS;

use super::menu::Action;

#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[ts(rename = "AppEvent")]
pub(crate) enum Event {
    /// A menu item was chosen.
    Menu { action: Action },
}
