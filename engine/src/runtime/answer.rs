//! An answer under way: from logits to events.

use std::mem;
use std::time::Instant;

use super::calls::CallTally;
use crate::detokenizer::{Detokenizer, StopSequences};
use crate::error::Result;
use crate::sampler::{Choice, Logits, Sampler, Token};
use crate::{Completion, Event, Finish};

pub(super) struct Answer {
    pub sampler: Sampler,
    pub detokenizer: Detokenizer,
    pub stop_sequences: StopSequences,
    pub calls: CallTally,
    /// Whether it is still in the thought that the prompt opened after a tool's result.
    pub is_in_given_thought: bool,
    pub limit: usize,
    pub logprobs: usize,
    /// A benchmark's, which runs to its limit with no speculation and is never saved.
    pub is_benchmark: bool,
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
        self.record_timings();
        if let Some(logprob) = logprob {
            send(Event::Token { id: token.id(), logprob, likeliest: logprobs.clone() });
            self.completion.logprobs.push(logprobs);
        }
        if self.sampler.rules.is_stop(token) && !self.is_benchmark {
            self.stop(send);
            return Ok((token, Some(Finish::Stop)));
        }
        let event = self.detokenizer.push(token.id());
        self.completion.thought_tokens += usize::from(self.detokenizer.is_in_thought());
        self.is_in_given_thought &= self.detokenizer.is_in_thought();
        self.emit(event, send);
        let has_called_enough = self.calls.is_over(self.completion.tokens.len(), self.tokens_left());
        let finish = if self.stop_sequences.has_matched() || has_called_enough {
            Some(Finish::Stop)
        } else if self.tokens_left() == 0 {
            Some(Finish::Length)
        } else {
            None
        };
        Ok((token, finish))
    }

    pub fn complete(mut self, finish: Finish, send: &dyn Fn(Event)) -> Completion {
        let rest = self.detokenizer.finish();
        self.emit(rest, send);
        let held_back = self.stop_sequences.finish();
        self.emit_text(held_back, send);
        self.completion.finish = finish;
        self.completion.stop_sequence = self.stop_sequences.matched().map(Into::into);
        if finish == Finish::Stop && !self.completion.tool_calls.is_empty() {
            self.completion.finish = Finish::ToolCalls;
            self.calls.remember(&self.completion);
        }
        self.completion
    }

    /// The model has ended its turn, perhaps without closing its call or its thought.
    fn stop(&mut self, send: &dyn Fn(Event)) {
        let rest = self.detokenizer.finish();
        self.emit(rest, send);
        let unclosed = self.detokenizer.end_call();
        self.emit(unclosed, send);
        if self.is_in_given_thought {
            self.completion.thought_tokens = 0;
            let answer = mem::take(&mut self.completion.thought);
            self.emit(Some(Event::Text(answer)), send);
        }
    }

    fn record_timings(&mut self) {
        let timings = &mut self.completion.timings;
        if self.first_token.is_none()
            && let Some(started) = self.started
        {
            timings.prefill = started.elapsed().saturating_sub(timings.encode);
        }
        timings.decode = self.first_token.get_or_insert_with(Instant::now).elapsed();
    }

    fn emit(&mut self, event: Option<Event>, send: &dyn Fn(Event)) {
        match event {
            Some(Event::Text(text)) => {
                let text = self.stop_sequences.push(&text);
                self.emit_text(text, send);
            }
            Some(Event::Thought(text)) => {
                self.completion.thought.push_str(&text);
                send(Event::Thought(text));
            }
            Some(call @ (Event::ToolCall(_) | Event::MalformedCall(_))) => {
                let held_back = self.stop_sequences.finish();
                self.emit_text(held_back, send);
                self.calls.count(&self.completion.tokens);
                if let Event::ToolCall(call) = &call {
                    self.completion.tool_calls.push(call.clone());
                }
                send(call);
            }
            _ => {}
        }
    }

    fn emit_text(&mut self, text: String, send: &dyn Fn(Event)) {
        if !text.is_empty() {
            self.completion.text.push_str(&text);
            send(Event::Text(text));
        }
    }
}
