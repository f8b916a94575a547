//! An answer under way: from logits to events.

use std::time::Instant;

use crate::error::Result;
use crate::output::{Output, StopTexts};
use crate::sampler::{Choice, Logits, Sampler, Token};
use crate::{Completion, Event, Finish};

pub(super) struct Answer {
    pub sampler: Sampler,
    pub output: Output,
    pub stop_texts: StopTexts,
    pub limit: usize,
    pub logprobs: usize,
    /// A benchmark's, which runs to its limit with no speculation and is never saved.
    pub is_trial: bool,
    pub completion: Completion,
    /// When it first had a sequence.
    pub started: Option<Instant>,
    pub first_token: Option<Instant>,
}

impl Answer {
    pub fn has_begun(&self) -> bool {
        self.first_token.is_some()
    }

    pub fn tokens_left(&self) -> usize {
        self.limit - self.completion.tokens.len()
    }

    /// The next token, and why the answer ends with it, if it does.
    pub fn choose(&mut self, logits: Logits, send: &dyn Fn(Event)) -> Result<(Token, Option<Finish>)> {
        let Choice { token, logprob, logprobs } = self.sampler.choose(logits, self.logprobs)?;
        self.completion.tokens.push(token.id());
        self.note_time();
        if let Some(logprob) = logprob {
            send(Event::Token { id: token.id(), logprob, likeliest: logprobs.clone() });
            self.completion.logprobs.push(logprobs);
        }
        if self.sampler.rules.is_stop(token) && !self.is_trial {
            return Ok((token, Some(Finish::Stop)));
        }
        let event = self.output.push(token.id());
        self.pass_on(event, send);
        let at_limit = (self.tokens_left() == 0).then_some(Finish::Length);
        Ok((token, self.stop_texts.have_come().then_some(Finish::Stop).or(at_limit)))
    }

    pub fn complete(mut self, finish: Finish, send: &dyn Fn(Event)) -> Completion {
        let rest = self.output.finish();
        self.pass_on(rest, send);
        let held_back = self.stop_texts.finish();
        self.say(held_back, send);
        Completion { finish, ..self.completion }
    }

    fn note_time(&mut self) {
        let timings = &mut self.completion.timings;
        let first_token = self.first_token.get_or_insert_with(|| {
            timings.prefill =
                self.started.map(|at| at.elapsed().saturating_sub(timings.encode)).unwrap_or_default();
            Instant::now()
        });
        timings.decode = first_token.elapsed();
    }

    fn pass_on(&mut self, event: Option<Event>, send: &dyn Fn(Event)) {
        match event {
            Some(Event::Text(text)) => {
                let text = self.stop_texts.push(&text);
                self.say(text, send);
            }
            Some(Event::Thought(text)) => {
                self.completion.thought.push_str(&text);
                send(Event::Thought(text));
            }
            _ => {}
        }
    }

    fn say(&mut self, text: String, send: &dyn Fn(Event)) {
        if !text.is_empty() {
            self.completion.text.push_str(&text);
            send(Event::Text(text));
        }
    }
}
