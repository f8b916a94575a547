//! Carrying out a plan: resuming, retrying and verifying each file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Instant;

use bezel_engine::Cancel;

use super::part::Part;
use super::progress::{Download, DownloadState, Reporter};
use super::{Plan, removal};
use crate::library::Context;
use crate::library::error::{At, LibraryError, Reason, Result};
use crate::library::files::{Lock, remove_if_present, spell_size};
use crate::library::hub::{self, Checksum, Client, RemoteFile, TICK};
use crate::library::ledger::Records;

/// Failures in a row that brought no byte, after which a [`Patience::Limited`] transfer gives up.
const MAX_FAILURES: u32 = 6;
/// Other programs fill the disk too.
const CHECK_ROOM_EVERY: u64 = 256 << 20;
/// What a large download leaves free.
const SPARE_BYTES: u64 = 256 << 20;
const COPY_BYTES: usize = 1 << 20;

/// How long a fault that may pass is waited out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Patience {
    /// About half a minute, and a full disk not at all: a script may be waiting.
    Limited,
    Endless,
}

/// Returns the model's path.
pub(super) fn carry_out(
    context: &Context,
    plan: &Plan,
    patience: Patience,
    cancel: &Cancel,
    listener: &mut dyn FnMut(&Download),
) -> Result<PathBuf> {
    let _lock = lock(&super::lock_path(&context.ledger, plan), cancel, &mut Reporter::new(plan, listener))?;
    // It may have been moved, finished or removed while this waited.
    let Some(plan) = &context.ledger.read()?.plans.into_iter().find(|other| other.is(plan)) else {
        return Err(LibraryError::new(Reason::Cancelled, format!("{} was removed meanwhile.", plan.name())));
    };
    if !plan.is_ready() {
        let reporter = Reporter::new(plan, listener);
        Transfer { context, client: None, plan, patience, cancel, reporter, ranges_work: true }.run()?;
    }
    Ok(plan.model_path())
}

fn lock(path: &Path, cancel: &Cancel, reporter: &mut Reporter) -> Result<Lock> {
    while !cancel.is_cancelled() {
        if let Some(lock) = Lock::attempt(path)? {
            return Ok(lock);
        }
        thread::sleep(TICK);
        reporter.report(DownloadState::Elsewhere);
    }
    Err(LibraryError::cancelled())
}

struct Transfer<'a> {
    context: &'a Context,
    /// Made when it is first needed, since a repair may need none.
    client: Option<Client>,
    plan: &'a Plan,
    patience: Patience,
    cancel: &'a Cancel,
    reporter: Reporter<'a>,
    ranges_work: bool,
}

impl Transfer<'_> {
    fn run(mut self) -> Result<()> {
        // Small files first: a refusal then shows before gigabytes are spent.
        let mut files: Vec<_> = self.plan.files.iter().collect();
        files.sort_by_key(|file| file.size);
        for file in files {
            // Whatever a write to an unplugged drive fails with, that is the cause.
            self.obtain(file)
                .map_err(|error| self.blame(self.check_folder().err().unwrap_or(error), file))?;
        }
        self.check_folder()?;
        self.plan.publish(self.context.makes_symlinks)?;
        self.context.ledger.update(|records| {
            self.record_finish(records);
            removal::sweep(self.context, records);
            Ok(())
        })
    }

    /// It takes the place of any older revision. Its own record is replaced whole, since that may name a folder
    /// that was chosen after this began.
    fn record_finish(&self, records: &mut Records) {
        let mut plan =
            Plan { finished: true, repairing: false, former_roots: Vec::new(), ..self.plan.clone() };
        records.superseded.extend(self.plan.former_copies());
        let place = records.plans.iter().position(|other| other.reference == plan.reference);
        let same_model: Vec<_> =
            records.plans.extract_if(.., |other| other.reference == plan.reference).collect();
        for older in same_model.into_iter().filter(|other| !other.is(self.plan)) {
            plan.former_paths.extend(older.former_paths.iter().cloned().chain([older.model_path()]));
            records.superseded.push(older);
        }
        records.plans.insert(place.unwrap_or(records.plans.len()), plan);
    }

    fn obtain(&mut self, file: &RemoteFile) -> Result<()> {
        self.check_folder()?;
        let _lock = lock(&self.plan.blob_lock(file), self.cancel, &mut self.reporter)?;
        let (blob, part) = (self.plan.blob(file), self.plan.part(file));
        // A part means that the blob was about to be replaced.
        let is_ours = self.context.ledger.read()?.fetched.contains(&blob) && !part.exists();
        if let Some(copy) = self.plan.whole(file) {
            // Other clients do not all verify what they put in the cache.
            let is_trusted = is_ours && !self.plan.repairing;
            if is_trusted || Checksum::of(&copy, file, || self.verifying(file))?.matches() {
                return Ok(());
            }
            if is_ours {
                // Its room may be needed, and it would count as arrived.
                remove_if_present(&blob)?;
                remove_if_present(&self.plan.link(file))?;
            }
        } else if is_ours && blob.is_file() {
            // It was cut short, and its start is likely sound.
            crate::files::rename(&blob, &part).at(&blob)?;
        }
        // A wrong hash may be the fault of an old part, so one fresh start is worth its while.
        for mut former in [self.former_copy(file), None] {
            self.check_folder()?;
            let mut part = Part::open(part.clone(), file, || self.verifying(file))?;
            self.fill(&mut part, file, &mut former)?;
            if part.is_sound() {
                self.context.ledger.update(|records| Ok(records.fetched.insert(blob.clone())))?;
                return part.keep_as(&blob);
            }
            part.discard()?;
        }
        let message = "Twice it arrived with another checksum than the hub lists, and was discarded.";
        Err(LibraryError::new(Reason::Corrupt, message))
    }

    /// The longest start of `file` in the caches that the plan has left.
    fn former_copy(&self, file: &RemoteFile) -> Option<File> {
        let best = self.plan.former_copies().max_by_key(|copy| copy.bytes_of(file))?;
        File::open(best.whole(file).unwrap_or_else(|| best.part(file))).ok()
    }

    /// Adds what `former` holds beyond the part. What cannot be read there is left to the hub.
    fn carry_over(&mut self, part: &mut Part, file: &RemoteFile, former: &mut File) -> Result<()> {
        self.check_room()?;
        let mut buffer = vec![0; COPY_BYTES];
        let Ok(start) = former.seek(SeekFrom::Start(part.bytes())) else { return Ok(()) };
        let mut rest = former.take(file.size - start);
        while let Ok(count @ 1..) = rest.read(&mut buffer) {
            self.reporter.report(DownloadState::Moving { file: file.path.clone() });
            part.append(&buffer[..count])?;
            self.check_cancel()?;
        }
        Ok(())
    }

    fn fill(&mut self, part: &mut Part, file: &RemoteFile, former: &mut Option<File>) -> Result<()> {
        let mut failures = 0;
        while part.bytes() < file.size {
            let before = part.bytes();
            let outcome = match former {
                Some(copy) => self.carry_over(part, file, copy).inspect(|()| *former = None),
                None => self.request(part, file),
            };
            let Err(error) = outcome else { continue };
            failures = if part.bytes() > before { 1 } else { failures + 1 };
            let is_hopeless = failures >= MAX_FAILURES || error.reason == Reason::DiskFull;
            if !error.may_pass() || (is_hopeless && self.patience == Patience::Limited) {
                return Err(error);
            }
            let pause = error.retry_after.unwrap_or_default().max(self.context.network.pause_after(failures));
            self.wait_until(Instant::now() + pause, &self.blame(error, file))?;
        }
        Ok(())
    }

    /// One request, which adds at least a byte or fails.
    fn request(&mut self, part: &mut Part, file: &RemoteFile) -> Result<()> {
        self.check_room()?;
        self.reporter.fetching(&file.path);
        let before = part.bytes();
        let client = match &self.client {
            Some(client) => client,
            None => self.client.insert(self.context.client()?),
        };
        let url = client.network.file_url(&self.plan.reference.repo, &self.plan.commit, &file.path);
        let response = client.get(&url, if self.ranges_work { before } else { 0 }, None, self.cancel)?;
        // A server that ignores ranges costs time, but never the part.
        let Some(mut overlap) = response.overlap(before, file)? else {
            self.ranges_work = false;
            return Err(hub::wrong_part());
        };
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
            return Err(hub::too_little());
        }
        Ok(())
    }

    fn check_folder(&self) -> Result<()> {
        self.context.require_folder(&self.plan.root, &self.context.ledger.read()?)
    }

    fn check_room(&self) -> Result<()> {
        self.check_folder()?;
        let missing = self.plan.bytes_missing();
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

    fn blame(&self, mut error: LibraryError, file: &RemoteFile) -> LibraryError {
        if self.plan.repairing && error.reason == Reason::NotFound {
            error.message =
                "The hub no longer has this revision. Delete the model, and download it again.".to_owned();
        }
        error.about(format_args!("Could not download {} of {}", file.path, self.plan.reference.repo))
    }
}
