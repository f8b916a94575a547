//! Catches a driver that computes wrongly and reports no error, by comparing small operations with the
//! CPU's. Between them they use every kernel that the model will, on rows of its own weights.

mod probe;
mod samples;

use bezel_backend::{Backend, Precision};
use bezel_cpu::Cpu;

use self::probe::{Outcome, Probe};
use self::samples::Samples;
use crate::error::{Error, Result};
use crate::runtime::LoadContext;

pub(crate) fn run<B: Backend>(backend: &B, loading: &LoadContext) -> Result<()> {
    let samples = Samples::of(loading);
    let expected = Probe::run(&Cpu::new(Precision::Exact, Some(1)), &samples)?;
    match Probe::run(backend, &samples)?.iter().zip(&expected).find(|(got, expected)| !agrees(got, expected))
    {
        Some((wrong, _)) => Err(Error::Device(format!("it computed {} wrongly in a self-test", wrong.name))),
        None => Ok(()),
    }
}

fn agrees(got: &Outcome, expected: &Outcome) -> bool {
    let allowed =
        expected.tolerance * expected.values.iter().fold(1e-6, |largest, value| value.abs().max(largest));
    // Weights that are not numbers are the file's fault, and are reported as such later.
    let is_near = |(got, expected): (&f32, &f32)| !expected.is_finite() || (got - expected).abs() <= allowed;
    got.values.len() == expected.values.len() && got.values.iter().zip(&expected.values).all(is_near)
}
