//! The int8 kernels lose nothing but the rounding of their operands.

use bezel_backend::suite::{Operands, Storage};
use bezel_backend::{Backend, Precision, QuantizedRow, Weights};
use proptest::array::{uniform4, uniform8, uniform32};
use proptest::prelude::*;
use proptest::sample::select;

use super::seeded;
use crate::Cpu;
use crate::simd::Isa;
use crate::simd::dot::check::Sample;

const ZEROS: [u8; 6] = [2, 4, 8, 16, 32, 128];

pub fn samples() -> impl Strategy<Value = Sample> {
    let operands = (uniform8(uniform32(any::<u8>())), uniform4(uniform32(-127..=127_i8)));
    (operands, select(&ZEROS), select(&[16, 32])).prop_map(|((codes, levels), zero, run)| Sample {
        codes,
        zero,
        levels,
        run,
    })
}

/// The largest sums of either sign, which would show any saturation or overflow.
pub fn extreme_samples() -> impl Iterator<Item = Sample> {
    let codes = [[[0, 0, 0, 0, 255, 255, 255, 255]; 4].as_flattened().try_into().unwrap(); 8];
    let levels = [
        [127; 32],
        [-127; 32],
        bytemuck::cast([[127_i8, -127]; 16]),
        bytemuck::cast([[127_i8, 127, -127, -127]; 8]),
    ];
    ZEROS.into_iter().flat_map(move |zero| [16, 32].map(|run| Sample { codes, zero, levels, run }))
}

#[test]
fn extreme_products_are_exact() {
    for sample in extreme_samples() {
        Isa::detect().for_each(|isa| assert!(sample.is_exact(isa), "{}: {sample:?}", isa.name()));
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn products_are_exact(sample in samples()) {
        Isa::detect().for_each(|isa| assert!(sample.is_exact(isa), "{}", isa.name()));
    }
}

/// The true product of `x` with one output, and how far the roundings can take it: half a step of each
/// activation's own group of 32, and f16's precision in the weights' scales and biases.
fn product_and_bound(x: &[f32], weights: &Weights, output: usize) -> (f64, f64) {
    let scheme = weights.scheme().unwrap();
    let (mut unpacked, mut decoded) = (QuantizedRow::default(), vec![0.0; x.len()]);
    weights.unpack_row(output, &mut unpacked);
    weights.decode_rows(output, &mut decoded);
    let (mut product, mut bound) = (0.0, 0.0);
    for (at, (&value, &weight)) in x.iter().zip(&decoded).enumerate() {
        let (scale, bias) = (unpacked.scales[at / scheme.group], unpacked.biases[at / scheme.group]);
        let middle = bias + if bias == 0.0 { 0.0 } else { scale * (1 << (scheme.bits - 1)) as f32 };
        let step = x[at / 32 * 32..][..32].iter().fold(0.0, |largest, x| x.abs().max(largest)) / 127.0;
        let size = (weight - middle).abs();
        product += f64::from(value) * f64::from(weight);
        bound += f64::from(size * step / 2.0 + (size + middle.abs()) * value.abs() / 1024.0);
    }
    (product, bound)
}

/// Gemma's norms leave a few channels a thousand times the rest. One scale for a row would round all
/// the others to zero.
#[test]
fn outliers_cost_only_their_own_group() {
    const COLS: usize = 2048;
    let (mut make, rows, outputs) = (Operands::new(3), 5, 24);
    let mut x = make.values(rows * COLS, 1.0);
    for (row, x) in x.chunks_mut(COLS).enumerate() {
        x[7 + 401 * row] = if row % 2 == 0 { 1000.0 } else { -1000.0 };
    }
    for storage in Storage::all().into_iter().filter(|storage| !matches!(storage, Storage::Float(_))) {
        let weights = make.weights(storage, outputs, COLS);
        let expected: Vec<_> = (0..rows * outputs)
            .map(|at| product_and_bound(&x[at / outputs * COLS..][..COLS], &weights, at % outputs))
            .collect();
        for isa in Isa::detect() {
            let cpu = Cpu::with_isa(isa, Precision::Fast, 1);
            let weight = cpu.load_weight(std::slice::from_ref(&weights)).unwrap();
            let got = cpu.read(&cpu.matmul(&cpu.upload(&x, COLS), &weight)).unwrap();
            let errors = got.iter().zip(&expected).map(|(&got, (product, _))| f64::from(got) - product);
            for (error, (_, bound)) in errors.clone().zip(&expected) {
                assert!(error.abs() <= *bound, "{storage:?}, {}: off by {error} > {bound}", isa.name());
            }
            // The outlier's 31 neighbours are lost, which is √(31 / 2047) of the others' product.
            let typical_weight = root_mean_square(weights.to_f32().into_iter().map(f64::from));
            let share = root_mean_square(errors) / (typical_weight * (COLS as f64 / 3.0).sqrt());
            assert!(share < 0.2, "{storage:?}, {}: {share} of the quiet channels is lost", isa.name());
        }
    }
}

fn root_mean_square(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(|value| value * value).sum::<f64>() / count).sqrt()
}

#[test]
fn rounding_loses_less_than_with_the_largest_at_127() {
    let x = Operands::new(6).values(32 * 400, 1.0);
    let identity: Vec<_> = (0..32 * 32).map(|at| f32::from(at / 32 == at % 32)).collect();
    // Its ones are -8 times a power of two, which is exact.
    let identity = Weights::from_f32(&identity, 32).to_4_bits();
    let plain_errors = x.chunks(32).flat_map(|group| {
        let step = group.iter().fold(0.0, |largest, x| x.abs().max(largest)) / 127.0;
        group.iter().map(move |x| f64::from(x - (x / step).round() * step))
    });
    let plain = root_mean_square(plain_errors.collect::<Vec<_>>().into_iter());
    for isa in Isa::detect() {
        let cpu = Cpu::with_isa(isa, Precision::Fast, 1);
        let weight = cpu.load_weight(std::slice::from_ref(&identity)).unwrap();
        let rounded = cpu.read(&cpu.matmul(&cpu.upload(&x, 32), &weight)).unwrap();
        let error = root_mean_square(x.iter().zip(rounded).map(|(x, rounded)| f64::from(x - rounded)));
        assert!(error < 0.95 * plain, "{}: {error} against {plain}", isa.name());
    }
}
