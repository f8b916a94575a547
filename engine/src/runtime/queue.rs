//! The jobs of the engine's thread, in the order that they are served.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use super::Job;
use crate::{Event, Finish};

pub(crate) enum Order {
    /// They join the queue together.
    Run(Vec<Job>),
    Forget(String),
}

pub(crate) struct Queue {
    inbox: Receiver<Order>,
    /// Visible answers, then reading ahead, then the other answers, each in the order that they came.
    pub(super) jobs: Vec<Job>,
    /// Chats whose caches have yet to be dropped.
    pub(super) forgotten: Vec<String>,
}

impl Queue {
    pub(super) fn new(inbox: Receiver<Order>) -> Self {
        Self { inbox, jobs: Vec::new(), forgotten: Vec::new() }
    }

    /// Takes in what has come, and lets go of what is over or cancelled.
    pub(super) fn refresh(&mut self) {
        while let Ok(order) = self.inbox.try_recv() {
            self.take(order);
        }
        self.jobs
            .iter_mut()
            .filter(|job| job.cancel.is_cancelled())
            .for_each(|job| job.finish(Finish::Cancelled));
        self.jobs.retain(|job| !job.is_over());
        // Cached, since another thread may change a priority in the middle of the sort.
        self.jobs.sort_by_cached_key(|job| (!job.is_visible(), job.answer().is_none(), job.id));
    }

    /// Gives whether an order came.
    pub(super) fn wait(&mut self, at_most: Option<Duration>) -> bool {
        let order = at_most.map_or_else(|| self.inbox.recv().ok(), |time| self.inbox.recv_timeout(time).ok());
        order.map(|order| self.take(order)).is_some()
    }

    pub(super) fn announce(&self, event: impl Fn() -> Event) {
        self.jobs.iter().for_each(|job| job.send(event()));
    }

    fn take(&mut self, order: Order) {
        match order {
            Order::Run(jobs) => {
                // What was read ahead so far stays, for the new job to go on from.
                if jobs.iter().any(Job::is_visible) {
                    self.jobs.retain(|job| job.answer().is_some());
                }
                self.jobs.extend(jobs);
            }
            Order::Forget(chat) => self.forgotten.push(chat),
        }
    }
}
