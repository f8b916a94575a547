//! Finding the models that are already on this machine.

use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use bezel_engine::ModelSummary;
use serde::Serialize;
use ts_rs::TS;

use super::downloads::Plan;
use super::error::Result;
use super::files::{entries, name_of, size_of};
use super::gguf_name::{GgufName, preference};
use super::machine::Fit;
use super::reference::Reference;
use super::{Library, catalogue};

const MAX_DEPTH: usize = 5;
/// Adding a whole drive must not hang the list.
const MAX_FOLDERS: usize = 5000;

/// A model on disk.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Model {
    /// What `--model` takes: its name on the hub if that is known, or else its path.
    pub name: String,
    pub title: String,
    pub path: PathBuf,
    pub source: Source,
    pub quantization: String,
    pub file_bytes: u64,
    pub memory_bytes: u64,
    pub fit: Fit,
    pub sees: bool,
    pub hears: bool,
    /// It only speeds another model up, and cannot be chatted with.
    pub drafter: bool,
    /// Why it cannot be used. The figures above are then unknown.
    pub problem: Option<String>,
}

/// Who put a model on disk. Only what Bezel downloaded can be removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Source {
    Bezel,
    HuggingFace,
    LmStudio,
    Folder,
}

/// Something that looks like a model from its file names.
pub(super) struct Candidate {
    pub path: PathBuf,
    source: Source,
    reference: Option<Reference>,
    commit: Option<String>,
}

impl Candidate {
    fn new(path: PathBuf, source: Source, repo: Option<&str>, commit: Option<&str>) -> Self {
        let variant = GgufName::parse(name_of(&path)).map(GgufName::label);
        let reference =
            repo.and_then(Reference::from_name).map(|reference| Reference { variant, ..reference });
        Self { path, source, reference, commit: commit.map(str::to_owned) }
    }

    pub fn name(&self) -> String {
        self.reference.as_ref().map_or_else(|| self.path.display().to_string(), Reference::to_string)
    }

    /// The name that the hub would give this very file.
    pub fn variant(&self) -> Option<String> {
        GgufName::parse(name_of(&self.path)).map(|name| name.stem.to_owned())
    }

    /// Whether another program fetched a model into the cache without its projector, if it has one.
    pub(crate) fn may_lack_projector(&self) -> bool {
        self.source == Source::HuggingFace && examine(&self.path).is_ok_and(|summary| !summary.sees)
    }

    fn title(&self) -> String {
        let file = name_of(&self.path);
        let stem = GgufName::parse(file).map_or(file, |name| name.stem);
        self.reference.as_ref().map_or_else(|| stem.to_owned(), catalogue::title)
    }
}

impl Library {
    /// The models on disk, Bezel's own first. Reads headers only, and makes no request.
    pub fn models(&self) -> Result<Vec<Model>> {
        let mut models: Vec<_> = self.candidates()?.iter().filter_map(|found| self.describe(found)).collect();
        // Of several snapshots, the newest that works stands for the repo.
        let working: HashSet<_> =
            models.iter().filter(|m| m.problem.is_none()).map(|m| m.name.clone()).collect();
        models.retain(|m| m.problem.is_none() || m.source == Source::Bezel || !working.contains(&m.name));
        let mut seen = HashSet::new();
        models.retain(|model| seen.insert(model.name.clone()));
        Ok(models)
    }

    /// The drafter on disk for the model at `path`. The two are matched by the size in their names.
    pub(crate) fn drafter_for(&self, path: &Path) -> Result<Option<PathBuf>> {
        let size = catalogue::size_in(path);
        let suits =
            |other: &PathBuf| size.is_some() && catalogue::size_in(other) == size && is_drafter(other);
        Ok(self.candidates()?.into_iter().map(|found| found.path).find(suits))
    }

    pub(super) fn on_disk(&self, wanted: &Reference) -> Result<Option<Candidate>> {
        let is_wanted = |found: &Candidate| {
            let asked = |model| wanted.asks_for(model, found.commit.as_deref(), name_of(&found.path));
            // Another program may have fetched only some of the files.
            found.reference.as_ref().is_some_and(asked)
                && (found.source == Source::Bezel || is_drafter(&found.path) || examine(&found.path).is_ok())
        };
        let rank =
            |found: &Candidate| preference(found.reference.as_ref()?.variant.as_deref()?).checked_add(1);
        Ok(self.candidates()?.into_iter().filter(is_wanted).min_by_key(rank))
    }

    fn describe(&self, found: &Candidate) -> Option<Model> {
        let unknown = Model {
            name: found.name(),
            title: found.title(),
            path: found.path.clone(),
            source: found.source,
            quantization: String::new(),
            file_bytes: 0,
            memory_bytes: 0,
            fit: Fit::Fits,
            sees: false,
            hears: false,
            drafter: false,
            problem: None,
        };
        if is_drafter(&found.path) {
            let file_bytes = entries(&found.path).iter().filter_map(|file| size_of(file)).sum();
            return Some(Model { drafter: true, file_bytes, memory_bytes: file_bytes, ..unknown });
        }
        match examine(&found.path) {
            Ok(summary) => Some(Model {
                quantization: summary.quantization,
                file_bytes: summary.file_bytes,
                memory_bytes: summary.memory_bytes,
                fit: self.machine.fit(summary.memory_bytes),
                sees: summary.sees,
                hears: summary.hears,
                ..unknown
            }),
            // Other programs' folders are full of other architectures, which nobody expects to see here.
            Err(error) => {
                let is_expected =
                    unknown.title.to_lowercase().replace(['-', '_', ' '], "").contains("gemma4");
                (is_expected || found.source == Source::Bezel)
                    .then_some(Model { problem: Some(error), ..unknown })
            }
        }
    }

    fn candidates(&self) -> Result<Vec<Candidate>> {
        let records = self.context.ledger.read()?;
        let downloaded = |plan: &Plan| Candidate {
            path: plan.model_path(),
            source: Source::Bezel,
            reference: Some(plan.reference.clone()),
            commit: Some(plan.commit.clone()),
        };
        let mut found: Vec<_> = records.plans.iter().filter(|plan| plan.is_ready()).map(downloaded).collect();

        let caches = [self.home.models()].into_iter().chain(records.download_folder.as_deref());
        let roots = (caches.map(|root| (root, Source::HuggingFace)))
            .chain(self.home.other_apps().iter().map(|root| (root.as_path(), Source::LmStudio)))
            .chain(records.added_folders.iter().map(|root| (root.as_path(), Source::Folder)));
        // A plan's files count when the plan says so, and no sooner.
        let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
        let mut seen: HashSet<_> = records.plans.iter().map(|plan| real(plan.model_path())).collect();
        for (root, source) in roots {
            found.extend(search(root, source).into_iter().filter(|new| seen.insert(real(new.path.clone()))));
        }
        Ok(found)
    }
}

pub(super) fn is_drafter(path: &Path) -> bool {
    let config = fs::read(path.join("config.json")).unwrap_or_default();
    let config: serde_json::Value = serde_json::from_slice(&config).unwrap_or_default();
    config["model_type"]
        .as_str()
        .is_some_and(|kind| kind.starts_with("gemma4") && kind.ends_with("_assistant"))
}

/// What the model is, or why it will not run.
pub(super) fn examine(path: &Path) -> std::result::Result<ModelSummary, String> {
    let summary = bezel_engine::inspect(path).map_err(|error| error.to_string())?;
    // A script that loads only the weights leaves a folder like this in the cache.
    if path.join("config.json").exists() && !path.join("tokenizer.json").exists() {
        return Err(format!("{} has no tokenizer.json.", path.display()));
    }
    Ok(summary)
}

/// Looks under `root`, which may also be a model itself.
pub(super) fn search(root: &Path, source: Source) -> Vec<Candidate> {
    let mut found = Vec::new();
    for path in walk(root) {
        match name_of(&path).strip_prefix("models--") {
            Some(repo) => found.extend(snapshots(&path, &repo.replacen("--", "/", 1), source)),
            None => {
                // LM Studio keeps each repo at owner/name.
                let parts: Vec<_> = path
                    .strip_prefix(root)
                    .iter()
                    .flat_map(|p| p.iter())
                    .map(|p| p.to_string_lossy())
                    .take(2)
                    .collect();
                let repo = (source == Source::LmStudio).then(|| parts.join("/"));
                found.push(Candidate::new(path, source, repo.as_deref(), None));
            }
        }
    }
    found
}

/// The models in one repo of a Hugging Face cache, newest snapshot first.
fn snapshots(folder: &Path, repo: &str, source: Source) -> Vec<Candidate> {
    let mut snapshots = entries(&folder.join("snapshots"));
    snapshots.sort_by_cached_key(|path| Reverse(fs::metadata(path).and_then(|about| about.modified()).ok()));
    let models =
        snapshots.iter().flat_map(|snapshot| walk(snapshot).into_iter().map(move |path| (snapshot, path)));
    models.map(|(snapshot, path)| Candidate::new(path, source, Some(repo), Some(name_of(snapshot)))).collect()
}

/// The GGUF models, checkpoint folders and cached repos at or under `root`, nearest first.
fn walk(root: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut pending = VecDeque::from([(root.to_owned(), 0)]);
    let mut folders = 0;
    while let Some((path, depth)) = pending.pop_front() {
        let name = name_of(&path);
        let is_gguf = GgufName::parse(name).is_some_and(GgufName::opens_a_model) && path.is_file();
        if is_gguf || name.starts_with("models--") {
            found.push(path);
        } else if folders < MAX_FOLDERS && path.is_dir() && !name.starts_with("datasets--") {
            folders += 1;
            let mut children = entries(&path);
            children.retain(|child| !name_of(child).starts_with('.'));
            let has = |test: fn(&str) -> bool| children.iter().any(|child| test(name_of(child)));
            if has(|name| name == "config.json") && has(|name| name.ends_with(".safetensors")) {
                found.push(path);
            }
            if depth < MAX_DEPTH {
                pending.extend(children.into_iter().map(|child| (child, depth + 1)));
            }
        }
    }
    found
}
