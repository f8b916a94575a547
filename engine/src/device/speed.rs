//! Times devices, since a weak GPU is slower than the CPU, and slow cores can hold fast ones up.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use bezel_backend::{Backend, Weights};

use crate::disk;
use crate::error::Result;

/// A typical turn reads this many tokens at once, and writes as many one at a time.
const TOKENS: usize = 128;

/// A GPU takes this long to raise its clocks. The best run counts.
const MIN_TIME: Duration = Duration::from_millis(200);
const MIN_RUNS: usize = 2;

/// Prefill is bound by arithmetic and not by memory, so one copy of the weights in this many is enough to time it.
const PREFILL_DIVISOR: usize = 8;

/// Products with 4-bit weights, which are most of a model's work.
pub(super) struct Microbenchmark {
    weights: Weights,
    copies: usize,
}

impl Microbenchmark {
    /// 150 MB of weights, which no CPU's cache holds.
    pub fn full_size() -> Self {
        Self::new(2048, 64)
    }

    pub fn new(width: usize, copies: usize) -> Self {
        Self { weights: Weights::from_f32(&ripple(width * width), width).to_4_bits(), copies }
    }

    /// The seconds that a turn would take, were its model one of the weights.
    pub fn seconds_on<B: Backend>(&self, b: &B) -> Result<f64> {
        Ok(self.prefill_seconds(b)? + self.decode_seconds(b)?)
    }

    pub fn prefill_seconds<B: Backend>(&self, b: &B) -> Result<f64> {
        self.seconds_per_product(b, self.copies.div_ceil(PREFILL_DIVISOR), TOKENS)
    }

    pub fn decode_seconds<B: Backend>(&self, b: &B) -> Result<f64> {
        Ok(TOKENS as f64 * self.seconds_per_product(b, self.copies, 1)?)
    }

    fn seconds_per_product<B: Backend>(&self, b: &B, copies: usize, rows: usize) -> Result<f64> {
        let weights = (0..copies).map(|_| b.load_weight(std::slice::from_ref(&self.weights)));
        let weights = weights.collect::<Result<Vec<_>, _>>()?;
        let x = b.upload(&ripple(rows * self.weights.cols()), self.weights.cols());
        let run = || -> Result<Duration> {
            let started = Instant::now();
            let products: Vec<_> = weights.iter().map(|weight| b.matmul(&x, weight)).collect();
            products.iter().try_for_each(|product| b.wait(product))?;
            Ok(started.elapsed())
        };
        // The first compiles the kernel.
        run()?;
        let (started, mut runs, mut best) = (Instant::now(), 0, Duration::MAX);
        while runs < MIN_RUNS || started.elapsed() < MIN_TIME {
            best = best.min(run()?);
            runs += 1;
        }
        Ok(best.as_secs_f64() / weights.len() as f64)
    }
}

fn ripple(count: usize) -> Vec<f32> {
    (0..count).map(|at| (at % 17) as f32 / 8.0 - 1.0).collect()
}

/// What `measure` gave when it was first run for `devices`.
pub(super) fn cached(
    cache_dir: Option<&Path>,
    devices: &str,
    measure: impl FnOnce() -> Result<f64>,
) -> Result<f64> {
    let Some(path) = cache_dir.map(|folder| super::record_path(folder, devices, "speed")) else {
        return measure();
    };
    let known = fs::read_to_string(&path).ok().and_then(|text| text.parse::<f64>().ok());
    if let Some(ratio) = known.filter(|ratio| ratio.is_finite() && *ratio > 0.0) {
        return Ok(ratio);
    }
    let ratio = measure()?;
    // A figure that cannot be kept is measured again next time.
    let _ = disk::replace(&path, |file| write!(file, "{ratio}"));
    Ok(ratio)
}

#[test]
fn a_figure_that_cannot_be_kept_is_measured_again() {
    let (folder, file) = (tempfile::tempdir().unwrap(), tempfile::NamedTempFile::new().unwrap());
    let twice = |cache_dir| [2.0, 3.0].map(|ratio| cached(Some(cache_dir), "devices", || Ok(ratio)).unwrap());
    assert_eq!([twice(folder.path()), twice(file.path())], [[2.0, 2.0], [2.0, 3.0]]);
}
