//! What a name needs: nothing, an unfinished plan, or a new one.

use std::path::PathBuf;

use bezel_engine::Cancel;
use serde::Serialize;
use ts_rs::TS;

use super::Plan;
use crate::library::Library;
use crate::library::candidate::Candidate;
use crate::library::discovery::examine;
use crate::library::error::{LibraryError, Reason, Result};
use crate::library::hub::{Client, Variant};
use crate::library::model::Source;
use crate::library::reference::Reference;
use crate::library::storage::mark;

/// What a download is for.
#[derive(Clone, Copy)]
pub(crate) enum Goal {
    /// The model, in whatever revision is at hand.
    Have,
    /// Every file hashed again, and the bad ones replaced.
    Repair,
    /// The hub's newest revision.
    Update,
}

/// A newer revision of a model that Bezel downloaded.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Update {
    pub name: String,
    /// Of the files that have changed.
    pub download_bytes: u64,
}

pub(super) enum Need {
    Nothing { name: String, path: PathBuf },
    Download(Plan),
}

impl From<Candidate> for Need {
    fn from(found: Candidate) -> Self {
        Self::Nothing { name: found.name(), path: found.path }
    }
}

impl Library {
    /// Asks the hub whether any file of a model that Bezel downloaded has changed. A new README is no update.
    pub fn check_for_update(&self, model: &str, cancel: &Cancel) -> Result<Option<Update>> {
        let old = self.recorded(model)?.remove(0);
        Ok(self.newer(&old, cancel)?.map(|new| {
            let changed = new.files.iter().filter(|file| old.files.iter().all(|it| it.hash != file.hash));
            Update { name: old.name(), download_bytes: changed.map(|file| file.size).sum() }
        }))
    }

    pub(super) fn need(&self, model: &str, goal: Goal, cancel: &Cancel) -> Result<Need> {
        if let Goal::Have = goal {
            return self.need_to_have(model, cancel);
        }
        let plan = self.recorded(model)?.pop().expect("a model has a plan");
        match goal {
            _ if !plan.finished => Ok(Need::Download(plan)),
            Goal::Update => match self.newer(&plan, cancel)? {
                Some(newer) => self.record(newer).map(Need::Download),
                None => Ok(Need::Nothing { name: plan.name(), path: plan.model_path() }),
            },
            _ => self.plan_repair(&plan).map(Need::Download),
        }
    }

    fn need_to_have(&self, model: &str, cancel: &Cancel) -> Result<Need> {
        let reference = self.reference(model)?;
        let Some(found) = self.on_disk(&reference)? else {
            return self.plan(&reference, cancel).map(Need::Download);
        };
        if found.source == Source::HuggingFace && examine(&found.path).is_ok_and(|summary| !summary.sees) {
            // Another program may have left the projector out. Offline, the model still serves for text.
            let variant = found.stem().map(str::to_owned);
            return match self.plan(&Reference { variant, ..reference }, cancel) {
                Err(error) if error.reason != Reason::Cancelled => Ok(found.into()),
                plan => plan.map(Need::Download),
            };
        }
        let is_its_update =
            |plan: &Plan| !plan.finished && found.source == Source::Bezel && found.name() == plan.name();
        let update = self.context.ledger.read()?.plans.into_iter().find(is_its_update);
        Ok(update.map_or_else(|| found.into(), Need::Download))
    }

    /// The unfinished or damaged plan for `reference`, which keeps its commit, or else a new one.
    fn plan(&self, reference: &Reference, cancel: &Cancel) -> Result<Plan> {
        let records = self.context.ledger.read()?;
        let is_asked =
            |plan: &&Plan| plan.is_asked_by(reference) && (reference.variant.is_some() || !plan.is_aside());
        let asked = || records.plans.iter().filter(is_asked);
        if let Some(unfinished) = asked().find(|plan| !plan.finished) {
            return Ok(unfinished.clone());
        }
        if let Some(damaged) = asked().find(|plan| plan.damage().is_some() && plan.bytes_taken() > 0) {
            return self.plan_repair(damaged);
        }
        let root = self.download_folder(&records);
        self.context.require_folder(&root, &records).map_err(|error| {
            error.about(format_args!("Could not download {reference} into the chosen folder"))
        })?;
        let plan = self.ask_about(reference, |client| {
            let listing = client.list(reference, cancel)?;
            let variant = client.vet(&listing, listing.choose(reference)?, cancel)?;
            Ok(Plan::new(variant.named(reference), listing.commit, root, variant.files))
        })?;
        self.record(plan)
    }

    fn plan_repair(&self, plan: &Plan) -> Result<Plan> {
        self.context.ledger.update(|records| {
            self.context.require_folder(&plan.root, records)?;
            for recorded in records.plans.iter_mut().filter(|recorded| recorded.is(plan)) {
                (recorded.finished, recorded.repairing) = (false, true);
            }
            Ok(Plan { finished: false, repairing: true, ..plan.clone() })
        })
    }

    /// The plan for the hub's present revision of `old`, if its files differ.
    fn newer(&self, old: &Plan, cancel: &Cancel) -> Result<Option<Plan>> {
        if old.reference.revision() == old.commit {
            return Ok(None);
        }
        let differs = |variant: &Variant| variant.files.iter().any(|file| !old.files.contains(file));
        let ask = |client: &Client| {
            let listing = client.list(&old.reference, cancel)?;
            if listing.commit == old.commit {
                return Ok(None);
            }
            let variant = listing.successor(&old.reference, old.lead())?;
            let vetted = differs(&variant).then(|| client.vet(&listing, variant, cancel)).transpose()?;
            let plan = |variant: Variant| {
                Plan::new(old.reference.clone(), listing.commit, old.root.clone(), variant.files)
            };
            Ok(vetted.filter(differs).map(plan))
        };
        self.ask_about(&old.reference, ask)
    }

    /// Adds a plan to the ledger, in the folder that is chosen by now.
    fn record(&self, mut plan: Plan) -> Result<Plan> {
        self.context.ledger.update(|records| {
            let root = self.download_folder(records);
            self.context.require_folder(&root, records)?;
            if root != self.context.cache {
                mark(&root)?;
            }
            plan.move_to(&root);
            // A record of this very revision whose files are gone makes way.
            records.plans.retain(|other| !other.is(&plan) || !other.finished || other.is_ready());
            // Another process may have made such a plan while this one was listing.
            let is_theirs =
                |other: &&Plan| other.is(&plan) || (other.reference == plan.reference && !other.finished);
            if let Some(theirs) = records.plans.iter().find(is_theirs) {
                return Ok(theirs.clone());
            }
            records.plans.push(plan.clone());
            Ok(plan)
        })
    }

    /// The plans of the one model that `model` names: one, or a finished one and then its update.
    pub(super) fn recorded(&self, model: &str) -> Result<Vec<Plan>> {
        let plans = self.context.ledger.read()?.plans;
        let names_of = |is_meant: &dyn Fn(&Plan) -> bool| {
            let mut names: Vec<_> = plans.iter().filter(|plan| is_meant(plan)).map(Plan::name).collect();
            names.sort();
            names.dedup();
            names
        };
        let mut names = names_of(&|plan| plan.name() == model || plan.model_path().as_os_str() == model);
        for reference in self.references(model).unwrap_or_default() {
            if names.is_empty() {
                names = names_of(&|plan| plan.is_asked_by(&reference));
            }
        }
        match &names[..] {
            [name] => Ok(plans.into_iter().filter(|plan| plan.name() == *name).collect()),
            [] => Err(match self.find(model) {
                Ok(Some(path)) => LibraryError::invalid(format!(
                    "Bezel did not download {}, so it will not change or delete it.",
                    path.display()
                )),
                _ => LibraryError::new(
                    Reason::NotFound,
                    format!("No model named {model} has been downloaded."),
                ),
            }),
            several => {
                Err(LibraryError::invalid(format!("{model} could mean any of: {}.", several.join(", "))))
            }
        }
    }
}
