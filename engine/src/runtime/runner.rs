//! A model on a device, with the conversation that it last read.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bezel_backend::Backend;

use super::encodings::Encodings;
use crate::cache::{History, KvCache, Segment, SoftTokens, Step};
use crate::error::{Error, Result};
use crate::models::{Blueprint, Loader, Model, Rounding};
use crate::prompt::{Block, Prompt};
use crate::sampler::{Logits, Token};
use crate::{Cancel, Event, Stage};

/// A gigabyte of f16, which holds one snapshot of the largest model.
const MOST_SNAPSHOT_VALUES: usize = 1 << 29;

/// Who follows a piece of work, and can stop it.
#[derive(Clone, Copy)]
pub(crate) struct Observer<'a> {
    pub cancel: &'a Cancel,
    pub send: &'a dyn Fn(Event),
}

pub(crate) struct Reading {
    /// Of the token after the prompt.
    pub logits: Logits,
    pub reused: usize,
    pub encode_time: Duration,
}

/// Hides which backend the model is on.
pub(crate) trait Runner {
    /// Reads whatever of `prompt` is not in the cache yet.
    fn read(&mut self, prompt: &Prompt, observer: Observer) -> Result<Reading>;

    /// Encodes the attachments of a prompt that may still change after `settled`, and reads it that far.
    fn read_ahead(&mut self, prompt: &Prompt, settled: usize, observer: Observer) -> Result<()>;

    /// Adds a token to what has been read.
    fn advance(&mut self, token: Token, cancel: &Cancel) -> Result<Logits>;

    /// Keeps a way back to this point, for a later prompt that parts from this one here.
    fn snapshot(&mut self) -> Result<()>;
}

pub(super) struct OnBackend<B: Backend> {
    model: Box<dyn Model<B>>,
    cache: KvCache<B>,
    history: History,
    encodings: Encodings,
    encode_time: Duration,
    blueprint: Arc<Blueprint>,
    rounding: Rounding,
    chunk: usize,
    /// Last, so that it outlives all that is on it.
    backend: B,
}

impl<B: Backend> Runner for OnBackend<B> {
    fn read(&mut self, prompt: &Prompt, observer: Observer) -> Result<Reading> {
        self.turn_to(prompt);
        let reused = self.cache.len();
        self.encode_time = Duration::ZERO;
        let logits = only(self.prefill(prompt, prompt.ids.len(), observer)?)?;
        Ok(Reading { logits, reused, encode_time: self.encode_time })
    }

    fn read_ahead(&mut self, prompt: &Prompt, settled: usize, observer: Observer) -> Result<()> {
        self.turn_to(prompt);
        // The attachment may yet be taken out again.
        self.snapshot()?;
        self.prefill(prompt, settled, observer)?;
        let mut unread = prompt.blocks.iter().filter(|block| block.positions.end > settled);
        unread.try_for_each(|block| self.encode(block, observer).map(drop))
    }

    fn advance(&mut self, token: Token, cancel: &Cancel) -> Result<Logits> {
        let logits = only(self.step(&[token.id()], Vec::new(), 1, cancel)?)?;
        self.history.push(token.id());
        Ok(logits)
    }

    fn snapshot(&mut self) -> Result<()> {
        self.cache.snapshot(&self.backend, MOST_SNAPSHOT_VALUES)
    }
}

impl<B: Backend> OnBackend<B> {
    pub fn new(
        backend: B,
        model: Box<dyn Model<B>>,
        blueprint: Arc<Blueprint>,
        rounding: Rounding,
        chunk: usize,
    ) -> Result<Self> {
        Ok(Self {
            model,
            cache: KvCache::new(&backend, &blueprint.family().rings())?,
            history: History::default(),
            encodings: Encodings::default(),
            encode_time: Duration::ZERO,
            blueprint,
            rounding,
            chunk,
            backend,
        })
    }

    /// Keeps of the cache what also holds for `prompt`.
    fn turn_to(&mut self, prompt: &Prompt) {
        // Going back may land earlier than was asked, and that point too must lie outside every block.
        loop {
            let shared = self.history.shared_with(prompt, self.cache.len());
            self.cache.rewind(&self.backend, shared);
            if self.cache.len() == shared {
                break;
            }
        }
        self.history = History::of(prompt);
    }

    /// Reads up to `end`. Only the prompt's last token gives logits.
    fn prefill(&mut self, prompt: &Prompt, end: usize, observer: Observer) -> Result<Vec<Logits>> {
        let first = self.cache.len();
        let mut logits = Vec::new();
        while self.cache.len() < end {
            let start = self.cache.len();
            let stop = prompt.chunk_end(start, self.chunk.min(end - start));
            let reaching =
                prompt.blocks.iter().filter(|b| b.positions.start < stop && start < b.positions.end);
            let encoded: Vec<_> =
                reaching.map(|block| Ok((block, self.encode(block, observer)?))).collect::<Result<_>>()?;
            let media = encoded.iter().map(|(block, values)| SoftTokens {
                positions: block.positions.clone(),
                values,
                two_way: block.two_way,
            });
            (observer.send)(Event::Progress {
                stage: Stage::Reading,
                done: start - first,
                total: end - first,
            });
            let wanted = usize::from(stop == prompt.ids.len());
            logits = self.step(&prompt.ids[start..stop], media.collect(), wanted, observer.cancel)?;
        }
        Ok(logits)
    }

    fn step(
        &mut self,
        ids: &[u32],
        media: Vec<SoftTokens>,
        logits: usize,
        cancel: &Cancel,
    ) -> Result<Vec<Logits>> {
        let segment = Segment { cache: &mut self.cache, ids, media, logits };
        Step::run(&self.backend, vec![segment], |step| self.model.forward(&self.backend, step, cancel))
    }

    fn encode(&mut self, block: &Block, Observer { cancel, send }: Observer) -> Result<Rc<[f32]>> {
        self.encodings.get_or(&block.source, || {
            let started = Instant::now();
            let mut reported = None;
            let mut watch = |done, total| {
                if reported.replace(done) != Some(done) {
                    send(Event::Progress { stage: Stage::Encoding, done, total });
                }
                cancel.check()
            };
            watch(0, 1)?;
            let on_matrix = |_| cancel.check();
            let loader =
                Loader::new(&self.backend, &self.blueprint.checkpoint.tensors, self.rounding, &on_matrix);
            let values = self.model.encode(&loader, &block.source, &mut watch)?;
            self.encode_time += started.elapsed();
            Ok(values)
        })
    }
}

fn only(mut logits: Vec<Logits>) -> Result<Logits> {
    logits.pop().ok_or_else(|| Error::Internal("a step gave no logits".into()))
}
