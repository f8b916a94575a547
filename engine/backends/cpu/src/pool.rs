//! Threads that share out a loop.
//!
//! The caller works too, and waits only for workers that have joined its loop. So when the machine
//! is busy and a worker gets no processor, the loop simply runs without it.
#![allow(unsafe_code)]

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{hint, ptr, slice};

/// Long enough to bridge the gaps between the operations of a step.
const SPIN: Duration = Duration::from_micros(200);

/// After this an idle worker offers its processor to others between looks, in case the machine is busy.
const SELFISH_SPIN: Duration = Duration::from_micros(10);

/// The least work, in cycles, that repays handing it to another thread.
const LEAST_SHARE: usize = 6_000;

pub struct Pool {
    shared: Arc<Shared>,
    workers: Vec<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    /// The loop that is open to workers, or null. It lives on its caller's stack.
    job: AtomicPtr<Job<'static>>,
    jobs_posted: AtomicUsize,
    /// How many workers may be looking at `job`.
    joined: AtomicUsize,
    closing: AtomicBool,
    posted: Signal,
    left: Signal,
}

struct Job<'a> {
    task: &'a (dyn Fn(Range<usize>) + Sync),
    next: AtomicUsize,
    count: usize,
    least_claim: usize,
    threads: usize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Pool {
    /// The caller counts as one of `threads`. Threads that the system refuses are done without.
    pub fn new(threads: usize) -> Self {
        let shared = Arc::new(Shared::default());
        let spawn = |index| {
            let shared = shared.clone();
            thread::Builder::new().name(format!("bezel-cpu-{index}")).spawn(move || shared.serve()).ok()
        };
        Self { workers: (1..threads).map_while(spawn).collect(), shared }
    }

    pub fn threads(&self) -> usize {
        self.workers.len() + 1
    }

    /// Calls `task` on ranges that cover `0..count` once. An item takes about `cycles`.
    pub fn for_ranges(&self, count: usize, cycles: usize, task: &(dyn Fn(Range<usize>) + Sync)) {
        let least_claim = LEAST_SHARE.div_ceil(cycles.max(1));
        if self.workers.is_empty() || count < 2 * least_claim {
            return task(0..count);
        }
        let (next, panic) = Default::default();
        let job = Job { task, next, count, least_claim, threads: self.threads(), panic };
        let shared = &*self.shared;
        let posting = ptr::from_ref(&job).cast_mut().cast();
        if shared.job.compare_exchange(ptr::null_mut(), posting, SeqCst, SeqCst).is_err() {
            // The workers are taken, by another caller or by the loop around this one.
            return task(0..count);
        }
        shared.jobs_posted.fetch_add(1, SeqCst);
        shared.posted.notify();
        job.work();
        shared.job.store(ptr::null_mut(), SeqCst);
        // Yielding here would cost a whole time slice, for a wait that is about to end.
        shared.left.wait_until(SPIN, || shared.joined.load(SeqCst) == 0);
        if let Some(payload) = lock(&job.panic).take() {
            panic::resume_unwind(payload);
        }
    }

    /// Calls `task` on runs of whole items, each `len` values of `out`, with their indices.
    pub fn for_items<T: Send>(
        &self,
        out: &mut [T],
        len: usize,
        cycles: usize,
        task: impl Fn(Range<usize>, &mut [T]) + Sync,
    ) {
        let count = out.len() / len;
        let out = Disjoint::new(out);
        self.for_ranges(count, cycles, &|items| {
            // SAFETY: no two calls get the same item.
            let values = unsafe { out.slice(items.start * len, items.len() * len) };
            task(items, values);
        });
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.closing.store(true, SeqCst);
        self.shared.posted.notify();
        for worker in self.workers.drain(..) {
            // A worker hands its panics to the caller, so it has none to report.
            let _ = worker.join();
        }
    }
}

impl Shared {
    fn serve(&self) {
        let mut seen = 0;
        loop {
            let has_news = || self.jobs_posted.load(SeqCst) != seen || self.closing.load(SeqCst);
            self.posted.wait_until(SELFISH_SPIN, has_news);
            if self.closing.load(SeqCst) {
                return;
            }
            seen = self.jobs_posted.load(SeqCst);
            self.joined.fetch_add(1, SeqCst);
            // SAFETY: a caller keeps its job until it has cleared the pointer and then seen no worker
            // joined. This one joined before it read the pointer.
            if let Some(job) = unsafe { self.job.load(SeqCst).as_ref() } {
                job.work();
            }
            self.joined.fetch_sub(1, SeqCst);
            self.left.notify();
        }
    }
}

impl Job<'_> {
    fn work(&self) {
        // Claims shrink: long ones stream through memory, and short ones even out the finish.
        let end = |start: usize| {
            let share = (self.count - start) / (2 * self.threads);
            self.count.min(start + share.max(self.least_claim))
        };
        let claim = || self.next.fetch_update(Relaxed, Relaxed, |at| (at < self.count).then(|| end(at)));
        while let Ok(start) = claim() {
            if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| (self.task)(start..end(start)))) {
                self.next.store(self.count, Relaxed);
                *lock(&self.panic) = Some(payload);
            }
        }
    }
}

/// A wait that spins briefly, then sleeps.
#[derive(Default)]
struct Signal {
    sleepers: AtomicUsize,
    bed: Mutex<()>,
    alarm: Condvar,
}

impl Signal {
    fn wait_until(&self, yield_after: Duration, ready: impl Fn() -> bool) {
        let start = Instant::now();
        while let Some(waited) = Some(start.elapsed()).filter(|&waited| waited < SPIN) {
            if waited >= yield_after {
                thread::yield_now();
            }
            for _ in 0..16 {
                if ready() {
                    return;
                }
                hint::spin_loop();
            }
        }
        self.sleepers.fetch_add(1, SeqCst);
        drop(self.alarm.wait_while(lock(&self.bed), |()| !ready()));
        self.sleepers.fetch_sub(1, SeqCst);
    }

    fn notify(&self) {
        if self.sleepers.load(SeqCst) > 0 {
            // A sleeper holds the lock from its last look until it sleeps.
            drop(lock(&self.bed));
            self.alarm.notify_all();
        }
    }
}

/// For data that a panic cannot leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A slice of which several threads write different parts.
pub struct Disjoint<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: threads get only parts that do not overlap, as from `split_at_mut`.
unsafe impl<T: Send> Sync for Disjoint<'_, T> {}

impl<'a, T> Disjoint<'a, T> {
    pub fn new(values: &'a mut [T]) -> Self {
        Self { start: values.as_mut_ptr(), len: values.len(), borrow: PhantomData }
    }

    /// # Safety
    /// No other slice that overlaps this one may be in use.
    #[inline]
    pub unsafe fn slice(&self, start: usize, len: usize) -> &'a mut [T] {
        assert!(start <= self.len && len <= self.len - start);
        // SAFETY: the part is inside the borrowed slice, and the caller vouches that it is unshared.
        unsafe { slice::from_raw_parts_mut(self.start.add(start), len) }
    }
}
