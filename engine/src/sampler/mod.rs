//! The one place where logits become a token.
//!
//! [`Logits`] can be read nowhere else and a [`Token`] can be made nowhere else, so no way of
//! decoding gets around the ban on placeholders, or a schema's mask.

mod logits;
mod penalties;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

pub(crate) use self::logits::Logits;
use self::penalties::Penalised;
pub use self::penalties::Penalties;
use crate::constraint::Constraint;
use crate::error::{Error, Result};

const MAX_BIAS: f32 = 100.0;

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

    pub fn stops(&self) -> &[u32] {
        &self.stops
    }

    pub fn banning(&self, more: Option<u32>) -> Self {
        Self::new(self.stops.clone(), self.banned.iter().copied().chain(more).collect())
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
    min_p: f32,
    penalised: Penalised,
    constraint: Option<Constraint>,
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
        Ok(Self {
            rules: rules.clone(),
            bias: Vec::new(),
            sampling,
            min_p: 0.0,
            penalised: Penalised::default(),
            constraint: None,
            random: StdRng::seed_from_u64(seed),
        })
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

    pub fn with_min_p(self, min_p: f32) -> Result<Self> {
        if !(0.0..=1.0).contains(&min_p) {
            return Err(Error::Unsupported(format!("min-p must be from 0 to 1, not {min_p}")));
        }
        Ok(Self { min_p, ..self })
    }

    pub fn with_penalties(self, penalties: Penalties) -> Result<Self> {
        Ok(Self { penalised: Penalised::new(penalties)?, ..self })
    }

    pub fn with_constraint(self, constraint: Option<Constraint>) -> Self {
        Self { constraint, ..self }
    }

    /// Tells it of the prompt, and of the start of an answer that is resumed.
    pub fn begin_after(&mut self, prompt: &[u32], resumed: &[u32]) -> Result<()> {
        for &id in prompt.iter().filter(|id| !self.rules.stops.contains(id)) {
            self.penalised.add_from_prompt(id);
        }
        resumed.iter().try_for_each(|&id| self.advance(id))
    }

    fn advance(&mut self, id: u32) -> Result<()> {
        self.penalised.add_from_answer(id);
        self.constraint.as_mut().map_or(Ok(()), |constraint| constraint.advance(id))
    }

    /// How many of a row's best ids decide a choice as the whole row would, if a few do. Each token that is
    /// chosen may add one.
    pub fn shortlist(&self, logprobs: usize) -> Option<usize> {
        self.deciding_ids(logprobs).filter(|&count| count <= MAX_SHORTLIST)
    }

    /// A bias can raise any id, a mask can leave any, and log-probabilities take a sum over all.
    fn deciding_ids(&self, logprobs: usize) -> Option<usize> {
        let needs_all =
            !self.bias.is_empty() || self.penalised.may_raise() || self.constraint.is_some() || logprobs > 0;
        let may_drop_out = self.rules.banned.len() + self.penalised.count();
        (!needs_all).then(|| self.candidates().saturating_add(may_drop_out))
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
        if logits.ids.is_some()
            && self.deciding_ids(logprobs).is_none_or(|needed| logits.values.len() < needed)
        {
            return Err(Error::Internal("a shortlist was too short to choose from".into()));
        }
        if !self.bias.is_empty() {
            logits = logits.biased(&self.bias);
        }
        for &id in &self.rules.banned {
            logits.ban(id);
        }
        let unmasked = (logprobs > 0 && self.constraint.is_some()).then(|| logits.clone());
        if let Some(allowed) = self.constraint.as_mut().map(Constraint::allowed).transpose()?.flatten() {
            logits.keep_only(&allowed);
        }
        let candidates = self.best_after_penalties(&logits);
        let id = match candidates[..] {
            [] if self.constraint.is_some() => {
                return Err(Error::Schema("no token can go on with the answer".into()));
            }
            [] => return Err(Error::Unsupported("the checkpoint suppresses every token".into())),
            [(id, _)] => id,
            _ => self.draw(&candidates),
        };
        self.advance(id)?;
        let logits = unmasked.unwrap_or(logits);
        let (logprob, logprobs) = (logprobs > 0).then(|| logits.logprobs(id, logprobs)).unzip();
        Ok(Choice { token: Token(id), logprob, logprobs: logprobs.unwrap_or_default() })
    }

    fn best_after_penalties(&self, logits: &Logits) -> Vec<(u32, f32)> {
        let mut best = logits.best(self.candidates().saturating_add(self.penalised.count()));
        if self.penalised.count() > 0 {
            best.retain(|&(id, _)| !self.penalised.contains(id));
            best.extend(self.penalised.apply(|id| logits.get(id)));
            best.sort_by(|a, b| b.1.total_cmp(&a.1));
            best.truncate(self.candidates());
        }
        best
    }

    fn draw(&mut self, candidates: &[(u32, f32)]) -> u32 {
        let Sampling { temperature, top_p, .. } = self.sampling;
        let mut total = 0.0;
        let mut running_totals = Vec::with_capacity(candidates.len());
        for (_, logit) in candidates {
            let weight = f64::from((logit - candidates[0].1) / temperature).exp();
            if weight < f64::from(self.min_p) {
                break;
            }
            total += weight;
            running_totals.push(total);
        }
        let last = running_totals.partition_point(|&sum| sum < total * f64::from(top_p));
        let point = self.random.random::<f64>() * running_totals[last];
        candidates[running_totals[..last].partition_point(|&sum| sum <= point)].0
    }
}

#[cfg(test)]
mod tests;
