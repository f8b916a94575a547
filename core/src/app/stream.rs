//! One answer on its way from the engine to the page and the disk.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use bezel_engine::{Cancel, Completion, Engine, Event as Generated, Finish, Generation, Stage};

use super::App;
use super::event::{Event, Wait};
use crate::chats::{Answer, Ending, Message, Parts};
use crate::error::Error;

/// Drawing more often than this would take time from the model, for nothing that the eye can see.
const SHOW_EVERY: Duration = Duration::from_millis(40);
/// The most of an answer that a crash can lose.
const SAVE_EVERY: Duration = Duration::from_millis(400);

/// An answer so far.
struct Written {
    parts: Parts,
    text: String,
    answer: Answer,
    thinking_since: Option<Instant>,
}

/// How much of an answer has been passed on, and when.
struct Passed {
    thought: usize,
    text: usize,
    at: Option<Instant>,
    every: Duration,
}

impl App {
    /// Blocks until the answer has ended, and gives it as it was saved.
    pub(super) fn stream(
        &self,
        engine: &Engine,
        generation: Generation,
        cancel: &Cancel,
        mut message: Message,
    ) -> Message {
        let (id, answer) = (message.id, message.answer.take().unwrap_or_default());
        let mut written = Written {
            parts: message.parts.clone(),
            text: message.text.clone(),
            answer,
            thinking_since: None,
        };
        let (mut shown, mut saved) = (Passed::new(&written, SHOW_EVERY), Passed::new(&written, SAVE_EVERY));
        let save = |written: &Written| self.store()?.save_answer(id, &written.parts, &written.answer);

        // Through a channel, which can time out: words are passed on even while the next is slow to come.
        let (sender, events) = mpsc::channel();
        thread::spawn(move || generation.into_iter().try_for_each(|event| sender.send(event).ok()));
        while written.answer.ending.is_none() {
            match events.recv_timeout(SHOW_EVERY) {
                Ok(Generated::Progress { stage, done, total }) => {
                    let wait = match stage {
                        Stage::Loading => Wait::Loading,
                        Stage::Transcribing => Wait::Transcribing,
                        Stage::Encoding => Wait::Encoding,
                        _ => Wait::Reading,
                    };
                    self.emit(Event::AnswerWaits {
                        message: id,
                        wait,
                        percent: (100 * done / total.max(1)) as u8,
                    });
                }
                Ok(Generated::Thought(more)) => written.think(&more),
                Ok(Generated::Text(more)) => written.say(&more),
                Ok(Generated::Notice(notice)) => self.follow_engine(engine, Some(notice)),
                Ok(Generated::Done(completion)) => {
                    // The model may have moved for the API's sake, or while it read a draft ahead.
                    self.follow_engine(engine, None);
                    written.complete(&completion);
                }
                Ok(Generated::Error(error)) => written.fail(error.into()),
                Err(RecvTimeoutError::Disconnected) => written.answer.ending = Some(Ending::Interrupted),
                Ok(_) | Err(RecvTimeoutError::Timeout) => {}
            }
            if (written.answer.ending.is_some() || saved.take_due(&written).is_some())
                && let Err(error) = save(&written)
            {
                cancel.cancel();
                written.fail(error);
            }
            if let Some((thought, text)) = shown.take_due(&written) {
                self.emit(Event::AnswerGrew {
                    message: id,
                    parts: Parts::from_thought_and_text(&thought, &text),
                    thought,
                    text,
                    thought_ms: written.answer.thought_ms,
                });
            }
        }
        message.with_answer(written.parts, written.answer)
    }
}

impl Written {
    fn think(&mut self, more: &str) {
        let earlier = Duration::from_millis(self.answer.thought_ms.into());
        let now = Instant::now();
        let since = self.thinking_since.get_or_insert_with(|| now.checked_sub(earlier).unwrap_or(now));
        self.answer.thought_ms = since.elapsed().as_millis() as u32;
        self.answer.thought += more;
        self.parts.push_thought(more);
    }

    fn say(&mut self, more: &str) {
        self.thinking_since = None;
        self.text += more;
        self.parts.push_text(more);
    }

    fn complete(&mut self, completion: &Completion) {
        let (tokens, seconds) = (completion.tokens.len(), completion.timings.decode.as_secs_f64());
        self.answer.tokens += tokens as u32;
        if tokens > 1 && seconds > 0.0 {
            self.answer.speed = Some((tokens - 1) as f64 / seconds);
        }
        self.answer.ending = Some(match completion.finish {
            Finish::Length => Ending::Length,
            Finish::Cancelled => Ending::Stopped,
            _ => Ending::Finished,
        });
    }

    fn fail(&mut self, error: Error) {
        self.answer.ending = Some(Ending::Failed);
        self.answer.error_code = Some(error.code);
        self.answer.error = Some(error.message);
    }
}

impl Passed {
    fn new(written: &Written, every: Duration) -> Self {
        Self { thought: written.answer.thought.len(), text: written.text.len(), at: None, every }
    }

    /// The new thought and text, if there is any and it is time. The first is due at once.
    fn take_due(&mut self, written: &Written) -> Option<(String, String)> {
        let (thought, text) = (&written.answer.thought[self.thought..], &written.text[self.text..]);
        if (thought.is_empty() && text.is_empty()) || self.at.is_some_and(|at| at.elapsed() < self.every) {
            return None;
        }
        *self = Self { at: Some(Instant::now()), ..Self::new(written, self.every) };
        Some((thought.to_owned(), text.to_owned()))
    }
}
