//! Turns requests into jobs, on the caller's thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};

use super::answer::Answer;
use super::calls::CallTally;
use super::constraints::Constraints;
use super::job::{Client, Goal, Job};
use crate::detokenizer::{Detokenizer, StopSequences};
use crate::error::{Error, Result};
use crate::models::ModelSpec;
use crate::prompt::{Prompt, PromptBuilder};
use crate::sampler::{Sampler, TokenRules};
use crate::tools::CallReader;
use crate::{AttachmentKind, Cancel, Completion, Event, Finish, Request, Sampling, ToolChoice};

/// The parts of a model that need no device: its template, its tokenizer and its sampling rules.
pub(crate) struct RequestProcessor {
    pub prompts: PromptBuilder,
    pub sampling: Sampling,
    /// The engine's thread sets it whenever the model is loaded.
    context: Arc<AtomicUsize>,
    pub vocabulary_size: usize,
    rules: TokenRules,
    constraints: Constraints,
}

impl RequestProcessor {
    pub fn new(spec: Arc<ModelSpec>, context: Arc<AtomicUsize>) -> Result<Self> {
        let prompts = PromptBuilder::new(spec.clone())?;
        let (rules, vocabulary_size) =
            (spec.token_rules(&prompts.vocabulary), spec.family().vocabulary_size());
        Ok(Self {
            constraints: Constraints::new(prompts.vocabulary.clone(), vocabulary_size, rules.stops()),
            rules,
            sampling: spec.sampling(),
            context,
            vocabulary_size,
            prompts,
        })
    }

    /// The most tokens in a conversation.
    pub fn context(&self) -> usize {
        self.context.load(Ordering::Relaxed)
    }

    /// Takes all but the messages from `request`.
    pub fn answer(
        &self,
        prompt: Prompt,
        request: &Request,
        cancel: Cancel,
        events: Sender<Event>,
    ) -> Result<Job> {
        let sampler = self.sampler(request, &prompt)?;
        let limit = self.room_after(prompt.ids.len())?.min(request.max_tokens.unwrap_or(usize::MAX));
        let answer = Answer {
            sampler,
            detokenizer: self.detokenizer(request, &prompt, &events),
            stop_sequences: StopSequences::new(if request.schema.is_some() { &[] } else { &request.stop }),
            calls: CallTally::new(request, &prompt, &self.prompts),
            is_in_given_thought: prompt.opening > 0 && self.prompts.vocabulary.ends_in_thought(&prompt.ids),
            limit,
            logprobs: request.logprobs,
            is_benchmark: false,
            completion: Completion { prompt_tokens: prompt.ids.clone(), ..Completion::default() },
            started: None,
            first_token: None,
        };
        let mut job = Job::new(prompt, Goal::Answer(answer.into()), client(request, cancel, events));
        if limit == 0 {
            job.finish(Finish::Length);
        }
        Ok(job)
    }

    pub fn sampler(&self, request: &Request, prompt: &Prompt) -> Result<Sampler> {
        let seed = request.seed.unwrap_or_else(rand::random);
        let (asked, resumed) = prompt.ids.split_at(prompt.ids.len() - prompt.resumed);
        // A model that has seen tools or calls may try one.
        let markers =
            self.prompts.vocabulary.tool_markers().filter(|_| request.involves_tools() && !may_call(request));
        let rules = self.rules.banning(markers.map(|markers| markers.call[0]));
        let mut sampler = Sampler::new(&rules, request.sampling.unwrap_or(self.sampling), seed)?
            .with_min_p(request.min_p)?
            .with_penalties(request.penalties)?
            .with_bias(&request.logit_bias, self.vocabulary_size)?
            .with_constraint(self.constraints.of(request, asked)?);
        sampler.begin_after(asked, resumed)?;
        Ok(sampler)
    }

    fn detokenizer(&self, request: &Request, prompt: &Prompt, events: &Sender<Event>) -> Detokenizer {
        let vocabulary = &self.prompts.vocabulary;
        let detokenizer = Detokenizer::after(&prompt.ids, vocabulary.clone());
        let has_syntax = vocabulary.tool_markers().is_some();
        if !may_call(request) {
            detokenizer
        } else if has_syntax || request.tool_choice.is_forced() {
            detokenizer.reading_calls(CallReader::new(request.tools.clone(), !has_syntax))
        } else {
            drop(events.send(Event::Notice("This model calls a tool only when a call is required.".into())));
            detokenizer
        }
    }

    /// A picture comes before the text of its message, so the prompt cannot change up to its end. A sound does not.
    pub fn read_ahead(&self, prompt: Prompt, request: &Request, cancel: Cancel) -> Result<Job> {
        self.room_after(prompt.ids.len())?;
        let mut blocks = prompt.blocks.iter();
        let last_picture = blocks.rfind(|block| block.source.attachment.kind() != AttachmentKind::Audio);
        let goal = Goal::ReadAhead { stable_len: last_picture.map_or(0, |block| block.positions.end) };
        Ok(Job::new(prompt, goal, client(request, cancel, mpsc::channel().0)))
    }

    /// How many tokens may follow this many. There is room for at least one.
    pub fn room_after(&self, needed: usize) -> Result<usize> {
        let context = self.context();
        let room = context.checked_sub(needed).filter(|&room| room > 0);
        room.ok_or(Error::ContextFull { needed, context })
    }
}

fn may_call(request: &Request) -> bool {
    !request.tools.is_empty() && request.tool_choice != ToolChoice::None
}

fn client(request: &Request, cancel: Cancel, events: Sender<Event>) -> Client {
    Client { chat: request.chat.clone(), priority: request.priority.clone(), cancel, events }
}
