//! Measures speed as `llama-bench` does, through the code that answers.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use rand::RngExt;

use crate::error::{Error, Result};
use crate::prompt::Prompt;
use crate::runtime::{Command, MAX_SLOTS, RequestProcessor};
use crate::worker::EngineThread;
use crate::{Cancel, Completion, Finish, Generation, Request};

/// Reading and writing are each timed after `depth` tokens of context.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Workload {
    pub prompt_tokens: usize,
    pub generated_tokens: usize,
    pub depth: usize,
    /// How many sequences write at once.
    pub sequences: usize,
}

impl Workload {
    pub const fn new(prompt_tokens: usize, generated_tokens: usize) -> Self {
        Self { prompt_tokens, generated_tokens, depth: 0, sequences: 1 }
    }
}

/// In tokens a second over all sequences, or 0 where there were no tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Speed {
    pub prefill: f64,
    pub decode: f64,
}

pub(crate) fn run(
    processor: &RequestProcessor,
    thread: &Arc<EngineThread>,
    workload: Workload,
    cancel: &Cancel,
) -> Result<Speed> {
    let Workload { prompt_tokens, generated_tokens, depth, sequences } = workload;
    if !(1..=MAX_SLOTS).contains(&sequences) {
        return Err(Error::Unsupported(format!(
            "from 1 to {MAX_SLOTS} sequences can run at once, not {sequences}"
        )));
    }
    processor.room_after(depth.saturating_add(prompt_tokens.max(generated_tokens.saturating_add(1))))?;
    let runs = Runs { processor, thread, cancel };
    let contexts: Vec<Vec<u32>> = (0..sequences).map(|_| runs.random_ids(depth)).collect();
    if depth > 0 && sequences > 1 {
        // So that they all start to write in the same step.
        runs.run(&contexts, 0, 1)?;
    }

    let written = runs.run(&contexts, 1, generated_tokens + 1)?;
    let longest = written.iter().map(|answer| answer.timings.decode).max().unwrap_or_default();
    let decode = rate(sequences * generated_tokens, longest);
    if prompt_tokens == 0 {
        return Ok(Speed { prefill: 0.0, decode });
    }
    let read = &runs.run(&contexts[..1], prompt_tokens, 1)?[0];
    Ok(Speed { prefill: rate(read.prompt_tokens.len() - read.reused_tokens, read.timings.prefill), decode })
}

fn rate(tokens: usize, time: Duration) -> f64 {
    if tokens == 0 { 0.0 } else { tokens as f64 / time.as_secs_f64() }
}

struct Runs<'a> {
    processor: &'a RequestProcessor,
    thread: &'a Arc<EngineThread>,
    cancel: &'a Cancel,
}

impl Runs<'_> {
    /// Follows each context with `read` random tokens, and writes `written` more.
    fn run(&self, contexts: &[Vec<u32>], read: usize, written: usize) -> Result<Vec<Completion>> {
        let (mut jobs, mut generations) = (Vec::new(), Vec::new());
        for (number, context) in contexts.iter().enumerate() {
            let prompt =
                Prompt { ids: [context.clone(), self.random_ids(read)].concat(), ..Prompt::default() };
            let chat = Some(format!("benchmark {number}"));
            let request = Request { chat, max_tokens: Some(written), ..Request::new(Vec::new()) };
            let ((sender, events), cancel) = (mpsc::channel(), self.cancel.child());
            let job = self.processor.answer(prompt, &request, cancel.clone(), sender)?;
            jobs.push(job.for_benchmark());
            generations.push(Generation::new(events, cancel, self.thread.clone()));
        }
        self.thread.send(Command::Run(jobs));
        let completed = |generation: Generation| match generation.finish()? {
            Completion { finish: Finish::Cancelled, .. } => Err(Error::Cancelled),
            completion => Ok(completion),
        };
        generations.into_iter().map(completed).collect()
    }

    fn random_ids(&self, count: usize) -> Vec<u32> {
        (0..count).map(|_| rand::rng().random_range(0..self.processor.vocabulary_size as u32)).collect()
    }
}
