//! Reads all of a file's pages, on several threads if they are many.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use hayro::hayro_interpret::InterpreterCache;
use hayro::hayro_syntax::page::Page;

use super::page::{self, Reading};
use crate::allowance;
use crate::cancel::Cancel;
use crate::error::Cause;
use crate::limits::{MAX_PAGES, MAX_TEXT_BYTES};

const MAX_THREADS: usize = 4;

/// Each thread parses the fonts again, which fewer pages would not repay.
const LEAST_PAGES_A_THREAD: usize = 8;

/// As a main thread has, since forms and patterns nest.
const STACK_BYTES: usize = 8 << 20;

pub(super) fn read(pages: &[Page], cancel: &Cancel) -> Result<Vec<Reading>, Cause> {
    if pages.len() > MAX_PAGES {
        return Err(Cause::TooManyPages(pages.len()));
    }
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let threads = (pages.len() / LEAST_PAGES_A_THREAD).clamp(1, cores.min(MAX_THREADS));
    let work = Work { pages, cancel, next: AtomicUsize::new(0), text_bytes: AtomicUsize::new(0) };
    let mut outcomes = thread::scope(|scope| {
        // The pages of a thread that cannot start are read by the others.
        let start =
            |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || work.share()).ok();
        let others: Vec<_> = (1..threads).filter_map(start).collect();
        let mut outcomes = work.share();
        for other in others {
            outcomes.extend(other.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        }
        outcomes
    });
    outcomes.sort_by_key(|&(index, _)| index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

struct Work<'a, 'p> {
    pages: &'a [Page<'p>],
    cancel: &'a Cancel,
    next: AtomicUsize,
    text_bytes: AtomicUsize,
}

impl<'p> Work<'_, 'p> {
    /// Takes pages until none is left. A failure leaves none.
    fn share(&self) -> Vec<(usize, Result<Reading, Cause>)> {
        let (mut outcomes, cache) = (Vec::new(), InterpreterCache::new());
        loop {
            let index = self.next.fetch_add(1, Ordering::Relaxed);
            let Some(page) = self.pages.get(index) else { return outcomes };
            let outcome = self.read(page, &cache);
            if outcome.is_err() {
                self.next.store(self.pages.len(), Ordering::Relaxed);
            }
            outcomes.push((index, outcome));
        }
    }

    fn read(&self, page: &Page<'p>, cache: &InterpreterCache<'p>) -> Result<Reading, Cause> {
        self.cancel.check()?;
        let reading = page::read(page, cache)?;
        allowance::grant_page();
        let bytes = reading.text_bytes();
        if self.text_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes > MAX_TEXT_BYTES {
            return Err(Cause::TooMuchText);
        }
        Ok(reading)
    }
}
