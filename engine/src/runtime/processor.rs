//! Turns requests into jobs, on the caller's thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};

use super::answer::Answer;
use super::job::{Client, Goal, Job};
use crate::detokenizer::{Detokenizer, StopSequences};
use crate::error::{Error, Result};
use crate::models::ModelSpec;
use crate::prompt::{Prompt, PromptBuilder};
use crate::sampler::{Sampler, TokenRules};
use crate::{AttachmentKind, Cancel, Completion, Event, Finish, Request, Sampling};

/// The parts of a model that need no device: its template, its tokenizer and its sampling rules.
pub(crate) struct RequestProcessor {
    pub prompts: PromptBuilder,
    pub sampling: Sampling,
    /// The engine's thread sets it whenever the model is loaded.
    context: Arc<AtomicUsize>,
    pub vocabulary_size: usize,
    rules: TokenRules,
}

impl RequestProcessor {
    pub fn new(spec: Arc<ModelSpec>, context: Arc<AtomicUsize>) -> Result<Self> {
        let prompts = PromptBuilder::new(spec.clone())?;
        Ok(Self {
            rules: spec.token_rules(&prompts.vocabulary),
            sampling: spec.sampling(),
            context,
            vocabulary_size: spec.family().vocabulary_size(),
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
        let mut sampler = self.sampler(request)?;
        let (asked, resumed) = prompt.ids.split_at(prompt.ids.len() - prompt.resumed);
        sampler.begin_after(asked, resumed)?;
        let limit = self.room_after(prompt.ids.len())?.min(request.max_tokens.unwrap_or(usize::MAX));
        let answer = Answer {
            sampler,
            detokenizer: Detokenizer::after(&prompt.ids, self.prompts.vocabulary.clone()),
            stop_sequences: StopSequences::new(&request.stop),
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

    pub fn sampler(&self, request: &Request) -> Result<Sampler> {
        let seed = request.seed.unwrap_or_else(rand::random);
        let sampler = Sampler::new(&self.rules, request.sampling.unwrap_or(self.sampling), seed)?;
        let sampler = sampler.with_min_p(request.min_p)?.with_penalties(request.penalties)?;
        sampler.with_bias(&request.logit_bias, self.vocabulary_size)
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

fn client(request: &Request, cancel: Cancel, events: Sender<Event>) -> Client {
    Client { chat: request.chat.clone(), priority: request.priority.clone(), cancel, events }
}
