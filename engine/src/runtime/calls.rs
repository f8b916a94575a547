//! The calls of an answer under way.

use std::sync::Arc;

use crate::prompt::{Prompt, PromptBuilder, SpeltAnswers};
use crate::{Completion, Request, ToolChoice};

/// Ends a turn in which the model makes call after call.
const MOST_CALLS: usize = 32;

pub(super) struct CallTally {
    /// Malformed ones too.
    made: usize,
    most: usize,
    is_forced: bool,
    /// [`Prompt::opening`]
    opening: usize,
    /// The length of the answer at the end of its last call, or 0 if that was not closed by its marker.
    end: usize,
    closing_marker: Option<u32>,
    spelt_answers: Arc<SpeltAnswers>,
}

impl CallTally {
    pub fn new(request: &Request, prompt: &Prompt, prompts: &PromptBuilder) -> Self {
        let is_single = request.single_tool_call || matches!(request.tool_choice, ToolChoice::Named(_));
        Self {
            made: 0,
            most: if is_single { 1 } else { MOST_CALLS },
            is_forced: request.tool_choice.is_forced(),
            opening: prompt.opening + prompt.resumed,
            end: 0,
            closing_marker: prompts.vocabulary.tool_markers().map(|markers| markers.call[1]),
            spelt_answers: prompts.spelt_answers.clone(),
        }
    }

    /// Notes a call that ended with the last of these `tokens`.
    pub fn count(&mut self, tokens: &[u32]) {
        self.made += 1;
        self.end = if tokens.last() == self.closing_marker.as_ref() { tokens.len() } else { 0 };
    }

    /// Whether the turn ends with the call that has just been made. A forced one does not go on to a call that
    /// the token limit is likely to cut off.
    pub fn is_over(&self, tokens: usize, tokens_left: usize) -> bool {
        self.made >= self.most || self.is_forced && self.end == tokens && tokens_left <= tokens
    }

    /// Has the next round's prompt repeat the answer's own tokens, if they are in good form.
    pub fn remember(&self, completion: &Completion) {
        let Completion { prompt_tokens, tokens, tool_calls, .. } = completion;
        // Only a stop token may follow the last call.
        if self.made == tool_calls.len() && self.end > 0 && tokens.len() <= self.end + 1 {
            let opening = &prompt_tokens[prompt_tokens.len() - self.opening..];
            self.spelt_answers.keep(completion, [opening, &tokens[..self.end]].concat());
        }
    }
}
