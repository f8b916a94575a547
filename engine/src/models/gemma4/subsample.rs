//! The front of the audio tower: two convolutions that quarter a spectrogram in time and frequency.

use std::ops::Range;

use bezel_backend::{Activation, Backend, Norm, NormKind, Shaped, Unary, Weights};

use super::config::AudioTowerConfig;
use crate::error::Result;
use crate::models::loader::{Loader, MinBits};
use crate::models::patches::channels_last;

/// Each convolution is 3 × 3, with a stride of 2 and a padding of 1.
const TAPS: usize = 9;

/// Thirty seconds at once would take matrices of over 100 MB.
const TOKENS_PER_STRIP: usize = 64;

pub(super) struct Subsampler<B: Backend> {
    bands: usize,
    stages: [Stage<B>; 2],
    projection: B::Weight,
}

/// Some of a picture of time by frequency, with a row of channels for each point.
struct Plane<B: Backend> {
    points: B::Matrix,
    times: Range<usize>,
    bands: usize,
}

impl<B: Backend> Subsampler<B> {
    /// One row for each token of `spectrogram`.
    pub fn forward(&self, b: &B, spectrogram: &[f32]) -> Result<B::Matrix> {
        let frames = spectrogram.len() / self.bands;
        let input = Plane { points: b.upload(spectrogram, 1), times: 0..frames, bands: self.bands };
        let halves = frames.div_ceil(2);
        let tokens = halves.div_ceil(2);
        let mut rows = Vec::new();
        for times in
            (0..tokens).step_by(TOKENS_PER_STRIP).map(|first| first..tokens.min(first + TOKENS_PER_STRIP))
        {
            let halved = self.stages[0].forward(
                b,
                &input,
                (2 * times.start).saturating_sub(1)..halves.min(2 * times.end),
            );
            let Plane { points, bands, .. } = self.stages[1].forward(b, &halved, times);
            let width = bands * points.cols();
            rows.extend(b.read(&b.matmul(&b.reshape(points, width), &self.projection))?);
        }
        Ok(b.upload(&rows, rows.len() / tokens))
    }

    pub fn load(at: &Loader<B>, config: &AudioTowerConfig, bands: usize) -> Result<Self> {
        let ([first, second], eps) = (config.subsampling_conv_channels, config.rms_norm_eps);
        Ok(Self {
            bands,
            stages: [
                Stage::load(&at.at("layer0"), [first, 1], eps)?,
                Stage::load(&at.at("layer1"), [second, first], eps)?,
            ],
            projection: at.weight(
                "input_proj_linear",
                [config.hidden_size, bands.div_ceil(4) * second],
                MinBits::Eight,
            )?,
        })
    }
}

struct Stage<B: Backend> {
    kernels: B::Weight,
    norm: Norm<B>,
}

impl<B: Backend> Stage<B> {
    /// The output at `times`. Whatever of their neighbourhood `input` lacks is padding.
    fn forward(&self, b: &B, input: &Plane<B>, times: Range<usize>) -> Plane<B> {
        let bands = input.bands.div_ceil(2);
        let neighbour = |time: usize, band: usize, tap: usize| {
            let time = (2 * time + tap / 3).checked_sub(1).filter(|time| input.times.contains(time))?;
            let band = (2 * band + tap % 3).checked_sub(1).filter(|&band| band < input.bands)?;
            Some(((time - input.times.start) * input.bands + band) as u32)
        };
        let points = times.clone().flat_map(|time| (0..bands).map(move |band| (time, band)));
        let neighbours: Vec<_> =
            points.flat_map(|(time, band)| (0..TAPS).map(move |tap| neighbour(time, band, tap))).collect();
        let patches = b.reshape(b.gather_rows(&input.points, &neighbours), TAPS * input.points.cols());
        let normed = b.norm(&b.matmul(&patches, &self.kernels), &self.norm);
        Plane { points: b.map(&normed, Unary::Activate(Activation::Relu)), times, bands }
    }

    fn load(at: &Loader<B>, [outputs, inputs]: [usize; 2], eps: f32) -> Result<Self> {
        let kernels = channels_last(&at.values("conv.weight", &[outputs, inputs, 3, 3])?, inputs, TAPS);
        Ok(Self {
            kernels: at.pack(Weights::from_f32(&kernels, TAPS * inputs))?,
            norm: at.norm(NormKind::Layer, "norm", outputs, eps)?,
        })
    }
}
