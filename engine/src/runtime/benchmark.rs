//! Measures speed as `llama-bench` does, through the code that answers.

use std::time::Instant;

use rand::RngExt;

use super::runner::{Observer, Runner};
use super::{Author, Task};
use crate::error::Result;
use crate::prompt::Prompt;
use crate::sampler::Sampler;

/// Reading and writing are each timed after `depth` tokens of context.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Workload {
    pub prompt_tokens: usize,
    pub generated_tokens: usize,
    pub depth: usize,
}

/// In tokens a second, or 0 where there were no tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Speed {
    pub prefill: f64,
    pub decode: f64,
}

impl Author {
    pub fn benchmark(&self, workload: Workload, mut task: Task) -> Result<Speed> {
        let Workload { prompt_tokens, generated_tokens, depth } = workload;
        task.room_after(depth.saturating_add(prompt_tokens.max(generated_tokens)))?;
        let context = self.extended(&Prompt::default(), depth);
        task.run(|runner, observer| {
            let decode = self.time_decode(runner, &context, generated_tokens, observer)?;
            Ok(Speed { prefill: self.time_prefill(runner, &context, prompt_tokens, observer)?, decode })
        })
    }

    fn time_decode(
        &self,
        runner: &mut dyn Runner,
        context: &Prompt,
        tokens: usize,
        observer: Observer,
    ) -> Result<f64> {
        let mut sampler = Sampler::new(&self.rules, self.sampling, 0)?;
        let mut logits = runner.read(&self.extended(context, 1), observer)?.logits;
        runner.snapshot()?;
        let started = Instant::now();
        for _ in 0..tokens {
            logits = runner.advance(sampler.choose(logits, 0)?.token, observer.cancel)?;
        }
        Ok(if tokens == 0 { 0.0 } else { tokens as f64 / started.elapsed().as_secs_f64() })
    }

    fn time_prefill(
        &self,
        runner: &mut dyn Runner,
        context: &Prompt,
        tokens: usize,
        observer: Observer,
    ) -> Result<f64> {
        if tokens == 0 {
            return Ok(0.0);
        }
        let prompt = self.extended(context, tokens);
        runner.read_ahead(&prompt, context.ids.len(), observer)?;
        let started = Instant::now();
        let reused = runner.read(&prompt, observer)?.reused;
        Ok((prompt.ids.len() - reused) as f64 / started.elapsed().as_secs_f64())
    }

    /// `prompt` and `tokens` random ids.
    fn extended(&self, prompt: &Prompt, tokens: usize) -> Prompt {
        let mut prompt = prompt.clone();
        prompt.ids.extend((0..tokens).map(|_| rand::rng().random_range(0..self.vocabulary_size as u32)));
        prompt
    }
}
