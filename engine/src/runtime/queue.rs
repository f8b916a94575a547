//! The jobs of the engine's thread, in the order that they are served.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use super::Job;
use crate::{Error, Event, Finish};

/// What the engine's thread is told to do.
pub(crate) enum Command {
    /// They join the queue together.
    Run(Vec<Job>),
    Forget(String),
}

pub(crate) struct Queue {
    inbox: Receiver<Command>,
    /// Visible answers, then reading ahead, then the other answers, each in the order that they came.
    pub jobs: Vec<Job>,
    /// Chats whose caches have yet to be dropped.
    pub chats_to_forget: Vec<String>,
}

impl Queue {
    pub fn new(inbox: Receiver<Command>) -> Self {
        Self { inbox, jobs: Vec::new(), chats_to_forget: Vec::new() }
    }

    /// Applies the commands that have come, and drops the jobs that are over or cancelled.
    pub fn refresh(&mut self) {
        while let Ok(command) = self.inbox.try_recv() {
            self.apply(command);
        }
        for job in &mut self.jobs {
            if job.is_cancelled() {
                job.finish(Finish::Cancelled);
            }
        }
        self.jobs.retain(|job| !job.is_over());
        // Cached, since another thread may change a priority in the middle of the sort.
        self.jobs.sort_by_cached_key(|job| (!job.is_visible(), job.answer().is_none(), job.id));
    }

    /// Gives whether a command came.
    pub fn wait(&mut self, at_most: Option<Duration>) -> bool {
        let received = match at_most {
            Some(time) => self.inbox.recv_timeout(time).ok(),
            None => self.inbox.recv().ok(),
        };
        let Some(command) = received else { return false };
        self.apply(command);
        true
    }

    pub fn broadcast(&self, event: impl Fn() -> Event) {
        for job in &self.jobs {
            job.send(event());
        }
    }

    pub fn fail_all(&mut self, error: &Error) {
        for job in &mut self.jobs {
            job.fail(error.duplicate());
        }
    }

    fn apply(&mut self, command: Command) {
        match command {
            Command::Run(jobs) => {
                // What was read ahead so far stays, for the new job to go on from.
                if jobs.iter().any(Job::is_visible) {
                    self.jobs.retain(|job| job.answer().is_some());
                }
                self.jobs.extend(jobs);
            }
            Command::Forget(chat) => self.chats_to_forget.push(chat),
        }
    }
}
