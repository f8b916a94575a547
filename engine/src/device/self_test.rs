//! Catches a driver that computes wrongly and reports no error, by comparing a few small operations
//! with the CPU's. The products are over rows of the model's own weights, in each of its formats.

use bezel_backend::{
    Activation, Backend, CacheShape, CacheWrite, ExpertWeights, HeadNorms, Norm, NormKind, Precision,
    Queries, Weights,
};
use bezel_cpu::Cpu;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::cache::RingSpec;
use crate::error::{Error, Result};
use crate::runtime::Launch;

/// Backends have kernels for one row, for a few and for many.
const ROWS: [usize; 3] = [1, 3, 40];

/// Steps over one cache. The longest is first, so that the others have keys enough to be split.
const STEPS: [usize; 3] = [130, 3, 1];

/// The later steps go round the end of the cache, and see this many keys.
const CAPACITY: usize = 132;
const WINDOW: usize = 128;

/// Of the largest result. Rounding to 8 bits or bf16 stays well below it, and a wrong kernel does not.
const TOLERANCE: f32 = 0.05;

pub(crate) fn run<B: Backend>(backend: &B, launch: &Launch) -> Result<()> {
    let (samples, rings) = (launch.sample_weights(), launch.blueprint.family().rings());
    let has_experts = launch.blueprint.checkpoint.tensors.iter().any(|(name, _)| name.contains(".experts."));
    let expected = probe(&Cpu::new(Precision::Exact, Some(1)), &samples, &rings, has_experts)?;
    for ((name, got), (_, expected)) in
        probe(backend, &samples, &rings, has_experts)?.into_iter().zip(expected)
    {
        let allowed = TOLERANCE * expected.iter().fold(1e-6, |largest, value| value.abs().max(largest));
        // Weights that are not numbers are the file's fault, and are reported as such later.
        let agrees =
            |(got, expected): (&f32, &f32)| !expected.is_finite() || (got - expected).abs() <= allowed;
        if got.len() != expected.len() || !got.iter().zip(&expected).all(agrees) {
            return Err(Error::Device(format!("it computed {name} wrongly in a self-test")));
        }
    }
    Ok(())
}

fn probe<B: Backend>(
    b: &B,
    samples: &[Weights],
    rings: &[RingSpec],
    has_experts: bool,
) -> Result<Vec<(&'static str, Vec<f32>)>> {
    let mut results = Vec::new();
    for sample in samples {
        let weight = b.load_weight(std::slice::from_ref(sample))?;
        for x in ROWS.map(|rows| noise(b, rows, sample.cols(), 0)) {
            let product = b.matmul(&x, &weight);
            let gated = b.gated_matmul(&x, &weight, &weight, Activation::Gelu);
            let sum = b.add_normed(&x, &x, &norm(b, sample.cols()), 0.5);
            let normed = b.norm(&sum, &norm(b, sample.cols()));
            results.push(("a product", b.read(&product)?));
            results.push(("a gated product", b.read(&gated)?));
            results.push(("a norm", [b.read(&sum)?, b.read(&normed)?].concat()));
        }
    }
    for (index, ring) in rings.iter().enumerate() {
        if !rings[..index].contains(ring) {
            results.extend(attention(b, *ring)?.into_iter().map(|values| ("attention", values)));
        }
    }
    if has_experts {
        results.extend(experts(b)?.into_iter().map(|values| ("a mixture of experts", values)));
    }
    Ok(results)
}

fn experts<B: Backend>(b: &B) -> Result<Vec<Vec<f32>>> {
    const COUNT: usize = 5;
    const WIDTH: usize = 64;
    let matrix = |seed: usize| Weights::from_f32(&random(WIDTH * WIDTH, seed as u32), WIDTH).to_4_bits();
    let [gate, up, down] = [1, 2, 3].map(|part| (part * COUNT..(part + 1) * COUNT).map(matrix).collect());
    let (scales, activation) = (vec![1.0; COUNT], Activation::Gelu);
    let experts = b.load_experts(&ExpertWeights { gate, up, down, scales, active: 2, activation })?;
    let mix = |rows: usize| {
        // Whole numbers, so that no rounding changes a row's choice.
        let logits: Vec<_> = (0..rows * COUNT).map(|at| ((at + at / COUNT) % COUNT) as f32).collect();
        Ok(b.read(&b.mix_experts(&noise(b, rows, WIDTH, 0), &b.upload(&logits, COUNT), &experts))?)
    };
    ROWS.into_iter().map(mix).collect()
}

fn attention<B: Backend>(b: &B, RingSpec { heads, head_dim, .. }: RingSpec) -> Result<Vec<Vec<f32>>> {
    let mut cache = b.new_cache(CacheShape { heads, head_dim, capacity: CAPACITY })?;
    let value = Norm { weight: None, ..norm(b, head_dim) };
    let norms = HeadNorms { query: norm(b, head_dim), key: norm(b, head_dim), value };
    let frequencies: Vec<f32> = (1..=head_dim / 2).map(|pair| 1.0 / pair as f32).collect();
    let mut end = 0;
    let step = |rows: usize| {
        let positions = end..end + rows;
        end = positions.end;
        // Two query heads share each key head.
        let [q, k, v] = [(1, 2), (2, 1), (3, 1)]
            .map(|(seed, sharing)| noise(b, rows, sharing * heads * head_dim, seed + end as u32));
        let rotation =
            b.rotation(&frequencies, &[&positions.clone().map(|at| at as u32).collect::<Vec<_>>()]);
        let keys: Vec<_> =
            positions.clone().map(|query| (query + 1).saturating_sub(WINDOW)..query + 1).collect();
        let writes = &mut [CacheWrite { cache: &mut cache, positions }];
        let q = b.prepare_attention([&q, &k, &v], &norms, &rotation, writes);
        let scale = (head_dim as f32).powf(-0.5);
        Ok(b.read(&b.attend(&q, &[Queries { cache: &cache, keys: &keys }], scale))?)
    };
    STEPS.into_iter().map(step).collect()
}

fn norm<B: Backend>(b: &B, width: usize) -> Norm<B> {
    Norm { kind: NormKind::Rms, width, eps: 1e-6, weight: Some(noise(b, 1, width, 0)) }
}

fn noise<B: Backend>(b: &B, rows: usize, cols: usize, seed: u32) -> B::Matrix {
    b.upload(&random(rows * cols, seed), cols)
}

fn random(count: usize, seed: u32) -> Vec<f32> {
    let mut random = StdRng::seed_from_u64(seed.into());
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}
