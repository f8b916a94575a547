//! Carrying out a plan: resuming, retrying and verifying each file.

use std::path::Path;
use std::thread;
use std::time::Instant;

use bezel_engine::Cancel;

use super::Plan;
use super::part::{Checksum, Part};
use super::progress::{Download, DownloadState, Reporter};
use crate::library::Context;
use crate::library::error::{LibraryError, Reason, Result};
use crate::library::files::{Lock, spell_size};
use crate::library::hub::{Client, RemoteFile, Response, TICK};

/// Failures in a row that brought no byte, after which a [`Patience::Limited`] transfer gives up.
const MAX_FAILURES: u32 = 6;
/// Other programs fill the disk too.
const CHECK_ROOM_EVERY: u64 = 256 << 20;
/// What a large download leaves free.
const SPARE_BYTES: u64 = 256 << 20;

/// How long a fault that may pass is waited out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Patience {
    /// About half a minute, and a full disk not at all: a script may be waiting.
    Limited,
    Endless,
}

pub(super) fn carry_out(
    context: &Context,
    plan: &Plan,
    patience: Patience,
    cancel: &Cancel,
    listener: &mut dyn FnMut(&Download),
) -> Result<()> {
    let (client, reporter) = (context.client()?, Reporter::new(plan, listener));
    Transfer { context, client, plan, patience, cancel, reporter, ranges_work: true }.run()
}

struct Transfer<'a> {
    context: &'a Context,
    client: Client,
    plan: &'a Plan,
    patience: Patience,
    cancel: &'a Cancel,
    reporter: Reporter<'a>,
    ranges_work: bool,
}

impl Transfer<'_> {
    fn run(mut self) -> Result<()> {
        let (plan, ledger) = (self.plan, &self.context.ledger);
        let _lock = self.lock(&super::lock_path(ledger, plan))?;
        if !ledger.read()?.plans.iter().any(|other| other.reference == plan.reference) {
            return Err(LibraryError::new(
                Reason::Cancelled,
                format!("{} was removed meanwhile.", plan.name()),
            ));
        }
        // Small files first: a refusal then shows before gigabytes are spent.
        let mut files: Vec<_> = plan.files.iter().collect();
        files.sort_by_key(|file| file.size);
        for file in files {
            self.obtain(file).map_err(|error| self.blame(error, file))?;
        }
        plan.publish()?;
        ledger.update(|records| {
            let recorded = records.plans.iter_mut().filter(|other| other.reference == plan.reference);
            recorded.for_each(|recorded| recorded.finished = true);
            Ok(())
        })
    }

    fn obtain(&mut self, file: &RemoteFile) -> Result<()> {
        let _lock = self.lock(&self.plan.blob_lock(file))?;
        let blob = self.plan.blob(file);
        if let Some(copy) = self.plan.whole(file) {
            // Other clients do not all verify what they put in the cache, and a part means that this copy
            // was about to be replaced.
            let is_ours =
                self.context.ledger.read()?.fetched.contains(&blob) && !self.plan.part(file).exists();
            if is_ours || Checksum::of(&copy, file, || self.verifying(file))?.matches() {
                return Ok(());
            }
        }
        // A wrong hash may be the fault of an old part, so one fresh start is worth its while.
        for _ in 0..2 {
            let mut part = Part::open(self.plan.part(file), file, || self.verifying(file))?;
            self.fill(&mut part, file)?;
            if part.is_sound() {
                self.context.ledger.update(|records| Ok(records.fetched.insert(blob.clone())))?;
                return part.keep_as(&blob);
            }
            part.discard()?;
        }
        let message = "Twice it arrived with another checksum than the hub lists, and was discarded.";
        Err(LibraryError::new(Reason::Corrupt, message))
    }

    fn fill(&mut self, part: &mut Part, file: &RemoteFile) -> Result<()> {
        let mut failures = 0;
        while part.bytes() < file.size {
            let before = part.bytes();
            let Err(error) = self.request(part, file) else { continue };
            failures = if part.bytes() > before { 1 } else { failures + 1 };
            let is_hopeless = failures >= MAX_FAILURES || error.reason == Reason::DiskFull;
            if !error.may_pass() || (is_hopeless && self.patience == Patience::Limited) {
                return Err(error);
            }
            let pause = error.retry_after.unwrap_or_default().max(self.client.network.pause_after(failures));
            self.wait_until(Instant::now() + pause, &self.blame(error, file))?;
        }
        Ok(())
    }

    /// One request, which adds at least a byte or fails.
    fn request(&mut self, part: &mut Part, file: &RemoteFile) -> Result<()> {
        self.check_room()?;
        self.reporter.fetching(&file.path);
        let before = part.bytes();
        let url = self.client.network.file_url(&self.plan.reference.repo, &self.plan.commit, &file.path);
        let response = self.client.get(&url, if self.ranges_work { before } else { 0 }, self.cancel)?;
        let mut overlap = self.overlap(&response, before, file)?;
        let mut checked_at = before;
        while let Some(chunk) = response.next_chunk(self.cancel)? {
            let skipped = overlap.min(chunk.len() as u64);
            overlap -= skipped;
            let fresh = &chunk[skipped as usize..];
            if part.bytes() + fresh.len() as u64 > file.size {
                return Err(LibraryError::new(Reason::Corrupt, "The server sent more than the hub lists."));
            }
            part.append(fresh)?;
            if part.bytes() - checked_at > CHECK_ROOM_EVERY {
                checked_at = part.bytes();
                self.check_room()?;
            }
            self.reporter.fetching(&file.path);
        }
        if part.bytes() == before {
            return Err(LibraryError::new(Reason::Interrupted, "The server sent less than the hub lists."));
        }
        Ok(())
    }

    /// How many bytes at the start of the body are already on disk. A server that ignores ranges costs time,
    /// but never the part.
    fn overlap(&mut self, response: &Response, have: u64, file: &RemoteFile) -> Result<u64> {
        match response.span() {
            // A network's sign-in page looks like this too, so it is tried again.
            Some((_, Some(size))) if size != file.size => {
                let message = format!("The server offers {size} bytes where the hub lists {}.", file.size);
                Err(LibraryError::new(Reason::Interrupted, message))
            }
            Some((start, _)) if start <= have => Ok(have - start),
            _ => {
                self.ranges_work = false;
                Err(LibraryError::new(Reason::Interrupted, "The server sent the wrong part of the file."))
            }
        }
    }

    fn check_room(&self) -> Result<()> {
        let missing = self.plan.total_bytes() - self.plan.bytes_on_disk();
        let needed = missing + (missing / 20).min(SPARE_BYTES);
        match (self.context.free_bytes)(&self.plan.root) {
            Some(free) if free < needed => {
                let (needed, free, folder) = (spell_size(needed), spell_size(free), self.plan.root.display());
                let message =
                    format!("The disk is too full: {folder} has {free} free, and {needed} is needed.");
                Err(LibraryError::new(Reason::DiskFull, message))
            }
            _ => Ok(()),
        }
    }

    fn lock(&mut self, path: &Path) -> Result<Lock> {
        loop {
            self.check_cancel()?;
            if let Some(lock) = Lock::attempt(path)? {
                return Ok(lock);
            }
            thread::sleep(TICK);
            self.reporter.report(DownloadState::Elsewhere);
        }
    }

    fn wait_until(&mut self, until: Instant, problem: &LibraryError) -> Result<()> {
        loop {
            let left = until.saturating_duration_since(Instant::now());
            let seconds_left = left.as_secs_f32().ceil() as u32;
            self.reporter.report(DownloadState::Waiting { problem: problem.clone(), seconds_left });
            thread::sleep(left.min(TICK));
            self.check_cancel()?;
            if left <= TICK {
                return Ok(());
            }
        }
    }

    fn verifying(&mut self, file: &RemoteFile) -> Result<()> {
        self.reporter.report(DownloadState::Verifying { file: file.path.clone() });
        self.check_cancel()
    }

    fn check_cancel(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(LibraryError::cancelled()) } else { Ok(()) }
    }

    fn blame(&self, error: LibraryError, file: &RemoteFile) -> LibraryError {
        error.about(format_args!("Could not download {} of {}", file.path, self.plan.reference.repo))
    }
}
