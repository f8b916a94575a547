//! One layer of the text decoder.

use bezel_backend::{Backend, CacheWrite, HeadNorms, Norm};

use super::config::{LayerConfig, TextConfig};
use super::experts::Mixture;
use super::per_layer::PerLayerGate;
use crate::error::Result;
use crate::models::layers::{GatedMlp, split, weightless_norm};
use crate::models::loader::{Loader, MinBits};

pub(super) struct Layer<B: Backend> {
    pub kind: usize,
    pub ring: usize,
    input_norm: Norm<B>,
    /// Q, with K and V below it where the layer has them.
    projection: B::Weight,
    heads: Heads<B>,
    output: B::Weight,
    post_attention_norm: Norm<B>,
    pre_feedforward_norm: Norm<B>,
    mlp: GatedMlp<B>,
    mixture: Option<Mixture<B>>,
    post_feedforward_norm: Norm<B>,
    per_layer: Option<PerLayerGate<B>>,
    scalar: f32,
}

enum Heads<B: Backend> {
    Own {
        norms: HeadNorms<B>,
        query_width: usize,
        kv_width: usize,
        keys_are_values: bool,
    },
    /// It computes only queries, and reads an earlier layer's keys and values.
    Shared {
        query_norm: Norm<B>,
    },
}

impl<B: Backend> Layer<B> {
    /// The queries of `x`. A layer with keys and values of its own caches them too.
    pub fn queries(
        &self,
        b: &B,
        x: &B::Matrix,
        rotation: &B::Rotation,
        writes: &mut [CacheWrite<B>],
    ) -> B::Matrix {
        let projected = b.matmul(&b.norm(x, &self.input_norm), &self.projection);
        match self.heads {
            Heads::Shared { ref query_norm } => b.norm_rope(&projected, query_norm, rotation),
            Heads::Own { ref norms, query_width, kv_width, keys_are_values: true } => {
                let [q, k] = split(b, &projected, [query_width, kv_width]);
                b.prepare_attention([&q, &k, &k], norms, rotation, writes)
            }
            Heads::Own { ref norms, query_width, kv_width, keys_are_values: false } => {
                let [q, k, v] = split(b, &projected, [query_width, kv_width, kv_width]);
                b.prepare_attention([&q, &k, &v], norms, rotation, writes)
            }
        }
    }

    /// The rest of the layer. Its last addition also multiplies the whole stream by the layer's scalar.
    pub fn finish(
        &self,
        b: &B,
        x: &B::Matrix,
        attended: &B::Matrix,
        per_layer: Option<&B::Matrix>,
    ) -> B::Matrix {
        let x = b.add_normed(x, &b.matmul(attended, &self.output), &self.post_attention_norm, 1.0);

        let mut fed = self.mlp.forward(b, &b.norm(&x, &self.pre_feedforward_norm));
        if let Some(mixture) = &self.mixture {
            fed = mixture.forward(b, &x, &fed);
        }

        match self.per_layer.as_ref().zip(per_layer) {
            None => b.add_normed(&x, &fed, &self.post_feedforward_norm, self.scalar),
            Some((gate, inputs)) => {
                let x = b.add_normed(&x, &fed, &self.post_feedforward_norm, 1.0);
                b.add_normed(&x, &gate.forward(b, &x, inputs), &gate.post_norm, self.scalar)
            }
        }
    }

    pub fn load(at: &Loader<B>, config: &TextConfig, index: usize) -> Result<Self> {
        let LayerConfig { kind, ring, shares_kv, keys_are_values, mlp_size } = config.layers[index];
        let (hidden, eps, head_dim) = (config.hidden_size, config.eps, config.rings[ring].head_dim);
        let [query_width, kv_width] = [config.heads, config.rings[ring].heads].map(|heads| heads * head_dim);
        let attention = at.at("self_attn");
        let query_norm = attention.rms_norm("q_norm", head_dim, eps)?;
        let mut projections = vec![("q_proj", query_width)];
        let heads = if !shares_kv {
            projections.push(("k_proj", kv_width));
            projections.extend((!keys_are_values).then_some(("v_proj", kv_width)));
            let key = attention.rms_norm("k_norm", head_dim, eps)?;
            let norms = HeadNorms { query: query_norm, key, value: weightless_norm(head_dim, eps) };
            Heads::Own { norms, query_width, kv_width, keys_are_values }
        } else {
            Heads::Shared { query_norm }
        };
        Ok(Self {
            kind,
            ring,
            input_norm: at.rms_norm("input_layernorm", hidden, eps)?,
            projection: attention.stacked(&projections, hidden, MinBits::Four)?,
            heads,
            output: attention.weight("o_proj", [hidden, query_width], MinBits::Four)?,
            post_attention_norm: at.rms_norm("post_attention_layernorm", hidden, eps)?,
            pre_feedforward_norm: at.rms_norm("pre_feedforward_layernorm", hidden, eps)?,
            mlp: GatedMlp::load(&at.at("mlp"), hidden, mlp_size, config.activation)?,
            mixture: config.experts.map(|experts| Mixture::load(at, config, experts, index)).transpose()?,
            post_feedforward_norm: at.rms_norm("post_feedforward_layernorm", hidden, eps)?,
            per_layer: (config.per_layer_size > 0)
                .then(|| PerLayerGate::load(at, config, index))
                .transpose()?,
            scalar: at.values("layer_scalar", &[1])?[0],
        })
    }
}
