use std::fs;
use std::ops::Range;

use bezel_backend::scalar::Scalar;
use bezel_backend::suite::{Operands, Storage};
use bezel_backend::{
    Activation, Backend, BackendError, BlockType, CacheShape, CacheWrite, HeadNorms, NormKind, Precision,
    Queries, Weights,
};
use half::bf16;
use mlx_rs::Dtype;
use mlx_rs::error::Exception;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Mlx;
use crate::attention::Mask;
use crate::backend::Plan;
use crate::cache::Cache;
use crate::device::find_metallib;
use crate::error::backend_error;
use crate::matrix::Matrix;

fn open(precision: Precision) -> Mlx {
    Mlx::open(precision).unwrap()
}

/// The plan of a GPU on any device, but for the products themselves: the CPU's would sum in bf16.
fn open_as_on_a_gpu(precision: Precision) -> Mlx {
    let plan =
        |is_gpu| Plan { products: Plan::new(precision, is_gpu).products, ..Plan::new(precision, true) };
    Mlx::open_with(plan).unwrap()
}

bezel_backend::operation_suite!(suite, open);
bezel_backend::operation_suite!(suite_as_on_a_gpu, open_as_on_a_gpu);

fn assert_near(got: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(got.len(), expected.len());
    for (at, (got, expected)) in got.iter().zip(expected).enumerate() {
        assert!((got - expected).abs() <= tolerance, "value {at} is {got}, expected {expected}");
    }
}

/// The weights as the device holds them, by a product with the identity.
fn held(b: &Mlx, weights: &Weights) -> Vec<f32> {
    let (rows, cols) = (weights.rows(), weights.cols());
    let identity: Vec<f32> = (0..cols * cols).map(|at| f32::from(at % (cols + 1) == 0)).collect();
    let weight = b.load_weight(std::slice::from_ref(weights)).unwrap();
    let transposed = b.read(&b.matmul(&b.upload(&identity, cols), &weight)).unwrap();
    (0..rows * cols).map(|at| transposed[at % cols * rows + at / cols]).collect()
}

#[test]
fn weights_keep_their_values() {
    let exact = open(Precision::Exact);
    let in_bf16 = Mlx::open_with(|_| Plan::new(Precision::Fast, true)).unwrap();
    let mut make = Operands::new(1);
    for storage in Storage::all().into_iter().chain([Storage::Affine { bits: 7, group: 32 }]) {
        let weights = make.weights(storage, 3, 256);
        let values = weights.to_f32();
        let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        assert_near(&held(&exact, &weights), &values, largest * 1e-6);
        // A scale, a bias, their product and their sum are each rounded to 8 bits.
        assert_near(&held(&in_bf16, &weights), &values, largest / 64.0);
    }
}

#[test]
fn weights_larger_than_a_strip_are_multiplied_whole() {
    let b = open(Precision::Exact);
    let mut make = Operands::new(2);
    for storage in [Storage::BF16, Storage::Q4, Storage::Blocks(BlockType::Q6K)] {
        let few_rows = make.weights(storage, 7, 2048);
        let parts = vec![few_rows.clone(); 300];
        let x = make.values(2048, 1.0);
        let expected = Scalar.matmul(&Scalar.upload(&x, 2048), &Scalar.load_weight(&[few_rows]).unwrap());
        let got = b.read(&b.matmul(&b.upload(&x, 2048), &b.load_weight(&parts).unwrap())).unwrap();
        assert_near(&got, &Scalar.read(&expected).unwrap().repeat(300), 1e-4);
    }
}

#[test]
fn a_gpu_keeps_branches_in_bf16_and_the_stream_in_f32() {
    let b = open_as_on_a_gpu(Precision::Fast);
    let mut make = Operands::new(3);
    let stream = make.matrix(&b, 2, 64, 1.0);
    let weight = b.load_weight(&[make.weights(Storage::Q4, 64, 64)]).unwrap();
    let [query, key, value, norm] =
        [32, 32, 32, 64].map(|width| make.norm(&b, NormKind::Rms, width, Some(1.0)));
    let mut cache = b.new_cache(CacheShape { heads: 2, head_dim: 32, capacity: 4 }).unwrap();

    let qkv = b.matmul(&b.norm(&stream, &norm), &weight);
    let (norms, rotation) = (HeadNorms { query, key, value }, b.rotation(&[0.5; 16], &[&[0, 1]]));
    let writes = &mut [CacheWrite { cache: &mut cache, positions: 0..2 }];
    let q = b.prepare_attention([&qkv; 3], &norms, &rotation, writes);
    let attended = b.attend(&q, &[Queries { cache: &cache, keys: &[0..1, 0..2] }], 1.0);
    let gated = b.matmul_gate(&attended, &weight, Activation::Gelu, &stream);

    let types = |matrices: &[&Matrix]| matrices.iter().map(|x| x.dtype().unwrap()).collect::<Vec<_>>();
    assert_eq!(types(&[&qkv, &q, &attended, &gated]), [Dtype::Bfloat16; 4]);
    assert_eq!(cache.arrays().map(|array| array.dtype()), [Dtype::Bfloat16; 2]);
    let sums = [b.add(&qkv, &gated), b.add_normed(&stream, &gated, &norm, 0.5)];
    assert_eq!(types(&sums.each_ref()), [Dtype::Float32; 2]);
    let is_rounded = |value: &f32| bf16::from_f32(*value).to_f32() == *value;
    assert!(!b.read(&sums[1]).unwrap().iter().all(is_rounded));
}

/// Decoding goes three times round a ring, with a snapshot on the way and every third write left
/// pending, and the ring never moves.
#[test]
fn caches_are_updated_in_place() {
    let b = open(Precision::Exact);
    let mut make = Operands::new(4);
    let shape = CacheShape { heads: 2, head_dim: 64, capacity: 12 };
    let (mut cache, mut snapshot) = (b.new_cache(shape).unwrap(), b.new_cache(shape).unwrap());
    let addresses = |cache: &Cache| cache.arrays().map(|array| array.as_slice::<f32>().as_ptr());
    let first = addresses(&cache);
    for position in 0..36_usize {
        let row = make.matrix(&b, 1, shape.width(), 1.0);
        b.write_cache(&row, &row, &mut [CacheWrite { cache: &mut cache, positions: position..position + 1 }]);
        if position % 3 == 1 {
            continue;
        }
        let window = position.saturating_sub(7)..position + 1;
        let out = b.attend(&row, &[Queries { cache: &cache, keys: std::slice::from_ref(&window) }], 1.0);
        b.submit(&out);
        b.read(&out).unwrap();
        if position == 15 {
            b.copy_cache(&cache, &mut snapshot, window);
        }
        assert_eq!(addresses(&cache), first, "at position {position}");
    }
}

#[test]
fn masks_are_tables_only_where_they_must_be() {
    let cache = open(Precision::Exact).new_cache(CacheShape { heads: 1, head_dim: 8, capacity: 4 }).unwrap();
    let mask = |keys: &[Range<usize>]| Mask::of(&cache, keys);
    assert_eq!(mask(&[5..8, 5..8]), (1..4, Mask::None));
    assert_eq!(mask(&[2..6, 2..6]), (0..4, Mask::None));
    assert_eq!(mask(&[0..2, 0..3]), (0..3, Mask::Causal));
    assert_eq!(mask(&[0..2, 1..3]), (0..3, Mask::Table(vec![true, true, false, false, true, true])));
    let wrapped = vec![false, false, false, true, true, false, false, true];
    assert_eq!(mask(&[3..4, 3..5]), (0..4, Mask::Table(wrapped)));
}

/// Steps of `(rows, is_two_way)` through a ring that holds just the window and the longest step.
fn attend_in_steps<B: Backend>(b: &B, window: usize, steps: &[(usize, bool)]) -> Vec<f32> {
    let mut make = Operands::new(5);
    let capacity = window - 1 + steps.iter().map(|(rows, _)| *rows).max().unwrap();
    let shape = CacheShape { heads: 2, head_dim: 8, capacity };
    let (mut cache, mut positions, mut results) = (b.new_cache(shape).unwrap(), 0..0, Vec::new());
    for &(rows, is_two_way) in steps {
        positions = positions.end..positions.end + rows;
        let [q, k, v] = [32, 16, 16].map(|cols| make.matrix(b, rows, cols, 1.0));
        b.write_cache(&k, &v, &mut [CacheWrite { cache: &mut cache, positions: positions.clone() }]);
        let seen = |end: usize| end.saturating_sub(window)..if is_two_way { positions.end } else { end };
        let keys: Vec<_> = positions.clone().map(|query| seen(query + 1)).collect();
        results.extend(b.read(&b.attend(&q, &[Queries { cache: &cache, keys: &keys }], 1.0)).unwrap());
        let mut copy = b.new_cache(shape).unwrap();
        b.copy_cache(&cache, &mut copy, positions.end.saturating_sub(window)..positions.end);
        cache = copy;
    }
    results
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_walk_round_a_ring_matches_the_reference(
        window in 1..9_usize,
        steps in prop::collection::vec((1..7_usize, any::<bool>()), 1..9),
    ) {
        let got = attend_in_steps(&open(Precision::Exact), window, &steps);
        assert_near(&got, &attend_in_steps(&Scalar, window, &steps), 1e-5);
    }
}

#[test]
fn the_first_error_is_kept_and_reported() {
    let b = open(Precision::Exact);
    let (three, two) = (b.upload(&[1.0; 3], 3), b.upload(&[1.0; 2], 2));
    let later = b.mul(&b.add(&three, &two), &three);
    b.submit(&later);
    let Err(BackendError::Failed(message)) = b.read(&later) else { panic!("the shapes do not fit") };
    assert!(message.contains("broadcast") && !message.contains(".cpp"), "{message}");
    assert_eq!(b.wait(&three), Err(BackendError::Failed(message)));
}

#[test]
fn a_lack_of_memory_is_told_from_other_failures() {
    for message in [
        "[metal::malloc] Resource limit (499000) exceeded.",
        "[malloc] Unable to allocate 4096 bytes.",
        "Insufficient Memory (00000008:kIOGPUCommandBufferCallbackErrorOutOfMemory)",
    ] {
        let error = Exception::custom(format!("{message} at /src/mlx/c/transforms.cpp:73"));
        assert_eq!(backend_error(error), BackendError::OutOfMemory(message.to_owned()));
    }
}

#[test]
fn the_metallib_is_found_beside_the_executable_or_in_its_bundle() {
    let contents = tempfile::tempdir().unwrap();
    let executable = contents.path().join("MacOS/bezel");
    assert_eq!(find_metallib(&executable), None);
    for folder in ["Resources", "MacOS"].map(|name| contents.path().join(name)) {
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("mlx.metallib"), "").unwrap();
        assert_eq!(find_metallib(&executable), Some(folder.join("mlx.metallib")));
    }
}
