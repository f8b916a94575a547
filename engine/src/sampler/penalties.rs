//! Makes tokens that have been used less likely to come again.

use std::collections::{BTreeMap, VecDeque};

use crate::error::{Error, Result};

/// As in llama.cpp. Over a whole document, the repetition penalty would fall on every common word.
const REPETITION_WINDOW: usize = 64;

/// The default changes nothing. No penalty falls on a token that ends the answer.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Penalties {
    /// Taken from the logit of each token that the answer holds already.
    pub presence: f32,
    /// Taken from it once for each time that the answer holds it.
    pub frequency: f32,
    /// Divides the positive logits, and multiplies the negative, of the conversation's last 64 tokens.
    pub repetition: f32,
}

impl Default for Penalties {
    fn default() -> Self {
        Self { presence: 0.0, frequency: 0.0, repetition: 1.0 }
    }
}

#[derive(Default)]
struct Uses {
    in_answer: u32,
    in_window: u32,
}

/// The ids that penalties fall on.
#[derive(Default)]
pub(super) struct Penalised {
    penalties: Penalties,
    uses: BTreeMap<u32, Uses>,
    window: VecDeque<u32>,
}

impl Penalised {
    pub fn new(penalties: Penalties) -> Result<Self> {
        let Penalties { presence, frequency, repetition } = penalties;
        if !(presence.is_finite() && frequency.is_finite() && repetition.is_finite() && repetition > 0.0) {
            return Err(Error::Unsupported(
                "penalties must be numbers, and the repetition penalty over 0".into(),
            ));
        }
        Ok(Self { penalties, ..Self::default() })
    }

    pub fn add_from_prompt(&mut self, id: u32) {
        if self.penalties.repetition == 1.0 {
            return;
        }
        self.window.push_back(id);
        self.uses.entry(id).or_default().in_window += 1;
        if self.window.len() > REPETITION_WINDOW
            && let Some(oldest) = self.window.pop_front()
            && let Some(uses) = self.uses.get_mut(&oldest)
        {
            uses.in_window -= 1;
            if uses.in_window == 0 && uses.in_answer == 0 {
                self.uses.remove(&oldest);
            }
        }
    }

    pub fn add_from_answer(&mut self, id: u32) {
        self.add_from_prompt(id);
        if self.penalties.presence != 0.0 || self.penalties.frequency != 0.0 {
            self.uses.entry(id).or_default().in_answer += 1;
        }
    }

    pub fn count(&self) -> usize {
        self.uses.len()
    }

    pub fn contains(&self, id: u32) -> bool {
        self.uses.contains_key(&id)
    }

    /// Whether a penalty is really a reward, which may lift an id from anywhere in the row.
    pub fn may_raise(&self) -> bool {
        let Penalties { presence, frequency, repetition } = self.penalties;
        presence < 0.0 || frequency < 0.0 || repetition < 1.0
    }

    /// Each id that `logit_of` knows, with its logit after the penalties.
    pub fn apply(&self, logit_of: impl Fn(u32) -> Option<f32>) -> impl Iterator<Item = (u32, f32)> {
        let Penalties { presence, frequency, repetition } = self.penalties;
        self.uses.iter().filter_map(move |(&id, uses)| {
            let mut logit = logit_of(id)?;
            if uses.in_window > 0 {
                logit = if logit > 0.0 { logit / repetition } else { logit * repetition };
            }
            if uses.in_answer > 0 {
                logit -= presence + frequency * uses.in_answer as f32;
            }
            Some((id, logit.clamp(f32::MIN, f32::MAX)))
        })
    }
}
