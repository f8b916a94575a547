//! How far a download has come.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde::Serialize;
use ts_rs::TS;

use super::Plan;
use crate::library::catalogue;
use crate::library::error::LibraryError;

const REPORT_EVERY: Duration = Duration::from_millis(100);
/// Long enough for the time left not to jump about.
const SPEED_OVER: Duration = Duration::from_secs(8);

/// An unfinished download. A finished one is a [`Model`](crate::library::Model) of the same name.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Download {
    pub name: String,
    pub title: String,
    pub done_bytes: u64,
    pub total_bytes: u64,
    pub state: DownloadState,
    /// It checks and mends a model that was whole once.
    pub repairing: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[non_exhaustive]
pub enum DownloadState {
    /// Paused, or left over from an earlier run.
    Paused,
    Queued,
    /// The speed is zero until it is known.
    Fetching {
        file: String,
        bytes_per_second: f64,
        seconds_left: Option<u32>,
    },
    /// Hashing what is already on disk.
    Verifying {
        file: String,
    },
    /// Bringing what has arrived from the folder that was chosen before.
    Moving {
        file: String,
    },
    /// It will try again unaided.
    Waiting {
        problem: LibraryError,
        seconds_left: u32,
    },
    /// Another process is downloading the same files.
    Elsewhere,
    Failed {
        problem: LibraryError,
    },
}

impl Download {
    pub(super) fn on_disk(plan: &Plan, state: DownloadState) -> Self {
        Self {
            name: plan.name(),
            title: catalogue::title(&plan.reference),
            done_bytes: plan.bytes_on_disk(),
            total_bytes: plan.total_bytes(),
            state,
            repairing: plan.repairing,
        }
    }
}

/// Tells a listener of each change of state, and otherwise of progress a few times a second.
pub(super) struct Reporter<'a> {
    plan: &'a Plan,
    listener: &'a mut dyn FnMut(&Download),
    last: Option<(Instant, DownloadState)>,
    /// Bytes on disk at recent times, oldest first.
    samples: VecDeque<(Instant, u64)>,
}

impl<'a> Reporter<'a> {
    pub fn new(plan: &'a Plan, listener: &'a mut dyn FnMut(&Download)) -> Self {
        Self { plan, listener, last: None, samples: VecDeque::new() }
    }

    pub fn fetching(&mut self, file: &str) {
        self.report(DownloadState::Fetching {
            file: file.to_owned(),
            bytes_per_second: 0.0,
            seconds_left: None,
        });
    }

    pub fn report(&mut self, state: DownloadState) {
        if self.last.as_ref().is_some_and(|(time, last)| *last == state && time.elapsed() < REPORT_EVERY) {
            return;
        }
        self.last = Some((Instant::now(), state.clone()));
        let mut download = Download::on_disk(self.plan, state);
        if let DownloadState::Fetching { bytes_per_second, seconds_left, .. } = &mut download.state {
            let speed = self.speed(download.done_bytes);
            let missing = (download.total_bytes - download.done_bytes) as f64;
            (*bytes_per_second, *seconds_left) =
                (speed, (speed > 0.0).then(|| (missing / speed).ceil() as u32));
        } else {
            self.samples.clear();
        }
        (self.listener)(&download);
    }

    fn speed(&mut self, done: u64) -> f64 {
        self.samples.retain(|(time, _)| time.elapsed() < SPEED_OVER);
        self.samples.push_back((Instant::now(), done));
        let (since, before) = self.samples[0];
        let elapsed = since.elapsed();
        if elapsed < REPORT_EVERY * 5 {
            0.0
        } else {
            done.saturating_sub(before) as f64 / elapsed.as_secs_f64()
        }
    }
}
