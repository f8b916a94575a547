#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod emulated_vnni;
mod int8;
mod invariance;
mod pool;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::env;

use bezel_backend::{Backend, Precision};
use proptest::test_runner::{Config, RngSeed};

use crate::simd::Isa;
use crate::{Cpu, Matrix};

bezel_backend::operation_suite!(best, |precision| Cpu::new(precision, Some(2)));
bezel_backend::operation_suite!(portable, |precision| Cpu::with_isa(Isa::Portable, precision, 1));

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    let cases = cases.div_ceil(env::var("PROPERTY_CASES_DIVISOR").map_or(1, |text| text.parse().unwrap()));
    Config { cases, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() }
}

fn every_mode() -> impl Iterator<Item = (Isa, Precision)> {
    Isa::detect().flat_map(|isa| [(isa, Precision::Exact), (isa, Precision::Fast)])
}

fn bits(cpu: &Cpu, x: &Matrix) -> Vec<u32> {
    cpu.read(x).unwrap().into_iter().map(f32::to_bits).collect()
}

/// A wrong product would only make the backend fall back, and the other tests pass.
#[test]
fn the_fastest_instruction_set_is_chosen() {
    let fastest = Isa::detect().next().unwrap().name().to_owned();
    assert_eq!(Isa::best().name(), env::var("EXPECTED_INSTRUCTION_SET").unwrap_or(fastest));
}
