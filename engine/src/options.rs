//! How a model is loaded.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const MAX_THREADS: usize = 1024;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadOptions {
    pub backend: BackendChoice,
    /// For wgpu, part of the name of one of [`devices`](crate::devices). The default is the best one.
    pub adapter: Option<String>,
    /// On a GPU, how many layers go there, or all if the model has fewer. The default is as many as fit.
    pub gpu_layers: Option<usize>,
    /// On a GPU, leaves every expert to the CPU. Without this or `gpu_layers`, those that do not fit are left.
    pub cpu_experts: bool,
    pub quantize: Quantize,
    /// For the CPU. The default is one for each physical core, but for efficiency cores where they do not help.
    pub threads: Option<usize>,
    /// The most tokens in a conversation. The default is what fits in memory.
    pub context: Option<usize>,
    /// How many tokens of a prompt are read at a time. It never changes what a token sees.
    pub prefill_chunk: Option<usize>,
    /// Where to keep weights that were quantised at load, and the caches of long chats.
    pub cache_dir: Option<PathBuf>,
    pub draft: Draft,
}

/// Where guesses at the next tokens come from. They change the speed of an answer, never its tokens.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Draft {
    #[default]
    Off,
    /// From repeats in the conversation, which pays when a passage is copied or edited.
    Lookup,
    /// From the folder or GGUF file of the Gemma 4 assistant that is made for this model.
    Assistant(PathBuf),
}

impl LoadOptions {
    pub(crate) fn check(&self) -> Result<()> {
        let counts = [
            ("the number of threads", self.threads, MAX_THREADS),
            ("the context", self.context, u32::MAX as usize),
            ("the prefill chunk", self.prefill_chunk, u32::MAX as usize),
        ];
        for (name, count, max) in counts {
            if let Some(count) = count.filter(|count| !(1..=max).contains(count)) {
                return Err(Error::Unsupported(format!("{name} must be from 1 to {max}, not {count}")));
            }
        }
        Ok(())
    }
}

/// A named backend is used or the load fails. Only `Auto` falls back.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BackendChoice {
    #[default]
    Auto,
    Cpu,
    Wgpu,
    Mlx,
}

impl fmt::Display for BackendChoice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::Cpu => "cpu",
            Self::Wgpu => "wgpu",
            Self::Mlx => "mlx",
        })
    }
}

/// What becomes of weights that are stored as floats. Quantised ones always stay as they are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quantize {
    /// 8 bits, or 4 where 8 would not fit in memory.
    #[default]
    Auto,
    /// The exact path: the stored weights, with f32 activations.
    None,
    Bits8,
    /// The decoder's layers take 4 bits. Its head and the encoders take 8.
    Bits4,
}
