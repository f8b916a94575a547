//! Whether the CPU's efficiency cores help, which differs between processors and between prefill and decode.

use std::path::Path;

use bezel_backend::Precision;
use bezel_cpu::{Cpu, Threads};

use super::speed::{self, Microbenchmark};
use crate::LoadOptions;
use crate::error::Result;

/// More cores must be this much faster to be worth their power.
const LEAST_GAIN: f64 = 1.05;

#[derive(Debug, Clone, Copy)]
enum Phase {
    Prefill,
    Decode,
}

pub(super) fn choose(options: &LoadOptions) -> Threads {
    let untimed = options.threads.map_or_else(Threads::of_this_machine, Threads::from);
    match &options.cache_dir {
        Some(cache_dir) => {
            time(untimed, cache_dir, |phase, threads| seconds(&Microbenchmark::full_size(), phase, threads))
        }
        // Timing them at every start would cost more than it saves.
        None => untimed,
    }
}

/// Gives each phase the better of the two numbers in `untimed`.
fn time(untimed: Threads, cache_dir: &Path, seconds: impl Fn(Phase, usize) -> Result<f64>) -> Threads {
    let (few, many) = (untimed.decode, untimed.prefill);
    if few == many {
        return untimed;
    }
    let better = |phase| {
        let subject = format!("{phase:?} on {many} threads against {few}");
        let gain =
            speed::cached(Some(cache_dir), &subject, || Ok(seconds(phase, few)? / seconds(phase, many)?));
        if gain.is_ok_and(|gain| gain >= LEAST_GAIN) { many } else { few }
    };
    Threads { prefill: better(Phase::Prefill), decode: better(Phase::Decode) }
}

fn seconds(trial: &Microbenchmark, phase: Phase, threads: usize) -> Result<f64> {
    let cpu = Cpu::new(Precision::Fast, Some(threads));
    match phase {
        Phase::Prefill => trial.prefill_seconds(&cpu),
        Phase::Decode => trial.decode_seconds(&cpu),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LAPTOP: Threads = Threads { prefill: 10, decode: 2 };

    #[test]
    fn each_phase_is_timed_once_and_takes_more_cores_only_for_a_gain() {
        let folder = tempfile::tempdir().unwrap();
        let first = time(LAPTOP, folder.path(), |phase, threads| match (phase, threads) {
            (_, 2) => Ok(1.0),
            (Phase::Prefill, _) => Ok(0.99),
            (Phase::Decode, _) => Ok(0.5),
        });
        assert_eq!(first, Threads { prefill: 2, decode: 10 });
        assert_eq!(time(LAPTOP, folder.path(), |_, _| panic!("it is remembered")), first);
    }

    #[test]
    fn cores_of_one_kind_are_not_timed() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(
            time(Threads::from(8), folder.path(), |_, _| panic!("there is no choice")),
            Threads::from(8)
        );
    }

    #[test]
    fn real_timings_are_kept_for_both_phases() {
        let (folder, trial) = (tempfile::tempdir().unwrap(), Microbenchmark::new(64, 2));
        time(Threads { prefill: 2, decode: 1 }, folder.path(), |phase, threads| {
            seconds(&trial, phase, threads)
        });
        assert_eq!(folder.path().join("devices").read_dir().unwrap().count(), 2);
    }
}
