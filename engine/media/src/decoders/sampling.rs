//! Which frames of a video or an animation the model is shown.

use super::{Chunk, Sink};
use crate::error::Cause;

/// As many as the models that watch video were published with.
pub(super) const MAX_FRAMES: usize = 32;

/// A screen that stands still is shown again after so many moments, so that the model sees that it stayed.
const STILL_MOMENTS: usize = 4;

/// A frame, and a time at which it is on screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Sample {
    pub index: usize,
    pub time: f64,
}

/// Frames that are spread over time, in order. A short clip gives all that it has.
pub(super) fn choose(times: &[f64], end: f64) -> Vec<Sample> {
    let at_its_start = |index: usize| Sample { index, time: times[index] };
    if times.len() <= MAX_FRAMES {
        return (0..times.len()).map(at_its_start).collect();
    }
    let (first, last) = (times[0], times[times.len() - 1]);
    let step = (end.max(last) - first) / MAX_FRAMES as f64;
    let moment = |slot: usize| first + slot as f64 * step;
    // At a constant rate this is as transformers takes them, which no rounding of the times may change.
    let by_number: Vec<_> =
        (0..MAX_FRAMES).map(|slot| at_its_start(slot * times.len() / MAX_FRAMES)).collect();
    if by_number.iter().enumerate().all(|(slot, sample)| (sample.time - moment(slot)).abs() <= step) {
        return by_number;
    }

    let (mut chosen, mut last_slot) = (Vec::<Sample>::new(), 0);
    for slot in 0..MAX_FRAMES {
        let index = times.partition_point(|&time| time <= moment(slot)).saturating_sub(1);
        if chosen.last().is_none_or(|before| before.index != index) {
            chosen.push(at_its_start(index));
            last_slot = slot;
        } else if slot - last_slot == STILL_MOMENTS {
            chosen.push(Sample { index, time: moment(slot) });
            last_slot = slot;
        }
    }
    // The moments that a still screen did not take leave room for other frames.
    while chosen.len() < MAX_FRAMES {
        let Some(index) = loneliest(times, &chosen) else { break };
        chosen.insert(chosen.partition_point(|other| other.index < index), at_its_start(index));
    }
    chosen
}

/// The frame that is furthest in time from all that are chosen.
fn loneliest(times: &[f64], chosen: &[Sample]) -> Option<usize> {
    let distance = |index: usize| {
        let next = chosen.partition_point(|other| other.index < index);
        let neighbours = &chosen[next.saturating_sub(1)..chosen.len().min(next + 1)];
        neighbours.iter().map(|other| (times[other.index] - times[index]).abs()).fold(f64::INFINITY, f64::min)
    };
    let distances = (0..times.len()).map(|index| (index, distance(index)));
    distances
        .filter(|&(_, distance)| distance > 0.0)
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(index, _)| index)
}

/// The frames to decode, each once.
pub(super) fn indices(samples: &[Sample]) -> Vec<usize> {
    let mut indices: Vec<_> = samples.iter().map(|sample| sample.index).collect();
    indices.dedup();
    indices
}

pub(super) fn note_left_out(shown: usize, total: usize, sink: Sink) -> Result<(), Cause> {
    if shown < total {
        sink(Chunk::Note(format!("{shown} of its {total} frames are shown, spread over its length.")))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::tests::seeded;

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn a_constant_rate_is_sampled_by_number(total in 33usize..3000, rate in 1.0..120.0_f64) {
            // Matroska rounds its times to milliseconds.
            let time = |index: usize| (index as f64 / rate * 1000.0).round() / 1000.0;
            let times: Vec<_> = (0..total).map(time).collect();
            let expected: Vec<_> = (0..32).map(|slot| slot * total / 32).collect();
            prop_assert_eq!(indices(&choose(&times, time(total))), expected);
        }

        #[test]
        fn no_frame_and_no_moment_is_far_from_one_that_is_shown(
            delays in prop::collection::vec(prop_oneof![20 => Just(0.02), 1 => 0.5..20.0_f64], 33..400),
        ) {
            let times: Vec<f64> = (0..delays.len()).map(|index| delays[..index].iter().sum()).collect();
            let end: f64 = delays.iter().sum();
            let chosen = choose(&times, end);
            prop_assert!(chosen.len() == 32 && chosen[0].index == 0 && chosen.is_sorted_by(|a, b| a.time < b.time));
            for time in &times {
                prop_assert!(chosen.iter().any(|sample| (sample.time - time).abs() <= end / 16.0));
            }
            prop_assert!(chosen.windows(2).all(|pair| pair[1].time - pair[0].time <= end / 6.0));
        }
    }
}
