//! The one place where logits become a token.
//!
//! [`Logits`] can be read nowhere else and a [`Token`] can be made nowhere else, so no way of
//! decoding gets around the ban on placeholders.

use bezel_backend::{Backend, Candidate, Shaped, shortlist};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::error::{Error, Result};

const MAX_BIAS: f32 = 100.0;

/// Finite, since [`shortlist`] puts what is not first.
const BANNED: f32 = f32::MIN;

/// A longer one saves a device too little.
const MAX_SHORTLIST: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sampling {
    /// 0 always takes the likeliest token.
    pub temperature: f32,
    /// Only this many of the likeliest tokens are drawn from. 0 is no limit.
    pub top_k: usize,
    /// Of those, only the likeliest that together reach this probability. 1 is no limit.
    pub top_p: f32,
}

/// The scores of one row: of every id, or of as many of the best as [`Sampler::shortlist`] asked for.
#[derive(Clone)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub(crate) struct Logits {
    values: Vec<f32>,
    /// Of a shortlist, whose equal values are in the order of their ids.
    ids: Option<Vec<u32>>,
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

    fn ban(&mut self, id: u32) {
        let at = match &self.ids {
            Some(ids) => ids.iter().position(|&listed| listed == id),
            None => Some(id as usize),
        };
        if let Some(value) = at.and_then(|at| self.values.get_mut(at)) {
            *value = BANNED;
        }
    }

    fn capped(&self, value: f32) -> f32 {
        self.cap.map_or(value, |cap| cap * (value / cap).tanh())
    }

    /// The `count` best ids that are not banned, best first, with their capped logits.
    fn best(&self, count: usize) -> Vec<(u32, f32)> {
        let id = |at: u32| self.ids.as_ref().map_or(at, |ids| ids[at as usize]);
        let allowed = shortlist(&self.values, count).into_iter().filter(|&(_, value)| value != BANNED);
        allowed.map(|(at, value)| (id(at), self.capped(value))).collect()
    }

    /// The log-probability of `id`, and the `count` best ids with theirs.
    fn logprobs(&self, id: u32, count: usize) -> (f32, Vec<(u32, f32)>) {
        let best = self.best(count);
        let top = best[0].1;
        let allowed = self.values.iter().filter(|&&value| value != BANNED);
        let total: f64 = allowed.map(|&value| f64::from((self.capped(value) - top).exp())).sum();
        let logprob = |value: f32| value - top - total.ln() as f32;
        let best = best.into_iter().map(|(id, value)| (id, logprob(value)));
        (logprob(self.capped(self.values[id as usize])), best.collect())
    }

    /// A bias is added after the cap, so the cap can wait no longer.
    fn biased(self, bias: &[(u32, f32)]) -> Self {
        let mut values: Vec<f32> = self.values.iter().map(|&value| self.capped(value)).collect();
        for &(id, bias) in bias {
            values[id as usize] += bias;
        }
        Self::new(values, None)
    }
}

/// An id that the sampler chose.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Token(u32);

impl Token {
    pub fn id(self) -> u32 {
        self.0
    }
}

/// The ids that end an answer, and those that may never be part of one.
#[derive(Debug, Clone)]
pub(crate) struct TokenRules {
    stops: Vec<u32>,
    banned: Vec<u32>,
}

impl TokenRules {
    /// A stop id is never banned, or the model could not end its turn.
    pub fn new(stops: Vec<u32>, mut banned: Vec<u32>) -> Self {
        banned.retain(|id| !stops.contains(id));
        Self { stops, banned }
    }

    pub fn is_stop(&self, token: Token) -> bool {
        self.stops.contains(&token.0)
    }
}

pub(crate) struct Choice {
    pub token: Token,
    /// Its own, if any were asked for.
    pub logprob: Option<f32>,
    pub logprobs: Vec<(u32, f32)>,
}

pub(crate) struct Sampler {
    pub rules: TokenRules,
    bias: Vec<(u32, f32)>,
    sampling: Sampling,
    random: StdRng,
}

impl Sampler {
    pub fn new(rules: &TokenRules, sampling: Sampling, seed: u64) -> Result<Self> {
        let Sampling { temperature, top_p, .. } = sampling;
        if !(temperature.is_finite() && temperature >= 0.0) {
            return Err(Error::Unsupported(format!("the temperature must be 0 or more, not {temperature}")));
        }
        if !(0.0..=1.0).contains(&top_p) {
            return Err(Error::Unsupported(format!("top-p must be from 0 to 1, not {top_p}")));
        }
        Ok(Self { rules: rules.clone(), bias: Vec::new(), sampling, random: StdRng::seed_from_u64(seed) })
    }

    pub fn with_bias(self, bias: &[(u32, f32)], vocabulary_size: usize) -> Result<Self> {
        match bias
            .iter()
            .find(|(id, bias)| *id as usize >= vocabulary_size || !(-MAX_BIAS..=MAX_BIAS).contains(bias))
        {
            Some((id, bias)) => Err(Error::Unsupported(format!(
                "a logit bias takes an id below {vocabulary_size} and a value within ±{MAX_BIAS}, not {id} and {bias}"
            ))),
            None => Ok(Self { bias: bias.to_vec(), ..self }),
        }
    }

    /// How many of a row's best ids decide a choice as the whole row would, if a few do. A bias can
    /// raise any id, and log-probabilities take a sum over all.
    pub fn shortlist(&self, logprobs: usize) -> Option<usize> {
        let count = self.candidates().saturating_add(self.rules.banned.len());
        (self.bias.is_empty() && logprobs == 0 && count <= MAX_SHORTLIST).then_some(count)
    }

    /// How many ids a token is drawn from.
    fn candidates(&self) -> usize {
        match self.sampling {
            Sampling { temperature: 0.0, .. } => 1,
            Sampling { top_k: 0, .. } => usize::MAX,
            Sampling { top_k, .. } => top_k,
        }
    }

    /// Picks the next token, and reports the `logprobs` likeliest.
    pub fn choose(&mut self, mut logits: Logits, logprobs: usize) -> Result<Choice> {
        if !logits.values.iter().fold(true, |finite, value| finite & value.is_finite()) {
            return Err(Error::NotFinite);
        }
        if logits.ids.is_some() && self.shortlist(logprobs).is_none_or(|needed| logits.values.len() < needed)
        {
            return Err(Error::Internal("a shortlist was too short to choose from".into()));
        }
        if !self.bias.is_empty() {
            logits = logits.biased(&self.bias);
        }
        for &id in &self.rules.banned {
            logits.ban(id);
        }
        let candidates = logits.best(self.candidates());
        let id = match candidates[..] {
            [] => return Err(Error::Unsupported("the checkpoint suppresses every token".into())),
            [(id, _)] => id,
            _ => self.draw(&candidates),
        };
        let (logprob, logprobs) = (logprobs > 0).then(|| logits.logprobs(id, logprobs)).unzip();
        Ok(Choice { token: Token(id), logprob, logprobs: logprobs.unwrap_or_default() })
    }

    fn draw(&mut self, candidates: &[(u32, f32)]) -> u32 {
        let Sampling { temperature, top_p, .. } = self.sampling;
        let mut total = 0.0;
        let mut running_totals = Vec::with_capacity(candidates.len());
        for (_, logit) in candidates {
            total += f64::from((logit - candidates[0].1) / temperature).exp();
            running_totals.push(total);
        }
        let last = running_totals.partition_point(|&sum| sum < total * f64::from(top_p));
        let point = self.random.random::<f64>() * running_totals[last];
        candidates[running_totals[..last].partition_point(|&sum| sum <= point)].0
    }
}

#[cfg(test)]
mod tests;
