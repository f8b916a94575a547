//! How the encoder-free 12B takes in pictures and sound: straight from pixels and samples.

use bezel_backend::Backend;
use bezel_media::Pixels;

use super::config::{PatchConfig, WaveConfig};
use super::{Encoder, Projection};
use crate::error::Result;
use crate::models::layers::{LayerNorm, Linear};
use crate::models::loader::{Loader, MinBits};
use crate::models::table::Table;
use crate::models::{OnProgress, patches};

/// PyTorch's default, which these norms keep. The config's epsilon is for the RMS norm only.
const LAYER_NORM_EPS: f32 = 1e-5;

pub(super) struct PatchEmbedder<B: Backend> {
    side: usize,
    pixel_norm: LayerNorm<B>,
    dense: Linear<B>,
    dense_norm: LayerNorm<B>,
    /// For each position, its embedding as a column and then as a row.
    positions: Table,
    position_norm: LayerNorm<B>,
    projection: Projection<B>,
}

impl<B: Backend> Encoder<B, Pixels> for PatchEmbedder<B> {
    fn encode(&self, b: &B, picture: &Pixels, on_progress: OnProgress) -> Result<Vec<f32>> {
        on_progress(0, 1)?;
        let places = patches::places(picture, self.side, 1);
        let pixels = patches::pixels(picture, self.side, &places, |level, _| level);
        let x = self.pixel_norm.forward(b, &b.upload(&pixels, pixels.len() / places.len()));
        let x = self.dense_norm.forward(b, &self.dense.forward(b, &x));
        let position = |axis: usize| {
            b.upload(
                &self.positions.rows(places.iter().map(|place| 2 * place[axis] + axis)),
                self.positions.width(),
            )
        };
        let x = self.position_norm.forward(b, &b.add(&x, &b.add(&position(0), &position(1))));
        self.projection.read(b, &x)
    }
}

impl<B: Backend> PatchEmbedder<B> {
    pub fn load(model: &Loader<B>, config: &PatchConfig, text_hidden: usize) -> Result<Self> {
        let (at, side, width) = (model.at("vision_embedder"), config.token_side(), config.mm_embed_dim);
        let pixels = 3 * side * side;
        Ok(Self {
            side,
            pixel_norm: LayerNorm::load(&at, "patch_ln1", pixels, LAYER_NORM_EPS)?,
            dense: Linear::load(&at, "patch_dense", [width, pixels], MinBits::Stored)?,
            dense_norm: LayerNorm::load(&at, "patch_ln2", width, LAYER_NORM_EPS)?,
            positions: at.table("pos_embedding", &[config.mm_posemb_size, 2, width])?,
            position_norm: LayerNorm::load(&at, "pos_norm", width, LAYER_NORM_EPS)?,
            projection: Projection::load(
                &model.at("embed_vision"),
                [text_hidden, width],
                config.rms_norm_eps,
            )?,
        })
    }
}

pub(super) struct WaveEmbedder<B: Backend> {
    samples_per_token: usize,
    projection: Projection<B>,
}

impl<B: Backend> Encoder<B, [f32]> for WaveEmbedder<B> {
    fn encode(&self, b: &B, samples: &[f32], on_progress: OnProgress) -> Result<Vec<f32>> {
        on_progress(0, 1)?;
        let mut padded = samples.to_vec();
        padded.resize(samples.len().next_multiple_of(self.samples_per_token), 0.0);
        self.projection.read(b, &b.upload(&padded, self.samples_per_token))
    }
}

impl<B: Backend> WaveEmbedder<B> {
    pub fn load(model: &Loader<B>, config: &WaveConfig, text_hidden: usize) -> Result<Self> {
        let samples_per_token = config.samples_per_token();
        let projection = Projection::load(
            &model.at("embed_audio"),
            [text_hidden, samples_per_token],
            config.rms_norm_eps,
        )?;
        Ok(Self { samples_per_token, projection })
    }
}
