//! A SigLIP encoder, and the connector that makes a token of each square of its patches.

use bezel_backend::{Activation, Backend, CacheWrite, Unary, Weights};
use bezel_media::Pixels;

use super::config::{Config, VisionConfig};
use crate::error::Result;
use crate::models::OnProgress;
use crate::models::layers::{LayerNorm, Linear};
use crate::models::loader::{Loader, MinBits};
use crate::models::patches::{self, Place, channels_last};
use crate::models::table::Table;
use crate::models::tower::{Strip, Tower, TowerLayer, strip_size};

pub(super) struct Vision<B: Backend> {
    config: Config,
    patch_projection: Linear<B>,
    positions: Table,
    tower: Tower<Layer<B>>,
    final_norm: LayerNorm<B>,
    connector: B::Weight,
}

impl<B: Backend> Vision<B> {
    pub fn encode(&self, b: &B, tile: &Pixels, on_progress: OnProgress) -> Result<Vec<f32>> {
        let (vision, pool) = (&self.config.vision_config, self.config.scale_factor);
        let places = patches::places(tile, vision.patch_size, pool);
        let mut strips: Vec<_> =
            places.chunks(strip_size(pool)).map(|places| self.embed(b, tile, places)).collect();
        self.tower.run(b, &mut strips, on_progress)?;

        let mut tokens = Vec::new();
        for strip in strips {
            let squares = b.reshape(self.final_norm.forward(b, &strip.x), pool * pool * vision.hidden_size);
            tokens.extend(b.read(&b.matmul(&squares, &self.connector))?);
        }
        Ok(tokens)
    }

    fn embed(&self, b: &B, tile: &Pixels, places: &[Place]) -> Strip<B, ()> {
        let Config { vision_config: vision, image, .. } = &self.config;
        let standardize =
            |level, channel: usize| (level - image.image_mean[channel]) / image.image_std[channel];
        let pixels = patches::pixels(tile, vision.patch_size, places, standardize);
        let x = self.patch_projection.forward(b, &b.upload(&pixels, pixels.len() / places.len()));
        let across = vision.image_size / vision.patch_size;
        let positions = self.positions.rows(places.iter().map(|[x, y]| y * across + x));
        Strip { x: b.add(&x, &b.upload(&positions, vision.hidden_size)), places: () }
    }

    pub fn load(model: &Loader<B>, config: &Config) -> Result<Self> {
        let vision = &config.vision_config;
        let VisionConfig { hidden_size: hidden, patch_size: patch, num_attention_heads: heads, .. } = *vision;
        let at = model.at("vision_model");
        let kernels = at.values("embeddings.patch_embedding.weight", &[hidden, 3, patch, patch])?;
        let kernels = Weights::from_f32(&channels_last(&kernels, 3, patch * patch), 3 * patch * patch);
        let layer = |index| Layer::load(&at.at(format!("encoder.layers.{index}")), vision);
        let connector_shape =
            [config.text_config.hidden_size, hidden.saturating_mul(config.scale_factor.pow(2))];
        Ok(Self {
            config: config.clone(),
            patch_projection: Linear {
                weight: at.pack(kernels)?,
                bias: at.vector("embeddings.patch_embedding.bias", hidden)?,
            },
            positions: at.table(
                "embeddings.position_embedding.weight",
                &[(vision.image_size / patch).pow(2), hidden],
            )?,
            tower: Tower {
                layers: (0..vision.num_hidden_layers).map(layer).collect::<Result<_>>()?,
                kv_heads: heads,
                head_dim: hidden / heads,
                score_scale: ((hidden / heads) as f32).powf(-0.5),
            },
            final_norm: LayerNorm::load(&at, "post_layernorm", hidden, vision.layer_norm_eps)?,
            connector: model.weight("connector.modality_projection.proj", connector_shape, MinBits::Eight)?,
        })
    }
}

struct Layer<B: Backend> {
    attention_norm: LayerNorm<B>,
    qkv: [Linear<B>; 3],
    output: Linear<B>,
    mlp_norm: LayerNorm<B>,
    up: Linear<B>,
    activation: Activation,
    down: Linear<B>,
}

impl<B: Backend> TowerLayer<B> for Layer<B> {
    type Places = ();

    fn queries(&self, b: &B, strip: &Strip<B, ()>, write: CacheWrite<B>) -> B::Matrix {
        let normed = self.attention_norm.forward(b, &strip.x);
        let [q, k, v] = self.qkv.each_ref().map(|projection| projection.forward(b, &normed));
        b.write_cache(&k, &v, &mut [write]);
        q
    }

    fn finish(&self, b: &B, x: &B::Matrix, attended: &B::Matrix) -> B::Matrix {
        let x = b.add(x, &self.output.forward(b, attended));
        let wide =
            b.map(&self.up.forward(b, &self.mlp_norm.forward(b, &x)), Unary::Activate(self.activation));
        b.add(&x, &self.down.forward(b, &wide))
    }
}

impl<B: Backend> Layer<B> {
    fn load(at: &Loader<B>, config: &VisionConfig) -> Result<Self> {
        let VisionConfig { hidden_size: hidden, intermediate_size: wide, layer_norm_eps: eps, .. } = *config;
        let square = |name| Linear::load(&at.at("self_attn"), name, [hidden, hidden], MinBits::Eight);
        Ok(Self {
            attention_norm: LayerNorm::load(at, "layer_norm1", hidden, eps)?,
            qkv: [square("q_proj")?, square("k_proj")?, square("v_proj")?],
            output: square("out_proj")?,
            mlp_norm: LayerNorm::load(at, "layer_norm2", hidden, eps)?,
            up: Linear::load(at, "mlp.fc1", [wide, hidden], MinBits::Eight)?,
            activation: config.hidden_act.into(),
            down: Linear::load(at, "mlp.fc2", [hidden, wide], MinBits::Eight)?,
        })
    }
}
