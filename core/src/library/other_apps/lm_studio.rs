//! LM Studio keeps copies of repos at `owner/name`.

use std::path::PathBuf;

use super::{path_setting, read_text};
use crate::home::UserFolders;

/// A pointer file may move its home, and the settings there may move its models.
pub(super) fn folders(user: &UserFolders) -> Vec<PathBuf> {
    let pointer = read_text(&user.home.join(".lmstudio-home-pointer"));
    let moved = pointer.map(|text| PathBuf::from(serde_json::from_str::<String>(&text).unwrap_or(text)));
    let usual = [user.home.join(".lmstudio"), user.home.join(".cache").join("lm-studio")];
    let mut folders = Vec::new();
    for home in moved.into_iter().chain(usual) {
        folders.extend(path_setting(&home.join("settings.json"), "downloadsFolder", user));
        folders.push(home.join("models"));
    }
    folders
}
