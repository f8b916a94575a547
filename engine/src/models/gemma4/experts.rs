//! The mixture of experts that runs beside each MLP of 26B-A4B.

use bezel_backend::{Backend, ExpertWeights, ModelPart, Norm, Weights};

use super::config::{ExpertsConfig, TextConfig};
use crate::error::Result;
use crate::models::layers::weightless_norm;
use crate::models::loader::{Loader, MinBits};

pub(super) struct Mixture<B: Backend> {
    router_norm: Norm<B>,
    router: B::Weight,
    pre_norm: Norm<B>,
    experts: B::Experts,
    post_norm: Norm<B>,
    post_mlp_norm: Norm<B>,
}

impl<B: Backend> Mixture<B> {
    /// What the experts make of the stream `x`, plus what the MLP made of it.
    pub fn forward(&self, b: &B, x: &B::Matrix, from_mlp: &B::Matrix) -> B::Matrix {
        let router_logits = b.matmul(&b.norm(x, &self.router_norm), &self.router);
        let from_experts = b.mix_experts(&b.norm(x, &self.pre_norm), &router_logits, &self.experts);
        b.add_normed(&b.norm(from_mlp, &self.post_mlp_norm), &from_experts, &self.post_norm, 1.0)
    }

    pub fn load(at: &Loader<B>, config: &TextConfig, experts: ExpertsConfig, layer: usize) -> Result<Self> {
        let (hidden, eps) = (config.hidden_size, config.eps);
        let [gate, up, down] = load_matrices(&at.at("experts"), hidden, experts)?;
        let scales = at.values("router.per_expert_scale", &[experts.count])?;
        let weights = ExpertWeights {
            gate,
            up,
            down,
            scales,
            active: experts.active,
            activation: config.activation.into(),
        };
        let post_norm = at.rms_norm("post_feedforward_layernorm_2", hidden, eps)?;
        let post_mlp_norm = at.rms_norm("post_feedforward_layernorm_1", hidden, eps)?;
        // With the router beside its experts, the stream is all that has to be brought to them.
        at.backend.for_part(ModelPart::Experts(layer), || {
            let router_scale = at.scaled_vector("router.scale", hidden, (hidden as f32).powf(-0.5))?;
            Ok(Self {
                router_norm: Norm { weight: Some(router_scale), ..weightless_norm(hidden, eps) },
                router: at.weight("router.proj", [experts.count, hidden], MinBits::Stored)?,
                pre_norm: at.rms_norm("pre_feedforward_layernorm_2", hidden, eps)?,
                experts: at.backend.load_experts(&weights)?,
                post_norm,
                post_mlp_norm,
            })
        })
    }
}

/// Each expert's gate, up and down matrices. Most files store the first two as one, gate rows first.
fn load_matrices<B: Backend>(
    at: &Loader<B>,
    hidden: usize,
    experts: ExpertsConfig,
) -> Result<[Vec<Weights>; 3]> {
    let ExpertsConfig { count, mlp_size, .. } = experts;
    let slices = |name, rows: usize, cols| -> Result<Vec<Weights>> {
        let all = at.matrix(name, &[count, rows, cols], MinBits::Four)?;
        Ok((0..count).map(|expert| all.slice_rows(expert * rows..(expert + 1) * rows)).collect())
    };
    let [gate, up] = if at.contains("gate_proj") {
        [slices("gate_proj", mlp_size, hidden)?, slices("up_proj", mlp_size, hidden)?]
    } else {
        let both = slices("gate_up_proj", 2 * mlp_size, hidden)?;
        [0, mlp_size]
            .map(|first| both.iter().map(|expert| expert.slice_rows(first..first + mlp_size)).collect())
    };
    Ok([gate, up, slices("down_proj", hidden, mlp_size)?])
}
