//! A ModernBERT's `config.json`, and the files that sentence-transformers keeps beside it.

use std::collections::BTreeMap;

use bezel_backend::Activation;
use serde::Deserialize;

use crate::checkpoint::Checkpoint;
use crate::error::Result;

/// Attention over more takes minutes, and one vector says little of so long a text.
const MAX_TOKENS: usize = 8192;

#[derive(Clone, Deserialize)]
pub(crate) struct Config {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub(super) intermediate_size: usize,
    pub(super) num_hidden_layers: usize,
    pub(super) num_attention_heads: usize,
    pub(super) norm_eps: f32,
    max_position_embeddings: usize,
    hidden_activation: HiddenActivation,
    /// The whole width of a sliding layer's window.
    local_attention: usize,

    // transformers 4 writes the first three, and transformers 5 the last two.
    global_attn_every_n_layers: Option<usize>,
    global_rope_theta: Option<f32>,
    local_rope_theta: Option<f32>,
    layer_types: Option<Vec<LayerType>>,
    #[serde(default)]
    rope_parameters: BTreeMap<LayerType, Rope>,

    #[serde(skip)]
    pub(super) pooling: Pooling,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum HiddenActivation {
    /// The backends have only the tanh form, which is within 0.0005 of the exact one.
    #[serde(alias = "gelu_pytorch_tanh", alias = "gelu_new")]
    Gelu,
    Silu,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum LayerType {
    FullAttention,
    SlidingAttention,
}

#[derive(Clone, Deserialize)]
struct Rope {
    rope_theta: f32,
}

/// Which of a text's rows make its vector.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Pooling {
    #[default]
    Cls,
    Mean,
}

impl Config {
    /// From `config.json` alone.
    pub fn check(checkpoint: &Checkpoint) -> Result<Self> {
        let settings = &checkpoint.config;
        let config: Self = settings.parse()?;
        for bias in ["attention_bias", "mlp_bias", "norm_bias"] {
            if settings.json[bias] == true {
                return Err(settings.error(format!("it has {bias}, which Bezel's embedder lacks")));
            }
        }
        let head_dim = config.hidden_size.checked_div(config.num_attention_heads).unwrap_or(0);
        let is_sound = (8..=512).contains(&head_dim)
            && head_dim.is_multiple_of(8)
            && head_dim * config.num_attention_heads == config.hidden_size
            && config.max_position_embeddings > 2
            && (1..1 << 20).contains(&config.intermediate_size)
            && config.num_hidden_layers > 0
            && config.layer_types.as_ref().is_none_or(|types| types.len() == config.num_hidden_layers);
        if is_sound { Ok(config) } else { Err(settings.error("its sizes do not fit each other")) }
    }

    pub fn read(checkpoint: &Checkpoint) -> Result<Self> {
        let config = Self::check(checkpoint)?;
        if checkpoint.path.join("2_Dense").exists() {
            return Err(checkpoint.config.error("it ends in a dense layer, which Bezel's embedder lacks"));
        }
        let settings = checkpoint.settings("1_Pooling/config.json")?;
        let flags = settings.json.as_object().into_iter().flatten().filter(|(_, is_on)| **is_on == true);
        let flagged = flags.filter_map(|(name, _)| name.strip_prefix("pooling_mode_"));
        let pooling = match flagged.chain(settings.json["pooling_mode"].as_str()).collect::<Vec<_>>()[..] {
            [] | ["cls" | "cls_token"] => Pooling::Cls,
            ["mean" | "mean_tokens"] => Pooling::Mean,
            ref others => {
                let cause = format!("it pools by {}; Bezel pools by cls or mean", others.join(" and "));
                return Err(settings.error(cause));
            }
        };
        Ok(Self { pooling, ..config })
    }

    pub fn max_tokens(&self) -> usize {
        self.max_position_embeddings.min(MAX_TOKENS)
    }

    pub(super) fn head_dim(&self) -> usize {
        self.hidden_size / self.num_attention_heads
    }

    pub(super) fn activation(&self) -> Activation {
        match self.hidden_activation {
            HiddenActivation::Gelu => Activation::Gelu,
            HiddenActivation::Silu => Activation::Silu,
        }
    }

    pub(super) fn layer_type(&self, layer: usize) -> LayerType {
        match &self.layer_types {
            Some(types) => types[layer],
            None if layer.is_multiple_of(self.global_attn_every_n_layers.unwrap_or(3)) => {
                LayerType::FullAttention
            }
            None => LayerType::SlidingAttention,
        }
    }

    /// How far a token sees to either side.
    pub(super) fn reach(&self, kind: LayerType) -> usize {
        match kind {
            LayerType::FullAttention => MAX_TOKENS,
            LayerType::SlidingAttention => self.local_attention / 2,
        }
    }

    /// The defaults are those of transformers.
    pub(super) fn rope_theta(&self, kind: LayerType) -> f32 {
        let older = match kind {
            LayerType::FullAttention => self.global_rope_theta.unwrap_or(160_000.0),
            LayerType::SlidingAttention => self.local_rope_theta.unwrap_or(10_000.0),
        };
        self.rope_parameters.get(&kind).map_or(older, |rope| rope.rope_theta)
    }
}
