//! The log-mel spectrogram that the audio tower listens to.

use std::f64::consts::TAU;

use bezel_media::Sound;
use realfft::RealFftPlanner;

use super::config::MelConfig;

/// One row of `feature_size` for each of [`MelConfig::frames`].
pub(super) fn spectrogram(samples: &[f32], config: &MelConfig) -> Vec<f32> {
    let MelConfig { frame_length, hop_length, fft_length, mel_floor, .. } = *config;
    let hann: Vec<f64> =
        (0..frame_length).map(|at| 0.5 - 0.5 * (TAU * at as f64 / frame_length as f64).cos()).collect();
    let triangles = triangles(config);
    let fft = RealFftPlanner::<f64>::new().plan_fft_forward(fft_length);
    let (mut frame, mut spectrum) = (fft.make_input_vec(), fft.make_output_vec());

    let mut features = Vec::new();
    for start in (0..config.frames(samples.len())).map(|index| index * hop_length) {
        frame.fill(0.0);
        for (at, (value, window)) in frame.iter_mut().zip(&hann).enumerate() {
            let sample = (start + at).checked_sub(frame_length / 2).and_then(|at| samples.get(at));
            *value = window * f64::from(sample.copied().unwrap_or(0.0));
        }
        fft.process(&mut frame, &mut spectrum).expect("the plan made both buffers");
        features.extend(triangles.iter().map(|triangle| {
            let magnitude: f64 = triangle.iter().map(|&(bin, weight)| weight * spectrum[bin].norm()).sum();
            (magnitude as f32 + mel_floor).ln()
        }));
    }
    features
}

/// The bins and weights of each filter: triangles of height 1, evenly spaced on the HTK mel scale.
fn triangles(config: &MelConfig) -> Vec<Vec<(usize, f64)>> {
    let [low, high] = [config.min_frequency, config.max_frequency].map(|hertz| (1.0 + hertz / 700.0).ln());
    let corner = |index: usize| {
        700.0 * ((low + (high - low) * index as f64 / (config.feature_size + 1) as f64).exp() - 1.0)
    };
    let triangle = |index: usize| {
        let [left, peak, right] = [index, index + 1, index + 2].map(corner);
        let weighted = (0..=config.fft_length / 2).map(|bin| {
            let hertz = bin as f64 * f64::from(Sound::RATE) / config.fft_length as f64;
            (bin, f64::min((hertz - left) / (peak - left), (right - hertz) / (right - peak)))
        });
        weighted.filter(|(_, weight)| *weight > 0.0).collect()
    };
    (0..config.feature_size).map(triangle).collect()
}
