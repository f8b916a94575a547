//! Splits a long recording where nobody is speaking.

use std::ops::Range;

use super::Sound;

/// Cuts are tried every 10 ms.
const STEP: usize = Sound::RATE as usize / 100;

/// Loudness is summed over 150 ms on each side of a cut, which is longer than a gap inside a word.
const REACH: usize = 15 * STEP;

/// Consecutive pieces that cover `samples`. If there are several, each is between a quarter of
/// `max_samples` and all of it.
pub(super) fn split(samples: &[f32], max_samples: usize) -> Vec<Range<usize>> {
    let longest = max_samples.max(1);
    let mut pieces = Vec::new();
    let mut start = 0;
    while samples.len() - start > longest {
        let earliest = start + longest.div_ceil(2);
        let latest = (start + longest).min(samples.len() - longest.div_ceil(4));
        let cut = quietest(samples, earliest, latest);
        pieces.push(start..cut);
        start = cut;
    }
    pieces.push(start..samples.len());
    pieces
}

/// The latest of the quietest points.
fn quietest(samples: &[f32], earliest: usize, latest: usize) -> usize {
    let loudness = |cut: usize| {
        let around = &samples[cut.saturating_sub(REACH)..samples.len().min(cut + REACH)];
        around.iter().map(|sample| sample * sample).sum::<f32>() / around.len() as f32
    };
    let cuts = (earliest..=latest).rev().step_by(STEP).map(|cut| (cut, loudness(cut)));
    cuts.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(latest, |(cut, _)| cut)
}
