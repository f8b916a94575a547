//! ModernBERT, the encoder of IBM's granite embedders. It makes one vector of each text.

mod config;

use std::ops::Range;

use bezel_backend::{Activation, Backend, CacheShape, CacheWrite, Norm, NormKind, Queries};

pub(crate) use self::config::Config;
use self::config::{LayerType, Pooling};
use super::layers::{rope_frequencies, split};
use super::loader::{Loader, MinBits};
use super::table::Table;
use crate::checkpoint::Checkpoint;
use crate::error::Result;

pub(crate) fn is_embedder(checkpoint: &Checkpoint) -> bool {
    checkpoint.config.json["model_type"] == "modernbert"
}

pub(crate) struct ModernBert<B: Backend> {
    config: Config,
    embeddings: Table,
    embedding_norm: Norm<B>,
    layers: Vec<Layer<B>>,
    final_norm: Norm<B>,
}

struct Layer<B: Backend> {
    kind: LayerType,
    /// The first layer has none.
    attention_norm: Option<Norm<B>>,
    qkv: B::Weight,
    output: B::Weight,
    mlp_norm: Norm<B>,
    gate: B::Weight,
    up: B::Weight,
    activation: Activation,
    down: B::Weight,
}

impl<B: Backend> ModernBert<B> {
    /// The texts are ragged rows, each with a cache of its own. None is empty.
    pub fn embed(&self, b: &B, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        let config = &self.config;
        let (hidden, head_dim) = (config.hidden_size, config.head_dim());
        let positions: Vec<u32> = texts.iter().flat_map(|text| 0..text.len() as u32).collect();
        let [full, sliding] = [LayerType::FullAttention, LayerType::SlidingAttention]
            .map(|kind| b.rotation(&rope_frequencies(config.rope_theta(kind), head_dim / 2), &[&positions]));
        let mut caches = Vec::new();
        for text in texts {
            let shape = CacheShape { heads: config.num_attention_heads, head_dim, capacity: text.len() };
            caches.push(b.new_cache(shape)?);
        }

        let tokens = self.embeddings.rows(texts.iter().flatten().map(|&id| id as usize));
        let mut x = b.norm(&b.upload(&tokens, hidden), &self.embedding_norm);
        for (index, layer) in self.layers.iter().enumerate() {
            let rotation = if layer.kind == LayerType::FullAttention { &full } else { &sliding };
            let normed = layer.attention_norm.as_ref().map(|norm| b.norm(&x, norm));
            let [q, k, v] = split(b, &b.matmul(normed.as_ref().unwrap_or(&x), &layer.qkv), [hidden; 3]);
            let writes = caches.iter_mut().zip(texts);
            let writes = writes.map(|(cache, text)| CacheWrite { cache, positions: 0..text.len() });
            b.write_cache(&b.rope(&k, rotation), &v, &mut writes.collect::<Vec<_>>());

            let mut q = b.rope(&q, rotation);
            let mut masks: Vec<_> =
                texts.iter().map(|text| mask(text.len(), config.reach(layer.kind))).collect();
            // Nothing reads the other rows after this.
            if config.pooling == Pooling::Cls && index + 1 == self.layers.len() {
                let first_rows: Vec<_> =
                    (0..).zip(&positions).filter(|(_, at)| **at == 0).map(|(row, _)| Some(row)).collect();
                (q, x) = (b.gather_rows(&q, &first_rows), b.gather_rows(&x, &first_rows));
                masks.iter_mut().for_each(|mask| mask.truncate(1));
            }
            let queries: Vec<_> =
                caches.iter().zip(&masks).map(|(cache, keys)| Queries { cache, keys }).collect();
            x = layer.finish(b, &x, &b.attend(&q, &queries, (head_dim as f32).powf(-0.5)));
            b.submit(&x);
        }

        let states = b.read(&b.norm(&x, &self.final_norm))?;
        let mut rows = states.chunks_exact(hidden);
        let pooled_rows = |text: &Vec<u32>| if config.pooling == Pooling::Cls { 1 } else { text.len() };
        Ok(texts.iter().map(|text| unit_sum(rows.by_ref().take(pooled_rows(text)), hidden)).collect())
    }

    pub fn load(root: &Loader<B>, config: &Config) -> Result<Self> {
        // A checkpoint with a head nests the encoder.
        let nested = root.at("model");
        let at = if nested.contains("final_norm.weight") { &nested } else { root };
        let hidden = config.hidden_size;
        let norm = |name| at.norm(NormKind::Layer, name, hidden, config.norm_eps);
        let layer = |index| Layer::load(&at.at(format!("layers.{index}")), config, index);
        Ok(Self {
            config: config.clone(),
            // It stays resident: every text reads hundreds of its rows.
            embeddings: at
                .unquantized()
                .table("embeddings.tok_embeddings.weight", &[config.vocab_size, hidden])?,
            embedding_norm: norm("embeddings.norm")?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            final_norm: norm("final_norm")?,
        })
    }
}

impl<B: Backend> Layer<B> {
    /// The rest of the layer, after attention.
    fn finish(&self, b: &B, x: &B::Matrix, attended: &B::Matrix) -> B::Matrix {
        let x = b.add(x, &b.matmul(attended, &self.output));
        let wide = b.gated_matmul(&b.norm(&x, &self.mlp_norm), &self.gate, &self.up, self.activation);
        b.add(&x, &b.matmul(&wide, &self.down))
    }

    fn load(at: &Loader<B>, config: &Config, index: usize) -> Result<Self> {
        let Config { hidden_size: hidden, intermediate_size: wide, norm_eps: eps, .. } = *config;
        let norm = |name| at.norm(NormKind::Layer, name, hidden, eps);
        let gate_and_up = at.matrix("mlp.Wi.weight", &[2 * wide, hidden], MinBits::Eight)?;
        Ok(Self {
            kind: config.layer_type(index),
            attention_norm: (index > 0).then(|| norm("attn_norm")).transpose()?,
            qkv: at.weight("attn.Wqkv", [3 * hidden, hidden], MinBits::Eight)?,
            output: at.weight("attn.Wo", [hidden, hidden], MinBits::Eight)?,
            mlp_norm: norm("mlp_norm")?,
            gate: at.pack(gate_and_up.slice_rows(0..wide))?,
            up: at.pack(gate_and_up.slice_rows(wide..2 * wide))?,
            activation: config.activation(),
            down: at.weight("mlp.Wo", [hidden, wide], MinBits::Eight)?,
        })
    }
}

/// The keys that each token of a text sees.
fn mask(tokens: usize, reach: usize) -> Vec<Range<usize>> {
    (0..tokens).map(|at| at.saturating_sub(reach)..tokens.min(at.saturating_add(reach) + 1)).collect()
}

/// The direction of the rows' mean.
fn unit_sum<'a>(rows: impl Iterator<Item = &'a [f32]>, width: usize) -> Vec<f32> {
    let mut sum = vec![0.0; width];
    for row in rows {
        for (total, value) in sum.iter_mut().zip(row) {
            *total += value;
        }
    }
    let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt();
    sum.iter().map(|value| value / length).collect()
}
