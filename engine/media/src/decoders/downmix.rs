//! Mixes channels down to one, without cancelling two that are out of phase.

/// How many frames the judgement looks back on: about half a second.
const MEMORY_FRAMES: f32 = 20_000.0;

/// Stereo is out of phase once its difference has this many times the energy of its sum. Wide music stays below.
const OUT_OF_PHASE: f32 = 4.0;

/// A miswired microphone or cable gives one channel upside down, and their mean is silence.
#[derive(Default)]
pub(super) struct Downmix {
    sum_energy: f32,
    difference_energy: f32,
    is_out_of_phase: bool,
}

impl Downmix {
    /// Replaces the next interleaved frames with their means.
    pub fn mix(&mut self, samples: &mut Vec<f32>, channels: usize) {
        if channels == 2 {
            self.bring_into_phase(samples.as_chunks_mut().0);
        }
        let frames = samples.len().checked_div(channels).unwrap_or(0);
        for frame in 0..frames {
            samples[frame] = samples[frame * channels..][..channels].iter().sum::<f32>() / channels as f32;
        }
        samples.truncate(frames);
    }

    fn bring_into_phase(&mut self, frames: &mut [[f32; 2]]) {
        let fading = (-(frames.len() as f32) / MEMORY_FRAMES).exp();
        self.sum_energy *= fading;
        self.difference_energy *= fading;
        for [left, right] in &*frames {
            self.sum_energy += (left + right) * (left + right);
            self.difference_energy += (left - right) * (left - right);
        }
        // Two thresholds, so that it does not flutter.
        let threshold = if self.is_out_of_phase { 1.0 } else { OUT_OF_PHASE };
        self.is_out_of_phase = self.difference_energy > threshold * self.sum_energy;
        if self.is_out_of_phase {
            for [_, right] in frames {
                *right = -*right;
            }
        }
    }
}
