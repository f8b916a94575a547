//! One folder's index, and what its thread is to do next.

use std::panic;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bezel_engine::Cancel;
use parking_lot::{Condvar, Mutex};

use super::worker::{Surroundings, Worker};
use crate::error::{Error, ErrorCode, Result};
use crate::home::Home;
use crate::sources::{Index, PassageEmbedder};

const PAUSED: &str = "paused";

/// A file is often saved in several steps.
const LEAST_TIME_TO_SETTLE: Duration = Duration::from_millis(500);
/// A folder that changes all the time is scanned for at most one part in this many.
const REST_FOR_EACH_SCAN: u32 = 10;
const LOOK_AT_ANSWERS_EVERY: Duration = Duration::from_millis(200);

/// How long a question waits for its folders' latest changes.
const TIME_TO_CATCH_UP: Duration = Duration::from_secs(2);
/// More than this are left for the folder's thread.
const MOST_PASSAGES_TO_CATCH_UP: u32 = 32;

pub(super) struct Folder {
    pub index: Arc<Index>,
    /// Whether a chat that is not temporary has it.
    pub is_saved: bool,
    state: Mutex<State>,
    changed: Condvar,
    thread: Mutex<Option<JoinHandle<()>>>,
}

#[derive(Default)]
struct State {
    is_closed: bool,
    is_paused: bool,
    scan_at: Option<Instant>,
    last_scan_took: Duration,
    /// There may be something to read or embed.
    has_work: bool,
    /// Stops the step in hand.
    step: Cancel,
    measuring: Cancel,
    seconds_left: Option<u32>,
    failure: Option<String>,
}

pub(super) struct Turn {
    pub is_scan: bool,
    pub cancel: Cancel,
}

impl Folder {
    /// It is scanned at once. Unless it `is_saved`, it leaves nothing on disk.
    pub fn open(
        path: PathBuf,
        is_saved: bool,
        home: &Home,
        surroundings: Arc<Surroundings>,
    ) -> Result<Arc<Self>> {
        let mut index = Index::in_memory(path)?;
        if is_saved {
            index.keep_in(home);
            index.mark_as_source();
        }
        index.skip_folders_of(home);
        let is_paused = index.fact(PAUSED).is_ok_and(|fact| fact == Some(1));
        let folder = Arc::new(Self {
            index: index.into(),
            is_saved,
            state: Mutex::new(State { is_paused, scan_at: Some(Instant::now()), ..State::default() }),
            changed: Condvar::new(),
            thread: Mutex::default(),
        });
        let worker = Worker::new(folder.clone(), surroundings);
        *folder.thread.lock() = Some(thread::spawn(move || worker.run()));
        Ok(folder)
    }

    /// Returns once its thread has ended.
    pub fn close(&self) {
        self.restart_measuring();
        self.change(|state| state.is_closed = true);
        self.interrupt();
        if let Some(thread) = self.thread.lock().take() {
            thread.join().ok();
        }
    }

    pub fn pause(&self, is_paused: bool) -> Result<()> {
        self.change(|state| state.is_paused = is_paused);
        self.interrupt();
        self.index.set_fact(PAUSED, is_paused.into())
    }

    /// Ends the step in hand, so that the next is chosen anew.
    pub fn interrupt(&self) {
        self.change(|state| state.step.cancel());
        self.wake();
    }

    /// Gives the step in hand a new flag, which `retired` raises too, so that it lets go of a model that is replaced.
    pub fn tie_step_to(&self, retired: &Cancel) -> Cancel {
        let mut state = self.state.lock();
        if !state.step.is_cancelled() {
            state.step = retired.child();
        }
        state.step.clone()
    }

    pub fn wake(&self) {
        self.change(|state| state.has_work = true);
    }

    pub fn scan_soon(&self) {
        let rest = self.state.lock().last_scan_took * REST_FOR_EACH_SCAN;
        self.scan_within(rest.max(LEAST_TIME_TO_SETTLE));
    }

    pub fn scan_within(&self, time: Duration) {
        let at = Instant::now() + time;
        self.change(|state| state.scan_at = Some(state.scan_at.map_or(at, |earlier| earlier.min(at))));
    }

    /// Stops the measuring of its recordings, and gives the flag for the next.
    pub fn restart_measuring(&self) -> Cancel {
        let next = Cancel::new();
        std::mem::replace(&mut self.state.lock().measuring, next.clone()).cancel();
        next
    }

    /// Whether it is paused, the seconds left, and why it cannot go on.
    pub fn progress(&self) -> (bool, Option<u32>, Option<String>) {
        let state = self.state.lock();
        (state.is_paused, state.seconds_left, state.failure.clone())
    }

    pub fn note_scan(&self, took: Duration) {
        self.change(|state| (state.last_scan_took, state.failure) = (took, None));
    }

    pub fn note_seconds_left(&self, seconds: Option<u32>) {
        self.change(|state| state.seconds_left = seconds);
    }

    pub fn note_failure(&self, failure: &Error) {
        self.change(|state| state.failure = Some(failure.message.clone()));
    }

    /// Waits until there is work and nothing holds it back. `None` once it is closed.
    pub fn next_turn(&self, surroundings: &Surroundings) -> Option<Turn> {
        let mut state = self.state.lock();
        while !state.is_closed {
            let is_scan = state.scan_at.is_some_and(|at| at <= Instant::now());
            let wakes_at = if state.is_paused {
                None
            } else if !is_scan && !state.has_work {
                state.scan_at
            } else if surroundings.is_answering() {
                Some(Instant::now() + LOOK_AT_ANSWERS_EVERY)
            } else {
                state.scan_at.take_if(|_| is_scan);
                state.has_work = false;
                state.step = Cancel::new();
                return Some(Turn { is_scan, cancel: state.step.clone() });
            };
            match wakes_at {
                Some(at) => drop(self.changed.wait_until(&mut state, at)),
                None => self.changed.wait(&mut state),
            }
        }
        None
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_all();
    }

    /// Says whether the index knows of every change, though it may not have read them all.
    fn catch_up(&self, embedder: Option<&PassageEmbedder>, deadline: &Cancel) -> bool {
        if self.state.lock().is_paused {
            return false;
        }
        let scanned = self.index.scan(deadline);
        // Its thread goes on from here, or says what is wrong.
        if scanned.clone().and_then(|()| self.read_changes(embedder, deadline)).is_err() {
            self.scan_soon();
        }
        self.wake();
        // The answer tells of a missing folder in other words.
        scanned.err().is_none_or(|error| error.code == ErrorCode::NotFound)
    }

    fn read_changes(&self, embedder: Option<&PassageEmbedder>, cancel: &Cancel) -> Result<()> {
        while self.index.read_some(cancel)? {}
        if let Some(embedder) = embedder
            && self.index.status(Some(embedder))?.waiting_passages <= MOST_PASSAGES_TO_CATCH_UP
        {
            while self.index.embed_some(embedder, cancel)? {}
        }
        Ok(())
    }
}

/// For a question: the folders' own threads give way to its answer, and a network drive tells no watcher of its
/// changes. Gives each index, and whether it knows of every change.
pub(super) fn catch_up(
    folders: &[Arc<Folder>],
    embedder: Option<&PassageEmbedder>,
    cancel: &Cancel,
) -> Vec<(Arc<Index>, bool)> {
    let (deadline, (done, ended)) = (&cancel.child(), mpsc::channel::<()>());
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for folder in folders {
            let done = done.clone();
            threads.push(scope.spawn(move || {
                let _until_it_ends = done;
                (folder.index.clone(), folder.catch_up(embedder, deadline))
            }));
        }
        drop(done);
        ended.recv_timeout(TIME_TO_CATCH_UP).ok();
        deadline.cancel();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
            .collect()
    })
}
