//! How many tokens to draft, from how often drafts are right and what they cost on this device.

use std::time::Duration;

/// With the token before them, eight rows.
pub(super) const MAX_DEPTH: usize = 7;
pub(super) const MAX_MATCH_LEN: usize = 8;

/// What each drafted token is first taken to add to the time of a plain step.
const INITIAL_COST: f32 = 0.25;

/// A draft costs no more than this, however slow one step was.
const MAX_COST: f32 = 1.5;

/// How far each plain step moves the cost back to [`INITIAL_COST`].
const COST_DECAY: f32 = 0.002;

/// The acceptance rates that are assumed at first: of the longest match of lookup, and of an assistant.
const INITIAL_LOOKUP_ACCEPTANCE: f32 = 0.9;
const INITIAL_ASSISTANT_ACCEPTANCE: f32 = 0.7;

/// How far one measurement moves an estimate.
const LEARNING_RATE: f32 = 0.1;

/// Once in this many rounds, a plain step is timed, and an assistant that does not pay gets another try.
const ROUNDS_BETWEEN_PROBES: usize = 64;
const PROBE_DEPTH: usize = 3;

#[derive(Default)]
pub(super) struct Proposal {
    /// Those past `depth` were not run, but still show whether they would have been right.
    pub ids: Vec<u32>,
    pub depth: usize,
    /// How many tokens before the first have matched.
    pub match_len: usize,
}

pub(super) struct DraftController {
    /// The chance that a draft is right, by how many tokens before it have matched.
    acceptance: [f32; MAX_MATCH_LEN + 1],
    plain_seconds: Option<f32>,
    cost: f32,
    rounds: usize,
}

impl DraftController {
    pub fn for_lookup() -> Self {
        Self::new(std::array::from_fn(|match_len| {
            INITIAL_LOOKUP_ACCEPTANCE * match_len as f32 / MAX_MATCH_LEN as f32
        }))
    }

    pub fn for_assistant() -> Self {
        Self::new([INITIAL_ASSISTANT_ACCEPTANCE; MAX_MATCH_LEN + 1])
    }

    fn new(acceptance: [f32; MAX_MATCH_LEN + 1]) -> Self {
        Self { acceptance, plain_seconds: None, cost: INITIAL_COST, rounds: 0 }
    }

    /// The depth, up to `max_depth`, that promises the most tokens a second. It is 0 where none pays.
    pub fn depth(&self, match_len: usize, max_depth: usize) -> usize {
        if self.plain_seconds.is_none() || self.rounds.is_multiple_of(ROUNDS_BETWEEN_PROBES) {
            return 0;
        }
        let (mut chance, mut tokens) = (1.0, 1.0);
        let (mut best_speed, mut best_depth) = (1.0, 0);
        for depth in 1..=max_depth.min(MAX_DEPTH) {
            chance *= self.acceptance[MAX_MATCH_LEN.min(match_len + depth - 1)];
            tokens += chance;
            let speed = tokens / (1.0 + self.cost * depth as f32);
            if speed > best_speed {
                (best_speed, best_depth) = (speed, depth);
            }
        }
        best_depth
    }

    /// An assistant's drafts are not free to check, so it has to be tried now and then.
    pub fn depth_for_assistant(&self, is_first_round: bool) -> usize {
        let is_probe = is_first_round || self.rounds % ROUNDS_BETWEEN_PROBES == ROUNDS_BETWEEN_PROBES / 2;
        self.depth(0, MAX_DEPTH).max(if is_probe { PROBE_DEPTH } else { 0 })
    }

    /// `chosen` are the tokens that the round gave.
    pub fn observe(&mut self, proposal: &Proposal, chosen: &[u32], time: Duration) {
        let approach = |estimate: &mut f32, seen: f32, rate: f32| *estimate += rate * (seen - *estimate);
        self.rounds += 1;
        for (at, (drafted, chosen)) in proposal.ids.iter().zip(chosen).enumerate() {
            let chance = &mut self.acceptance[MAX_MATCH_LEN.min(proposal.match_len + at)];
            approach(chance, f32::from(drafted == chosen), LEARNING_RATE);
        }
        let seconds = time.as_secs_f32();
        if proposal.depth == 0 {
            approach(self.plain_seconds.get_or_insert(seconds), seconds, 2.0 * LEARNING_RATE);
            // A cost that was measured at a bad moment must not rule drafts out for good.
            approach(&mut self.cost, INITIAL_COST, COST_DECAY);
        } else if let Some(plain) = self.plain_seconds {
            let cost = (seconds / plain - 1.0) / proposal.depth as f32;
            approach(&mut self.cost, cost.clamp(0.0, MAX_COST), LEARNING_RATE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean depth of the last 200 of 400 rounds, where drafts are right or not and each adds `cost`.
    fn steady_depth(is_right: bool, cost: f32) -> f32 {
        let mut draft_controller = DraftController::for_assistant();
        let depths = (0..400).map(|round| {
            let depth = draft_controller.depth_for_assistant(round == 0);
            let chosen = if is_right { vec![1; depth + 1] } else { vec![2] };
            let time = Duration::from_secs_f32(0.1 * (1.0 + cost * depth as f32));
            draft_controller.observe(&Proposal { ids: vec![1; depth], depth, match_len: 0 }, &chosen, time);
            depth
        });
        depths.collect::<Vec<_>>()[200..].iter().sum::<usize>() as f32 / 200.0
    }

    #[test]
    fn depth_follows_what_pays() {
        assert!(steady_depth(true, 0.1) > 6.5);
        assert!(steady_depth(false, 0.1) < 0.2);
        assert!(steady_depth(true, 1.4) < 0.5);
    }
}
