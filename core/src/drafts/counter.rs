//! The thread on which drafts are counted.
//!
//! The page asks at every pause in typing, and a count copies the draft's documents. So counts take turns, and on
//! one thread, since glibc keeps up to 64 MB of freed memory for each thread that has made large allocations.

use std::sync::mpsc::{self, Sender};
use std::{panic, thread};

pub(super) struct Counter {
    jobs: Sender<Box<dyn FnOnce() + Send>>,
}

impl Counter {
    /// Its thread ends when it is dropped.
    pub fn start() -> Self {
        let (jobs, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        thread::spawn(move || {
            for job in queue {
                job();
            }
        });
        Self { jobs }
    }

    /// Waits for the counts before it, and then for this one. A panic is the caller's alone.
    pub fn run<T: Send + 'static>(&self, count: impl FnOnce() -> T + Send + 'static) -> T {
        let (done, outcome) = mpsc::channel();
        let job = move || drop(done.send(panic::catch_unwind(panic::AssertUnwindSafe(count))));
        self.jobs.send(Box::new(job)).expect("the thread lives as long as the counter");
        outcome.recv().expect("every job is run").unwrap_or_else(|cause| panic::resume_unwind(cause))
    }
}
