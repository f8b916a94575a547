use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use crate::runtime::EngineThread;
use crate::{Cancel, Completion, Error, Event, Finish};

/// How soon a generation that still waits for its turn notices that it was cancelled.
const PATIENCE: Duration = Duration::from_millis(20);

/// The events of one answer, as they come. Dropping it cancels the answer.
pub struct Generation {
    /// `None` after the last event.
    pub(crate) events: Option<Receiver<Event>>,
    pub(crate) cancel: Cancel,
    /// Set by whichever comes first: the engine, which then answers, or a cancellation.
    pub(crate) claimed: Arc<AtomicBool>,
    pub(crate) _keeps_the_model: Arc<EngineThread>,
}

impl Generation {
    /// Waits for the end, and drops the events on the way.
    pub fn finish(self) -> Result<Completion, Error> {
        match self.last() {
            Some(Event::Done(completion)) => Ok(completion),
            Some(Event::Error(error)) => Err(error),
            _ => Err(Error::Internal("the answer had ended already".into())),
        }
    }
}

impl Iterator for Generation {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        let event = loop {
            match self.events.as_ref()?.recv_timeout(PATIENCE) {
                Ok(event) => break event,
                Err(RecvTimeoutError::Disconnected) => break Event::Error(Error::thread_ended()),
                Err(_) if self.cancel.is_cancelled() && !self.claimed.swap(true, Ordering::Relaxed) => {
                    break Event::Done(Completion { finish: Finish::Cancelled, ..Completion::default() });
                }
                Err(_) => {}
            }
        };
        if matches!(event, Event::Done(_) | Event::Error(_)) {
            self.events = None;
        }
        Some(event)
    }
}

impl Drop for Generation {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}
