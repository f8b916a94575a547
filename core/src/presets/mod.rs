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
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Sampling {
    pub temperature: f32,
    pub top_k: usize,
    pub top_p: f32,
}

impl From<bezel_engine::Sampling> for Sampling {
    fn from(bezel_engine::Sampling { temperature, top_k, top_p }: bezel_engine::Sampling) -> Self {
        Self { temperature, top_k, top_p }
    }
}

impl NamedPreset {
    /// What `--model` takes, if it names a model.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// All but its name and its model.
    pub fn preset(&self) -> Preset {
        Preset {
            system_prompt: self.system_prompt.clone(),
            think: self.think,
            temperature: self.sampling.map(|sampling| sampling.temperature),
            top_k: self.sampling.map(|sampling| sampling.top_k),
            top_p: self.sampling.map(|sampling| sampling.top_p),
            max_tokens: self.answer_limit,
            ..Preset::default()
        }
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
