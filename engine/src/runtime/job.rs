//! A request on the engine's thread.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::Sender;

use super::answer::Answer;
use super::preprocess::Preprocessing;
use crate::error::{Error, Result};
use crate::prompt::{Prompt, SourceKey};
use crate::sampler::{Logits, Token};
use crate::{Cancel, Event, Finish, Priority};

pub(crate) struct Job {
    /// Higher for later jobs.
    pub(super) id: u64,
    /// With the tokens of the answer so far.
    pub(super) prompt: Prompt,
    pub(super) chat: Option<String>,
    pub(super) cancel: Cancel,
    pub(super) leaves_cache: bool,
    /// Of the next block that it needs encoded.
    pub(super) preprocessing: Option<Preprocessing>,
    priority: Priority,
    goal: Goal,
    events: Sender<Event>,
}

pub(super) enum Goal {
    Answer(Box<Answer>),
    /// The prompt may still change after `stable_len`. Later attachments are only encoded.
    ReadAhead {
        stable_len: usize,
    },
    Over,
}

/// Who a job is for.
pub(super) struct Client {
    pub chat: Option<String>,
    pub priority: Priority,
    pub cancel: Cancel,
    pub events: Sender<Event>,
}

impl Job {
    pub(super) fn new(prompt: Prompt, goal: Goal, Client { chat, priority, cancel, events }: Client) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            prompt,
            chat,
            cancel,
            leaves_cache: true,
            preprocessing: None,
            priority,
            goal,
            events,
        }
    }

    /// For a prompt that will never come again, whose cache would only crowd out those of chats.
    pub fn leaving_no_cache(self) -> Self {
        Self { leaves_cache: false, ..self }
    }

    /// Has its answer run to its limit with no speculation, and never be saved.
    pub fn for_benchmark(mut self) -> Self {
        if let Some(answer) = self.answer_mut() {
            answer.is_benchmark = true;
        }
        self
    }

    /// The length of its prompt and its answer so far.
    pub fn tokens(&self) -> usize {
        self.prompt.ids.len()
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    pub(super) fn answer(&self) -> Option<&Answer> {
        if let Goal::Answer(answer) = &self.goal { Some(answer) } else { None }
    }

    pub(super) fn answer_mut(&mut self) -> Option<&mut Answer> {
        if let Goal::Answer(answer) = &mut self.goal { Some(answer) } else { None }
    }

    pub fn is_over(&self) -> bool {
        matches!(self.goal, Goal::Over)
    }

    pub(super) fn is_visible(&self) -> bool {
        self.priority.is_visible()
    }

    /// How far its prompt is to be read.
    pub(super) fn end(&self) -> usize {
        match self.goal {
            Goal::Answer(_) => self.prompt.ids.len(),
            Goal::ReadAhead { stable_len } => stable_len,
            Goal::Over => 0,
        }
    }

    /// Whether, with `read` tokens in its cache, all that is left is the token that it chose last.
    pub(super) fn is_streaming(&self, read: usize) -> bool {
        self.answer().is_some_and(Answer::has_begun) && read + 1 == self.end()
    }

    /// Has its answer end within a context that has changed.
    pub fn keep_within(&mut self, context: usize) {
        let room = context.saturating_sub(self.prompt.ids.len()).max(1);
        if let Some(answer) = self.answer_mut() {
            answer.limit = answer.limit.min(answer.completion.tokens.len() + room);
        }
    }

    pub(super) fn awaits_input(&self) -> bool {
        self.preprocessing.as_ref().is_some_and(Preprocessing::is_awaited)
    }

    pub(super) fn holds(&self, key: &SourceKey) -> bool {
        !self.is_over() && self.prompt.blocks.iter().any(|block| block.source.key() == *key)
    }

    pub(super) fn send(&self, event: Event) {
        let _ = self.events.send(event);
    }

    /// Chooses the next token and streams it. Gives it, unless it ended the answer.
    pub(super) fn choose(&mut self, logits: Logits) -> Result<Option<Token>> {
        let Goal::Answer(answer) = &mut self.goal else { return Ok(None) };
        let (token, finish) = answer.choose(logits, &|event| drop(self.events.send(event)))?;
        self.prompt.ids.push(token.id());
        if let Some(finish) = finish {
            self.finish(finish);
        }
        Ok((!self.is_over()).then_some(token))
    }

    pub(super) fn finish(&mut self, finish: Finish) {
        if let Goal::Answer(answer) = std::mem::replace(&mut self.goal, Goal::Over) {
            self.send(Event::Done(answer.complete(finish, &|event| self.send(event))));
        }
    }

    pub(super) fn fail(&mut self, error: Error) {
        if let Goal::Answer(_) = std::mem::replace(&mut self.goal, Goal::Over) {
            self.send(Event::Error(error));
        }
    }
}
