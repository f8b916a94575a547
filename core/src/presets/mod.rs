//! Presets that have a name: the user's list of them, and the copies that chats and projects keep.

mod list;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub(crate) use list::Presets;

use crate::ask::Preset;
use crate::error::{Error, ErrorCode, Result};

/// The name of the preset that the settings make.
pub(crate) const DEFAULT: &str = "Default";
const LONGEST_NAME: usize = 100;

/// A way to answer that the user has saved in the window. It is part of the archive format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct NamedPreset {
    pub(crate) name: String,
    pub(crate) system_prompt: String,
    /// By its name in the library. `None` is whichever is in use.
    pub(crate) model: Option<String>,
    pub(crate) sampling: Option<Sampling>,
    pub(crate) think: bool,
    pub(crate) answer_limit: Option<usize>,
    /// The names of the MCP servers whose tools the model may call in the window, and perhaps the calculator's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<String>>", optional)]
    pub(crate) tools: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Sampling {
    pub temperature: f32,
    pub top_k: usize,
    pub top_p: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub min_p: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub presence_penalty: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub frequency_penalty: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub repetition_penalty: Option<f32>,
}

impl Sampling {
    /// With no min-p and no penalty.
    const fn new(temperature: f32, top_k: usize, top_p: f32) -> Self {
        Self {
            temperature,
            top_k,
            top_p,
            min_p: None,
            presence_penalty: None,
            frequency_penalty: None,
            repetition_penalty: None,
        }
    }
}

impl From<bezel_engine::Sampling> for Sampling {
    fn from(bezel_engine::Sampling { temperature, top_k, top_p }: bezel_engine::Sampling) -> Self {
        Self::new(temperature, top_k, top_p)
    }
}

impl NamedPreset {
    /// What `--model` takes, if it names a model.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// `asked`, with this preset's choice wherever it leaves one open.
    pub fn fill(&self, mut asked: Preset) -> Preset {
        if asked.system_prompt.is_empty() {
            asked.system_prompt.clone_from(&self.system_prompt);
        }
        asked.think |= self.think;
        asked.max_tokens = asked.max_tokens.or(self.answer_limit);
        if let Some(own) = self.sampling {
            asked.temperature.get_or_insert(own.temperature);
            asked.top_k.get_or_insert(own.top_k);
            asked.top_p.get_or_insert(own.top_p);
            asked.min_p = asked.min_p.or(own.min_p);
            asked.presence_penalty = asked.presence_penalty.or(own.presence_penalty);
            asked.frequency_penalty = asked.frequency_penalty.or(own.frequency_penalty);
            asked.repetition_penalty = asked.repetition_penalty.or(own.repetition_penalty);
        }
        asked
    }

    /// All but its name, its model and its tools.
    pub(crate) fn preset(&self) -> Preset {
        self.fill(Preset::default())
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if !(1..=LONGEST_NAME).contains(&self.name.trim().chars().count()) {
            let fault = format!("A preset needs a name, of up to {LONGEST_NAME} characters.");
            return Err(Error::new(ErrorCode::Invalid, fault));
        }
        Ok(self.preset().check()?)
    }

    /// Case does not count, since a name is typed on the command line.
    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.name.trim().to_lowercase() == name.trim().to_lowercase()
    }
}
