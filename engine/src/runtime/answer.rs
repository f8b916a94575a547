//! From a request to a stream of events.

use std::sync::Arc;
use std::time::Instant;

use super::runner::{Observer, Runner};
use super::{Placement, Report};
use crate::error::{Error, Result};
use crate::models::Blueprint;
use crate::output::Output;
use crate::prompt::{Prompt, PromptBuilder};
use crate::sampler::{Choice, Sampler, TokenRules};
use crate::{AttachmentKind, Cancel, Completion, Event, Finish, Request, Sampling};

/// All that writes an answer, bar the weights.
pub(crate) struct Author {
    pub prompts: PromptBuilder,
    pub sampling: Sampling,
    pub(super) rules: TokenRules,
    pub(super) vocabulary_size: usize,
}

/// What a job on the engine's thread works with.
pub(crate) struct Task<'a> {
    pub placement: &'a mut Placement,
    pub context: usize,
    pub cancel: &'a Cancel,
    pub send: &'a dyn Fn(Event),
    pub report: &'a dyn Fn(Report),
}

impl Task<'_> {
    pub(super) fn run<T>(
        &mut self,
        mut work: impl FnMut(&mut dyn Runner, Observer) -> Result<T>,
    ) -> Result<T> {
        let observer = Observer { cancel: self.cancel, send: self.send };
        self.placement.run(self.cancel, self.report, |runner| work(runner, observer))
    }

    /// How many tokens may follow this many. There is room for at least one.
    pub(super) fn room_after(&self, needed: usize) -> Result<usize> {
        let room = self.context.checked_sub(needed).filter(|&room| room > 0);
        room.ok_or(Error::ContextFull { needed, context: self.context })
    }
}

impl Author {
    pub fn new(blueprint: Arc<Blueprint>) -> Result<Self> {
        let prompts = PromptBuilder::new(blueprint.clone())?;
        Ok(Self {
            rules: blueprint.token_rules(&prompts.vocabulary),
            sampling: blueprint.sampling(),
            vocabulary_size: blueprint.family().vocabulary_size(),
            prompts,
        })
    }

    pub fn answer(&self, request: &Request, mut task: Task) -> Result<Completion> {
        let prompt = self.prompts.build(request)?;
        let sampling = request.sampling.unwrap_or(self.sampling);
        let mut answer = Answer {
            rules: &self.rules,
            sampler: Sampler::new(&self.rules, sampling, request.seed.unwrap_or_else(rand::random))?,
            output: Output::after(&prompt.ids, &self.prompts.vocabulary),
            limit: task.room_after(prompt.ids.len())?.min(request.max_tokens.unwrap_or(usize::MAX)),
            logprobs: request.logprobs,
            completion: Completion { prompt_tokens: prompt.ids.clone(), ..Completion::default() },
            first_token: None,
            so_far: prompt,
        };
        let finish = match task.run(|runner, observer| answer.write(runner, observer)) {
            Err(Error::Cancelled) => Finish::Cancelled,
            other => other?,
        };
        let rest = answer.output.finish();
        answer.emit(rest, task.send);
        Ok(Completion { finish, ..answer.completion })
    }

    /// A picture comes before the text of its message, so all up to its end is settled. A sound is not.
    pub fn read_ahead(&self, request: &Request, mut task: Task) -> Result<()> {
        let prompt = self.prompts.build(request)?;
        task.room_after(prompt.ids.len())?;
        let last_picture =
            prompt.blocks.iter().rfind(|block| block.source.attachment.kind() == AttachmentKind::Image);
        let settled = last_picture.map_or(0, |block| block.positions.end);
        task.run(|runner, observer| runner.read_ahead(&prompt, settled, observer))
    }
}

/// An answer under way. It outlasts a device that fails.
struct Answer<'a> {
    rules: &'a TokenRules,
    sampler: Sampler<'a>,
    output: Output<'a>,
    limit: usize,
    logprobs: usize,
    completion: Completion,
    first_token: Option<Instant>,
    /// The prompt and the tokens that followed it.
    so_far: Prompt,
}

impl Answer<'_> {
    fn write(&mut self, runner: &mut dyn Runner, observer: Observer) -> Result<Finish> {
        if self.limit == 0 {
            return Ok(Finish::Length);
        }
        let started = Instant::now();
        let reading = runner.read(&self.so_far, observer)?;
        self.completion.reused_tokens = reading.reused;
        self.completion.timings.encode += reading.encode_time;
        self.completion.timings.prefill += started.elapsed() - reading.encode_time;

        let mut logits = reading.logits;
        loop {
            let choice = self.sampler.choose(logits, self.logprobs)?;
            let token = choice.token;
            self.record(choice);
            if self.rules.is_stop(token) {
                return Ok(Finish::Stop);
            }
            let event = self.output.push(token.id());
            self.emit(event, observer.send);
            if self.completion.tokens.len() == self.limit {
                return Ok(Finish::Length);
            }
            // The cache still ends with the prompt, and the first token has not had to wait for this.
            if self.completion.tokens.len() == 1 {
                runner.snapshot()?;
            }
            logits = runner.advance(token, observer.cancel)?;
        }
    }

    fn record(&mut self, Choice { token, logprobs }: Choice) {
        self.so_far.ids.push(token.id());
        self.completion.tokens.push(token.id());
        self.completion.logprobs.extend((self.logprobs > 0).then_some(logprobs));
        self.completion.timings.decode = self.first_token.get_or_insert_with(Instant::now).elapsed();
    }

    fn emit(&mut self, event: Option<Event>, send: &dyn Fn(Event)) {
        match &event {
            Some(Event::Text(text)) => self.completion.text.push_str(text),
            Some(Event::Thought(text)) => self.completion.thought.push_str(text),
            _ => {}
        }
        event.into_iter().for_each(send);
    }
}
