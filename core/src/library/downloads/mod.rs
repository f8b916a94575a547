//! Getting models from the hub, and deleting them again.
//!
//! A download is a [`Plan`] in the ledger. Whoever holds its lock carries it out, so any number of processes
//! may ask for it at once, and one that is killed leaves it ready to be resumed.

mod part;
mod plan;
mod progress;
mod queue;
mod removal;
mod transfer;

use std::path::PathBuf;
use std::thread;

use bezel_engine::Cancel;
use ring::digest::{SHA256, digest};

pub(super) use plan::Plan;
pub use progress::{Download, DownloadState};
pub(super) use queue::Queue;
use transfer::{Patience, carry_out};

use super::Library;
use super::discovery::Candidate;
use super::error::{LibraryError, Reason, Result};
use super::files::Lock;
use super::hub::TICK;
use super::ledger::Ledger;
use super::reference::Reference;
use crate::hex::hex;

enum Need {
    Nothing(Candidate),
    Download(Plan),
}

impl Library {
    /// Downloads a model from the hub unless it is on disk, and returns its path.
    pub fn pull(
        &self,
        model: &str,
        cancel: &Cancel,
        mut on_progress: impl FnMut(&Download),
    ) -> Result<PathBuf> {
        let plan = match self.need(model, cancel)? {
            Need::Nothing(found) => return Ok(found.path),
            Need::Download(plan) => plan,
        };
        let outcome = carry_out(&self.context, &plan, Patience::Limited, cancel, &mut on_progress);
        if outcome.is_err() && plan.bytes_on_disk() == 0 {
            // There is nothing to resume. If the entry stays after all, it does no harm.
            let _ = self.delete(&plan);
        }
        outcome.map(|()| plan.model_path())
    }

    /// Starts or resumes a download in the background, and returns its name. `cancel` stops only the look-up.
    pub(crate) fn enqueue(&self, model: &str, cancel: &Cancel) -> Result<String> {
        let plan = match self.need(model, cancel)? {
            Need::Nothing(found) => return Ok(found.name()),
            Need::Download(plan) => plan,
        };
        let name = plan.name();
        self.queue.start(self.context.clone(), plan);
        Ok(name)
    }

    /// Stops a background download and keeps what has arrived.
    pub(crate) fn pause(&self, name: &str) {
        self.queue.stop(name);
    }

    /// Every unfinished download, of this process or another, oldest first.
    pub fn downloads(&self) -> Result<Vec<Download>> {
        let ledger = &self.context.ledger;
        let download = |plan: &Plan| {
            let state = self.queue.state(&plan.name()).unwrap_or_else(|| {
                match Lock::attempt(&lock_path(ledger, plan)) {
                    Ok(None) => DownloadState::Elsewhere,
                    _ => DownloadState::Paused,
                }
            });
            Download::on_disk(plan, state)
        };
        Ok(ledger.read()?.plans.iter().filter(|plan| !plan.finished).map(download).collect())
    }

    /// Deletes a model that Bezel downloaded, or cancels its download. Returns its full name.
    pub fn remove(&self, model: &str) -> Result<String> {
        let reference = self.reference(model).ok();
        let mut plans = self.context.ledger.read()?.plans;
        let is_exact = |plan: &Plan| plan.name() == model || plan.model_path().as_os_str() == model;
        match plans.iter().any(is_exact) {
            true => plans.retain(is_exact),
            false => {
                plans.retain(|plan| reference.as_ref().is_some_and(|reference| plan.is_asked_by(reference)))
            }
        }
        match &plans[..] {
            [plan] => {
                self.queue.stop(&plan.name());
                self.delete(plan).map(|()| plan.name())
            }
            [] => Err(match self.find(model) {
                Ok(Some(path)) => LibraryError::invalid(format!(
                    "Bezel did not download {}, so it will not delete it.",
                    path.display()
                )),
                _ => LibraryError::new(
                    Reason::NotFound,
                    format!("No model named {model} has been downloaded."),
                ),
            }),
            several => {
                let names: Vec<_> = several.iter().map(Plan::name).collect();
                Err(LibraryError::invalid(format!("{model} could mean any of: {}.", names.join(", "))))
            }
        }
    }

    fn delete(&self, plan: &Plan) -> Result<()> {
        let ledger = &self.context.ledger;
        // Listing the downloads takes the lock for an instant, so one refusal proves nothing.
        for _ in 0..10 {
            if let Some(_lock) = Lock::attempt(&lock_path(ledger, plan))? {
                return ledger.update(|records| removal::delete(plan, records));
            }
            thread::sleep(TICK);
        }
        Err(LibraryError::invalid(format!(
            "Another Bezel is downloading {}. Stop it there first.",
            plan.name()
        )))
    }

    fn need(&self, model: &str, cancel: &Cancel) -> Result<Need> {
        let reference = self.reference(model)?;
        match self.on_disk(&reference)? {
            None => self.plan(&reference, cancel).map(Need::Download),
            // The files that are there are reused. Offline, the model still serves for text.
            Some(found) if found.may_lack_projector() => {
                match self.plan(&Reference { variant: found.variant(), ..reference }, cancel) {
                    Err(error) if error.reason != Reason::Cancelled => Ok(Need::Nothing(found)),
                    plan => plan.map(Need::Download),
                }
            }
            Some(found) => Ok(Need::Nothing(found)),
        }
    }

    /// The unfinished plan for `reference`, which keeps its commit, or else a new one.
    fn plan(&self, reference: &Reference, cancel: &Cancel) -> Result<Plan> {
        let records = self.context.ledger.read()?;
        if let Some(plan) = records.plans.iter().find(|plan| !plan.finished && plan.is_asked_by(reference)) {
            return Ok(plan.clone());
        }
        let (listing, variant) = self.list(reference, cancel)?;
        let plan = Plan {
            reference: variant.named(reference),
            commit: listing.commit,
            root: self.download_folder(&records),
            files: variant.files,
            finished: false,
        };
        self.context.ledger.update(|records| {
            records
                .plans
                .retain(|other| other.reference != plan.reference || !other.finished || other.is_ready());
            // Another process may have made the same plan while this one was listing.
            if let Some(theirs) = records.plans.iter().find(|other| other.reference == plan.reference) {
                return Ok(theirs.clone());
            }
            records.plans.push(plan.clone());
            Ok(plan)
        })
    }
}

/// Named by a hash, since a plan's name is no file name.
fn lock_path(ledger: &Ledger, plan: &Plan) -> PathBuf {
    ledger.lock_path(&hex(&digest(&SHA256, plan.name().as_bytes()).as_ref()[..8]))
}
