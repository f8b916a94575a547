//! Makes an encoder's input on a thread of its own, so that the engine's thread never decodes or draws.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use crate::Cancel;
use crate::error::{Error, Result, catch_panic};
use crate::models::{EncoderInput, ModelSpec};
use crate::prompt::{Source, SourceKey};

/// How long the engine's thread sleeps with nothing else to do, before it looks for new and cancelled jobs.
const IDLE_WAIT: Duration = Duration::from_millis(10);

/// Dropping it stops the work, and kills any decoder.
pub(super) struct Preprocessing {
    pub key: SourceKey,
    cancel: Cancel,
    receiver: Receiver<Result<EncoderInput>>,
    result: Option<Result<EncoderInput>>,
    /// Since when its job has been unable to go on without it.
    awaited_since: Option<Instant>,
}

impl Preprocessing {
    /// Wakes the calling thread from [`wait`] when it is done.
    pub fn start(spec: &Arc<ModelSpec>, source: &Source) -> Self {
        let (sender, receiver) = mpsc::channel();
        let cancel = Cancel::new();
        let work = {
            let (spec, source, cancel, caller) =
                (spec.clone(), source.clone(), cancel.clone(), thread::current());
            move || {
                let preprocessor = spec.family().preprocessor();
                // A decoder may be slow to stop, and must not keep an unloaded model's files open.
                drop(spec);
                let _ = sender.send(catch_panic(|| preprocessor(&source, &cancel)));
                caller.unpark();
            }
        };
        let result = thread::Builder::new().name("preprocess".into()).spawn(work).err().map(|error| {
            Err(Error::OutOfMemory(format!("{} cannot be decoded: {error}", source.attachment.name())))
        });
        Self { key: source.key(), cancel, receiver, result, awaited_since: None }
    }

    /// Gives whether it is done. If not, its job counts as waiting for it until the next call.
    pub fn poll(&mut self) -> bool {
        if self.result.is_none() {
            self.result = self.receiver.try_recv().ok();
        }
        if self.result.is_none() {
            self.awaited_since.get_or_insert_with(Instant::now);
        }
        self.result.is_some()
    }

    pub fn is_awaited(&self) -> bool {
        self.result.is_none() && self.awaited_since.is_some()
    }

    /// How long its job waited, and the input. [`Self::poll`] must have said that it is done.
    pub fn finish(mut self) -> (Duration, Result<EncoderInput>) {
        let waited = self.awaited_since.map_or(Duration::ZERO, |since| since.elapsed());
        (waited, self.result.take().expect("it is done"))
    }
}

impl Drop for Preprocessing {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

/// Sleeps until an input is done, or for a moment.
pub(super) fn wait() {
    thread::park_timeout(IDLE_WAIT);
}
