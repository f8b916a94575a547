//! Jan keeps each model in a folder named by its id, with a `model.yml` that says where the weights are.

use std::path::{Path, PathBuf};

use super::{path_setting, read_text};
use crate::home::UserFolders;
use crate::library::candidate::{Candidate, Fault, Origin};
use crate::library::model::{Condition, Source};
use crate::library::walk::{files, parts_below, walk};

/// Its data folders: the one that its settings name, and the default of each version.
pub(super) fn folders(user: &UserFolders) -> Vec<PathBuf> {
    let homes = [user.data.join("Jan"), user.data.join("jan.ai.app"), user.config.join("Jan")];
    let moved =
        homes.iter().filter_map(|home| path_setting(&home.join("settings.json"), "data_folder", user));
    moved.chain(homes.iter().map(|home| home.join("data"))).collect()
}

pub(super) fn models(data: &Path) -> Vec<Candidate> {
    let mut found = Vec::new();
    for root in [data.join("llamacpp").join("models"), data.join("mlx").join("models"), data.join("models")] {
        let candidate = |path: PathBuf, folder: &Path| {
            let name = parts_below(&root, folder).join("/");
            let origin = if name.is_empty() { Origin::Path } else { Origin::App { app: "jan", name } };
            let gone = || Fault::new(Condition::Unavailable, format!("{} is missing.", path.display()));
            Candidate { fault: (!path.exists()).then(gone), path, source: Source::Jan, origin }
        };
        let described = files(&root, |name| name == "model.yml");
        for (description, folder) in described.iter().filter_map(|file| Some((file, file.parent()?))) {
            // An imported model stays where it was, and its path is absolute.
            found.extend(weights(description).map(|path| candidate(data.join(path), folder)));
        }
        // Early versions have no such file.
        for path in walk(&root) {
            let folder = path.parent().filter(|_| path.is_file()).unwrap_or(&path).to_owned();
            if !described.contains(&folder.join("model.yml")) {
                found.push(candidate(path, &folder));
            }
        }
    }
    found
}

/// The value of `model_path`, which Jan writes on one line. Of a folder of safetensors it may name one file.
fn weights(description: &Path) -> Option<PathBuf> {
    let text = read_text(description)?;
    let value = text.lines().find_map(|line| line.strip_prefix("model_path:"))?.trim();
    let path = PathBuf::from(match value.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        Some(quoted) => quoted.replace("''", "'"),
        None => serde_json::from_str(value).unwrap_or_else(|_| value.to_owned()),
    });
    match path.extension() {
        Some(extension) if extension == "safetensors" => path.parent().map(Path::to_owned),
        _ => Some(path),
    }
}
