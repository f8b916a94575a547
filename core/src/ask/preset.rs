//! How to answer, and the limits on each choice.

use std::fmt::Display;
use std::ops::RangeInclusive;

use bezel_engine::{Penalties, Sampling, Tool, ToolChoice};
use serde_json::Value;

use super::Refusal;

const HIGHEST_USUAL_TEMPERATURE: f32 = 2.0;
const MOST_PENALTY: f32 = 2.0;
const REPETITION_PENALTIES: RangeInclusive<f32> = 0.01..=10.0;
const MOST_BIAS: f32 = 100.0;
const MOST_SCHEMA_BYTES: usize = 2_000_000;
const MOST_STOPS: usize = 16;
const LONGEST_STOP: usize = 1024;

/// `None` leaves a choice to the checkpoint. The fields that a [`Request`](bezel_engine::Request) has too
/// mean the same.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Preset {
    /// Goes before the conversation, unless it is blank.
    pub system_prompt: String,
    pub think: bool,
    pub temperature: Option<f32>,
    pub top_k: Option<usize>,
    pub top_p: Option<f32>,
    /// From 0 to 1. This and the penalties are off unless they are given.
    pub min_p: Option<f32>,
    /// From -2 to 2, as is the frequency penalty. See [`Penalties`].
    pub presence_penalty: Option<f32>,
    pub frequency_penalty: Option<f32>,
    /// From 0.01 to 10, where 1 changes nothing.
    pub repetition_penalty: Option<f32>,
    pub seed: Option<u64>,
    pub max_tokens: Option<usize>,
    pub image_tokens: Option<usize>,
    pub logprobs: usize,
    pub stop: Vec<String>,
    pub logit_bias: Vec<(u32, f32)>,
    pub schema: Option<Value>,
    pub tools: Vec<Tool>,
    pub tool_choice: ToolChoice,
    pub single_tool_call: bool,
    pub keep_thoughts: bool,
    pub overflow: Overflow,
    pub limits: Limits,
    pub(crate) pattern: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limits {
    /// Those of OpenAI's API: a temperature of at most 2, and at least one token.
    #[default]
    Usual,
    /// For experiments: any temperature, and no tokens at all, which only lays the prompt out.
    Wide,
}

/// What becomes of a conversation that leaves the context no room to answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overflow {
    /// For a program, which would not see that something was left out.
    #[default]
    Refuse,
    /// Whole turns are left out, and system messages at the start stay.
    DropOldestTurns,
}

impl Preset {
    /// Needs no model, so a mistake can be reported before one is loaded.
    pub fn check(&self) -> Result<(), Refusal> {
        match self.temperature {
            Some(temperature) if self.limits == Limits::Usual => {
                within("temperature", temperature, 0.0..=HIGHEST_USUAL_TEMPERATURE)?
            }
            Some(temperature) if !(temperature.is_finite() && temperature >= 0.0) => {
                return Err(invalid("temperature", format_args!("it must be 0 or more, not {temperature}")));
            }
            _ => {}
        }
        for (field, value, range) in [
            ("top_p", self.top_p, 0.0..=1.0),
            ("min_p", self.min_p, 0.0..=1.0),
            ("presence_penalty", self.presence_penalty, -MOST_PENALTY..=MOST_PENALTY),
            ("frequency_penalty", self.frequency_penalty, -MOST_PENALTY..=MOST_PENALTY),
            ("repetition_penalty", self.repetition_penalty, REPETITION_PENALTIES),
        ] {
            if let Some(value) = value {
                within(field, value, range)?;
            }
        }
        if self.max_tokens == Some(0) && self.limits == Limits::Usual {
            return Err(invalid("max_tokens", "it must be at least 1"));
        }
        let is_sound = |stop: &String| (1..=LONGEST_STOP).contains(&stop.len());
        if self.stop.len() > MOST_STOPS || !self.stop.iter().all(is_sound) {
            let limits = format!("give at most {MOST_STOPS} strings, of 1 to {LONGEST_STOP} bytes each");
            return Err(invalid("stop", limits));
        }
        for &(_, bias) in &self.logit_bias {
            within("logit_bias", bias, -MOST_BIAS..=MOST_BIAS)?;
        }
        if self.schema.as_ref().is_some_and(|schema| schema.to_string().len() > MOST_SCHEMA_BYTES) {
            return Err(invalid("schema", format_args!("it is over {} MB", MOST_SCHEMA_BYTES / 1_000_000)));
        }
        Ok(())
    }

    pub(super) fn penalties(&self) -> Penalties {
        let mut penalties = Penalties::default();
        penalties.presence = self.presence_penalty.unwrap_or(penalties.presence);
        penalties.frequency = self.frequency_penalty.unwrap_or(penalties.frequency);
        penalties.repetition = self.repetition_penalty.unwrap_or(penalties.repetition);
        penalties
    }

    pub(super) fn sampling(&self, default: Sampling) -> Sampling {
        Sampling {
            temperature: self.temperature.unwrap_or(default.temperature),
            top_k: self.top_k.unwrap_or(default.top_k),
            // A share of 0 leaves the likeliest token, as any tiny one does.
            top_p: self.top_p.unwrap_or(default.top_p).max(f32::MIN_POSITIVE),
        }
    }
}

fn within(field: &'static str, value: f32, range: RangeInclusive<f32>) -> Result<(), Refusal> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(invalid(field, format_args!("it must be from {} to {}, not {value}", range.start(), range.end())))
}

fn invalid(field: &'static str, cause: impl Display) -> Refusal {
    Refusal::Invalid { field, cause: cause.to_string() }
}
