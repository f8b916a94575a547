//! The operands of the arithmetic operations, with their scalar definitions.

use crate::{Backend, Weights};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Activation {
    /// The tanh approximation.
    Gelu,
    Silu,
    Relu,
    Sigmoid,
}

impl Activation {
    pub fn apply(self, x: f32) -> f32 {
        const SQRT_2_OVER_PI: f32 = 0.797_884_6;
        match self {
            Self::Gelu => 0.5 * x * (1.0 + (SQRT_2_OVER_PI * (x + 0.044_715 * x * x * x)).tanh()),
            Self::Silu => x / (1.0 + (-x).exp()),
            // Not `max`, which would hide a NaN.
            Self::Relu if x < 0.0 => 0.0,
            Self::Relu => x,
            Self::Sigmoid => 1.0 / (1.0 + (-x).exp()),
        }
    }
}

/// A function of one value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unary {
    Scale(f32),
    /// The bounds are in order, and may be infinite.
    Clamp {
        min: f32,
        max: f32,
    },
    Activate(Activation),
}

impl Unary {
    pub fn apply(self, x: f32) -> f32 {
        match self {
            Self::Scale(factor) => x * factor,
            Self::Clamp { min, max } => x.clamp(min, max),
            Self::Activate(activation) => activation.apply(x),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NormKind {
    /// `x / √(mean(x²) + eps)`.
    Rms,
    /// The same, after subtracting the mean.
    Layer,
}

/// Normalises each run of `width` columns by itself, then multiplies by `weight`, a row of `width`.
pub struct Norm<B: Backend> {
    pub kind: NormKind,
    pub width: usize,
    pub eps: f32,
    pub weight: Option<B::Matrix>,
}

/// A mixture of experts as stored, one matrix per expert. Those of one list share a shape and format.
pub struct ExpertWeights {
    pub gate: Vec<Weights>,
    pub up: Vec<Weights>,
    pub down: Vec<Weights>,
    /// A factor on each expert's share.
    pub scales: Vec<f32>,
    /// How many experts each row uses.
    pub active: usize,
    pub activation: Activation,
}

/// The `active` experts with the highest logits (the first of equals), best first, with their
/// shares: a softmax over the chosen logits, times `scales`.
pub fn route(logits: &[f32], scales: &[f32], active: usize) -> Vec<(usize, f32)> {
    let mut order: Vec<usize> = (0..logits.len()).collect();
    order.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
    order.truncate(active);
    let odds = |expert: usize| (logits[expert] - logits[order[0]]).exp();
    let total: f32 = order.iter().map(|&expert| odds(expert)).sum();
    order.iter().map(|&expert| (expert, odds(expert) / total * scales[expert])).collect()
}
