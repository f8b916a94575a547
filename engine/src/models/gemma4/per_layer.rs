//! Per-layer embeddings, which give each layer of E2B and E4B a small input of its own.

use std::f32::consts::FRAC_1_SQRT_2;
use std::ops::Range;

use bezel_backend::{Activation, Backend, Norm, NormKind};

use super::config::TextConfig;
use crate::cache::Step;
use crate::error::Result;
use crate::models::loader::{Loader, MinBits};
use crate::models::table::Table;

pub(super) struct PerLayerEmbeddings<B: Backend> {
    table: Table,
    pad_id: u32,
    projection: B::Weight,
    norm: Norm<B>,
}

impl<B: Backend> PerLayerEmbeddings<B> {
    /// Every layer's input, side by side: the token's own part plus a projection of its embedding, over √2.
    pub fn forward(&self, b: &B, embeddings: &B::Matrix, step: &Step<B>) -> B::Matrix {
        let ids = step.tokens().map(|(id, media)| (if media.is_some() { self.pad_id } else { id }, None));
        let own = b.upload(&self.table.embed(ids, (self.norm.width as f32).sqrt()), self.table.width());
        b.add_normed(&own, &b.matmul(embeddings, &self.projection), &self.norm, FRAC_1_SQRT_2)
    }

    pub fn load(at: &Loader<B>, config: &TextConfig) -> Result<Self> {
        let width = config.layers.len() * config.per_layer_size;
        // The projection is divided by √hidden before this norm, which only its epsilon notices.
        let eps = config.eps * config.hidden_size as f32;
        Ok(Self {
            table: at.table("embed_tokens_per_layer.weight", &[config.vocab_size, width])?,
            pad_id: config.pad_id,
            // Its rounding error would enter every layer.
            projection: at.weight(
                "per_layer_model_projection",
                [width, config.hidden_size],
                MinBits::Stored,
            )?,
            norm: at.norm(NormKind::Rms, "per_layer_projection_norm", config.per_layer_size, eps)?,
        })
    }
}

/// How one layer takes in its input.
pub(super) struct PerLayerGate<B: Backend> {
    columns: Range<usize>,
    gate: B::Weight,
    activation: Activation,
    projection: B::Weight,
    pub post_norm: Norm<B>,
}

impl<B: Backend> PerLayerGate<B> {
    pub fn forward(&self, b: &B, x: &B::Matrix, inputs: &B::Matrix) -> B::Matrix {
        let input = b.columns(inputs, self.columns.clone());
        b.matmul(&b.matmul_gate(x, &self.gate, self.activation, &input), &self.projection)
    }

    pub fn load(at: &Loader<B>, config: &TextConfig, index: usize) -> Result<Self> {
        let (hidden, size) = (config.hidden_size, config.per_layer_size);
        Ok(Self {
            columns: index * size..(index + 1) * size,
            gate: at.weight("per_layer_input_gate", [size, hidden], MinBits::Eight)?,
            activation: config.activation.into(),
            projection: at.weight("per_layer_projection", [hidden, size], MinBits::Eight)?,
            post_norm: at.rms_norm("post_per_layer_input_norm", hidden, config.eps)?,
        })
    }
}
