//! The decoder's settings, resolved layer by layer.

use std::collections::HashMap;

use serde::Deserialize;

use crate::cache::RingSpec;
use crate::models::layers::{ActivationName, rope_frequencies};
use crate::models::{check_heads, check_sizes};

#[derive(Debug, Clone)]
pub struct TextConfig {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub context_limit: usize,
    pub heads: usize,
    pub eps: f32,
    pub activation: ActivationName,
    pub logit_cap: Option<f32>,
    pub tied_head: bool,
    pub pad_id: u32,
    pub two_way_images: bool,
    /// The width of each layer's own embedding. 0 is none.
    pub per_layer_size: usize,
    pub experts: Option<ExpertsConfig>,
    pub layers: Vec<LayerConfig>,
    /// One for each layer that computes keys and values. Those layers come first.
    pub rings: Vec<RingSpec>,
    pub kinds: Vec<LayerKind>,
}

/// Layers of one kind share their RoPE and their mask.
#[derive(Debug, Clone, PartialEq)]
pub struct LayerKind {
    pub window: Option<usize>,
    pub frequencies: Vec<f32>,
}

#[derive(Debug, Clone, Copy)]
pub struct LayerConfig {
    /// An index into `kinds`.
    pub kind: usize,
    /// The ring that it reads: its own, or its donor's.
    pub ring: usize,
    pub shares_kv: bool,
    pub keys_are_values: bool,
    pub mlp_size: usize,
}

#[derive(Debug, Clone, Copy)]
pub struct ExpertsConfig {
    pub count: usize,
    pub active: usize,
    pub mlp_size: usize,
}

#[derive(Deserialize)]
pub struct TextFile {
    vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    max_position_embeddings: usize,
    num_hidden_layers: usize,
    layer_types: Vec<LayerType>,
    sliding_window: usize,
    rope_parameters: HashMap<LayerType, Rope>,
    num_attention_heads: usize,
    num_key_value_heads: usize,
    num_global_key_value_heads: Option<usize>,
    head_dim: usize,
    global_head_dim: Option<usize>,
    /// By layer number. Newer files have this in place of the two `global` keys.
    #[serde(default)]
    per_layer_config: HashMap<String, Overrides>,
    #[serde(default)]
    attention_k_eq_v: bool,
    #[serde(default)]
    num_kv_shared_layers: usize,
    #[serde(default)]
    use_double_wide_mlp: bool,
    #[serde(default)]
    hidden_size_per_layer_input: usize,
    #[serde(default)]
    enable_moe_block: bool,
    num_experts: Option<usize>,
    top_k_experts: Option<usize>,
    moe_intermediate_size: Option<usize>,
    expert_intermediate_size: Option<usize>,
    rms_norm_eps: f32,
    hidden_activation: ActivationName,
    final_logit_softcapping: Option<f32>,
    tie_word_embeddings: Option<bool>,
    #[serde(default)]
    pad_token_id: u32,
    use_bidirectional_attention: Option<Bidirectional>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
enum LayerType {
    #[serde(rename = "sliding_attention")]
    Sliding,
    #[serde(rename = "full_attention")]
    Full,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Bidirectional {
    Vision,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Overrides {
    head_dim: Option<usize>,
    num_key_value_heads: Option<usize>,
    intermediate_size: Option<usize>,
}

#[derive(Deserialize)]
#[serde(tag = "rope_type", rename_all = "snake_case")]
enum Rope {
    Default { rope_theta: f32 },
    Proportional { rope_theta: f32, partial_rotary_factor: f32 },
}

impl Rope {
    /// Proportional RoPE keeps the frequencies of a whole head, and stops all but the first few pairs.
    fn frequencies(&self, head_dim: usize) -> Vec<f32> {
        let pairs = head_dim / 2;
        let (theta, turning) = match *self {
            Self::Default { rope_theta } => (rope_theta, pairs),
            Self::Proportional { rope_theta, partial_rotary_factor } => {
                (rope_theta, (pairs as f32 * partial_rotary_factor) as usize)
            }
        };
        let mut frequencies = rope_frequencies(theta, pairs);
        frequencies[turning.min(pairs)..].fill(0.0);
        frequencies
    }
}

impl TextFile {
    /// `donors` are another model's rings, for an assistant's layers to read.
    pub fn resolve(self, donors: &[RingSpec]) -> Result<TextConfig, String> {
        check_sizes([
            ("vocab_size", self.vocab_size),
            ("hidden_size", self.hidden_size),
            ("max_position_embeddings", self.max_position_embeddings),
            ("sliding_window", self.sliding_window),
            ("hidden_size_per_layer_input", self.hidden_size_per_layer_input.max(1)),
        ])?;
        let count = self.num_hidden_layers;
        if self.layer_types.len() != count || count == 0 || self.num_kv_shared_layers > count {
            return Err(format!("layer_types and num_kv_shared_layers do not fit {count} layers"));
        }
        if self.pad_token_id as usize >= self.vocab_size {
            return Err(format!("pad_token_id {} is outside the vocabulary", self.pad_token_id));
        }
        let mut config = TextConfig {
            vocab_size: self.vocab_size,
            hidden_size: self.hidden_size,
            context_limit: self.max_position_embeddings,
            heads: self.num_attention_heads,
            eps: self.rms_norm_eps,
            activation: self.hidden_activation,
            logit_cap: self.final_logit_softcapping,
            tied_head: self.tie_word_embeddings.unwrap_or(true),
            pad_id: self.pad_token_id,
            two_way_images: self.use_bidirectional_attention.is_some(),
            per_layer_size: self.hidden_size_per_layer_input,
            experts: self.enable_moe_block.then(|| self.experts()).transpose()?,
            layers: Vec::new(),
            rings: donors.to_vec(),
            kinds: Vec::new(),
        };
        (0..count).try_for_each(|index| self.add_layer(index, &mut config))?;
        Ok(config)
    }

    fn add_layer(&self, index: usize, config: &mut TextConfig) -> Result<(), String> {
        let layer_type = self.layer_types[index];
        let is_full = layer_type == LayerType::Full;
        let keys_are_values = is_full && self.attention_k_eq_v;
        let overrides = self.per_layer_config.iter().find(|(number, _)| number.parse() == Ok(index));
        let overrides = overrides.map(|(_, overrides)| *overrides).unwrap_or_default();
        let head_dim = overrides.head_dim.or(self.global_head_dim.filter(|_| is_full));
        let heads =
            overrides.num_key_value_heads.or(self.num_global_key_value_heads.filter(|_| keys_are_values));
        let spec = RingSpec {
            heads: heads.unwrap_or(self.num_key_value_heads),
            head_dim: head_dim.unwrap_or(self.head_dim),
            window: (!is_full).then_some(self.sliding_window),
        };
        check_heads(self.num_attention_heads, spec.heads, spec.head_dim)?;

        let shares_kv = index >= self.num_hidden_layers - self.num_kv_shared_layers;
        if !shares_kv {
            config.rings.push(spec);
        }
        let ring = config.rings.iter().rposition(|ring| *ring == spec);
        let ring =
            ring.ok_or_else(|| format!("layer {index} shares keys, but no earlier layer is like it"))?;

        let rope =
            self.rope_parameters.get(&layer_type).ok_or(format!("layer {index} has no rope_parameters"))?;
        let kind = LayerKind { window: spec.window, frequencies: rope.frequencies(spec.head_dim) };
        let kind = config.kinds.iter().position(|known| *known == kind).unwrap_or_else(|| {
            config.kinds.push(kind);
            config.kinds.len() - 1
        });

        let widening = if shares_kv && self.use_double_wide_mlp { 2 } else { 1 };
        let mlp_size = overrides.intermediate_size.unwrap_or(self.intermediate_size.saturating_mul(widening));
        check_sizes([("intermediate_size", mlp_size)])?;
        config.layers.push(LayerConfig { kind, ring, shares_kv, keys_are_values, mlp_size });
        Ok(())
    }

    fn experts(&self) -> Result<ExpertsConfig, String> {
        let [count, active, mlp_size] = [
            self.num_experts,
            self.top_k_experts,
            self.moe_intermediate_size.or(self.expert_intermediate_size),
        ]
        .map(Option::unwrap_or_default);
        check_sizes([
            ("num_experts", count),
            ("top_k_experts", active),
            ("moe_intermediate_size", mlp_size),
        ])?;
        if active > count {
            return Err(format!("top_k_experts is {active}, but there are only {count} experts"));
        }
        Ok(ExpertsConfig { count, active, mlp_size })
    }
}
