//! Building blocks that the families share.

use bezel_backend::{Activation, Backend, Norm, NormKind};
use serde::Deserialize;

use super::Prediction;
use super::loader::{Loader, MinBits};
use crate::cache::Step;
use crate::error::Result;
use crate::sampler::Logits;

/// An activation as configs name it.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ActivationName {
    GeluPytorchTanh,
    Silu,
}

impl From<ActivationName> for Activation {
    fn from(name: ActivationName) -> Self {
        match name {
            ActivationName::GeluPytorchTanh => Self::Gelu,
            ActivationName::Silu => Self::Silu,
        }
    }
}

/// `θ^(−i / pairs)` for each pair of channels.
pub(super) fn rope_frequencies(theta: f32, pairs: usize) -> Vec<f32> {
    (0..pairs).map(|pair| 1.0 / theta.powf(pair as f32 / pairs as f32)).collect()
}

pub(super) fn weightless_norm<B: Backend>(width: usize, eps: f32) -> Norm<B> {
    Norm { kind: NormKind::Rms, width, eps, weight: None }
}

/// The first columns of `x`, in parts of these widths.
pub(super) fn split<B: Backend, const N: usize>(b: &B, x: &B::Matrix, widths: [usize; N]) -> [B::Matrix; N] {
    let mut end = 0;
    widths.map(|width| {
        end += width;
        b.columns(x, end - width..end)
    })
}

/// A product with a bias.
pub(super) struct Linear<B: Backend> {
    pub weight: B::Weight,
    pub bias: B::Matrix,
}

impl<B: Backend> Linear<B> {
    pub fn load(at: &Loader<B>, name: &str, shape: [usize; 2], min_bits: MinBits) -> Result<Self> {
        Ok(Self { weight: at.weight(name, shape, min_bits)?, bias: at.at(name).vector("bias", shape[0])? })
    }

    pub fn forward(&self, b: &B, x: &B::Matrix) -> B::Matrix {
        b.add(&b.matmul(x, &self.weight), &self.bias)
    }
}

/// A layer norm with a bias.
pub(super) struct LayerNorm<B: Backend> {
    norm: Norm<B>,
    bias: B::Matrix,
}

impl<B: Backend> LayerNorm<B> {
    pub fn load(at: &Loader<B>, name: &str, width: usize, eps: f32) -> Result<Self> {
        Ok(Self {
            norm: at.norm(NormKind::Layer, name, width, eps)?,
            bias: at.at(name).vector("bias", width)?,
        })
    }

    pub fn forward(&self, b: &B, x: &B::Matrix) -> B::Matrix {
        b.add(&b.norm(x, &self.norm), &self.bias)
    }
}

/// A decoder's MLP: `down(activation(gate(x)) ⊙ up(x))`.
pub(super) struct GatedMlp<B: Backend> {
    gate: B::Weight,
    up: B::Weight,
    down: B::Weight,
    activation: Activation,
}

impl<B: Backend> GatedMlp<B> {
    pub fn load(at: &Loader<B>, hidden: usize, width: usize, activation: ActivationName) -> Result<Self> {
        Ok(Self {
            gate: at.weight("gate_proj", [width, hidden], MinBits::Four)?,
            up: at.weight("up_proj", [width, hidden], MinBits::Four)?,
            down: at.weight("down_proj", [hidden, width], MinBits::Four)?,
            activation: activation.into(),
        })
    }

    pub fn forward(&self, b: &B, x: &B::Matrix) -> B::Matrix {
        b.matmul(&b.gated_matmul(x, &self.gate, &self.up, self.activation), &self.down)
    }
}

/// The end of a decoder.
pub(super) struct Head<B: Backend> {
    pub norm: Norm<B>,
    pub weight: B::Weight,
    pub cap: Option<f32>,
}

impl<B: Backend> Head<B> {
    pub fn predict(&self, b: &B, x: &B::Matrix, step: &Step<B>) -> Result<Prediction<B>> {
        let states = b.norm(x, &self.norm);
        let logits = Logits::read(b, &b.matmul(&states, &self.weight), step.shortlist, self.cap)?;
        Ok(Prediction { logits, states: Some(states) })
    }
}
