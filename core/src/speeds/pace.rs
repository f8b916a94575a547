//! How long one answer has left to wait, from its own progress or else from earlier ones'.

use std::time::Instant;

use bezel_engine::Stage;

use super::{Measure, Speed, Work};

/// Until a wait has lasted this long, earlier ones say more about it than it does itself.
const SECONDS_TO_TRUST: f64 = 3.0;
/// A shorter prompt does not fill a device, and would make it seem slow.
const FEWEST_TO_REMEMBER: f64 = 128.0;

#[derive(Default)]
pub(crate) struct Pace {
    known: Speed,
    transcribing: Option<Run>,
    /// Of the attachment that is being encoded.
    encoding: Option<Run>,
    reading: Option<Run>,
    has_encoded: bool,
}

/// The progress of one stage, since it was first reported.
#[derive(Clone, Copy)]
struct Run {
    began: Instant,
    done_at_first: usize,
    done: usize,
    total: usize,
    measure: Measure,
}

impl Run {
    fn reach(&mut self, done: usize, now: Instant) {
        self.done = done;
        let seconds = (now - self.began).as_secs_f64();
        self.measure = Measure { amount: (done - self.done_at_first) as f64, seconds };
    }
}

impl Pace {
    pub fn new(known: Speed) -> Self {
        Self { known, ..Self::default() }
    }

    /// Gives the seconds that are left, if there is a new estimate.
    pub fn advance(&mut self, stage: Stage, done: usize, total: usize, now: Instant) -> Option<u32> {
        self.has_encoded |= stage == Stage::Encoding;
        let is_reading_foretold = self.reading.is_some_and(|run| run.measure.amount > 0.0);
        let reading = self.kind_of_reading();
        let (slot, work) = match stage {
            Stage::Transcribing => (&mut self.transcribing, Some(Work::Transcribing)),
            Stage::Reading => (&mut self.reading, Some(reading)),
            // The estimate for the whole prompt covers this attachment too.
            Stage::Encoding if is_reading_foretold => return None,
            Stage::Encoding => (&mut self.encoding, None),
            // The model is moving to another device.
            _ => {
                *self = Self::default();
                return None;
            }
        };
        slot.take_if(|run| done < run.done || total != run.total);
        let first = Run { began: now, done_at_first: done, done, total, measure: Measure::default() };
        let run = slot.get_or_insert(first);
        run.reach(done, now);

        let left = total.saturating_sub(done) as f64;
        let own = run.measure.seconds_for(left).filter(|_| run.measure.seconds >= SECONDS_TO_TRUST);
        own.or_else(|| self.known.seconds_for(work?, left)).map(|seconds| seconds.round() as u32)
    }

    /// The answer has begun, so all of the prompt has been read.
    pub fn finish(&mut self, now: Instant) {
        if let Some(run) = self.reading.as_mut().filter(|run| run.done < run.total) {
            run.reach(run.total, now);
        }
    }

    /// What is worth remembering.
    pub fn measured(&self) -> Vec<(Work, Measure)> {
        let runs = [(Work::Transcribing, self.transcribing), (self.kind_of_reading(), self.reading)];
        let measures = runs.into_iter().filter_map(|(work, run)| Some((work, run?.measure)));
        measures.filter(|(_, measure)| measure.amount >= FEWEST_TO_REMEMBER).collect()
    }

    fn kind_of_reading(&self) -> Work {
        if self.has_encoded { Work::Media } else { Work::Text }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Each step is a stage, how much of what is done, and at which second.
    fn estimates(pace: &mut Pace, began: Instant, steps: &[(Stage, usize, usize, u64)]) -> Vec<Option<u32>> {
        let mut estimates = Vec::new();
        for &(stage, done, total, second) in steps {
            estimates.push(pace.advance(stage, done, total, began + Duration::from_secs(second)));
        }
        estimates
    }

    #[test]
    fn a_wait_is_foretold_by_earlier_ones_until_it_has_a_pace_of_its_own() {
        let (mut first, began) = (Pace::default(), Instant::now());
        let steps = [(Stage::Reading, 0, 1000, 0), (Stage::Reading, 500, 1000, 5)];
        assert_eq!(estimates(&mut first, began, &steps), [None, Some(5)]);
        first.finish(began + Duration::from_secs(10));
        first.finish(began + Duration::from_secs(99));

        let mut known = Speed::default();
        for (work, measure) in first.measured() {
            known.add(work, measure);
        }
        let steps =
            [(Stage::Reading, 0, 6000, 0), (Stage::Reading, 500, 6000, 1), (Stage::Reading, 1000, 6000, 20)];
        assert_eq!(estimates(&mut Pace::new(known), began, &steps), [Some(60), Some(55), Some(100)]);
    }

    #[test]
    fn pictures_count_towards_the_whole_prompt_and_are_remembered_apart() {
        let (mut pace, began) = (Pace::default(), Instant::now());
        let steps = [
            (Stage::Reading, 0, 900, 0),
            (Stage::Encoding, 0, 16, 0),
            (Stage::Encoding, 4, 16, 4),
            (Stage::Reading, 300, 900, 20),
            (Stage::Encoding, 8, 16, 28),
        ];
        assert_eq!(estimates(&mut pace, began, &steps), [None, None, Some(12), Some(40), None]);
        assert_eq!(pace.measured(), [(Work::Media, Measure { amount: 300.0, seconds: 20.0 })]);
    }

    #[test]
    fn neither_a_short_prompt_nor_a_device_that_failed_is_remembered() {
        let began = Instant::now();
        for last in [(Stage::Reading, 0, 20, 9), (Stage::Loading, 0, 1, 9)] {
            let mut pace = Pace::default();
            estimates(&mut pace, began, &[(Stage::Reading, 0, 900, 0), (Stage::Reading, 512, 900, 8), last]);
            pace.finish(began + Duration::from_secs(10));
            assert_eq!(pace.measured(), []);
        }
    }
}
