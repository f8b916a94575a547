//! A Llama decoder.

use bezel_backend::{Backend, ModelPart, Norm};

use super::config::{Config, RopeTheta, TextConfig};
use crate::Cancel;
use crate::cache::Step;
use crate::error::Result;
use crate::models::Prediction;
use crate::models::layers::{GatedMlp, Head, rope_frequencies, split};
use crate::models::loader::{Loader, MinBits};
use crate::models::table::Table;

pub(super) struct Decoder<B: Backend> {
    embeddings: Table,
    frequencies: Vec<f32>,
    qkv_widths: [usize; 3],
    score_scale: f32,
    layers: Vec<Layer<B>>,
    head: Head<B>,
}

struct Layer<B: Backend> {
    input_norm: Norm<B>,
    qkv: B::Weight,
    output: B::Weight,
    post_attention_norm: Norm<B>,
    mlp: GatedMlp<B>,
}

impl<B: Backend> Decoder<B> {
    pub fn forward(&self, b: &B, step: &mut Step<B>, cancel: &Cancel) -> Result<Prediction<B>> {
        let mut x = b.upload(&self.embeddings.embed(step.tokens(), 1.0), self.embeddings.width());
        let view = step.view(b, &self.frequencies, None);
        step.wait_for_chunk(b)?;
        for (ring, layer) in self.layers.iter().enumerate() {
            cancel.check()?;
            let [q, k, v] = split(b, &b.matmul(&b.norm(&x, &layer.input_norm), &layer.qkv), self.qkv_widths);
            b.write_cache(&b.rope(&k, &view.rotation), &v, &mut step.writes(ring));
            let attended = step.attend(b, &b.rope(&q, &view.rotation), ring, &view, self.score_scale);
            x = b.add(&x, &b.matmul(&attended, &layer.output));
            x = b.add(&x, &layer.mlp.forward(b, &b.norm(&x, &layer.post_attention_norm)));
            b.submit(&x);
        }
        match step.narrow() {
            None => self.head.predict(b, &x, step),
            Some(rows) if rows.is_empty() => Ok(Prediction::none(b, x, step)),
            Some(rows) => self.head.predict(b, &b.gather_rows(&x, &rows), step),
        }
    }

    pub fn load(root: &Loader<B>, config: &Config) -> Result<Self> {
        let text = &config.text_config;
        let TextConfig { vocab_size, hidden_size: hidden, head_dim, rms_norm_eps: eps, .. } = *text;
        let (RopeTheta::Bare(theta) | RopeTheta::Within { rope_theta: theta }) = text.rope_theta;
        let [queries, keys] =
            [text.num_attention_heads, text.num_key_value_heads].map(|heads| heads * head_dim);
        let model = root.at("model.text_model");
        let layer = |index| {
            let at = model.at(format!("layers.{index}"));
            let qkv = [("q_proj", queries), ("k_proj", keys), ("v_proj", keys)];
            Ok(Layer {
                input_norm: at.rms_norm("input_layernorm", hidden, eps)?,
                qkv: at.at("self_attn").stacked(&qkv, hidden, MinBits::Four)?,
                output: at.weight("self_attn.o_proj", [hidden, queries], MinBits::Four)?,
                post_attention_norm: at.rms_norm("post_attention_layernorm", hidden, eps)?,
                mlp: GatedMlp::load(&at.at("mlp"), hidden, text.intermediate_size, text.hidden_act)?,
            })
        };
        let placed_layer = |index| root.backend.for_part(ModelPart::Layer(index), || layer(index));
        let head = || -> Result<_> {
            Ok(Head {
                norm: model.rms_norm("norm", hidden, eps)?,
                weight: root.weight("lm_head", [vocab_size, hidden], MinBits::Eight)?,
                cap: None,
            })
        };
        Ok(Self {
            embeddings: model.table("embed_tokens.weight", &[vocab_size, hidden])?,
            frequencies: rope_frequencies(theta, head_dim / 2),
            qkv_widths: [queries, keys, keys],
            score_scale: (head_dim as f32).powf(-0.5),
            layers: (0..text.num_hidden_layers).map(placed_layer).collect::<Result<_>>()?,
            head: root.backend.for_part(ModelPart::Head, head)?,
        })
    }
}
