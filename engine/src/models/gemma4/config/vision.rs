use serde::Deserialize;

use crate::models::layers::ActivationName;
use crate::models::{check_heads, check_sizes};

#[derive(Debug, Clone)]
pub enum VisionConfig {
    Tower(VisionTowerConfig),
    /// The encoder-free size.
    Patches(PatchConfig),
}

#[derive(Debug, Clone, Deserialize)]
pub struct VisionTowerConfig {
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub num_key_value_heads: usize,
    pub head_dim: usize,
    pub hidden_activation: ActivationName,
    pub rms_norm_eps: f32,
    pub patch_size: usize,
    pub pooling_kernel_size: usize,
    pub position_embedding_size: usize,
    pub rope_parameters: VisionRope,
    #[serde(default)]
    pub standardize: bool,
    #[serde(default)]
    pub use_clipped_linears: bool,
    default_output_length: Option<usize>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct VisionRope {
    pub rope_theta: f32,
}

#[derive(Debug, Clone, Deserialize)]
pub struct PatchConfig {
    pub mm_embed_dim: usize,
    pub mm_posemb_size: usize,
    pub rms_norm_eps: f32,
    patch_size: usize,
    pooling_kernel_size: usize,
    num_soft_tokens: Option<usize>,
}

impl PatchConfig {
    pub fn token_side(&self) -> usize {
        self.patch_size * self.pooling_kernel_size
    }
}

impl VisionConfig {
    /// The side of the square of pixels that becomes one token.
    pub fn token_side(&self) -> usize {
        match self {
            Self::Tower(tower) => tower.patch_size * tower.pooling_kernel_size,
            Self::Patches(patches) => patches.token_side(),
        }
    }

    /// The most tokens along one side that there are position embeddings for.
    pub fn longest_side(&self) -> usize {
        match self {
            Self::Tower(tower) => tower.position_embedding_size / tower.pooling_kernel_size,
            Self::Patches(patches) => patches.mm_posemb_size,
        }
    }

    pub(super) fn tokens(&self) -> Option<usize> {
        match self {
            Self::Tower(tower) => tower.default_output_length,
            Self::Patches(patches) => patches.num_soft_tokens,
        }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let (width, patch, pool) = match self {
            Self::Tower(tower) => {
                check_heads(tower.num_attention_heads, tower.num_key_value_heads, tower.head_dim)?;
                (tower.hidden_size, tower.patch_size, tower.pooling_kernel_size)
            }
            Self::Patches(patches) => (patches.mm_embed_dim, patches.patch_size, patches.pooling_kernel_size),
        };
        check_sizes([("the vision width", width), ("patch_size", patch), ("pooling_kernel_size", pool)])?;
        let pixels = self.token_side().saturating_pow(2);
        check_sizes([
            ("the number of pixels in a token", pixels),
            ("the number of positions", self.longest_side()),
        ])
    }
}
