//! The audio tower of E2B and E4B, a conformer.

use std::f32::consts::{E, LN_2};

use bezel_backend::{Activation, Backend, LocalAttention, Norm, Unary};

use super::clipped::Clipped;
use super::config::{AudioTowerConfig, MelConfig};
use super::subsample::Subsampler;
use super::{Encoder, Projection, mel};
use crate::error::Result;
use crate::models::OnProgress;
use crate::models::layers::{Linear, split, weightless_norm};
use crate::models::loader::{Loader, MinBits};
use crate::models::patches::channels_last;

pub(super) struct AudioTower<B: Backend> {
    mel: MelConfig,
    subsampler: Subsampler<B>,
    layers: Vec<Layer<B>>,
    output: Linear<B>,
    projection: Projection<B>,
}

impl<B: Backend> Encoder<B, [f32]> for AudioTower<B> {
    fn encode(&self, b: &B, samples: &[f32], on_progress: OnProgress) -> Result<Vec<f32>> {
        let mut x = self.subsampler.forward(b, &mel::spectrogram(samples, &self.mel))?;
        for (done, layer) in self.layers.iter().enumerate() {
            on_progress(done, self.layers.len())?;
            x = layer.forward(b, &x);
            b.wait(&x)?;
        }
        self.projection.read(b, &self.output.forward(b, &x))
    }
}

impl<B: Backend> AudioTower<B> {
    pub fn load(
        model: &Loader<B>,
        config: &AudioTowerConfig,
        mel: &MelConfig,
        text_hidden: usize,
    ) -> Result<Self> {
        let (at, width) = (model.at("audio_tower"), config.output_proj_dims);
        let layer = |index| Layer::load(&at.at(format!("layers.{index}")), config);
        Ok(Self {
            mel: mel.clone(),
            subsampler: Subsampler::load(&at.at("subsample_conv_projection"), config, mel.feature_size)?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            output: Linear::load(&at, "output_proj", [width, config.hidden_size], MinBits::Eight)?,
            projection: Projection::load(
                &model.at("embed_audio"),
                [text_hidden, width],
                config.rms_norm_eps,
            )?,
        })
    }
}

struct Layer<B: Backend> {
    first: FeedForward<B>,
    pre_attention_norm: Norm<B>,
    attention: Attention<B>,
    post_attention_norm: Norm<B>,
    convolution: LightConvolution<B>,
    second: FeedForward<B>,
    output_norm: Norm<B>,
}

impl<B: Backend> Layer<B> {
    fn forward(&self, b: &B, x: &B::Matrix) -> B::Matrix {
        let x = self.first.forward(b, x);
        let attended = self.attention.forward(b, &b.norm(&x, &self.pre_attention_norm));
        let x = b.add_normed(&x, &attended, &self.post_attention_norm, 1.0);
        let x = b.add(&x, &self.convolution.forward(b, &x));
        b.norm(&self.second.forward(b, &x), &self.output_norm)
    }

    fn load(at: &Loader<B>, config: &AudioTowerConfig) -> Result<Self> {
        let norm = |name| at.rms_norm(name, config.hidden_size, config.rms_norm_eps);
        Ok(Self {
            first: FeedForward::load(&at.at("feed_forward1"), config)?,
            pre_attention_norm: norm("norm_pre_attn")?,
            attention: Attention::load(&at.at("self_attn"), config)?,
            post_attention_norm: norm("norm_post_attn")?,
            convolution: LightConvolution::load(&at.at("lconv1d"), config)?,
            second: FeedForward::load(&at.at("feed_forward2"), config)?,
            output_norm: norm("norm_out")?,
        })
    }
}

struct FeedForward<B: Backend> {
    pre_norm: Norm<B>,
    up: Clipped<B>,
    activation: Activation,
    down: Clipped<B>,
    /// Includes the weight with which the result is added.
    post_norm: Norm<B>,
}

impl<B: Backend> FeedForward<B> {
    fn forward(&self, b: &B, x: &B::Matrix) -> B::Matrix {
        let wide = b.map(&self.up.forward(b, &b.norm(x, &self.pre_norm)), Unary::Activate(self.activation));
        b.add_normed(x, &self.down.forward(b, &wide), &self.post_norm, 1.0)
    }

    fn load(at: &Loader<B>, config: &AudioTowerConfig) -> Result<Self> {
        let (hidden, eps) = (config.hidden_size, config.rms_norm_eps);
        let post_weight = at.scaled_vector("post_layer_norm.weight", hidden, config.residual_weight)?;
        Ok(Self {
            pre_norm: at.rms_norm("pre_layer_norm", hidden, eps)?,
            up: Clipped::load(&at.at("ffw_layer_1"), [4 * hidden, hidden], config.use_clipped_linears)?,
            activation: config.hidden_act.into(),
            down: Clipped::load(&at.at("ffw_layer_2"), [hidden, 4 * hidden], config.use_clipped_linears)?,
            post_norm: Norm { weight: Some(post_weight), ..weightless_norm(hidden, eps) },
        })
    }
}

struct Attention<B: Backend> {
    qkv: [Clipped<B>; 3],
    query_scales: B::Matrix,
    form: LocalAttention<B>,
    output: Clipped<B>,
}

impl<B: Backend> Attention<B> {
    fn forward(&self, b: &B, x: &B::Matrix) -> B::Matrix {
        let [q, k, v] = self.qkv.each_ref().map(|projection| projection.forward(b, x));
        self.output.forward(b, &b.local_attention([&b.mul(&q, &self.query_scales), &k, &v], &self.form))
    }

    fn load(at: &Loader<B>, config: &AudioTowerConfig) -> Result<Self> {
        let (b, hidden) = (at.backend, config.hidden_size);
        let head_dim = hidden / config.num_attention_heads;
        let linear = |name| Clipped::load(&at.at(name), [hidden, hidden], config.use_clipped_linears);

        // A score is q · (key_scale · k + relative), so the keys' scale can move to the other two.
        let key_scale = (1.0 + E).ln() / LN_2;
        let query_scale = key_scale / ((head_dim as f32).sqrt() * LN_2);
        let softplus = |x: f32| x.max(0.0) + (-x.abs()).exp().ln_1p();
        let per_dim = at.values("per_dim_scale", &[head_dim])?;
        let query_scales: Vec<f32> =
            per_dim.iter().cycle().take(hidden).map(|&x| query_scale * softplus(x)).collect();

        let distances = b.upload(&sinusoids(config.attention_context_left - 1, hidden), hidden);
        let relative_projection = at.weight("relative_k_proj", [hidden, hidden], MinBits::Stored)?;
        let relative_keys = b.map(&b.matmul(&distances, &relative_projection), Unary::Scale(1.0 / key_scale));
        b.wait(&relative_keys)?;
        Ok(Self {
            qkv: [linear("q_proj")?, linear("k_proj")?, linear("v_proj")?],
            query_scales: b.upload(&query_scales, hidden),
            form: LocalAttention { head_dim, relative_keys, cap: config.attention_logit_cap },
            output: linear("post")?,
        })
    }
}

/// For each distance, its sines and then its cosines, at time scales from 1 to 10,000.
fn sinusoids(distances: usize, width: usize) -> Vec<f32> {
    let scales = width / 2;
    let value = |distance: usize, channel: usize| {
        let angle = distance as f32 * 1e4_f32.powf(-((channel % scales) as f32) / (scales - 1).max(1) as f32);
        if channel < scales { angle.sin() } else { angle.cos() }
    };
    (0..distances * width).map(|at| value(at / width, at % width)).collect()
}

struct LightConvolution<B: Backend> {
    pre_norm: Norm<B>,
    start: Clipped<B>,
    taps: B::Matrix,
    norm: Norm<B>,
    activation: Activation,
    end: Clipped<B>,
}

impl<B: Backend> LightConvolution<B> {
    fn forward(&self, b: &B, x: &B::Matrix) -> B::Matrix {
        let [value, gate] =
            split(b, &self.start.forward(b, &b.norm(x, &self.pre_norm)), [self.norm.width; 2]);
        let gated = b.mul(&value, &b.map(&gate, Unary::Activate(Activation::Sigmoid)));
        let normed = b.norm(&b.causal_conv(&gated, &self.taps), &self.norm);
        self.end.forward(b, &b.map(&normed, Unary::Activate(self.activation)))
    }

    fn load(at: &Loader<B>, config: &AudioTowerConfig) -> Result<Self> {
        let (hidden, eps, taps) = (config.hidden_size, config.rms_norm_eps, config.conv_kernel_size);
        let kernel = at.values("depthwise_conv1d.weight", &[hidden, 1, taps])?;
        Ok(Self {
            pre_norm: at.rms_norm("pre_layer_norm", hidden, eps)?,
            start: Clipped::load(&at.at("linear_start"), [2 * hidden, hidden], config.use_clipped_linears)?,
            taps: at.backend.upload(&channels_last(&kernel, hidden, taps), hidden),
            norm: at.rms_norm("conv_norm", hidden, eps)?,
            activation: config.hidden_act.into(),
            end: Clipped::load(&at.at("linear_end"), [hidden, hidden], config.use_clipped_linears)?,
        })
    }
}
