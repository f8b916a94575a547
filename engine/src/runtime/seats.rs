//! Which jobs run, and which sequence each goes on from.

use std::time::Instant;

use bezel_backend::Backend;

use super::Job;
use super::sequence::Sequence;
use crate::cache::{ChatStore, History, KvCache, RingSpec};
use crate::error::Result;

pub(super) const MOST_SEATS: usize = 8;

/// Idle sequences are kept up to this many, and beyond the newest up to two gigabytes of f16.
const MOST_SHELVED: usize = 8;
const MOST_SHELVED_VALUES: usize = 1 << 30;

/// Fewer tokens are read again sooner than a cache is copied or fetched.
const WORTH_COPYING: usize = 64;
const WORTH_SAVING: usize = 512;

pub(super) struct Seat<B: Backend> {
    job: u64,
    leaves_cache: bool,
    pub sequence: Sequence<B>,
}

pub(super) struct Seats<B: Backend> {
    /// One for each of the queue's first jobs.
    pub taken: Vec<Seat<B>>,
    /// The least recently used come first.
    shelf: Vec<Sequence<B>>,
    rings: Vec<RingSpec>,
    /// How many values all caches may hold together.
    room: usize,
    store: Option<ChatStore>,
}

impl<B: Backend> Seats<B> {
    pub fn new(rings: Vec<RingSpec>, room: usize, store: Option<ChatStore>) -> Self {
        Self { taken: Vec::new(), shelf: Vec::new(), rings, room, store }
    }

    /// Seats as many of the first jobs as memory allows, and always one. A job that loses its seat waits
    /// for another, and then reads again whatever was not kept for it.
    pub fn assign(&mut self, b: &B, jobs: &mut [Job]) -> Result<()> {
        let mut claimed = 0;
        let fitting = jobs.iter().take(MOST_SEATS).take_while(|job| {
            // With a snapshot, and room to grow.
            let claim = 2 * self.rings.iter().map(|ring| ring.values(job.prompt.ids.len())).sum::<usize>();
            let fits = claimed == 0 || claimed + claim <= self.room;
            claimed += if fits { claim } else { 0 };
            fits
        });
        let count = fitting.count();
        let running = &mut jobs[..count];

        let left = self.taken.extract_if(.., |seat| running.iter().all(|job| job.id != seat.job));
        self.shelf.extend(
            left.filter(|seat| seat.leaves_cache)
                .map(|seat| seat.sequence)
                .filter(|sequence| !sequence.is_spoilt),
        );
        for job in &mut *running {
            if self.taken.iter().all(|seat| seat.job != job.id) {
                let sequence = self.open(b, job)?;
                self.taken.push(Seat { job: job.id, leaves_cache: job.leaves_cache, sequence });
            }
        }
        self.taken.sort_by_key(|seat| running.iter().position(|job| job.id == seat.job));
        self.make_room(claimed);
        Ok(())
    }

    /// A file that cannot be written costs only the time to read its chat again.
    pub fn save(&mut self, b: &B) {
        let Some(store) = &self.store else { return };
        for sequence in self.shelf.iter_mut().chain(self.taken.iter_mut().map(|seat| &mut seat.sequence)) {
            let is_due = std::mem::take(&mut sequence.needs_saving) && !sequence.is_spoilt;
            if let Some(chat) =
                sequence.chat.as_ref().filter(|_| is_due && sequence.cache.len() >= WORTH_SAVING)
            {
                let _ = store.save(b, chat, &sequence.history, &sequence.cache);
            }
        }
    }

    pub fn forget(&mut self, chat: &str) {
        let is_its = |sequence: &Sequence<B>| sequence.chat.as_deref() == Some(chat);
        self.shelf.retain(|sequence| !is_its(sequence));
        // A seat may be in use, so it is only kept from being shelved or saved.
        self.taken.iter_mut().for_each(|seat| seat.sequence.is_spoilt |= is_its(&seat.sequence));
        self.store.iter().for_each(|store| store.forget(chat));
    }

    fn open(&mut self, b: &B, job: &mut Job) -> Result<Sequence<B>> {
        let started = Instant::now();
        let wanted = History::of(&job.prompt);
        let mut sequence = self.nearest(b, &wanted, job.chat.as_deref())?;
        sequence.turn_to(b, wanted)?;
        sequence.chat = job.chat.clone();
        if let Some(answer) = job.answer_mut().filter(|answer| answer.started.is_none()) {
            answer.started = Some(started);
            answer.completion.reused_tokens = sequence.reused;
        }
        Ok(sequence)
    }

    /// The sequence that shares most with `wanted`. Another conversation's is copied, not taken.
    fn nearest(&mut self, b: &B, wanted: &History, chat: Option<&str>) -> Result<Sequence<B>> {
        let is_same = |sequence: &Sequence<B>| match &sequence.chat {
            Some(name) => Some(name.as_str()) == chat,
            None => 2 * sequence.shared_with(wanted) >= sequence.prompt_len,
        };
        let best = |may: &dyn Fn(&Sequence<B>) -> bool| {
            let candidates = self.shelf.iter().enumerate().filter(|(_, sequence)| may(sequence));
            candidates.map(|(at, sequence)| (sequence.shared_with(wanted), at)).max()
        };
        let (own, any) = (best(&is_same), best(&|_| true));
        let shared = |best: Option<(usize, usize)>| best.map_or(0, |(shared, _)| shared);

        let is_better =
            |history: &History, len| history.shared_with(wanted, len) >= shared(any) + WORTH_COPYING;
        let stored = self
            .store
            .as_ref()
            .zip(chat)
            .and_then(|(store, chat)| store.load(b, chat, &self.rings, is_better));
        let (history, cache) = match (stored, own, any) {
            (Some(stored), ..) => stored,
            (None, _, Some((most, at))) if most >= shared(own) + WORTH_COPYING => {
                (self.shelf[at].history.clone(), self.shelf[at].cache.duplicate(b)?)
            }
            (None, Some((_, at)), _) => return Ok(self.shelf.remove(at)),
            _ => (History::default(), KvCache::new(b, &self.rings)?),
        };
        // A chat has one sequence, so that the newest is the one that is saved.
        self.shelf.retain(|sequence| chat.is_none() || sequence.chat.as_deref() != chat);
        Ok(Sequence::new(history, cache, self.room))
    }

    fn make_room(&mut self, claimed: usize) {
        loop {
            let shelved: usize = self.shelf.iter().map(|sequence| sequence.cache.values()).sum();
            let is_crowded =
                self.shelf.len() > MOST_SHELVED || self.shelf.len() > 1 && shelved > MOST_SHELVED_VALUES;
            if !is_crowded && shelved <= self.room.saturating_sub(claimed) {
                return;
            }
            self.shelf.remove(0);
        }
    }
}
