//! Tensors past the device's limits give the same results in pieces.

use bezel_backend::scalar::Scalar;
use bezel_backend::suite::{Operands, Storage};
use bezel_backend::{
    Activation, Backend, BackendError, BlockType, CacheShape, CacheWrite, ExpertWeights, LocalAttention,
    NormKind, Precision, Queries, Weights,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{assert_near, open, with_buffers_of};
use crate::Options;

#[test]
fn a_head_of_262144_rows_is_split_to_fit_bindings_of_128_mib() {
    const ROWS: usize = 262_144;
    const COLS: usize = 512;
    // A prime number of rows repeats, so that no misplaced piece can go unseen.
    const PERIOD: usize = 1009;
    let mut make = Operands::new(3);
    let period = make.weights(Storage::Q8, PERIOD, COLS);
    let (_, bytes) = period.as_blocks().unwrap();
    let mut all_bytes = bytes.repeat(ROWS.div_ceil(PERIOD));
    all_bytes.truncate(bytes.len() / PERIOD * ROWS);
    let head = Weights::blocks(BlockType::Q8_0, [ROWS, COLS], all_bytes.into()).unwrap();
    assert!(head.size() > 128 << 20);

    let x = make.values(COLS, 1.0);
    let expected = Scalar.matmul(&Scalar.upload(&x, COLS), &Scalar.load_weight(&[period]).unwrap());
    let expected: Vec<f32> = Scalar.read(&expected).unwrap().into_iter().cycle().take(ROWS).collect();
    let b = open(Precision::Fast, with_buffers_of(128 << 20));
    let weight = b.load_weight(&[head]).unwrap();
    assert_eq!(weight.pieces.len(), 2);
    assert_near(&b.read(&b.matmul(&b.upload(&x, COLS), &weight)).unwrap(), &expected);
}

#[test]
fn every_format_stays_packed() {
    let b = open(Precision::Fast, Options::default());
    for storage in Storage::all() {
        let weights = Operands::new(1).weights(storage, 16, 1024);
        let before = b.monitor().counters().memory_bytes;
        let _weight = b.load_weight(std::slice::from_ref(&weights)).unwrap();
        let added_bits = 8 * (b.monitor().counters().memory_bytes - before - weights.size() as u64);
        let most_bits = match storage {
            // Scales of four or six bits become halves, which costs Q2_K most.
            Storage::Blocks(BlockType::Q2K) => 1.4,
            // A grid's points are spelled out, in four bits a value.
            Storage::Blocks(BlockType::Iq3Xxs | BlockType::Iq3S) => 1.6,
            _ => 0.6,
        };
        assert!(added_bits as f32 <= most_bits * 16.0 * 1024.0, "{storage:?} grew by {added_bits} bits");
    }
}

#[test]
fn more_rows_than_a_dispatch_has_workgroups() {
    let values: Vec<f32> = (0..70_000).map(|at| at as f32).collect();
    let b = open(Precision::Exact, Options::default());
    let x = b.upload(&values, 1);
    let backwards: Vec<_> = (0..70_000).rev().map(Some).collect();
    assert_eq!(b.read(&b.add(&x, &b.gather_rows(&x, &backwards))).unwrap(), [69_999.0; 70_000]);
}

#[test]
fn long_work_goes_in_several_submissions() {
    let mut b = open(Precision::Exact, Options::default());
    let whole = (chain(&b, 150, 16).unwrap(), b.monitor().counters().submissions);
    b = open(Precision::Exact, Options::default());
    b.gpu.limits.work = 1 << 14;
    assert_near(&chain(&b, 150, 16).unwrap(), &whole.0);
    // Attention alone is 150 · 150 · 16 · 2 multiplications, in runs of no fewer than 64 keys.
    assert!(b.monitor().counters().submissions >= whole.1 + 8);
}

/// Each operation that reaches across rows, on the result of the last. `cols` is a multiple of 8.
fn chain<B: Backend>(b: &B, rows: usize, cols: usize) -> Result<Vec<f32>, BackendError> {
    let mut make = Operands::new(rows as u64);
    let order: Vec<_> = (0..3 * rows).map(|row| (row % 11 != 5).then_some((row * 7 % rows) as u32)).collect();
    let x = b.gather_rows(&b.columns(&make.matrix(b, rows, cols + 5, 1.0), 3..cols + 3), &order);
    let x = b.reshape(b.reshape(b.mean_rows(&x, 3), cols / 8), cols);
    let x = b.causal_conv(&x, &make.matrix(b, 3, cols, 1.0));
    let form = LocalAttention { head_dim: 8, relative_keys: make.matrix(b, 4, cols, 1.0), cap: 50.0 };
    let norm = make.norm(b, NormKind::Rms, cols, Some(1.0));
    let x = b.norm(&b.add_normed(&x, &b.local_attention([&x, &x, &x], &form), &norm, 0.5), &norm);

    let shape = |capacity| CacheShape { heads: cols / 8, head_dim: 8, capacity };
    let (mut ring, mut copy) = (b.new_cache(shape(rows + 2))?, b.new_cache(shape(rows + 5))?);
    let positions = 1000..1000 + rows;
    b.write_cache(&x, &x, &mut [CacheWrite { cache: &mut ring, positions: positions.clone() }]);
    b.copy_cache(&ring, &mut copy, positions.clone());
    let keys: Vec<_> = positions.map(|query| (query - 70).max(1000)..query + 1).collect();
    let x = b.attend(&x, &[Queries { cache: &copy, keys: &keys }], 1.0);

    let mut each = |rows, cols| (0..3).map(|_| make.weights(Storage::Q8, rows, cols)).collect();
    let (gate, up, down) = (each(30, cols), each(30, cols), each(cols, 30));
    let experts =
        ExpertWeights { gate, up, down, scales: vec![9.0; 3], active: 2, activation: Activation::Silu };
    let x = b.add(&x, &b.mix_experts(&x, &make.matrix(b, rows, 3, 2.0), &b.load_experts(&experts)?));
    b.read(&b.matmul(&x, &b.load_weight(&[make.weights(Storage::Q8, 45, cols)])?))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_limit_gives_the_same_results(rows in 1_usize..120, heads in 1_usize..5, bytes in 1024_u64..6000) {
        let b = open(Precision::Exact, with_buffers_of(bytes));
        assert_near(&chain(&b, rows, 8 * heads).unwrap(), &chain(&Scalar, rows, 8 * heads).unwrap());
    }
}
