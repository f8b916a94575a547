use bezel_media::Sound;
use serde::Deserialize;

use crate::models::check_sizes;
use crate::models::layers::ActivationName;

#[derive(Debug, Clone)]
pub enum AudioConfig {
    Tower(AudioTowerConfig, MelConfig),
    /// The encoder-free size.
    Waves(WaveConfig),
}

#[derive(Debug, Clone, Deserialize)]
pub struct AudioTowerConfig {
    pub hidden_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    /// One more than the number of keys that a query sees.
    pub attention_context_left: usize,
    #[serde(default)]
    attention_context_right: usize,
    pub attention_logit_cap: f32,
    pub conv_kernel_size: usize,
    pub subsampling_conv_channels: [usize; 2],
    pub hidden_act: ActivationName,
    pub residual_weight: f32,
    pub rms_norm_eps: f32,
    pub output_proj_dims: usize,
    #[serde(default)]
    pub use_clipped_linears: bool,
}

/// Conversions drop most of these, so each has its published value as a default.
#[derive(Debug, Clone, Deserialize)]
#[serde(default)]
pub struct MelConfig {
    sampling_rate: usize,
    pub feature_size: usize,
    pub frame_length: usize,
    pub hop_length: usize,
    pub fft_length: usize,
    pub min_frequency: f64,
    pub max_frequency: f64,
    pub mel_floor: f32,
}

impl Default for MelConfig {
    fn default() -> Self {
        Self {
            sampling_rate: 16_000,
            feature_size: 128,
            frame_length: 320,
            hop_length: 160,
            fft_length: 512,
            min_frequency: 0.0,
            max_frequency: 8000.0,
            mel_floor: 0.001,
        }
    }
}

impl MelConfig {
    /// Half a frame of silence goes in front, and a frame needs one sample more than its length. A sound
    /// too short for any frame is padded to one.
    pub fn frames(&self, samples: usize) -> usize {
        (samples + self.frame_length / 2).saturating_sub(self.frame_length + 1) / self.hop_length + 1
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct WaveConfig {
    /// transformers takes this to be `audio_embed_dim`, and leaves it out when it saves.
    audio_samples_per_token: Option<usize>,
    audio_embed_dim: Option<usize>,
    pub rms_norm_eps: f32,
}

impl WaveConfig {
    pub fn samples_per_token(&self) -> usize {
        const PUBLISHED: usize = 640;
        self.audio_samples_per_token.or(self.audio_embed_dim).unwrap_or(PUBLISHED)
    }
}

impl AudioConfig {
    /// The tower's two convolutions each halve the number of frames.
    pub const FRAMES_PER_TOKEN: usize = 4;

    pub fn samples_per_token(&self) -> usize {
        match self {
            Self::Tower(_, mel) => mel.hop_length * Self::FRAMES_PER_TOKEN,
            Self::Waves(waves) => waves.samples_per_token(),
        }
    }

    pub fn tokens(&self, samples: usize) -> usize {
        match self {
            Self::Tower(_, mel) => mel.frames(samples).div_ceil(Self::FRAMES_PER_TOKEN),
            Self::Waves(waves) => samples.div_ceil(waves.samples_per_token()),
        }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let Self::Tower(tower, mel) = self else {
            return check_sizes([("audio_samples_per_token", self.samples_per_token())]);
        };
        check_sizes([
            ("the audio width", tower.hidden_size),
            ("the number of audio heads", tower.num_attention_heads),
            ("the number of audio keys", tower.attention_context_left.saturating_sub(1)),
            ("the first of subsampling_conv_channels", tower.subsampling_conv_channels[0]),
            ("the second of subsampling_conv_channels", tower.subsampling_conv_channels[1]),
            ("feature_size", mel.feature_size),
            ("frame_length", mel.frame_length),
            ("hop_length", mel.hop_length),
            ("fft_length", mel.fft_length),
        ])?;
        let is_supported = tower.attention_context_right == 0
            && tower.hidden_size.is_multiple_of(2 * tower.num_attention_heads)
            && mel.sampling_rate == Sound::RATE as usize
            && mel.frame_length <= mel.fft_length;
        if is_supported { Ok(()) } else { Err("its audio settings are not those of a Gemma 4".into()) }
    }
}
