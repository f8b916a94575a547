//! How many tokens to draft, from how often drafts are right and what they cost on this device.

use std::time::Duration;

/// With the token before them, eight rows.
pub(super) const MOST_DEPTH: usize = 7;
pub(super) const MOST_EVIDENCE: usize = 8;

/// What each drafted token is first taken to add to the time of a plain step.
const FIRST_COST: f32 = 0.25;

/// How far one measurement moves an estimate.
const LEARNING_RATE: f32 = 0.1;

/// Once in this many rounds, a plain step is timed, and an assistant that does not pay gets another try.
const ROUNDS_BETWEEN_PROBES: usize = 64;
const PROBE_DEPTH: usize = 3;

#[derive(Default)]
pub(super) struct Guess {
    /// Those past `depth` were not run, but still show whether they would have been right.
    pub ids: Vec<u32>,
    pub depth: usize,
    /// How many tokens before the first have matched.
    pub evidence: usize,
}

pub(super) struct Pacer {
    /// The chance that a draft is right, by how many tokens before it have matched.
    chances: [f32; MOST_EVIDENCE + 1],
    plain_seconds: Option<f32>,
    cost: f32,
    rounds: usize,
}

impl Pacer {
    pub fn for_lookup() -> Self {
        Self::new(std::array::from_fn(|evidence| 0.9 * evidence as f32 / MOST_EVIDENCE as f32))
    }

    pub fn for_assistant() -> Self {
        Self::new([0.7; MOST_EVIDENCE + 1])
    }

    fn new(chances: [f32; MOST_EVIDENCE + 1]) -> Self {
        Self { chances, plain_seconds: None, cost: FIRST_COST, rounds: 0 }
    }

    /// The depth, up to `most`, that promises the most tokens a second. It is 0 where none pays.
    pub fn depth(&self, evidence: usize, most: usize) -> usize {
        if self.plain_seconds.is_none() || self.rounds.is_multiple_of(ROUNDS_BETWEEN_PROBES) {
            return 0;
        }
        let (mut chance, mut tokens, mut best) = (1.0, 1.0, (1.0, 0));
        for depth in 1..=most.min(MOST_DEPTH) {
            chance *= self.chances[MOST_EVIDENCE.min(evidence + depth - 1)];
            tokens += chance;
            let speed = tokens / (1.0 + self.cost * depth as f32);
            if speed > best.0 {
                best = (speed, depth);
            }
        }
        best.1
    }

    /// An assistant's guesses are not free to check, so it has to be tried now and then.
    pub fn depth_for_assistant(&self, is_first_round: bool) -> usize {
        let is_probe = is_first_round || self.rounds % ROUNDS_BETWEEN_PROBES == ROUNDS_BETWEEN_PROBES / 2;
        self.depth(0, MOST_DEPTH).max(if is_probe { PROBE_DEPTH } else { 0 })
    }

    /// `chosen` are the tokens that the round gave.
    pub fn learn(&mut self, guess: &Guess, chosen: &[u32], time: Duration) {
        let approach = |estimate: &mut f32, seen: f32, rate: f32| *estimate += rate * (seen - *estimate);
        self.rounds += 1;
        for (at, (guessed, chosen)) in guess.ids.iter().zip(chosen).enumerate() {
            let chance = &mut self.chances[MOST_EVIDENCE.min(guess.evidence + at)];
            approach(chance, f32::from(guessed == chosen), LEARNING_RATE);
        }
        let seconds = time.as_secs_f32();
        if guess.depth == 0 {
            approach(self.plain_seconds.get_or_insert(seconds), seconds, 2.0 * LEARNING_RATE);
            // A cost that was measured at a bad moment must not rule drafts out for good.
            approach(&mut self.cost, FIRST_COST, 0.002);
        } else if let Some(plain) = self.plain_seconds {
            let cost = (seconds / plain - 1.0) / guess.depth as f32;
            approach(&mut self.cost, cost.clamp(0.0, 1.5), LEARNING_RATE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean depth of the last 200 of 400 rounds, where drafts are right or not and each adds `cost`.
    fn settled_depth(is_right: bool, cost: f32) -> f32 {
        let mut pacer = Pacer::for_assistant();
        let depths = (0..400).map(|round| {
            let depth = pacer.depth_for_assistant(round == 0);
            let chosen = if is_right { vec![1; depth + 1] } else { vec![2] };
            let time = Duration::from_secs_f32(0.1 * (1.0 + cost * depth as f32));
            pacer.learn(&Guess { ids: vec![1; depth], depth, evidence: 0 }, &chosen, time);
            depth
        });
        depths.collect::<Vec<_>>()[200..].iter().sum::<usize>() as f32 / 200.0
    }

    #[test]
    fn depth_follows_what_pays() {
        assert!(settled_depth(true, 0.1) > 6.5);
        assert!(settled_depth(false, 0.1) < 0.2);
        assert!(settled_depth(true, 1.4) < 0.5);
    }
}
