//! Gemma 4, in all its sizes.

mod assistant;
mod audio;
mod clipped;
mod config;
mod decoder;
mod experts;
mod layer;
mod layout;
mod mel;
mod per_layer;
mod subsample;
mod unified;
mod vision;

use std::cell::OnceCell;

use bezel_backend::{Backend, Norm};
use bezel_media::Pixels;

pub(crate) use self::assistant::Assistant;
use self::audio::AudioTower;
pub(super) use self::config::{AssistantConfig, Config};
use self::config::{AudioConfig, VisionConfig};
use self::decoder::Decoder;
use self::unified::{PatchEmbedder, WaveEmbedder};
use self::vision::VisionTower;
use super::layers::weightless_norm;
use super::loader::{Loader, MinBits, once};
use super::{EncoderInput, Model, OnProgress, Prediction};
use crate::Cancel;
use crate::cache::Step;
use crate::error::{Error, Result};

pub(super) struct Gemma4<B: Backend> {
    config: Config,
    decoder: Decoder<B>,
    vision_encoder: OnceCell<Box<dyn Encoder<B, Pixels>>>,
    audio_encoder: OnceCell<Box<dyn Encoder<B, [f32]>>>,
}

trait Encoder<B: Backend, Input: ?Sized> {
    /// One row of the decoder's width for each token.
    fn encode(&self, b: &B, input: &Input, on_progress: OnProgress) -> Result<Vec<f32>>;
}

impl<B: Backend> Gemma4<B> {
    pub fn load(root: &Loader<B>, config: &Config) -> Result<Self> {
        let decoder = Decoder::load(root, &config.text)?;
        Ok(Self {
            config: config.clone(),
            decoder,
            vision_encoder: OnceCell::new(),
            audio_encoder: OnceCell::new(),
        })
    }

    fn vision_encoder(&self, root: &Loader<B>) -> Result<&dyn Encoder<B, Pixels>> {
        let (model, hidden) = (&root.at("model"), self.config.text.hidden_size);
        let vision_encoder = once(&self.vision_encoder, || match &self.config.vision {
            Some(VisionConfig::Tower(config)) => Ok(Box::new(VisionTower::load(model, config, hidden)?)),
            Some(VisionConfig::Patches(config)) => Ok(Box::new(PatchEmbedder::load(model, config, hidden)?)),
            None => Err(Error::Unsupported("a picture reached a model with no vision encoder".into())),
        });
        Ok(&**vision_encoder?)
    }

    fn audio_encoder(&self, root: &Loader<B>) -> Result<&dyn Encoder<B, [f32]>> {
        // llama.cpp found that even 8 bits make the audio tower mishear.
        let (model, hidden) = (&root.at("model").unquantized(), self.config.text.hidden_size);
        let audio_encoder = once(&self.audio_encoder, || match &self.config.audio {
            Some(AudioConfig::Tower(config, mel)) => {
                Ok(Box::new(AudioTower::load(model, config, mel, hidden)?))
            }
            Some(AudioConfig::Waves(config)) => Ok(Box::new(WaveEmbedder::load(model, config, hidden)?)),
            None => Err(Error::Unsupported("a sound reached a model with no audio encoder".into())),
        });
        Ok(&**audio_encoder?)
    }
}

impl<B: Backend> Model<B> for Gemma4<B> {
    fn forward(&self, b: &B, step: &mut Step<B>, cancel: &Cancel) -> Result<Prediction<B>> {
        self.decoder.forward(b, step, cancel)
    }

    fn encode(&self, root: &Loader<B>, input: &EncoderInput, on_progress: OnProgress) -> Result<Vec<f32>> {
        match input {
            EncoderInput::Pixels(pixels) => {
                self.vision_encoder(root)?.encode(root.backend, pixels, on_progress)
            }
            EncoderInput::Samples(samples) => {
                self.audio_encoder(root)?.encode(root.backend, samples, on_progress)
            }
        }
    }
}

/// The last step of every encoder, from its own width to the decoder's.
struct Projection<B: Backend> {
    norm: Norm<B>,
    weight: B::Weight,
}

impl<B: Backend> Projection<B> {
    fn load(at: &Loader<B>, shape: [usize; 2], eps: f32) -> Result<Self> {
        let weight = at.weight("embedding_projection", shape, MinBits::Eight)?;
        Ok(Self { norm: weightless_norm(shape[1], eps), weight })
    }

    fn read(&self, b: &B, x: &B::Matrix) -> Result<Vec<f32>> {
        Ok(b.read(&b.matmul(&b.norm(x, &self.norm), &self.weight))?)
    }
}
