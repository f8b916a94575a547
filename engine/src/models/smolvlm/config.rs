use serde::Deserialize;

use crate::checkpoint::Checkpoint;
use crate::error::Result;
use crate::models::layers::ActivationName;
use crate::models::{check_heads, check_sizes};

#[derive(Debug, Clone, Deserialize)]
pub(in crate::models) struct Config {
    pub(super) text_config: TextConfig,
    pub(super) vision_config: VisionConfig,
    pub(super) image_token_id: u32,
    /// The side of the square of patches that becomes one token.
    pub(super) scale_factor: usize,
    #[serde(skip)]
    pub(super) image: ImageProcessor,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct TextConfig {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub num_key_value_heads: usize,
    pub head_dim: usize,
    pub max_position_embeddings: usize,
    pub hidden_act: ActivationName,
    pub rms_norm_eps: f32,
    #[serde(alias = "rope_parameters")]
    pub rope_theta: RopeTheta,
}

/// Newer files put the number in an object.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(untagged)]
pub(super) enum RopeTheta {
    Bare(f32),
    Within { rope_theta: f32 },
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct VisionConfig {
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub image_size: usize,
    pub patch_size: usize,
    pub hidden_act: ActivationName,
    pub layer_norm_eps: f32,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub(super) struct ImageProcessor {
    pub image_mean: [f32; 3],
    pub image_std: [f32; 3],
    pub size: Size,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub(super) struct Size {
    pub longest_edge: u16,
}

#[derive(Deserialize)]
struct ProcessorFile {
    image_processor: ImageProcessor,
}

impl Config {
    pub fn read(Checkpoint { config: file, processor, .. }: &Checkpoint) -> Result<Self> {
        let config = Self { image: processor.parse::<ProcessorFile>()?.image_processor, ..file.parse()? };
        config.check().map_err(|cause| file.error(cause))?;
        Ok(config)
    }

    pub(super) fn tokens_per_tile(&self) -> usize {
        (self.vision_config.image_size / (self.vision_config.patch_size * self.scale_factor)).pow(2)
    }

    fn check(&self) -> Result<(), String> {
        let Self { text_config: text, vision_config: vision, .. } = self;
        check_sizes([
            ("num_hidden_layers", text.num_hidden_layers),
            ("max_position_embeddings", text.max_position_embeddings),
            ("the number of vision heads", vision.num_attention_heads),
            ("the number of pixels in a tile", vision.image_size.saturating_pow(2)),
            ("patch_size", vision.patch_size),
            ("scale_factor", self.scale_factor),
            ("longest_edge", self.image.size.longest_edge.into()),
        ])?;
        if !vision.image_size.is_multiple_of(vision.patch_size * self.scale_factor) {
            return Err(format!("a tile of {} pixels is no whole number of tokens", vision.image_size));
        }
        if !vision.hidden_size.is_multiple_of(vision.num_attention_heads) {
            return Err(format!("a vision width of {} is no whole number of heads", vision.hidden_size));
        }
        check_heads(text.num_attention_heads, text.num_key_value_heads, text.head_dim)?;
        check_heads(1, 1, vision.hidden_size / vision.num_attention_heads)
    }
}
