//! The operations of the self-test, which give the same results on every sound backend.

use std::collections::BTreeSet;
use std::slice;

use bezel_backend::{
    Activation, Backend, CacheShape, CacheWrite, ExpertWeights, HeadNorms, LocalAttention, Norm, NormKind,
    Queries, Unary, Weights,
};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::samples::{SAMPLE_EXPERTS, Samples};
use crate::cache::RingSpec;
use crate::error::Result;

/// Backends have kernels for one row, for a few, and for tiles of several heights.
const ROWS: [usize; 4] = [1, 3, 20, 40];

/// The same for experts, of which each row chooses two.
const EXPERT_ROWS: [usize; 4] = [1, 10, 30, 50];

/// Steps over one cache. The longest is first, so that the others have keys enough to be split.
const STEPS: [usize; 3] = [130, 3, 1];

/// The later steps go round the end of the cache, and see this many keys.
const CAPACITY: usize = 132;
const WINDOW: usize = 128;

const SHORTLISTED: usize = 70;

/// Of the largest result. Rounding to 8 bits or bf16 stays well below it, and a wrong kernel does not.
const TOLERANCE: f32 = 0.05;

pub(super) struct Outcome {
    pub name: &'static str,
    pub values: Vec<f32>,
    pub tolerance: f32,
}

pub(super) struct Probe<'a, B> {
    b: &'a B,
    outcomes: Vec<Outcome>,
}

impl<'a, B: Backend> Probe<'a, B> {
    pub fn run(b: &'a B, samples: &Samples) -> Result<Vec<Outcome>> {
        let mut probe = Self { b, outcomes: Vec::new() };
        samples.weights.iter().try_for_each(|weights| probe.product(weights))?;
        samples.gated.iter().try_for_each(|pair| probe.gated_product(pair))?;
        samples.experts.iter().try_for_each(|matrices| probe.experts(matrices))?;
        let widths: BTreeSet<usize> = samples.weights.iter().map(Weights::cols).collect();
        widths.into_iter().try_for_each(|width| probe.norms(width))?;
        samples.rings.iter().try_for_each(|&ring| probe.attention(ring))?;
        probe.arithmetic()?;
        if let Some([head_dim, reach]) = samples.encoders.audio_heads {
            probe.audio(head_dim, reach)?;
        }
        probe.shortlist(samples.vocabulary_size)?;
        Ok(probe.outcomes)
    }

    fn record(&mut self, name: &'static str, x: &B::Matrix) -> Result<()> {
        self.outcomes.push(Outcome { name, values: self.b.read(x)?, tolerance: TOLERANCE });
        Ok(())
    }

    fn product(&mut self, weights: &Weights) -> Result<()> {
        let weight = self.b.load_weight(slice::from_ref(weights))?;
        for rows in ROWS {
            self.record("a product", &self.b.matmul(&noise(self.b, rows, weights.cols(), 0), &weight))?;
        }
        Ok(())
    }

    fn gated_product(&mut self, [gate, up]: &[Weights; 2]) -> Result<()> {
        let (b, cols) = (self.b, gate.cols());
        let (gate, up) = (b.load_weight(slice::from_ref(gate))?, b.load_weight(slice::from_ref(up))?);
        for rows in ROWS {
            self.record(
                "a gated product",
                &b.gated_matmul(&noise(b, rows, cols, 0), &gate, &up, Activation::Gelu),
            )?;
        }
        Ok(())
    }

    fn experts(&mut self, matrices: &[Weights; 3]) -> Result<()> {
        let b = self.b;
        let [gate, up, down] = matrices.each_ref().map(|all| {
            let rows = all.rows() / SAMPLE_EXPERTS;
            (0..SAMPLE_EXPERTS).map(|expert| all.slice_rows(expert * rows..(expert + 1) * rows)).collect()
        });
        let (scales, activation) = (vec![1.0; SAMPLE_EXPERTS], Activation::Gelu);
        let experts = b.load_experts(&ExpertWeights { gate, up, down, scales, active: 2, activation })?;
        for rows in EXPERT_ROWS {
            // Whole numbers, so that no rounding changes a row's choice.
            let logit = |at| ((at + at / SAMPLE_EXPERTS) % SAMPLE_EXPERTS) as f32;
            let logits = b.upload(&(0..rows * SAMPLE_EXPERTS).map(logit).collect::<Vec<_>>(), SAMPLE_EXPERTS);
            let mixed = b.mix_experts(&noise(b, rows, matrices[0].cols(), 0), &logits, &experts);
            self.record("a mixture of experts", &mixed)?;
        }
        Ok(())
    }

    fn norms(&mut self, width: usize) -> Result<()> {
        let (b, x) = (self.b, noise(self.b, 3, width, 1));
        let sum = b.add_normed(&x, &x, &norm(b, width), 0.5);
        self.record("a norm", &b.norm(&sum, &norm(b, width)))?;
        self.record("a norm", &sum)?;
        self.record("a norm", &b.norm(&x, &Norm { kind: NormKind::Layer, ..norm(b, width) }))
    }

    fn attention(&mut self, RingSpec { heads, head_dim, .. }: RingSpec) -> Result<()> {
        let b = self.b;
        let mut cache = b.new_cache(CacheShape { heads, head_dim, capacity: CAPACITY })?;
        let value = Norm { weight: None, ..norm(b, head_dim) };
        let norms = HeadNorms { query: norm(b, head_dim), key: norm(b, head_dim), value };
        let frequencies: Vec<f32> = (1..=head_dim / 2).map(|pair| 1.0 / pair as f32).collect();
        let mut end = 0;
        for rows in STEPS {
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
            self.record("attention", &b.attend(&q, &[Queries { cache: &cache, keys: &keys }], scale))?;
        }
        // As when a cache grows, and when it is saved.
        let mut grown = b.new_cache(CacheShape { heads, head_dim, capacity: CAPACITY + 1 })?;
        let last = end - STEPS[1] - STEPS[2]..end;
        b.copy_cache(&cache, &mut grown, last.clone());
        self.record("a copy of a cache", &b.read_cache(&grown, last))
    }

    fn arithmetic(&mut self) -> Result<()> {
        let (b, x) = (self.b, noise(self.b, 6, 70, 1));
        let x = b.map(&b.mul(&b.add(&x, &noise(b, 1, 70, 2)), &x), Unary::Activate(Activation::Silu));
        self.record("arithmetic on values", &b.map(&x, Unary::Clamp { min: 0.0, max: 1.0 }))?;
        self.record("a choice of rows", &b.gather_rows(&x, &[Some(5), None, Some(0)]))?;
        self.record("a mean of rows", &b.mean_rows(&x, 3))?;
        self.record("a change of shape", &b.reshape(b.columns(&x, 1..69), 136))
    }

    fn audio(&mut self, head_dim: usize, reach: usize) -> Result<()> {
        let (b, cols) = (self.b, 2 * head_dim);
        let [q, k, v] = [1, 2, 3].map(|seed| noise(b, reach + 2, cols, seed));
        self.record("a convolution", &b.causal_conv(&q, &noise(b, 5, cols, 4)))?;
        let form = LocalAttention { head_dim, relative_keys: noise(b, reach, cols, 5), cap: 50.0 };
        self.record("local attention", &b.local_attention([&q, &k, &v], &form))
    }

    fn shortlist(&mut self, vocabulary_size: usize) -> Result<()> {
        let rows = self
            .b
            .shortlist(&noise(self.b, 2, vocabulary_size, 0), SHORTLISTED.min(vocabulary_size / 4).max(1))?;
        let values = rows.into_iter().flatten().flat_map(|(id, value)| [id as f32, value]).collect();
        self.outcomes.push(Outcome { name: "a shortlist", values, tolerance: 0.0 });
        Ok(())
    }
}

fn norm<B: Backend>(b: &B, width: usize) -> Norm<B> {
    Norm { kind: NormKind::Rms, width, eps: 1e-6, weight: Some(noise(b, 1, width, 0)) }
}

fn noise<B: Backend>(b: &B, rows: usize, cols: usize, seed: u32) -> B::Matrix {
    let mut random = StdRng::seed_from_u64(seed.into());
    b.upload(&(0..rows * cols).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<f32>>(), cols)
}
