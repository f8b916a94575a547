//! Decides which jobs run, and which cached sequence each continues.

use std::time::Instant;

use bezel_backend::Backend;

use super::Job;
use super::sequence::Sequence;
use crate::cache::{ChatStore, History, KvCache, RingSpec};
use crate::error::Result;

pub(crate) const MAX_SLOTS: usize = 8;

/// Idle sequences are kept up to this many, and beyond the newest up to two gigabytes of f16.
const MAX_IDLE: usize = 8;
const MAX_IDLE_VALUES: usize = 1 << 30;

/// Fewer tokens are read again sooner than a cache is copied or fetched.
const MIN_TOKENS_TO_COPY: usize = 64;
const MIN_TOKENS_TO_SAVE: usize = 512;

/// A running job's place in the batch.
pub(super) struct Slot<B: Backend> {
    job: u64,
    leaves_cache: bool,
    pub sequence: Sequence<B>,
}

pub(super) struct Scheduler<B: Backend> {
    /// One for each of the queue's first jobs.
    pub slots: Vec<Slot<B>>,
    /// Those of jobs that have ended, for later prompts to reuse. The least recently used come first.
    idle: Vec<Sequence<B>>,
    rings: Vec<RingSpec>,
    /// How many values all caches may hold together.
    budget: usize,
    store: Option<ChatStore>,
}

impl<B: Backend> Scheduler<B> {
    pub fn new(rings: Vec<RingSpec>, budget: usize, store: Option<ChatStore>) -> Self {
        Self { slots: Vec::new(), idle: Vec::new(), rings, budget, store }
    }

    /// Gives a slot to as many of the first jobs as memory allows, and always to one. A job that loses its slot
    /// waits for another, and then reads again whatever was not kept for it.
    pub fn assign(&mut self, b: &B, jobs: &mut [Job]) -> Result<()> {
        let (count, claimed) = self.admit(jobs);
        let running = &mut jobs[..count];

        for slot in self.slots.extract_if(.., |slot| running.iter().all(|job| job.id != slot.job)) {
            if slot.leaves_cache && !slot.sequence.is_invalid {
                self.idle.push(slot.sequence);
            }
        }
        for job in &mut *running {
            if self.slots.iter().all(|slot| slot.job != job.id) {
                let sequence = self.open(b, job)?;
                self.slots.push(Slot { job: job.id, leaves_cache: job.leaves_cache, sequence });
            }
        }
        self.slots.sort_by_key(|slot| running.iter().position(|job| job.id == slot.job));
        self.evict(claimed);
        Ok(())
    }

    /// A file that cannot be written costs only the time to read its chat again.
    pub fn save(&mut self, b: &B) {
        let Some(store) = &self.store else { return };
        for sequence in self.idle.iter_mut().chain(self.slots.iter_mut().map(|slot| &mut slot.sequence)) {
            if sequence.needs_saving
                && !sequence.is_invalid
                && sequence.cache.len() >= MIN_TOKENS_TO_SAVE
                && let Some(chat) = &sequence.chat
            {
                let _ = store.save(b, chat, &sequence.history, &sequence.cache);
            }
            sequence.needs_saving = false;
        }
    }

    pub fn forget(&mut self, chat: &str) {
        let is_of_chat = |sequence: &Sequence<B>| sequence.chat.as_deref() == Some(chat);
        self.idle.retain(|sequence| !is_of_chat(sequence));
        // A slot may be in use, so its sequence is only kept from being reused or saved.
        for slot in &mut self.slots {
            slot.sequence.is_invalid |= is_of_chat(&slot.sequence);
        }
        if let Some(store) = &self.store {
            store.forget(chat);
        }
    }

    /// How many of the first jobs fit the budget, and how many values their caches claim of it.
    fn admit(&self, jobs: &[Job]) -> (usize, usize) {
        let (mut count, mut claimed) = (0, 0);
        for job in jobs.iter().take(MAX_SLOTS) {
            // Twice, for a snapshot and for growth.
            let claim = 2 * self.rings.iter().map(|ring| ring.values(job.tokens())).sum::<usize>();
            if count > 0 && claimed + claim > self.budget {
                break;
            }
            count += 1;
            claimed += claim;
        }
        (count, claimed)
    }

    fn open(&mut self, b: &B, job: &mut Job) -> Result<Sequence<B>> {
        let started = Instant::now();
        let wanted = History::of(&job.prompt);
        let mut sequence = self.longest_prefix_match(b, &wanted, job.chat.as_deref())?;
        sequence.rewind_to_shared_prefix(b, wanted)?;
        sequence.chat = job.chat.clone();
        if let Some(answer) = job.answer_mut().filter(|answer| answer.started.is_none()) {
            answer.started = Some(started);
            answer.completion.reused_tokens = sequence.reused;
        }
        Ok(sequence)
    }

    /// The sequence that shares most with `wanted`. Another conversation's is copied, not taken.
    fn longest_prefix_match(&mut self, b: &B, wanted: &History, chat: Option<&str>) -> Result<Sequence<B>> {
        // A sequence with no chat is taken to be this conversation's if half of its last prompt is shared.
        let is_same = |sequence: &Sequence<B>| match &sequence.chat {
            Some(name) => Some(name.as_str()) == chat,
            None => 2 * sequence.shared_with(wanted) >= sequence.prompt_len,
        };
        let best = |may: &dyn Fn(&Sequence<B>) -> bool| {
            let candidates = self.idle.iter().enumerate().filter(|(_, sequence)| may(sequence));
            candidates.map(|(at, sequence)| (sequence.shared_with(wanted), at)).max()
        };
        let (own, any) = (best(&is_same), best(&|_| true));
        let shared = |best: Option<(usize, usize)>| best.map_or(0, |(shared, _)| shared);

        let is_better =
            |history: &History, len| history.shared_with(wanted, len) >= shared(any) + MIN_TOKENS_TO_COPY;
        let stored = self
            .store
            .as_ref()
            .zip(chat)
            .and_then(|(store, chat)| store.load(b, chat, &self.rings, is_better));
        let (history, cache) = match (stored, own, any) {
            (Some(stored), ..) => stored,
            (None, _, Some((most, at))) if most >= shared(own) + MIN_TOKENS_TO_COPY => {
                (self.idle[at].history.clone(), self.idle[at].cache.duplicate(b)?)
            }
            (None, Some((_, at)), _) => return Ok(self.idle.remove(at)),
            _ => (History::default(), KvCache::new(b, &self.rings)?),
        };
        // A chat has one sequence, so that the newest is the one that is saved.
        self.idle.retain(|sequence| chat.is_none() || sequence.chat.as_deref() != chat);
        Ok(Sequence::new(history, cache, self.budget))
    }

    fn evict(&mut self, claimed: usize) {
        loop {
            let idle_values: usize = self.idle.iter().map(|sequence| sequence.cache.values()).sum();
            let is_over_limit =
                self.idle.len() > MAX_IDLE || self.idle.len() > 1 && idle_values > MAX_IDLE_VALUES;
            if !is_over_limit && idle_values <= self.budget.saturating_sub(claimed) {
                return;
            }
            self.idle.remove(0);
        }
    }
}
