//! The models of LM Studio, Jan and Ollama, wherever each has been told to keep them. Nothing is written there.

mod jan;
mod lm_studio;
pub(super) mod ollama;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::candidate::Candidate;
use super::model::Source;
use super::walk::search;
use crate::home::UserFolders;

pub(super) fn models(user: &UserFolders) -> Vec<Candidate> {
    let mut found = Vec::new();
    found.extend(distinct(lm_studio::folders(user)).iter().flat_map(|root| search(root, Source::LmStudio)));
    found.extend(distinct(jan::folders(user)).iter().flat_map(|root| jan::models(root)));
    found.extend(distinct(ollama::folders(user)).iter().flat_map(|root| ollama::models(root)));
    found
}

/// The engine's reason for refusing a model, in the terms of the app that it belongs to.
pub(super) fn explain(found: &Candidate, error: String) -> String {
    if found.source == Source::Ollama { ollama::explain(&found.path, &error) } else { error }
}

fn distinct(folders: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut distinct = Vec::new();
    for folder in folders {
        if folder.is_absolute() && !distinct.contains(&folder) {
            distinct.push(folder);
        }
    }
    distinct
}

fn read_text(file: &Path) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.trim_start_matches('\u{feff}').trim().to_owned())
}

/// The path under `key` in a JSON file of settings.
fn path_setting(file: &Path, key: &str, user: &UserFolders) -> Option<PathBuf> {
    let settings: Value = serde_json::from_str(&read_text(file)?).ok()?;
    let path = Path::new(settings[key].as_str()?);
    Some(path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| user.home.join(rest)))
}
