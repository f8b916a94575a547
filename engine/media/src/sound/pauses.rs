//! Splits a long recording where nobody is speaking.

use std::ops::Range;

use super::Sound;

/// Loudness is known, and cuts are tried, every 10 ms.
const STEP: usize = Sound::RATE as usize / 100;

/// Loudness is summed over this many steps on each side of a cut, which is longer than a gap inside a word.
const REACH: usize = 15;

/// A step's energy at 80 dB below full scale, which is quieter than any microphone.
const SILENCE: f32 = 1e-8 * STEP as f32;

/// A sound's energy over time.
#[derive(Default)]
pub(super) struct Loudness {
    steps: Vec<f32>,
    samples: usize,
}

impl Loudness {
    pub fn samples(&self) -> usize {
        self.samples
    }

    pub fn memory_bytes(&self) -> usize {
        self.steps.capacity() * size_of::<f32>()
    }

    pub fn extend(&mut self, samples: &[f32]) {
        self.steps.resize((self.samples + samples.len()).div_ceil(STEP), 0.0);
        for sample in samples {
            self.steps[self.samples / STEP] += sample * sample;
            self.samples += 1;
        }
    }

    pub fn is_silent(&self, range: Range<usize>) -> bool {
        self.steps[range.start / STEP..range.end.div_ceil(STEP)].iter().all(|&energy| energy < SILENCE)
    }

    /// Consecutive pieces that cover the sound. If there are several, each is between a quarter of
    /// `max_samples` and all of it.
    pub fn split(&self, max_samples: usize) -> Vec<Range<usize>> {
        let longest = max_samples.max(1);
        let mut pieces = Vec::new();
        let mut start = 0;
        while self.samples - start > longest {
            let earliest = start + longest.div_ceil(2);
            let latest = (start + longest).min(self.samples - longest.div_ceil(4));
            let cut = self.quietest(earliest, latest);
            pieces.push(start..cut);
            start = cut;
        }
        pieces.push(start..self.samples);
        pieces
    }

    /// The latest of the quietest points.
    fn quietest(&self, earliest: usize, latest: usize) -> usize {
        let loudness = |step: usize| {
            let around = &self.steps[step.saturating_sub(REACH)..self.steps.len().min(step + REACH)];
            around.iter().sum::<f32>() / around.len() as f32
        };
        let cuts = (earliest..=latest).rev().step_by(STEP).map(|cut| (cut, loudness(cut / STEP)));
        cuts.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(latest, |(cut, _)| cut)
    }
}
