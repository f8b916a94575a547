//! Downloads that run in the background, in the order in which they were asked for.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use bezel_engine::Cancel;
use parking_lot::{Condvar, Mutex};

use super::Plan;
use super::progress::{Download, DownloadState};
use super::transfer::{Patience, carry_out};
use crate::library::Context;

/// More than one, so that a small model need not wait for a large one.
const AT_ONCE: usize = 2;

#[derive(Default)]
pub(in crate::library) struct Queue {
    jobs: Mutex<Vec<Job>>,
    turn_freed: Condvar,
}

struct Job {
    name: String,
    state: DownloadState,
    cancel: Cancel,
    thread: JoinHandle<()>,
}

impl Job {
    fn has_failed(&self) -> bool {
        matches!(self.state, DownloadState::Failed { .. })
    }

    fn is_this_thread(&self) -> bool {
        self.thread.thread().id() == thread::current().id()
    }
}

impl Queue {
    /// Does nothing if the plan is already under way.
    pub fn start(self: &Arc<Self>, context: Arc<Context>, plan: Plan) {
        let (name, cancel) = (plan.name(), Cancel::new());
        let mut jobs = self.jobs.lock();
        jobs.retain(|job| job.name != name || !job.has_failed());
        if jobs.iter().all(|job| job.name != name) {
            let (queue, stop) = (self.clone(), cancel.clone());
            let thread = thread::spawn(move || queue.work(&context, &plan, &stop));
            jobs.push(Job { name, state: DownloadState::Queued, cancel, thread });
        }
    }

    /// Returns once the job has let go of its files.
    pub fn stop(&self, name: &str) {
        let job = self.jobs.lock().extract_if(.., |job| job.name == name).next();
        if let Some(job) = job {
            job.cancel.cancel();
            self.turn_freed.notify_all();
            // A panic has been printed already, and leaves nothing to clean up.
            let _ = job.thread.join();
        }
    }

    /// The names of the jobs that are waiting out a fault.
    pub fn waiting(&self) -> Vec<String> {
        let jobs = self.jobs.lock();
        let waiting = jobs.iter().filter(|job| matches!(job.state, DownloadState::Waiting { .. }));
        waiting.map(|job| job.name.clone()).collect()
    }

    pub fn state(&self, name: &str) -> Option<DownloadState> {
        self.jobs.lock().iter().find(|job| job.name == name).map(|job| job.state.clone())
    }

    fn work(&self, context: &Context, plan: &Plan, cancel: &Cancel) {
        if !self.await_turn() {
            return;
        }
        let mut listener = |download: &Download| self.set_state(download.state.clone());
        match carry_out(context, plan, Patience::Endless, cancel, &mut listener) {
            Ok(_) => self.jobs.lock().retain(|job| !job.is_this_thread()),
            Err(problem) => self.set_state(DownloadState::Failed { problem }),
        }
        self.turn_freed.notify_all();
    }

    /// False if the job was stopped first.
    fn await_turn(&self) -> bool {
        let mut jobs = self.jobs.lock();
        loop {
            match jobs.iter().filter(|job| !job.has_failed()).position(Job::is_this_thread) {
                Some(place) if place >= AT_ONCE => self.turn_freed.wait(&mut jobs),
                place => return place.is_some(),
            }
        }
    }

    fn set_state(&self, state: DownloadState) {
        if let Some(job) = self.jobs.lock().iter_mut().find(|job| job.is_this_thread()) {
            job.state = state;
        }
    }
}
