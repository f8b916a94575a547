use std::sync::Arc;
use std::sync::mpsc::Receiver;

use crate::transcript::Transcription;
use crate::worker::EngineThread;
use crate::{Cancel, Completion, Error, Event};

/// The events of one answer, as they come. Dropping it cancels the answer.
pub struct Generation {
    /// `None` after the last event.
    events: Option<Receiver<Event>>,
    /// Work that comes first. It goes on only while events are asked for.
    transcription: Option<Box<Transcription>>,
    cancel: Cancel,
    _keeps_the_model: Arc<EngineThread>,
}

impl Generation {
    pub(crate) fn new(events: Receiver<Event>, cancel: Cancel, thread: Arc<EngineThread>) -> Self {
        Self { events: Some(events), transcription: None, cancel, _keeps_the_model: thread }
    }

    pub(crate) fn after(mut self, transcription: Transcription) -> Self {
        self.transcription = transcription.begin().map(Box::new);
        self
    }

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
        let events = self.events.as_ref()?;
        let event = events.try_recv().unwrap_or_else(|_| {
            self.transcription = self.transcription.take().and_then(|work| work.advance()).map(Box::new);
            events.recv().unwrap_or_else(|_| Event::Error(Error::thread_ended()))
        });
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
