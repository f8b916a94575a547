//! The vision tower of E2B, E4B, 26B-A4B and 31B.

use bezel_backend::{Activation, Backend, CacheWrite, HeadNorms, Norm, Unary};
use bezel_media::Pixels;

use super::clipped::Clipped;
use super::config::VisionTowerConfig;
use super::{Encoder, Projection};
use crate::error::Result;
use crate::models::OnProgress;
use crate::models::layers::{rope_frequencies, weightless_norm};
use crate::models::loader::{Loader, MinBits};
use crate::models::patches::{self, Place};
use crate::models::table::Table;
use crate::models::tower::{Strip, Tower, TowerLayer, strip_size};

pub(super) struct VisionTower<B: Backend> {
    config: VisionTowerConfig,
    patch_projection: B::Weight,
    /// The embeddings of all columns, then of all rows.
    positions: Table,
    tower: Tower<Layer<B>>,
    /// A shift and then a factor for each channel.
    standardize: Option<[B::Matrix; 2]>,
    projection: Projection<B>,
}

impl<B: Backend> Encoder<B, Pixels> for VisionTower<B> {
    fn encode(&self, b: &B, picture: &Pixels, on_progress: OnProgress) -> Result<Vec<f32>> {
        let VisionTowerConfig { hidden_size, patch_size, pooling_kernel_size: pool, .. } = self.config;
        let places = patches::places(picture, patch_size, pool);
        let mut strips: Vec<_> =
            places.chunks(strip_size(pool)).map(|places| self.embed(b, picture, places)).collect();
        self.tower.run(b, &mut strips, on_progress)?;

        let mut tokens = Vec::new();
        for strip in strips {
            let mut x = b.map(&b.mean_rows(&strip.x, pool * pool), Unary::Scale((hidden_size as f32).sqrt()));
            if let Some([shift, factor]) = &self.standardize {
                x = b.mul(&b.add(&x, shift), factor);
            }
            tokens.extend(self.projection.read(b, &x)?);
        }
        Ok(tokens)
    }
}

impl<B: Backend> VisionTower<B> {
    fn embed(&self, b: &B, picture: &Pixels, places: &[Place]) -> Strip<B, B::Rotation> {
        let VisionTowerConfig { hidden_size, patch_size, head_dim, position_embedding_size, .. } =
            self.config;
        let pixels = patches::pixels(picture, patch_size, places, |level, _| 2.0 * level - 1.0);
        let x = b.matmul(&b.upload(&pixels, pixels.len() / places.len()), &self.patch_projection);
        let position = |axis: usize| {
            b.upload(
                &self.positions.rows(places.iter().map(|place| axis * position_embedding_size + place[axis])),
                hidden_size,
            )
        };
        // Half of each head turns with the column, and half with the row.
        let [columns, rows] =
            [0, 1].map(|axis| places.iter().map(|place| place[axis] as u32).collect::<Vec<_>>());
        let frequencies = rope_frequencies(self.config.rope_parameters.rope_theta, head_dim / 4);
        Strip {
            x: b.add(&x, &b.add(&position(0), &position(1))),
            places: b.rotation(&frequencies, &[&columns, &rows]),
        }
    }

    pub fn load(model: &Loader<B>, config: &VisionTowerConfig, text_hidden: usize) -> Result<Self> {
        let (at, hidden) = (model.at("vision_tower"), config.hidden_size);
        let embedder = at.at("patch_embedder");
        let layer = |index| Layer::load(&at.at(format!("encoder.layers.{index}")), config);
        let standardize =
            || Ok([at.scaled_vector("std_bias", hidden, -1.0)?, at.vector("std_scale", hidden)?]);
        Ok(Self {
            config: config.clone(),
            patch_projection: embedder.weight(
                "input_proj",
                [hidden, 3 * config.patch_size.pow(2)],
                MinBits::Stored,
            )?,
            positions: embedder
                .table("position_embedding_table", &[2, config.position_embedding_size, hidden])?,
            tower: Tower {
                layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
                kv_heads: config.num_key_value_heads,
                head_dim: config.head_dim,
                score_scale: 1.0,
            },
            standardize: config.standardize.then::<Result<_>, _>(standardize).transpose()?,
            projection: Projection::load(
                &model.at("embed_vision"),
                [text_hidden, hidden],
                config.rms_norm_eps,
            )?,
        })
    }
}

struct Layer<B: Backend> {
    input_norm: Norm<B>,
    qkv: [Clipped<B>; 3],
    head_norms: HeadNorms<B>,
    output: Clipped<B>,
    post_attention_norm: Norm<B>,
    pre_feedforward_norm: Norm<B>,
    gate: Clipped<B>,
    up: Clipped<B>,
    down: Clipped<B>,
    activation: Activation,
    post_feedforward_norm: Norm<B>,
}

impl<B: Backend> TowerLayer<B> for Layer<B> {
    type Places = B::Rotation;

    fn queries(&self, b: &B, strip: &Strip<B, B::Rotation>, write: CacheWrite<B>) -> B::Matrix {
        let normed = b.norm(&strip.x, &self.input_norm);
        let qkv = self.qkv.each_ref().map(|projection| projection.forward(b, &normed));
        b.prepare_attention(qkv.each_ref(), &self.head_norms, &strip.places, &mut [write])
    }

    fn finish(&self, b: &B, x: &B::Matrix, attended: &B::Matrix) -> B::Matrix {
        let x = b.add_normed(x, &self.output.forward(b, attended), &self.post_attention_norm, 1.0);
        let normed = b.norm(&x, &self.pre_feedforward_norm);
        let gate = b.map(&self.gate.forward(b, &normed), Unary::Activate(self.activation));
        let fed = self.down.forward(b, &b.mul(&gate, &self.up.forward(b, &normed)));
        b.add_normed(&x, &fed, &self.post_feedforward_norm, 1.0)
    }
}

impl<B: Backend> Layer<B> {
    fn load(at: &Loader<B>, config: &VisionTowerConfig) -> Result<Self> {
        let VisionTowerConfig {
            hidden_size: hidden,
            intermediate_size: wide,
            head_dim,
            rms_norm_eps: eps,
            ..
        } = *config;
        let [queries, keys] =
            [config.num_attention_heads, config.num_key_value_heads].map(|heads| heads * head_dim);
        let linear = |name, shape| Clipped::load(&at.at(name), shape, config.use_clipped_linears);
        Ok(Self {
            input_norm: at.rms_norm("input_layernorm", hidden, eps)?,
            qkv: [
                linear("self_attn.q_proj", [queries, hidden])?,
                linear("self_attn.k_proj", [keys, hidden])?,
                linear("self_attn.v_proj", [keys, hidden])?,
            ],
            head_norms: HeadNorms {
                query: at.rms_norm("self_attn.q_norm", head_dim, eps)?,
                key: at.rms_norm("self_attn.k_norm", head_dim, eps)?,
                value: weightless_norm(head_dim, eps),
            },
            output: linear("self_attn.o_proj", [hidden, queries])?,
            post_attention_norm: at.rms_norm("post_attention_layernorm", hidden, eps)?,
            pre_feedforward_norm: at.rms_norm("pre_feedforward_layernorm", hidden, eps)?,
            gate: linear("mlp.gate_proj", [wide, hidden])?,
            up: linear("mlp.up_proj", [wide, hidden])?,
            down: linear("mlp.down_proj", [hidden, wide])?,
            activation: config.hidden_activation.into(),
            post_feedforward_norm: at.rms_norm("post_feedforward_layernorm", hidden, eps)?,
        })
    }
}
