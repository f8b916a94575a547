//! One ragged step for all seated jobs: a token for each stream, and a chunk of the prompts.

use std::rc::Rc;
use std::time::Instant;

use bezel_backend::Backend;

use super::encodings::Encodings;
use super::pacer::{Guess, Pacer};
use super::runner::Loaded;
use super::seats::Seats;
use super::sequence::Sequence;
use super::{Job, lookup};
use crate::cache::{Segment, SoftTokens, Step};
use crate::error::{Error, Result};
use crate::models::Prediction;
use crate::prompt::{Block, Source};
use crate::sampler::Logits;
use crate::{Cancel, Event, Finish, Stage};

/// How much of the prompts is read in a step that someone is watching a stream through.
const CHUNK_BESIDE_A_STREAM: usize = 64;

/// How many blocks after the settled part of a prompt are encoded ahead. They must all fit in `Encodings`.
const MOST_BLOCKS_AHEAD: usize = 4;

pub(super) struct Batch<B: Backend> {
    pub seats: Seats<B>,
    pub encodings: Encodings,
    /// `None` if speculation is off.
    pub pacer: Option<Pacer>,
    pub chunk: usize,
    /// Whether values that are not numbers call for a second opinion from another device.
    pub doubts_device: bool,
    /// How many have been run.
    pub steps: usize,
}

/// One job's rows of a step.
struct Share<'a, B: Backend> {
    job: &'a mut Job,
    sequence: &'a mut Sequence<B>,
    ids: Vec<u32>,
    media: Vec<(Block, Rc<[f32]>)>,
    /// How many of the last rows need logits: one at the end of a prompt, and one more for each draft.
    logits: usize,
}

impl<B: Backend> Batch<B> {
    /// Only the first job that is reading gets the encoder, so that what it needs is not pushed out unused.
    pub fn next_to_encode(&mut self, jobs: &[Job]) -> Option<Source> {
        let mut seated =
            jobs.iter().zip(&self.seats.taken).map(|(job, seat)| (job, seat.sequence.cache.len()));
        let (job, read) = seated.find(|(job, read)| !job.is_streaming(*read))?;
        first_missing(job, read, self.chunk, &mut self.encodings).map(|block| block.source.clone())
    }

    pub fn step(&mut self, loaded: &Loaded<B>, jobs: &mut [Job]) -> Result<()> {
        let b = &loaded.backend;
        self.seats.assign(b, jobs)?;
        let mut seated: Vec<_> =
            jobs.iter_mut().zip(self.seats.taken.iter_mut().map(|seat| &mut seat.sequence)).collect();
        let is_watched =
            seated.iter().any(|(job, sequence)| job.is_visible() && job.is_streaming(sequence.cache.len()));
        let mut room = if is_watched { self.chunk.min(CHUNK_BESIDE_A_STREAM) } else { self.chunk };
        let shares = seated
            .iter_mut()
            .filter_map(|(job, sequence)| Share::of(job, sequence, &mut room, &mut self.encodings));
        let mut shares: Vec<Share<B>> = shares.collect();
        if shares.is_empty() {
            return Ok(());
        }
        self.steps += 1;
        shares.iter_mut().try_for_each(|share| share.prepare(b))?;

        // Spare rows pay only for a stream that has the step to itself.
        let started = Instant::now();
        let guess = match (&mut shares[..], &mut self.pacer) {
            ([only], Some(pacer)) if only.may_speculate() => Some(only.speculate(loaded, pacer)?),
            _ => None,
        };
        let Some(Prediction { logits, states }) = forward(loaded, &mut shares)? else { return Ok(()) };

        let mut rows = logits.into_iter().zip(0..);
        for share in &mut shares {
            let (before, own) = (share.job.prompt.ids.len(), rows.by_ref().take(share.logits).collect());
            match share.settle(b, own) {
                Ok(last_row) => {
                    let wanted = states.as_ref().zip(last_row).filter(|_| loaded.assistant.is_some());
                    share.sequence.state = wanted.map(|(states, row)| b.gather_rows(states, &[Some(row)]));
                }
                Err(Error::NotFinite) if self.doubts_device => return Err(Error::NotFinite),
                Err(error) => {
                    share.sequence.is_spoilt = true;
                    share.job.fail(error);
                }
            }
            if let Some((pacer, guess)) = self.pacer.as_mut().zip(guess.as_ref()) {
                pacer.learn(guess, &share.job.prompt.ids[before..], started.elapsed());
            }
        }
        Ok(())
    }
}

/// `None` if it was cancelled, which only a job that has the step to itself can do.
fn forward<B: Backend>(loaded: &Loaded<B>, shares: &mut [Share<B>]) -> Result<Option<Prediction<B>>> {
    let cancel = if let [only] = shares { only.job.cancel.clone() } else { Cancel::new() };
    let answers = shares.iter().filter(|share| share.logits > 0).filter_map(|share| share.job.answer());
    let shortlist = answers
        .map(|answer| answer.sampler.shortlist(answer.logprobs))
        .try_fold(1, |longest, count| Some(count?.max(longest)));
    let segments = shares.iter_mut().map(|Share { sequence, ids, media, logits, .. }| {
        let soft = media.iter().map(|(block, values)| SoftTokens {
            positions: block.positions.clone(),
            values,
            two_way: block.two_way,
        });
        Segment { cache: &mut sequence.cache, ids, media: soft.collect(), logits: *logits }
    });
    match Step::run(&loaded.backend, segments.collect(), |step| {
        step.shortlist = shortlist;
        loaded.model.forward(&loaded.backend, step, &cancel)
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
    encodings: &mut Encodings,
) -> Option<&'a Block> {
    let unread = job.prompt.blocks.iter().filter(|block| block.positions.end > read).enumerate();
    let is_near = |(count, block): &(usize, &Block)| match read < job.end() {
        true => block.positions.start < job.end().min(read.saturating_add(chunk)),
        false => *count < MOST_BLOCKS_AHEAD,
    };
    unread.take_while(is_near).map(|(_, block)| block).find(|block| encodings.get(&block.source).is_none())
}

impl<'a, B: Backend> Share<'a, B> {
    /// The rows that the job can have now. Those of a prompt come out of `room`.
    fn of(
        job: &'a mut Job,
        sequence: &'a mut Sequence<B>,
        room: &mut usize,
        encodings: &mut Encodings,
    ) -> Option<Self> {
        let start = sequence.cache.len();
        let mut end = start + 1;
        if !job.is_streaming(start) {
            let missing = first_missing(job, start, *room, encodings).map(|block| block.positions.start);
            if start >= job.end() && missing.is_none() {
                job.finish(Finish::Stop);
            }
            let size = missing.unwrap_or(usize::MAX).min(job.end()).saturating_sub(start).min(*room);
            end = (size > 0).then(|| job.prompt.chunk_end(start, size))?;
            *room = room.saturating_sub(end - start);
        }
        let blocks = job
            .prompt
            .blocks
            .iter()
            .filter(|block| block.positions.start < end && start < block.positions.end);
        Some(Self {
            media: blocks
                .map(|block| Some((block.clone(), encodings.get(&block.source)?)))
                .collect::<Option<_>>()?,
            ids: job.prompt.ids[start..end].to_vec(),
            logits: usize::from(job.answer().is_some() && end == job.end()),
            job,
            sequence,
        })
    }

    fn prepare(&mut self, b: &B) -> Result<()> {
        let (read, reused) = (self.sequence.cache.len(), self.sequence.reused);
        self.sequence.needs_saving = self.job.answer().is_none_or(|answer| !answer.is_trial);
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

    fn may_speculate(&self) -> bool {
        self.job.is_streaming(self.sequence.cache.len())
            && self.job.answer().is_some_and(|answer| !answer.is_trial)
    }

    /// Adds drafts to the step's rows.
    fn speculate(&mut self, loaded: &Loaded<B>, pacer: &mut Pacer) -> Result<Guess> {
        let (most, is_first) = self
            .job
            .answer()
            .map_or((0, false), |answer| (answer.tokens_left() - 1, answer.completion.drafts.proposed == 0));
        let guess = match loaded.assistant.as_ref().zip(self.sequence.state.as_ref()) {
            Some((assistant, state)) => {
                let depth = pacer.depth_for_assistant(is_first).min(most);
                let ids =
                    assistant.draft(&loaded.backend, &self.sequence.cache, self.ids[0], state, depth)?;
                Guess { ids, depth, evidence: 0 }
            }
            None if loaded.assistant.is_some() => Guess::default(),
            None => {
                let (evidence, ids) = lookup::continuation(&self.job.prompt.ids);
                Guess { depth: pacer.depth(evidence, ids.len().min(most)), ids: ids.to_vec(), evidence }
            }
        };
        self.ids.extend(&guess.ids[..guess.depth]);
        self.logits += guess.depth;
        self.job.answer_mut().into_iter().for_each(|answer| answer.completion.drafts.proposed += guess.depth);
        Ok(guess)
    }

    /// Samples row after row for as long as the token is the one that was drafted, which is plain decoding
    /// with the work done beforehand. Gives the last row that was used.
    fn settle(&mut self, b: &B, rows: Vec<(Logits, u32)>) -> Result<Option<u32>> {
        let mut drafts = self.ids[self.ids.len() + 1 - rows.len().max(1)..].iter();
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
            self.sequence.history.catch_up(&self.job.prompt);
            self.sequence.cache.rewind(b, self.job.prompt.ids.len() - 1);
        }
        Ok(last_row)
    }
}
