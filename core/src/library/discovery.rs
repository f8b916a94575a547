//! Finding the models that are already on this machine.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use bezel_engine::ModelSummary;

use super::candidate::{Candidate, Fault, Origin};
use super::downloads::Plan;
use super::drafters::{gguf_architecture, is_drafter};
use super::embedders::{is_embedder, is_whole_embedder};
use super::error::{LibraryError, Result};
use super::files::{entries, name_of, size_of};
use super::gguf_name::{Drafting, names_gemma_4, preference};
use super::ledger::Records;
use super::machine::Fit;
use super::model::{Condition, Model, Source};
use super::reference::Reference;
use super::titles::tell_apart;
use super::walk::search;
use super::{Library, other_apps};

impl Library {
    /// The models on disk, Bezel's own first. Reads headers only, and makes no request.
    pub fn models(&self) -> Result<Vec<Model>> {
        self.list(|path| !is_embedder(path))
    }

    pub(super) fn list(&self, is_listed: impl Fn(&Path) -> bool) -> Result<Vec<Model>> {
        let mut candidates = self.candidates()?;
        candidates.retain(|found| is_listed(&found.path));
        let mut models: Vec<_> =
            candidates.iter().filter_map(|found| Some((self.describe(found)?, found))).collect();
        // Of several copies, the first that works stands for all. Bezel's own is listed whatever its state.
        let working: HashSet<_> =
            models.iter().filter(|(m, _)| m.problem.is_none()).map(|(m, _)| m.name.clone()).collect();
        models
            .retain(|(m, _)| m.problem.is_none() || m.source == Source::Bezel || !working.contains(&m.name));
        let mut seen = HashSet::new();
        models.retain(|(model, _)| seen.insert((model.name.clone(), model.problem.is_none())));
        // A working copy of what Bezel has only in a bad state goes by its path.
        let mut seen = HashSet::new();
        for (model, _) in &mut models {
            if !seen.insert(model.name.clone()) {
                model.name = model.path.display().to_string();
            }
        }
        Ok(tell_apart(models))
    }

    pub(super) fn on_disk(&self, wanted: &Reference) -> Result<Option<Candidate>> {
        let is_wanted = |found: &Candidate| {
            if found.fault.is_some() || !found.is_asked_by(wanted) {
                return false;
            }
            if is_drafter(&found.path) {
                let is_aside = found.stem().is_some() && Drafting::of_repo(&wanted.repo) == Drafting::No;
                return wanted.variant.is_some() || !is_aside;
            }
            // Another program may have fetched only some of the files, and an earlier Bezel a foreign drafter.
            let is_trusted =
                found.source == Source::Bezel && Drafting::of(name_of(&found.path)) != Drafting::Surely;
            is_trusted || is_whole_embedder(&found.path) || examine(&found.path).is_ok()
        };
        let rank = |found: &Candidate| preference(found.reference()?.variant.as_deref()?).checked_add(1);
        Ok(self.candidates()?.into_iter().filter(is_wanted).min_by_key(rank))
    }

    /// The model with a name such as `ollama:gemma4:e2b`.
    pub(super) fn in_other_app(&self, name: &str) -> Result<Option<Candidate>> {
        let is_named = |found: &Candidate| matches!(found.origin, Origin::App { .. }) && found.name() == name;
        let has_app = name.split_once(':').is_some_and(|(app, _)| !app.contains('/'));
        Ok(if has_app { self.others(&self.context.ledger.read()?).find(is_named) } else { None })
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
            card_fit: None,
            sees: false,
            hears: false,
            context: 0,
            drafter: false,
            problem: None,
            condition: Condition::Ready,
        };
        if let Some(Fault { condition, message, bytes }) = &found.fault {
            let problem = Some(message.clone());
            return Some(Model { condition: *condition, problem, file_bytes: *bytes, ..unknown });
        }
        let drafter = is_drafter(&found.path);
        if drafter || is_whole_embedder(&found.path) {
            let file_bytes = bytes_at(&found.path);
            return Some(Model { drafter, file_bytes, memory_bytes: file_bytes, ..unknown });
        }
        match examine(&found.path) {
            Ok(summary) => Some(Model {
                quantization: summary.quantization,
                file_bytes: summary.file_bytes,
                memory_bytes: summary.memory_bytes,
                fit: self.machine.fit(summary.memory_bytes),
                card_fit: self.machine.card_fit(summary.memory_bytes),
                sees: summary.sees,
                hears: summary.hears,
                context: summary.context,
                ..unknown
            }),
            Err(error) if is_expected(found) => Some(Model {
                condition: if found.source == Source::Bezel {
                    Condition::Damaged
                } else {
                    Condition::Unreadable
                },
                problem: Some(other_apps::explain(found, error)),
                file_bytes: bytes_at(&found.path),
                ..unknown
            }),
            Err(_) => None,
        }
    }

    pub(super) fn candidates(&self) -> Result<Vec<Candidate>> {
        let records = self.context.ledger.read()?;
        let finished = records.plans.iter().filter(|plan| plan.finished);
        let mut found: Vec<_> = finished.filter_map(|plan| self.downloaded(plan, &records)).collect();

        // A plan's files count when the plan says so, and no sooner.
        let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
        let plans = records.plans.iter().chain(&records.superseded);
        let mut seen: HashSet<_> = plans.map(|plan| real(plan.model_path())).collect();
        found.extend(self.others(&records).filter(|new| seen.insert(real(new.path.clone()))));
        name_twins_in_full(&mut found);
        Ok(found)
    }

    /// What lies in the caches, in other apps and in the user's folders. One file may be there under several names.
    fn others<'a>(&'a self, records: &'a Records) -> impl Iterator<Item = Candidate> {
        let caches = [self.home.models()].into_iter().chain(records.download_folder.as_deref());
        (caches.flat_map(|root| search(root, Source::HuggingFace)))
            .chain(self.home.user().into_iter().flat_map(other_apps::models))
            .chain(records.added_folders.iter().flat_map(|root| added(root)))
    }

    /// `None` once someone has deleted all of it.
    fn downloaded(&self, plan: &Plan, records: &Records) -> Option<Candidate> {
        let fault = match (self.context.require_folder(&plan.root, records), plan.damage()) {
            (Err(error), _) => {
                Some(Fault { bytes: plan.total_bytes(), ..Fault::new(Condition::Unavailable, error) })
            }
            (Ok(()), None) => None,
            (Ok(()), Some(message)) => {
                let bytes = Some(plan.bytes_taken()).filter(|&bytes| bytes > 0)?;
                Some(Fault { condition: Condition::Damaged, message, bytes })
            }
        };
        let origin = Origin::Hub { reference: plan.reference.clone(), commit: Some(plan.commit.clone()) };
        Some(Candidate { path: plan.model_path(), source: Source::Bezel, origin, fault })
    }
}

/// The models in a folder that the user added. While it is gone, it stands for them itself.
fn added(root: &Path) -> Vec<Candidate> {
    if root.exists() {
        return search(root, Source::Folder);
    }
    let fault = Some(Fault::new(Condition::Unavailable, LibraryError::folder_is_gone(root)));
    vec![Candidate { path: root.to_owned(), source: Source::Folder, origin: Origin::Path, fault }]
}

/// Two files of one repo may have one quantisation, as two sizes do. The later then goes by its whole name.
fn name_twins_in_full(found: &mut [Candidate]) {
    let mut stems = HashMap::new();
    for candidate in found.iter_mut() {
        let stem = candidate.stem().map(str::to_owned);
        let is_twin = *stems.entry(candidate.name()).or_insert_with(|| stem.clone()) != stem;
        if let Origin::Hub { reference, .. } = &mut candidate.origin
            && is_twin
        {
            reference.variant = stem;
        }
    }
}

/// Whether the user would look for it in the list, though it cannot run.
fn is_expected(found: &Candidate) -> bool {
    let is_foreign_drafter = Drafting::of(name_of(&found.path)) == Drafting::Surely;
    match found.source {
        Source::Bezel => true,
        _ if is_foreign_drafter => false,
        Source::LmStudio | Source::Jan | Source::Ollama => true,
        // These are full of embedders, classifiers and the like.
        Source::HuggingFace | Source::Folder => {
            names_gemma_4(&found.title())
                || gguf_architecture(&found.path).is_some_and(|it| names_gemma_4(&it))
        }
    }
}

/// Of a file, or of the files in a folder.
fn bytes_at(path: &Path) -> u64 {
    let files = if path.is_dir() { entries(path) } else { vec![path.to_owned()] };
    files.iter().filter(|file| file.is_file()).filter_map(|file| size_of(file)).sum()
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
