use std::cell::Cell;
use std::ops::Range;

use bezel_backend::{
    Activation, Backend, BackendError, CacheShape, CacheWrite, Candidate, ExpertWeights, HeadNorms,
    LocalAttention, Norm, Precision, Queries, Unary, Weights,
};

use crate::cache::Cache;
use crate::dispatch::Dispatch;
use crate::gpu::Gpu;
use crate::matrix::Matrix;
use crate::ops::{Ending, Heads, Operation, PendingNorm, Rotation};
use crate::weight::{Experts, Weight};
use crate::{Adapter, Monitor, Options};

/// An open adapter. It stays on the thread that opened it.
pub struct Wgpu {
    pub(crate) pending_norm: Cell<Option<PendingNorm>>,
    pub(crate) gpu: Gpu,
    precision: Precision,
}

impl Wgpu {
    pub fn open(adapter: &Adapter, precision: Precision, options: Options) -> Result<Self, BackendError> {
        Ok(Self { pending_norm: Cell::new(None), gpu: Gpu::open(adapter, precision, options)?, precision })
    }

    pub fn monitor(&self) -> Monitor {
        self.gpu.monitor.clone()
    }

    /// Frees what past work has left for reuse.
    pub fn release_idle_buffers(&self) {
        self.gpu.release_idle_buffers();
    }

    pub(crate) fn blank(&self, rows: usize, cols: usize) -> Matrix {
        Matrix::blank(&self.gpu, rows, cols)
    }

    pub(crate) fn run(&self, dispatch: Dispatch, workgroups: [usize; 3]) {
        self.run_pending_norm();
        self.gpu.run(dispatch, workgroups);
    }
}

impl Backend for Wgpu {
    type Matrix = Matrix;
    type Weight = Weight;
    type Experts = Experts;
    type Rotation = Rotation;
    type Cache = Cache;

    fn load_weight(&self, parts: &[Weights]) -> Result<Weight, BackendError> {
        Weight::load(&self.gpu, parts, self.precision)
    }

    fn load_experts(&self, experts: &ExpertWeights) -> Result<Experts, BackendError> {
        Experts::load(&self.gpu, experts, self.precision)
    }

    fn upload(&self, values: &[f32], cols: usize) -> Matrix {
        Matrix::upload(&self.gpu, values, cols)
    }

    fn read(&self, x: &Matrix) -> Result<Vec<f32>, BackendError> {
        self.run_pending_norm();
        x.read(&self.gpu)
    }

    fn shortlist(&self, x: &Matrix, count: usize) -> Result<Vec<Vec<Candidate>>, BackendError> {
        self.best(x, count)
    }

    fn submit(&self, _: &Matrix) {
        self.gpu.submit_if_worthwhile();
    }

    fn wait(&self, _: &Matrix) -> Result<(), BackendError> {
        self.run_pending_norm();
        self.gpu.finish()
    }

    fn columns(&self, x: &Matrix, columns: Range<usize>) -> Matrix {
        x.columns(columns)
    }

    fn gather_rows(&self, x: &Matrix, rows: &[Option<u32>]) -> Matrix {
        self.gather(x, rows.iter().map(|row| row.map(|row| row as usize)))
    }

    fn reshape(&self, x: Matrix, cols: usize) -> Matrix {
        self.reshaped(&x, cols)
    }

    fn mean_rows(&self, x: &Matrix, run: usize) -> Matrix {
        self.means(x, run)
    }

    fn matmul(&self, x: &Matrix, weight: &Weight) -> Matrix {
        self.multiply(x, weight, Ending::Plain)
    }

    fn add(&self, x: &Matrix, y: &Matrix) -> Matrix {
        self.elementwise(x, Operation::Add(y))
    }

    fn mul(&self, x: &Matrix, y: &Matrix) -> Matrix {
        self.elementwise(x, Operation::Mul(y))
    }

    fn map(&self, x: &Matrix, function: Unary) -> Matrix {
        self.elementwise(x, Operation::Map(function))
    }

    fn norm(&self, x: &Matrix, norm: &Norm<Self>) -> Matrix {
        self.normalize(x, norm, None)
    }

    fn causal_conv(&self, x: &Matrix, taps: &Matrix) -> Matrix {
        self.convolve(x, taps)
    }

    fn mix_experts(&self, x: &Matrix, router_logits: &Matrix, experts: &Experts) -> Matrix {
        self.mix(x, router_logits, experts)
    }

    fn rotation(&self, frequencies: &[f32], positions: &[&[u32]]) -> Rotation {
        Rotation::new(self, frequencies, positions)
    }

    fn rope(&self, x: &Matrix, rotation: &Rotation) -> Matrix {
        self.turn(Heads::plain(x), rotation)
    }

    fn new_cache(&self, shape: CacheShape) -> Result<Cache, BackendError> {
        Cache::new(&self.gpu, shape, self.precision)
    }

    fn copy_cache(&self, from: &Cache, to: &mut Cache, positions: Range<usize>) {
        self.copy_positions(from, to, positions);
    }

    fn read_cache(&self, cache: &Cache, positions: Range<usize>) -> Matrix {
        self.read_positions(cache, positions)
    }

    fn write_cache(&self, keys: &Matrix, values: &Matrix, writes: &mut [CacheWrite<Self>]) {
        self.store([keys, values].map(Heads::plain), writes);
    }

    fn attend(&self, q: &Matrix, sequences: &[Queries<Self>], scale: f32) -> Matrix {
        self.attention(q, sequences, scale)
    }

    fn local_attention(&self, qkv: [&Matrix; 3], form: &LocalAttention<Self>) -> Matrix {
        self.attend_locally(qkv, form)
    }

    fn matmul_gate(&self, x: &Matrix, gate: &Weight, activation: Activation, y: &Matrix) -> Matrix {
        self.multiply(x, gate, Ending::Times(activation, y))
    }

    fn gated_matmul(&self, x: &Matrix, gate: &Weight, up: &Weight, activation: Activation) -> Matrix {
        self.multiply(x, gate, Ending::Gated(activation, up))
    }

    fn add_normed(&self, x: &Matrix, branch: &Matrix, norm: &Norm<Self>, scale: f32) -> Matrix {
        self.normalize(branch, norm, Some((x, scale)))
    }

    fn norm_rope(&self, x: &Matrix, norm: &Norm<Self>, rotation: &Rotation) -> Matrix {
        match Heads::normed(x, norm, rotation) {
            Some(heads) => self.turn(heads, rotation),
            None => self.rope(&self.norm(x, norm), rotation),
        }
    }

    fn prepare_attention(
        &self,
        [q, k, v]: [&Matrix; 3],
        norms: &HeadNorms<Self>,
        rotation: &Rotation,
        writes: &mut [CacheWrite<Self>],
    ) -> Matrix {
        let all = [(q, &norms.query), (k, &norms.key), (v, &norms.value)];
        match all.map(|(x, norm)| Heads::normed(x, norm, rotation)) {
            // The kernel has no binding left for a weight on the values.
            [Some(q), Some(k), Some(v)] if norms.value.weight.is_none() => {
                self.turn_and_store([q, k, v], rotation, writes)
            }
            _ => {
                self.write_cache(
                    &self.norm_rope(k, &norms.key, rotation),
                    &self.norm(v, &norms.value),
                    writes,
                );
                self.norm_rope(q, &norms.query, rotation)
            }
        }
    }
}
