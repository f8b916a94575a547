//! One answer on its way from the engine to the windows and the disk.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{mem, thread};

use bezel_engine::{Completion, Event as Generated, Finish, Generation, Stage};

use super::calls::Call;
use crate::chats::{Answer, Attached, Chats, Ending, Message, MessageId, Part, Parts, is_temporary};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::events::{Event, Wait};
use crate::models::{LoadedModel, Models};
use crate::speeds::Pace;
use crate::tools::Toolbox;
use crate::windows::Windows;

/// Drawing more often than this would take time from the model, for nothing that the eye can see.
const SHOW_EVERY: Duration = Duration::from_millis(40);
/// The most of an answer that a crash can lose.
const SAVE_EVERY: Duration = Duration::from_millis(400);

pub(super) struct Stream {
    chats: Arc<Chats>,
    models: Arc<Models>,
    windows: Arc<Windows>,
    /// As it was when the stream began, but for its attachments.
    message: Message,
    parts: Parts,
    answer: Answer,
    pace: Pace,
    thinking_since: Option<Instant>,
    /// In this round.
    has_thought: bool,
    /// The end of `parts`, which the windows have yet to be sent.
    unshown: Parts,
    unshown_files: Vec<Attached>,
    shown_at: Option<Instant>,
    has_unsaved: bool,
    saved_at: Option<Instant>,
    has_failed_to_save: bool,
}

impl Stream {
    pub fn new(context: &Context, windows: Arc<Windows>, mut message: Message) -> Self {
        Self {
            chats: context.chats.clone(),
            models: context.models.clone(),
            windows,
            parts: mem::take(&mut message.parts),
            answer: message.answer.take().unwrap_or_default(),
            message,
            pace: Pace::default(),
            thinking_since: None,
            has_thought: false,
            unshown: Parts::default(),
            unshown_files: Vec::new(),
            shown_at: None,
            has_unsaved: false,
            saved_at: None,
            has_failed_to_save: false,
        }
    }

    pub fn id(&self) -> MessageId {
        self.message.id
    }

    pub fn question(&self) -> MessageId {
        self.message.parent.unwrap_or_default()
    }

    /// For a change that is no growth. The windows see it when the answer ends.
    pub fn parts_mut(&mut self) -> &mut Parts {
        &mut self.parts
    }

    pub fn parts(&self) -> &Parts {
        &self.parts
    }

    pub fn files(&self) -> &[Attached] {
        &self.message.attachments
    }

    pub fn tokens(&self) -> usize {
        self.answer.tokens as usize
    }

    /// Saves the answer, and gives it as it was saved.
    pub fn finish(mut self) -> Message {
        self.save();
        self.message.with_answer(self.parts, self.answer)
    }

    /// Blocks until the model has ended one round, and gives its calls, which by then are saved and shown.
    pub fn receive(
        &mut self,
        model: &LoadedModel,
        generation: Generation,
        toolbox: &Toolbox,
    ) -> (Result<Ending>, Vec<Call>) {
        self.pace = Pace::new(self.models.speeds.of(&model.name, &model.engine));
        (self.thinking_since, self.has_thought) = (None, false);
        let mut calls = Vec::new();
        // Through a channel, which can time out: words are passed on even while the next is slow to come.
        let (sender, events) = mpsc::channel();
        let ending = thread::scope(|scope| {
            scope.spawn(move || {
                for event in generation {
                    sender.send(event).ok();
                }
            });
            loop {
                let ending = match events.recv_timeout(SHOW_EVERY) {
                    Ok(Generated::ToolCall(call)) => {
                        calls.push(self.record(Call::new(call, toolbox)));
                        None
                    }
                    Ok(Generated::MalformedCall(call)) => {
                        calls.push(self.record(Call::malformed(call)));
                        None
                    }
                    Ok(event) => self.take(model, event),
                    Err(RecvTimeoutError::Timeout) => None,
                    Err(RecvTimeoutError::Disconnected) => Some(Ok(Ending::Interrupted)),
                };
                if let Some(ending) = ending {
                    return ending;
                }
                // Saving comes first, so that a crash never loses all of an answer that was seen to begin.
                if self.has_unsaved && is_due(self.saved_at, SAVE_EVERY) {
                    self.save();
                }
                if !self.unshown.is_empty() && is_due(self.shown_at, SHOW_EVERY) {
                    self.show();
                }
            }
        });
        if !is_temporary(self.message.chat) {
            self.models.speeds.learn(&model.name, &model.engine, self.pace.measured());
        }
        if !calls.is_empty() {
            self.flush();
        }
        (ending, calls)
    }

    /// `files` have been stored, and some may be the answer's already.
    pub fn add_result(&mut self, result: Part, files: Vec<Attached>) {
        for file in files {
            if !self.message.attachments.contains(&file) {
                self.message.attachments.push(file.clone());
                self.unshown_files.push(file);
            }
        }
        self.add(result);
    }

    /// It is saved and shown at once.
    pub fn add(&mut self, part: Part) {
        self.grow(part);
        self.flush();
    }

    /// Tells the windows of a wait that has no measure.
    pub fn wait_for(&self, wait: Wait) {
        self.show_progress(wait, 0, 1, None);
    }

    pub fn show_progress(&self, wait: Wait, done: usize, total: usize, seconds_left: Option<u32>) {
        let percent = (100 * done / total.max(1)) as u8;
        self.windows.emit(Event::AnswerWaits { message: self.message.id, wait, percent, seconds_left });
    }

    fn record(&mut self, (call, part): (Call, Part)) -> Call {
        self.grow(part);
        call
    }

    /// Gives the round's end, if this is it.
    fn take(&mut self, model: &LoadedModel, event: Generated) -> Option<Result<Ending>> {
        match event {
            Generated::Progress { stage, done, total } => {
                let seconds_left = self.pace.advance(stage, done, total, Instant::now());
                self.show_progress(wait_for(stage), done, total, seconds_left);
            }
            Generated::Thought(text) => {
                self.has_thought = true;
                self.time_the_thought();
                self.grow(Part::Thought { text });
            }
            Generated::Text(text) => {
                self.thinking_since = None;
                self.grow(Part::Text { text });
            }
            Generated::Notice(notice) => self.models.refresh(model, Some(notice)),
            Generated::Done(completion) => {
                // The model may have moved for the API's sake, or while it read a draft ahead.
                self.models.refresh(model, None);
                return Some(Ok(self.complete(&completion)));
            }
            Generated::Error(error) => {
                // The next question then loads its files as they are now.
                if matches!(error, bezel_engine::Error::ModelChanged { .. }) {
                    self.models.unload_soon(model);
                }
                return Some(Err(error.into()));
            }
            _ => {}
        }
        None
    }

    fn grow(&mut self, part: Part) {
        self.pace.finish(Instant::now());
        self.unshown.push(part.clone());
        self.parts.push(part);
        self.has_unsaved = true;
    }

    /// A thought that is continued keeps the time that it has had.
    fn time_the_thought(&mut self) {
        let earlier = Duration::from_millis(self.answer.thought_ms.into());
        let now = Instant::now();
        let since = self.thinking_since.get_or_insert_with(|| now.checked_sub(earlier).unwrap_or(now));
        self.answer.thought_ms = since.elapsed().as_millis() as u32;
    }

    fn complete(&mut self, completion: &Completion) -> Ending {
        let (tokens, seconds) = (completion.tokens.len(), completion.timings.decode.as_secs_f64());
        self.answer.tokens += tokens as u32;
        if tokens > 1 && seconds > 0.0 {
            // In hundredths, which JSON gives back exactly.
            self.answer.speed = Some((100.0 * (tokens - 1) as f64 / seconds).round() / 100.0);
        }
        // What was streamed as a thought has turned out to be the answer.
        if completion.thought.is_empty() && mem::take(&mut self.has_thought) {
            self.parts.drop_last_thought();
        }
        match completion.finish {
            Finish::Length => Ending::Length,
            Finish::Cancelled => Ending::Stopped,
            _ => Ending::Finished,
        }
    }

    pub fn end(&mut self, ending: Ending) {
        self.answer.ending = Some(ending);
    }

    pub fn fail(&mut self, error: Error) {
        self.answer.ending = Some(Ending::Failed);
        self.answer.error_code = Some(error.code);
        self.answer.error = Some(error.message);
    }

    fn flush(&mut self) {
        self.save();
        if !self.unshown.is_empty() {
            self.show();
        }
    }

    fn show(&mut self) {
        let parts = mem::take(&mut self.unshown);
        self.shown_at = Some(Instant::now());
        self.windows.emit(Event::AnswerGrew {
            message: self.message.id,
            thought: parts.thought(),
            text: parts.text(),
            parts,
            thought_ms: self.answer.thought_ms,
            files: mem::take(&mut self.unshown_files),
        });
    }

    /// The answer goes on if this fails, since it is held and saved later. The user is told once.
    fn save(&mut self) {
        self.has_unsaved = false;
        self.saved_at = Some(Instant::now());
        if let Err(failure) = self.chats.save_answer(self.message.id, &self.parts, &self.answer)
            && !self.has_failed_to_save
        {
            self.has_failed_to_save = true;
            self.windows.emit(Event::Failed { failure });
        }
    }
}

/// The first time is due at once.
fn is_due(last: Option<Instant>, every: Duration) -> bool {
    last.is_none_or(|last| last.elapsed() >= every)
}

fn wait_for(stage: Stage) -> Wait {
    match stage {
        Stage::Loading => Wait::Loading,
        Stage::Transcribing => Wait::Transcribing,
        Stage::Encoding => Wait::Encoding,
        _ => Wait::Reading,
    }
}
