//! Looking through a folder for what may be models.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use super::candidate::{Candidate, Origin};
use super::files::{entries, name_of};
use super::gguf_name::GgufName;
use super::model::Source;
use super::other_apps::ollama;

const MAX_DEPTH: usize = 5;
/// Adding a whole drive must not hang the list.
const MAX_FOLDERS: usize = 5000;

/// Looks under `root`, which may also be a model itself, or a store of Ollama's.
pub(super) fn search(root: &Path, source: Source) -> Vec<Candidate> {
    let mut found = ollama::models(root);
    found.extend(ollama::models(&root.join("models")));
    for path in walk(root) {
        match name_of(&path).strip_prefix("models--") {
            Some(repo) => found.extend(snapshots(&path, &repo.replacen("--", "/", 1), source)),
            // LM Studio keeps each repo at owner/name.
            None if source == Source::LmStudio => {
                let repo = parts_below(root, &path).into_iter().take(2).collect::<Vec<_>>().join("/");
                found.push(Candidate::in_repo(path, source, &repo, None));
            }
            None => found.push(Candidate::new(path, source, Origin::Path)),
        }
    }
    found
}

/// The names on the way from `root` down to `path`.
pub(super) fn parts_below(root: &Path, path: &Path) -> Vec<String> {
    let below = path.strip_prefix(root).unwrap_or(Path::new(""));
    below.iter().map(|part| part.to_string_lossy().into_owned()).collect()
}

/// The files under `root` that `is_wanted` takes by their names, in order.
pub(super) fn files(root: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let mut found = Vec::new();
    visit(root, |path, _| {
        if is_wanted(name_of(path)) && path.is_file() {
            found.push(path.to_owned());
        }
    });
    found
}

/// The models in one repo of a Hugging Face cache, newest snapshot first.
fn snapshots(folder: &Path, repo: &str, source: Source) -> Vec<Candidate> {
    let mut snapshots = entries(&folder.join("snapshots"));
    snapshots.sort_by_cached_key(|path| Reverse(fs::metadata(path).and_then(|about| about.modified()).ok()));
    let models =
        snapshots.iter().flat_map(|snapshot| walk(snapshot).into_iter().map(move |path| (snapshot, path)));
    models.map(|(snapshot, path)| Candidate::in_repo(path, source, repo, Some(name_of(snapshot)))).collect()
}

/// The GGUF models, checkpoint folders and cached repos at or under `root`, nearest first.
pub(super) fn walk(root: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    visit(root, |path, children| {
        let name = name_of(path);
        let is_gguf = GgufName::parse(name).is_some_and(GgufName::opens_a_model) && path.is_file();
        let has = |test: fn(&str) -> bool| children.iter().any(|child| test(name_of(child)));
        let is_checkpoint = has(|name| name == "config.json")
            && has(|name| name.ends_with(".safetensors") || name.ends_with(".safetensors.index.json"));
        if is_gguf || is_checkpoint || name.starts_with("models--") {
            found.push(path.to_owned());
        }
    });
    found
}

/// Shows `see` each path with its children, nearest first. It enters no hidden folder and no cached repo.
fn visit(root: &Path, mut see: impl FnMut(&Path, &[PathBuf])) {
    let mut pending = VecDeque::from([(root.to_owned(), 0)]);
    let mut folders = 0;
    while let Some((path, depth)) = pending.pop_front() {
        let is_repo = ["models--", "datasets--"].iter().any(|start| name_of(&path).starts_with(start));
        let mut children = Vec::new();
        if folders < MAX_FOLDERS && !is_repo && path.is_dir() {
            folders += 1;
            children = entries(&path);
            children.retain(|child| !name_of(child).starts_with('.'));
        }
        see(&path, &children);
        if depth < MAX_DEPTH {
            pending.extend(children.into_iter().map(|child| (child, depth + 1)));
        }
    }
}
