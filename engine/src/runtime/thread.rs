//! The one thread that a model lives on, as MLX requires.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use super::Placement;
use crate::error::{Error, Result};

type Job = Box<dyn FnOnce(&mut Placement) + Send>;

/// MLX walks its graph by recursion.
const STACK_BYTES: usize = 16 << 20;

/// Does jobs in order. Dropping it waits until they are done and the model is freed.
pub(crate) struct EngineThread(Option<(Sender<Job>, JoinHandle<()>)>);

impl EngineThread {
    /// The thread ends at once if `place` gives nothing.
    pub fn spawn(place: impl FnOnce() -> Option<Placement> + Send + 'static) -> Result<Self> {
        let (jobs, queue) = mpsc::channel::<Job>();
        let work = move || {
            if let Some(mut placement) = place() {
                queue.into_iter().for_each(|job| job(&mut placement));
            }
        };
        let thread = thread::Builder::new().name("engine".into()).stack_size(STACK_BYTES).spawn(work);
        Ok(Self(Some((jobs, thread.map_err(|error| Error::Internal(error.to_string()))?))))
    }

    /// A job that is never run is dropped, which whoever waits for its answer will notice.
    pub fn send(&self, job: impl FnOnce(&mut Placement) + Send + 'static) {
        if let Some((jobs, _)) = &self.0 {
            let _ = jobs.send(Box::new(job));
        }
    }
}

impl Drop for EngineThread {
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.0.take() {
            drop(jobs);
            let _ = thread.join();
        }
    }
}

/// Turns a panic into an error, so that a bug costs one answer and not the app.
pub(crate) fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(text.unwrap_or("it panicked").to_owned()))
    })
}
