//! A folder's thread. It reads the files, then embeds their passages, and then has the model read what was asked.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use bezel_engine::Cancel;
use notify::RecommendedWatcher;

use super::folder::{Folder, Turn};
use super::watching::watch;
use crate::embedders::Embedders;
use crate::error::{Error, ErrorCode, Result};
use crate::models::Models;
use crate::sources::Decoded;
use crate::windows::Windows;

const LOOK_FOR_A_MISSING_FOLDER_EVERY: Duration = Duration::from_secs(3);
/// For a folder that cannot be watched, and after any other failure.
const SCAN_AGAIN_AFTER: Duration = Duration::from_secs(60);
const ANNOUNCE_EVERY: Duration = Duration::from_millis(300);

/// What all folders' threads share.
pub(super) struct Surroundings {
    pub embedders: Arc<Embedders>,
    pub models: Arc<Models>,
    pub windows: Arc<Windows>,
    /// How many are being written.
    pub answers: AtomicUsize,
}

impl Surroundings {
    pub fn is_answering(&self) -> bool {
        self.answers.load(Ordering::Relaxed) > 0
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Task {
    Reading,
    Embedding,
    Transcribing,
}

/// How fast a task has gone, by the time spent on it.
struct Rate {
    task: Task,
    left_at_first: u32,
    spent: Duration,
}

pub(super) struct Worker {
    folder: Arc<Folder>,
    surroundings: Arc<Surroundings>,
    watcher: Option<RecommendedWatcher>,
    decoded: Decoded,
    rate: Option<Rate>,
    announced: Instant,
}

impl Worker {
    pub fn new(folder: Arc<Folder>, surroundings: Arc<Surroundings>) -> Self {
        Self {
            folder,
            surroundings,
            watcher: None,
            decoded: Decoded::default(),
            rate: None,
            announced: Instant::now(),
        }
    }

    pub fn run(mut self) {
        while let Some(Turn { is_scan, cancel }) = self.folder.next_turn(&self.surroundings) {
            match if is_scan { self.scan(&cancel) } else { self.work(&cancel) } {
                Ok(()) => {}
                Err(Error { code: ErrorCode::Cancelled, .. }) if is_scan => {
                    self.folder.scan_within(Duration::ZERO)
                }
                Err(Error { code: ErrorCode::Cancelled, .. }) => self.folder.wake(),
                Err(failure) => {
                    let is_missing = failure.code == ErrorCode::NotFound;
                    self.folder.scan_within(if is_missing {
                        LOOK_FOR_A_MISSING_FOLDER_EVERY
                    } else {
                        SCAN_AGAIN_AFTER
                    });
                    self.watcher.take_if(|_| is_missing);
                    if self.folder.progress().2.as_ref() != Some(&failure.message) {
                        self.folder.note_failure(&failure);
                        self.surroundings.announce();
                    }
                }
            }
        }
    }

    fn scan(&mut self, cancel: &Cancel) -> Result<()> {
        let (folder, started) = (&self.folder, Instant::now());
        folder.index.check_presence()?;
        // Before the scan, so that no change falls between the two.
        if self.watcher.is_none() {
            self.watcher = watch(folder).ok();
        }
        if self.watcher.is_none() {
            folder.scan_within(SCAN_AGAIN_AFTER);
        }
        folder.index.scan(cancel)?;
        folder.note_scan(started.elapsed());
        folder.wake();
        self.surroundings.announce();
        // Words are found without it, and each answer says what is wrong with it.
        self.surroundings.embedders.for_search().ok();
        Ok(())
    }

    fn work(&mut self, cancel: &Cancel) -> Result<()> {
        let started = Instant::now();
        let Some(task) = self.take_a_step(cancel)? else {
            self.rate = None;
            self.folder.note_seconds_left(None);
            self.surroundings.announce();
            return Ok(());
        };
        self.folder.wake();
        match &mut self.rate {
            Some(rate) if rate.task == task => rate.spent += started.elapsed(),
            _ => self.rate = Some(Rate { task, left_at_first: self.left_of(task)?, spent: Duration::ZERO }),
        }
        if self.announced.elapsed() >= ANNOUNCE_EVERY
            && let Some(rate) = &self.rate
        {
            let left = self.left_of(task)?;
            let done = rate.left_at_first.checked_sub(left).filter(|&done| done > 0);
            self.folder.note_seconds_left(done.map(|done| (rate.spent * left / done).as_secs() as u32));
            self.announced = Instant::now();
            self.surroundings.announce();
        }
        Ok(())
    }

    /// `None` if there is nothing to do.
    fn take_a_step(&mut self, cancel: &Cancel) -> Result<Option<Task>> {
        let (index, Surroundings { embedders, models, .. }) = (&self.folder.index, &*self.surroundings);
        if index.read_some(cancel)? {
            return Ok(Some(Task::Reading));
        }
        if let Some(embedder) = embedders.in_use()
            && index.embed_some(&embedder, cancel)?
        {
            return Ok(Some(Task::Embedding));
        }
        let Ok(model) = models.loaded() else { return Ok(None) };
        let cancel = self.folder.tie_step_to(&model.retired);
        Ok(index.transcribe_some(&model.engine, &mut self.decoded, &cancel)?.then_some(Task::Transcribing))
    }

    fn left_of(&self, task: Task) -> Result<u32> {
        let index = &self.folder.index;
        Ok(match task {
            Task::Reading => index.status(None)?.waiting_files,
            Task::Embedding => {
                index.status(self.surroundings.embedders.in_use().as_deref())?.waiting_passages
            }
            Task::Transcribing => index.count_wanted()?,
        })
    }
}
