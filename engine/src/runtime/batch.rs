//! One ragged step for all running jobs: a token for each stream, and a chunk of the prompts.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bezel_backend::Backend;

use super::draft_controller::{DraftController, Proposal};
use super::encoder_cache::EncoderCache;
use super::preprocess::Preprocessing;
use super::runner::LoadedModel;
use super::scheduler::Scheduler;
use super::sequence::Sequence;
use super::{Job, lookup};
use crate::cache::{Segment, SoftTokens, Step};
use crate::error::{Error, Result};
use crate::models::{ModelSpec, Prediction};
use crate::prompt::{Block, Source};
use crate::sampler::Logits;
use crate::{Cancel, Event, Finish, Stage};

/// How many prompt tokens a step takes while a visible answer streams.
const CHUNK_WHILE_STREAMING: usize = 64;

/// How many blocks after the stable part of a prompt are encoded ahead. They must all fit in `EncoderCache`.
const MAX_BLOCKS_AHEAD: usize = 4;

/// Asking whether the model's files have changed takes system calls, so steps that only decode do it this seldom.
const FILE_CHECK_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Batch<B: Backend> {
    pub scheduler: Scheduler<B>,
    pub encoder_cache: EncoderCache,
    /// `None` if speculation is off.
    pub draft_controller: Option<DraftController>,
    pub chunk: usize,
    /// Whether a step that gives values that are not numbers is tried again on another device.
    pub retries_non_finite: bool,
    /// How many have been run.
    pub steps: usize,
    /// [`Step::in_flight`], between two chunks of a prompt.
    pub in_flight: Option<B::Matrix>,
    pub files_checked: Instant,
}

/// One job's rows of a step.
struct Entry<'a, B: Backend> {
    job: &'a mut Job,
    sequence: &'a mut Sequence<B>,
    ids: Vec<u32>,
    media: Vec<(Block, Rc<[f32]>)>,
    /// How many of the last rows need logits: one at the end of a prompt, and one more for each draft.
    logits: usize,
}

impl<B: Backend> Batch<B> {
    /// Has each running job's next block preprocessed, and gives the one to encode now, with its job's index.
    ///
    /// Only the first job that is reading gets the encoder, so that what it needs is not pushed out unused.
    /// One that waits for a file to be decoded lets the next go first.
    pub fn next_to_encode(&mut self, spec: &Arc<ModelSpec>, jobs: &mut [Job]) -> Option<(usize, Source)> {
        let (mut next, mut is_decided) = (None, false);
        for (index, (job, slot)) in jobs.iter_mut().zip(&self.scheduler.slots).enumerate() {
            let read = slot.sequence.cache.len();
            if job.is_streaming(read) {
                continue;
            }
            let Some(block) = first_missing(job, read, self.chunk, &mut self.encoder_cache) else {
                // Another job may have had it encoded.
                job.preprocessing.take_if(|it| it.is_awaited());
                is_decided = true;
                continue;
            };
            let source = block.source.clone();
            job.preprocessing.take_if(|it| it.key != source.key());
            let was_awaited = job.awaits_input();
            let is_ready =
                job.preprocessing.get_or_insert_with(|| Preprocessing::start(spec, &source)).poll();
            if is_ready && !is_decided {
                (next, is_decided) = (Some((index, source)), true);
            } else if !is_ready && !was_awaited {
                job.send(Event::Progress { stage: Stage::Encoding, done: 0, total: 1 });
            }
        }
        next
    }

    /// Starts on the first block after `current` that has no embeddings, while that one is encoded.
    pub fn preprocess_after(&mut self, current: &Source, spec: &Arc<ModelSpec>, job: &mut Job) {
        let key = current.key();
        let sources = job.prompt.blocks.iter().map(|block| &block.source);
        let after =
            job.prompt.blocks.iter().rposition(|block| block.source.key() == key).map_or(0, |at| at + 1);
        let next = sources.skip(after).find(|source| self.encoder_cache.get(source).is_none());
        job.preprocessing = next.map(|source| Preprocessing::start(spec, source));
    }

    pub fn step(&mut self, loaded: &LoadedModel<B>, jobs: &mut [Job]) -> Result<()> {
        let b = &loaded.backend;
        self.scheduler.assign(b, jobs)?;
        let mut running: Vec<_> =
            jobs.iter_mut().zip(self.scheduler.slots.iter_mut().map(|slot| &mut slot.sequence)).collect();
        let has_visible_stream =
            running.iter().any(|(job, sequence)| job.is_visible() && job.is_streaming(sequence.cache.len()));
        let mut token_budget =
            if has_visible_stream { self.chunk.min(CHUNK_WHILE_STREAMING) } else { self.chunk };
        let entries = running.iter_mut().filter_map(|(job, sequence)| {
            Entry::of(job, sequence, &mut token_budget, &mut self.encoder_cache)
        });
        let mut entries: Vec<Entry<B>> = entries.collect();
        if entries.is_empty() {
            return Ok(());
        }
        self.steps += 1;
        entries.iter_mut().try_for_each(|entry| entry.prepare(b))?;

        let checks_files =
            self.files_checked.elapsed() >= FILE_CHECK_INTERVAL || entries.iter().any(Entry::is_prefill);
        if checks_files {
            loaded.spec.check_files()?;
            self.files_checked = Instant::now();
        }

        // Spare rows pay only for a stream that has the step to itself.
        let started = Instant::now();
        let proposal = match (&mut entries[..], &mut self.draft_controller) {
            ([only], Some(draft_controller)) if only.may_speculate() => {
                Some(only.speculate(loaded, draft_controller)?)
            }
            _ => None,
        };
        let prediction = forward(loaded, &mut entries, &mut self.in_flight)?;
        // Before any token is chosen from what the step read.
        if checks_files || loaded.spec.has_faulted() {
            loaded.spec.check_files()?;
        }
        let Some(Prediction { logits, states }) = prediction else { return Ok(()) };

        let mut rows = logits.into_iter().zip(0..);
        for entry in &mut entries {
            let before = entry.job.tokens();
            let own = rows.by_ref().take(entry.logits).collect();
            match entry.sample_and_verify(b, own) {
                Ok(last_row) => {
                    entry.sequence.state = match (&loaded.assistant, &states, last_row) {
                        (Some(_), Some(states), Some(row)) => Some(b.gather_rows(states, &[Some(row)])),
                        _ => None,
                    };
                }
                Err(Error::NotFinite) if self.retries_non_finite => return Err(Error::NotFinite),
                Err(error) => {
                    loaded.spec.check_files()?;
                    entry.sequence.is_invalid = true;
                    entry.job.fail(error);
                }
            }
            if let Some((draft_controller, proposal)) = self.draft_controller.as_mut().zip(proposal.as_ref())
            {
                draft_controller.observe(proposal, &entry.job.prompt.ids[before..], started.elapsed());
            }
        }
        Ok(())
    }
}

/// `None` if it was cancelled, which only a job that has the step to itself can do.
fn forward<B: Backend>(
    loaded: &LoadedModel<B>,
    entries: &mut [Entry<B>],
    in_flight: &mut Option<B::Matrix>,
) -> Result<Option<Prediction<B>>> {
    let has_next_chunk =
        entries.iter().any(|entry| entry.sequence.cache.len() + entry.ids.len() < entry.job.end());
    let cancel = if let [only] = entries { only.job.cancel.clone() } else { Cancel::new() };
    let sampled = entries.iter().filter(|entry| entry.logits > 0);
    let answers = sampled.filter_map(|entry| Some((entry.job.answer()?, entry.logits - 1)));
    let shortlist = answers
        .map(|(answer, drafts)| Some(answer.sampler.shortlist(answer.logprobs)? + drafts))
        .try_fold(1, |longest, count| Some(count?.max(longest)));
    let segments = entries.iter_mut().map(|Entry { sequence, ids, media, logits, .. }| {
        let soft = media.iter().map(|(block, values)| SoftTokens {
            positions: block.positions.clone(),
            values,
            two_way: block.two_way,
        });
        Segment { cache: &mut sequence.cache, ids, media: soft.collect(), logits: *logits }
    });
    match Step::run(&loaded.backend, segments.collect(), |step| {
        step.shortlist = shortlist;
        step.in_flight = in_flight.take();
        let prediction = loaded.model.forward(&loaded.backend, step, &cancel)?;
        if !has_next_chunk {
            step.wait_for_chunk(&loaded.backend)?;
        }
        *in_flight = step.in_flight.take();
        Ok(prediction)
    }) {
        Err(Error::Cancelled) => Ok(None),
        other => other.map(Some),
    }
}

/// The first block without embeddings in the job's next chunk, or after the end of what it reads ahead.
fn first_missing<'a>(
    job: &'a Job,
    read: usize,
    chunk: usize,
    encoder_cache: &mut EncoderCache,
) -> Option<&'a Block> {
    let unread = job.prompt.blocks.iter().filter(|block| block.positions.end > read).enumerate();
    let is_near = |(count, block): &(usize, &Block)| {
        if read < job.end() {
            block.positions.start < job.end().min(read.saturating_add(chunk))
        } else {
            *count < MAX_BLOCKS_AHEAD
        }
    };
    unread
        .take_while(is_near)
        .map(|(_, block)| block)
        .find(|block| encoder_cache.get(&block.source).is_none())
}

impl<'a, B: Backend> Entry<'a, B> {
    /// The rows that the job can have now. Those of a prompt come out of `token_budget`.
    fn of(
        job: &'a mut Job,
        sequence: &'a mut Sequence<B>,
        token_budget: &mut usize,
        encoder_cache: &mut EncoderCache,
    ) -> Option<Self> {
        // Otherwise a prompt's chunks, and so a GPU's rounding, would depend on how long a decoder took.
        if job.awaits_input() {
            return None;
        }
        let start = sequence.cache.len();
        let mut end = start + 1;
        if !job.is_streaming(start) {
            let missing =
                first_missing(job, start, *token_budget, encoder_cache).map(|block| block.positions.start);
            if start >= job.end() && missing.is_none() {
                job.finish(Finish::Stop);
            }
            let size = missing.unwrap_or(usize::MAX).min(job.end()).saturating_sub(start).min(*token_budget);
            if size == 0 {
                return None;
            }
            end = job.prompt.chunk_end(start, size);
            *token_budget = token_budget.saturating_sub(end - start);
        }
        let blocks = job
            .prompt
            .blocks
            .iter()
            .filter(|block| block.positions.start < end && start < block.positions.end);
        Some(Self {
            media: blocks
                .map(|block| Some((block.clone(), encoder_cache.get(&block.source)?)))
                .collect::<Option<_>>()?,
            ids: job.prompt.ids[start..end].to_vec(),
            logits: usize::from(job.answer().is_some() && end == job.end()),
            job,
            sequence,
        })
    }

    fn prepare(&mut self, b: &B) -> Result<()> {
        let (read, reused) = (self.sequence.cache.len(), self.sequence.reused);
        self.sequence.needs_saving = self.job.answer().is_none_or(|answer| !answer.is_benchmark);
        if !self.job.is_streaming(read) {
            self.job.send(Event::Progress {
                stage: Stage::Reading,
                done: read - reused,
                total: self.job.end() - reused,
            });
        } else if self.job.answer().is_some_and(|answer| answer.completion.tokens.len() == 1) {
            // The cache still ends with the prompt, and the first token has not had to wait for this.
            self.sequence.snapshot(b)?;
        }
        Ok(())
    }

    fn is_prefill(&self) -> bool {
        !self.job.is_streaming(self.sequence.cache.len())
    }

    fn may_speculate(&self) -> bool {
        !self.is_prefill() && self.job.answer().is_some_and(|answer| !answer.is_benchmark)
    }

    /// Adds drafts to the step's rows.
    fn speculate(
        &mut self,
        loaded: &LoadedModel<B>,
        draft_controller: &mut DraftController,
    ) -> Result<Proposal> {
        let (max_depth, is_first) = self
            .job
            .answer()
            .map_or((0, false), |answer| (answer.tokens_left() - 1, answer.completion.drafts.proposed == 0));
        let proposal = match loaded.assistant.as_ref().zip(self.sequence.state.as_ref()) {
            Some((assistant, state)) => {
                let depth = draft_controller.depth_for_assistant(is_first).min(max_depth);
                let ids =
                    assistant.draft(&loaded.backend, &self.sequence.cache, self.ids[0], state, depth)?;
                Proposal { ids, depth, match_len: 0 }
            }
            None if loaded.assistant.is_some() => Proposal::default(),
            None => {
                let (match_len, ids) = lookup::continuation(&self.job.prompt.ids);
                Proposal {
                    depth: draft_controller.depth(match_len, ids.len().min(max_depth)),
                    ids: ids.to_vec(),
                    match_len,
                }
            }
        };
        self.ids.extend(&proposal.ids[..proposal.depth]);
        self.logits += proposal.depth;
        if let Some(answer) = self.job.answer_mut() {
            answer.completion.drafts.proposed += proposal.depth;
        }
        Ok(proposal)
    }

    /// Samples row after row for as long as the token is the one that was drafted, which is plain decoding
    /// with the work done beforehand. Gives the last row that was used.
    fn sample_and_verify(&mut self, b: &B, rows: Vec<(Logits, u32)>) -> Result<Option<u32>> {
        // The last row is that of the last draft, which no draft follows.
        let draft_count = rows.len().saturating_sub(1);
        let mut drafts = self.ids[self.ids.len() - draft_count..].iter();
        let mut last_row = None;
        for (logits, row) in rows {
            last_row = Some(row);
            let token = self.job.choose(logits)?;
            match (self.job.answer_mut(), token.zip(drafts.next())) {
                (Some(answer), Some((token, &draft))) if token.id() == draft => {
                    answer.completion.drafts.accepted += 1
                }
                _ => break,
            }
        }
        if last_row.is_some() {
            self.sequence.history.extend_from(&self.job.prompt);
            self.sequence.cache.rewind(b, self.job.prompt.ids.len() - 1);
        }
        Ok(last_row)
    }
}
