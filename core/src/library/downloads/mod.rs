//! Getting models from the hub, and deleting them again.
//!
//! A download is a [`Plan`] in the ledger. Whoever holds its lock carries it out, so any number of processes
//! may ask for it at once, and one that is killed leaves it ready to be resumed.

mod part;
mod plan;
mod planning;
mod progress;
mod queue;
mod removal;
mod transfer;

use std::path::PathBuf;
use std::thread;

use bezel_engine::Cancel;
use ring::digest::{SHA256, digest};

pub(super) use plan::Plan;
pub(crate) use planning::Goal;
use planning::Need;
pub use planning::Update;
pub use progress::{Download, DownloadState};
pub(super) use queue::Queue;
use transfer::{Patience, carry_out};

use super::Library;
use super::error::{LibraryError, Reason, Result};
use super::files::Lock;
use super::hub::TICK;
use super::ledger::{Ledger, Records};
use super::titles::with_detail;

impl Library {
    /// Downloads a model from the hub unless it is on disk, and returns its path.
    pub fn pull(&self, model: &str, cancel: &Cancel, on_progress: impl FnMut(&Download)) -> Result<PathBuf> {
        self.reach(model, Goal::Have, cancel, on_progress)
    }

    /// Hashes every file of a model that Bezel downloaded, fetches the bad ones again, and returns its path.
    pub fn repair(
        &self,
        model: &str,
        cancel: &Cancel,
        on_progress: impl FnMut(&Download),
    ) -> Result<PathBuf> {
        self.reach(model, Goal::Repair, cancel, on_progress)
    }

    /// Replaces a model that Bezel downloaded with the hub's newest revision, and returns its path. The old one
    /// can be used until the new one is whole.
    pub fn update(
        &self,
        model: &str,
        cancel: &Cancel,
        on_progress: impl FnMut(&Download),
    ) -> Result<PathBuf> {
        self.reach(model, Goal::Update, cancel, on_progress)
    }

    fn reach(
        &self,
        model: &str,
        goal: Goal,
        cancel: &Cancel,
        mut on_progress: impl FnMut(&Download),
    ) -> Result<PathBuf> {
        let plan = match self.need(model, goal, cancel)? {
            Need::Nothing { path, .. } => return Ok(path),
            Need::Download(plan) => plan,
        };
        let outcome = carry_out(&self.context, &plan, Patience::Limited, cancel, &mut on_progress);
        let is_out_of_reach = outcome.as_ref().is_err_and(|error| error.reason == Reason::Unavailable);
        if outcome.is_err() && !is_out_of_reach && !plan.repairing && plan.bytes_on_disk() == 0 {
            // There is nothing to resume. If the entry stays after all, it does no harm.
            let _ = self.delete(&plan);
        }
        outcome
    }

    /// Starts or resumes a download in the background, and returns its name. `cancel` stops only the look-up.
    pub(crate) fn enqueue(&self, model: &str, goal: Goal, cancel: &Cancel) -> Result<String> {
        let plan = match self.need(model, goal, cancel)? {
            Need::Nothing { name, .. } => return Ok(name),
            Need::Download(plan) => plan,
        };
        let name = plan.name();
        self.queue.start(self.context.clone(), plan);
        Ok(name)
    }

    /// Changes where or how downloads go. Those that are waiting out a fault try the new way at once.
    pub(super) fn change_downloads(&self, change: impl FnOnce(&mut Records)) -> Result<()> {
        let plans = self.context.ledger.update(|records| {
            change(records);
            Ok(records.plans.clone())
        })?;
        let waiting = self.queue.waiting();
        for plan in plans.into_iter().filter(|plan| !plan.finished && waiting.contains(&plan.name())) {
            self.queue.stop(&plan.name());
            self.queue.start(self.context.clone(), plan);
        }
        Ok(())
    }

    /// Stops a background download and keeps what has arrived.
    pub(crate) fn pause(&self, name: &str) {
        self.queue.stop(name);
    }

    /// Every unfinished download, of this process or another, oldest first.
    pub fn downloads(&self) -> Result<Vec<Download>> {
        let ledger = &self.context.ledger;
        let records = ledger.read()?;
        let idle_state = |plan: &Plan| match Lock::attempt(&lock_path(ledger, plan)) {
            Ok(None) => DownloadState::Elsewhere,
            _ => match self.context.require_folder(&plan.root, &records) {
                Ok(()) => DownloadState::Paused,
                Err(problem) => DownloadState::Failed { problem },
            },
        };
        let download = |plan: &Plan| {
            let state = self.queue.state(&plan.name()).unwrap_or_else(|| idle_state(plan));
            let mut download = Download::on_disk(plan, state);
            let is_sibling =
                |other: &Plan| other.reference.repo == plan.reference.repo && other.name() != plan.name();
            if let Some(variant) = &plan.reference.variant
                && records.plans.iter().any(is_sibling)
            {
                download.title = with_detail(&download.title, variant);
            }
            download
        };
        Ok(records.plans.iter().filter(|plan| !plan.finished).map(download).collect())
    }

    /// Deletes a model that Bezel downloaded, or cancels its download. Returns its full name.
    ///
    /// One whose folder is gone is only forgotten.
    pub fn remove(&self, model: &str) -> Result<String> {
        let plans = self.recorded(model)?;
        let name = plans[0].name();
        self.queue.stop(&name);
        plans.iter().rev().try_for_each(|plan| self.delete(plan))?;
        Ok(name)
    }

    /// Deletes what has arrived of a download, but not the model that it was to update or repair.
    pub(crate) fn cancel(&self, name: &str) -> Result<()> {
        self.queue.stop(name);
        for plan in self.recorded(name)?.iter().filter(|plan| !plan.finished) {
            if plan.repairing { self.abandon_repair(plan) } else { self.delete(plan) }?;
        }
        Ok(())
    }

    /// The model goes back to being listed, in the folder that it was in.
    fn abandon_repair(&self, plan: &Plan) -> Result<()> {
        let mut plan = Plan { finished: true, repairing: false, ..plan.clone() };
        if let Some(first) = plan.former_roots.first().cloned() {
            plan.move_to(&first);
        }
        self.context.ledger.update(|records| {
            records.superseded.extend(plan.former_copies());
            for recorded in records.plans.iter_mut().filter(|recorded| recorded.is(&plan)) {
                *recorded = Plan { former_roots: Vec::new(), ..plan.clone() };
            }
            Ok(())
        })
    }

    /// Tries again to delete the older revisions that were in use when they were replaced.
    pub(crate) fn sweep(&self) -> Result<()> {
        if self.context.ledger.read()?.superseded.is_empty() {
            return Ok(());
        }
        self.context.ledger.update(|records| {
            removal::sweep(&self.context, records);
            Ok(())
        })
    }

    fn delete(&self, plan: &Plan) -> Result<()> {
        let ledger = &self.context.ledger;
        // Listing the downloads takes the lock for an instant, so one refusal proves nothing.
        for _ in 0..10 {
            if let Some(_lock) = Lock::attempt(&lock_path(ledger, plan))? {
                return ledger.update(|records| removal::delete(plan, &self.context, records));
            }
            thread::sleep(TICK);
        }
        Err(LibraryError::invalid(format!(
            "Another Bezel is downloading {}. Stop it there first.",
            plan.name()
        )))
    }
}

/// Named by a hash, since a plan's name is no file name.
fn lock_path(ledger: &Ledger, plan: &Plan) -> PathBuf {
    ledger.lock_path(&hex::encode(&digest(&SHA256, plan.name().as_bytes()).as_ref()[..8]))
}
