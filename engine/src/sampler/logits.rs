//! A row of logits, which only the sampler can read.

use bezel_backend::{Backend, Candidate, Shaped, shortlist};

use crate::constraint::TokenSet;
use crate::error::Result;

/// Finite, since [`shortlist`] puts what is not first.
const BANNED: f32 = f32::MIN;

/// The scores of one row: of every id, or of as many of the best as the sampler asked for.
#[derive(Clone)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub(crate) struct Logits {
    pub(super) values: Vec<f32>,
    /// Of a shortlist, whose equal values are in the order of their ids.
    pub(super) ids: Option<Vec<u32>>,
    /// The soft cap keeps the order, so it waits until the few ids that matter are known.
    cap: Option<f32>,
}

impl Logits {
    pub fn new(values: Vec<f32>, cap: Option<f32>) -> Self {
        Self { values, ids: None, cap }
    }

    /// Each row of `x`, whole or as its best `shortlist`.
    pub fn read<B: Backend>(
        b: &B,
        x: &B::Matrix,
        shortlist: Option<usize>,
        cap: Option<f32>,
    ) -> Result<Vec<Self>> {
        if let Some(count) = shortlist.filter(|&count| count < x.cols()) {
            let shortlisted = |best: Vec<Candidate>| {
                let (ids, values) = best.into_iter().unzip();
                Self { values, ids: Some(ids), cap }
            };
            return Ok(b.shortlist(x, count)?.into_iter().map(shortlisted).collect());
        }
        let mut values = b.read(x)?;
        // From the back, so that a single row is never copied.
        let later: Vec<_> = (1..x.rows()).rev().map(|row| values.split_off(row * x.cols())).collect();
        Ok([values].into_iter().chain(later.into_iter().rev()).map(|row| Self::new(row, cap)).collect())
    }

    fn position(&self, id: u32) -> Option<usize> {
        match &self.ids {
            Some(ids) => ids.iter().position(|&listed| listed == id),
            None => Some(id as usize).filter(|&at| at < self.values.len()),
        }
    }

    pub(super) fn ban(&mut self, id: u32) {
        if let Some(at) = self.position(id) {
            self.values[at] = BANNED;
        }
    }

    /// Bans every other id of a whole row.
    pub(super) fn keep_only(&mut self, allowed: &TokenSet) {
        for (values, &bits) in self.values.chunks_mut(u32::BITS as usize).zip(allowed.as_slice()) {
            for (at, value) in values.iter_mut().enumerate() {
                *value = if bits >> at & 1 == 1 { *value } else { BANNED };
            }
        }
    }

    /// The capped logit of an id, unless it is banned or not on the shortlist.
    pub(super) fn get(&self, id: u32) -> Option<f32> {
        let value = self.values[self.position(id)?];
        (value != BANNED).then(|| self.capped(value))
    }

    pub(super) fn capped(&self, value: f32) -> f32 {
        self.cap.map_or(value, |cap| cap * (value / cap).tanh())
    }

    /// The `count` best ids that are not banned, best first, with their capped logits.
    pub(super) fn best(&self, count: usize) -> Vec<(u32, f32)> {
        let id = |at: u32| self.ids.as_ref().map_or(at, |ids| ids[at as usize]);
        let allowed = shortlist(&self.values, count).into_iter().filter(|&(_, value)| value != BANNED);
        allowed.map(|(at, value)| (id(at), self.capped(value))).collect()
    }

    /// The log-probability of `id`, and the `count` best ids with theirs.
    pub(super) fn logprobs(&self, id: u32, count: usize) -> (f32, Vec<(u32, f32)>) {
        let best = self.best(count);
        let top = best[0].1;
        let allowed = self.values.iter().filter(|&&value| value != BANNED);
        let total: f64 = allowed.map(|&value| f64::from((self.capped(value) - top).exp())).sum();
        let logprob = |value: f32| value - top - total.ln() as f32;
        let best = best.into_iter().map(|(id, value)| (id, logprob(value)));
        (logprob(self.capped(self.values[id as usize])), best.collect())
    }

    /// A bias is added after the cap, so the cap can wait no longer.
    pub(super) fn biased(self, bias: &[(u32, f32)]) -> Self {
        let mut values: Vec<f32> = self.values.iter().map(|&value| self.capped(value)).collect();
        for &(id, bias) in bias {
            values[id as usize] += bias;
        }
        Self::new(values, None)
    }
}
