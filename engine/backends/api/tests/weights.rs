//! Stored formats against their own libraries (`vectors/make.py`), and the quantisers against their bounds.

use bezel_backend::{BlockType, FloatType, Fp4, Weights};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const ROWS: usize = 2;

/// The stored bytes and the values that they stand for.
fn vector(name: &str, cols: usize) -> (Vec<u8>, Vec<f32>) {
    let path = format!("{}/tests/vectors/{}.bin", env!("CARGO_MANIFEST_DIR"), name.to_lowercase());
    let mut stored = std::fs::read(path).unwrap();
    let values = stored.split_off(stored.len() - 4 * ROWS * cols);
    (stored, values.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect())
}

fn squared_error(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(a - b).powi(2)).sum()
}

fn largest(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |largest, value| largest.max(value.abs()))
}

#[test]
fn every_block_type_decodes_exactly_as_the_gguf_package_does() {
    for kind in BlockType::ALL {
        let cols = 2 * kind.values();
        let (stored, expected) = vector(&format!("{kind:?}").replace('_', ""), cols);
        let weights = Weights::blocks(kind, [ROWS, cols], stored.into()).unwrap();
        assert_eq!(weights.to_f32(), expected, "{kind:?}");
        assert_eq!(weights.slice_rows(1..2).to_f32(), expected[cols..], "{kind:?}");
    }
}

#[test]
fn every_affine_width_decodes_as_mlx_does() {
    for (bits, group) in [(2, 64), (3, 32), (4, 64), (5, 128), (6, 64), (8, 32)] {
        let cols = 2 * group;
        let (mut codes, expected) = vector(&format!("affine{bits}"), cols);
        let mut scales = codes.split_off(ROWS * cols * bits as usize / 8);
        let biases = scales.split_off(scales.len() / 2);
        let streams = [codes, scales, biases].map(Into::into);
        let weights = Weights::affine(bits, group, [ROWS, cols], FloatType::F32, streams).unwrap();
        // MLX may fuse the multiplication and the addition.
        assert!(squared_error(&weights.to_f32(), &expected) < 1e-10, "{bits} bits");
        assert_eq!(weights.slice_rows(1..2).to_f32(), weights.to_f32()[cols..], "{bits} bits");
    }
}

#[test]
fn four_bit_floats_decode_as_mlx_does() {
    for (kind, name) in [(Fp4::Mx, "mlx-mxfp4"), (Fp4::Nv, "mlx-nvfp4")] {
        let cols = 2 * kind.scheme().group;
        let (mut codes, expected) = vector(name, cols);
        let scales = codes.split_off(ROWS * cols / 2);
        let weights = Weights::fp4(kind, [ROWS, cols], [codes, scales].map(Into::into)).unwrap();
        assert_eq!(weights.to_f32(), expected, "{name}");
        assert_eq!(weights.slice_rows(1..2).to_f32(), expected[cols..], "{name}");
    }
}

#[test]
fn each_run_of_rows_keeps_its_factor_through_slices() {
    let plain = Weights::from_f32(&[-8.0; 6 * 32], 32).to_4_bits();
    let scaled = plain.clone().scaled(&[1.0, 0.5, 3.0]).unwrap();
    let firsts = |weights: Weights| weights.to_f32().into_iter().step_by(32).collect::<Vec<_>>();
    assert_eq!(firsts(scaled.slice_rows(1..6).slice_rows(2..4)), [-4.0, -24.0]);
    assert!(plain.has_f16_factors() && !scaled.has_f16_factors());
    assert_eq!(firsts(scaled), [-8.0, -8.0, -4.0, -4.0, -24.0, -24.0]);
    assert!(plain.clone().scaled(&[1.0; 4]).is_err() && plain.scaled(&[]).is_err());
    assert!(Weights::from_f32(&[1.0], 1).scaled(&[2.0]).is_err());
}

#[test]
fn bytes_that_do_not_fit_their_shape_are_refused() {
    let zeros = |len| vec![0; len].into();
    assert!(Weights::floats(FloatType::F16, [2, 3], zeros(11)).is_err());
    assert!(Weights::floats(FloatType::F32, [0, 3], zeros(0)).is_err());
    assert!(Weights::floats(FloatType::F32, [usize::MAX / 2 + 2, 2], zeros(8)).is_err());
    assert!(Weights::blocks(BlockType::Q4K, [1, 128], zeros(144)).is_err());
    assert!(Weights::affine(4, 64, [1, 64], FloatType::F16, [32, 2, 4].map(zeros)).is_err());
    assert!(Weights::affine(1, 64, [1, 64], FloatType::F16, [8, 2, 2].map(zeros)).is_err());
}

#[test]
fn weights_trained_on_the_4_bit_grid_come_back_unchanged() {
    let values: Vec<f32> =
        (0..96).map(|at| (at * 7 % 16 - 8) as f32 * [0.25, -0.031_25, 3.0][at as usize / 32]).collect();
    assert_eq!(Weights::from_f32(&values, 96).to_4_bits().to_f32(), values);
}

#[test]
fn zeros_stay_zeros_and_a_nan_is_not_hidden() {
    let mut values = [0.0; 64];
    values[40] = f32::NAN;
    let weights = Weights::from_f32(&values, 64);
    for rounded in [weights.to_8_bits(), weights.to_4_bits()].map(|weights| weights.to_f32()) {
        assert_eq!(rounded[..32], [0.0; 32]);
        assert!(rounded[40].is_nan());
    }
}

#[test]
fn a_matrix_shared_among_threads_equals_its_rows_alone() {
    let (rows, cols) = (600, 4304);
    let values: Vec<f32> = (0..rows * cols).map(|at| (at % 1009) as f32 - 500.0).collect();
    let weights = Weights::from_f32(&values, cols);
    let whole = weights.to_8_bits();
    for row in 0..rows {
        let alone = weights.slice_rows(row..row + 1).to_8_bits();
        assert_eq!(whole.slice_rows(row..row + 1).as_blocks(), alone.as_blocks());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn rounding_stays_within_its_step(
        unit in prop::collection::vec(-1.0f32..1.0, 1..100),
        size in prop::sample::select(vec![1e-4, 0.02, 1.0, 900.0]),
    ) {
        let values: Vec<f32> = unit.iter().map(|value| value * size).collect();
        let weights = Weights::from_f32(&values, values.len());
        let (eight, four) = (weights.to_8_bits().to_f32(), weights.to_4_bits().to_f32());
        // The spacing of the smallest f16 scales.
        let grain = 2f32.powi(-24);
        for ((values, eight), four) in values.chunks(32).zip(eight.chunks(32)).zip(four.chunks(32)) {
            let bound = largest(values) / 127.0 * 0.501 + 64.0 * grain;
            prop_assert!(values.iter().zip(eight).all(|(value, rounded)| (value - rounded).abs() <= bound));

            // No worse than plain Q4_0, apart from the rounding of the scale to f16.
            let step = values.iter().find(|value| value.abs() == largest(values)).unwrap() / -8.0;
            let plain: Vec<f32> = values.iter().map(|value| (value / step).round().min(7.0) * step).collect();
            let slack = values.len() as f64 * f64::from(largest(values) / 2048.0 + 4.0 * grain).powi(2);
            prop_assert!(squared_error(values, four) <= squared_error(values, &plain) + slack);
        }
    }
}
