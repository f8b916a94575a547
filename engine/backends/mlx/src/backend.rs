use std::cell::OnceCell;
use std::ops::Range;

use bezel_backend::{
    Activation, Backend, BackendError, CacheShape, CacheWrite, Candidate, ExpertWeights, LocalAttention,
    Norm, NormKind, Precision, Queries, Shaped, Unary, Weights,
};
use mlx_rs::ops::indexing::TryIndexOp;
use mlx_rs::{Array, Dtype, fast, ops, transforms};

use crate::array::{array, dim, join, scalar, to_vec};
use crate::attention::{Rotation, attend, attend_locally};
use crate::cache::{Cache, Written, sequence_slice, swap_rows};
use crate::device::Device;
use crate::elementwise::{Chain, Elementwise};
use crate::error::{Result, backend_error, message};
use crate::experts::Experts;
use crate::matrix::Matrix;
use crate::shortlist::shortlist;
use crate::weight::Weight;

/// The choices that depend on the device and the precision.
#[derive(Debug, Clone, Copy)]
pub struct Plan {
    pub precision: Precision,
    /// The type of caches, and of what goes into and comes out of products.
    pub activations: Dtype,
    /// The type in which products run, which is that of quantised weights' scales and biases.
    pub products: Dtype,
    /// Whether chains of elementwise operations are compiled.
    pub compiles: bool,
}

impl Plan {
    /// MLX's CPU kernels for bf16 are slower than those for f32, and sum in bf16. Compiling for the
    /// CPU would run a C++ compiler.
    pub fn new(precision: Precision, is_gpu: bool) -> Self {
        let dtype = if is_gpu && precision == Precision::Fast { Dtype::Bfloat16 } else { Dtype::Float32 };
        Self { precision, activations: dtype, products: dtype, compiles: is_gpu }
    }
}

/// MLX's default device. It and all that it makes stay on the thread that opened it.
pub struct Mlx {
    plan: Plan,
    elementwise: Elementwise,
    /// Caches written since the last evaluation. They join the next one even if no result needs them,
    /// or their updates would pile up from step to step.
    written: Written,
    failure: OnceCell<BackendError>,
    device: Device,
}

impl Mlx {
    /// Fails if Metal does not start, or `mlx.metallib` is missing or does not load.
    pub fn open(precision: Precision) -> Result<Self, BackendError> {
        Self::open_with(|is_gpu| Plan::new(precision, is_gpu))
    }

    pub(crate) fn open_with(plan: impl Fn(bool) -> Plan) -> Result<Self, BackendError> {
        let unavailable =
            |error| BackendError::Unavailable(format!("MLX could not start: {}", message(&error)));
        let device = Device::open().map_err(unavailable)?;
        let plan = plan(device.is_gpu);
        let elementwise = Elementwise::new(plan.compiles);
        Ok(Self { plan, elementwise, written: Written::default(), failure: OnceCell::new(), device })
    }

    /// The device's name, such as "Apple M3 Pro".
    pub fn description(&self) -> &str {
        &self.device.description
    }

    /// False for MLX's CPU build, which is for testing and far slower than Bezel's own CPU backend.
    pub fn is_gpu(&self) -> bool {
        self.device.is_gpu
    }

    /// How many bytes the weights and caches may take together.
    pub fn memory_budget(&self) -> u64 {
        self.device.memory_budget as u64
    }

    /// Does `work` unless the backend has failed, and keeps the first error.
    pub(crate) fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Option<T> {
        if self.failure.get().is_some() {
            return None;
        }
        work().map_err(|error| self.failure.set(backend_error(error))).ok()
    }

    /// As [`Self::attempt`], but gives the kept error.
    fn finish<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T, BackendError> {
        self.attempt(work).ok_or_else(|| self.failure.get().expect("a failure was kept").clone())
    }

    fn matrix(&self, shape: [usize; 2], work: impl FnOnce() -> Result<Array>) -> Matrix {
        Matrix::new(shape, self.attempt(work))
    }

    /// Starts on `result`, and on the pending cache updates.
    fn start(&self, result: &Array) -> Result<()> {
        transforms::async_eval(self.written.take().iter().chain([result]))
    }

    fn evaluate(&self, result: &Array) -> Result<()> {
        transforms::eval(self.written.take().iter().chain([result]))
    }
}

impl Backend for Mlx {
    type Matrix = Matrix;
    type Weight = Weight;
    type Experts = Experts;
    type Rotation = Rotation;
    type Cache = Cache;

    fn load_weight(&self, parts: &[Weights]) -> Result<Weight, BackendError> {
        Weight::load(parts, self.plan).map_err(backend_error)
    }

    fn load_experts(&self, experts: &ExpertWeights) -> Result<Experts, BackendError> {
        Experts::load(experts, self.plan).map_err(backend_error)
    }

    fn upload(&self, values: &[f32], cols: usize) -> Matrix {
        // Flat, as a norm takes its weight.
        self.matrix([values.len() / cols, cols], || array(values, [values.len()]))
    }

    fn read(&self, x: &Matrix) -> Result<Vec<f32>, BackendError> {
        self.finish(|| {
            let values = x.floats()?.contiguous()?;
            self.evaluate(&values)?;
            to_vec(&values)
        })
    }

    fn shortlist(&self, x: &Matrix, count: usize) -> Result<Vec<Vec<Candidate>>, BackendError> {
        self.finish(|| {
            let count = count.min(x.cols());
            let [cols, values] = shortlist(x, count)?;
            // The values depend on the columns, so this computes both.
            self.evaluate(&values)?;
            let all: Vec<Candidate> = to_vec(&cols)?.into_iter().zip(to_vec(&values)?).collect();
            Ok(all.chunks(count).map(<[_]>::to_vec).collect())
        })
    }

    fn submit(&self, x: &Matrix) {
        self.attempt(|| self.start(x.array()?));
    }

    fn wait(&self, x: &Matrix) -> Result<(), BackendError> {
        self.finish(|| self.evaluate(x.array()?))
    }

    fn columns(&self, x: &Matrix, columns: Range<usize>) -> Matrix {
        let shape = [x.rows(), columns.len()];
        self.matrix(shape, || x.table()?.try_index((.., dim(columns.start)..dim(columns.end))))
    }

    fn gather_rows(&self, x: &Matrix, rows: &[Option<u32>]) -> Matrix {
        self.matrix([rows.len(), x.cols()], || {
            let mut table = x.table()?;
            if rows.contains(&None) {
                table = ops::pad(table, &[(0, 1), (0, 0)], None, None)?;
            }
            let rows: Vec<u32> = rows.iter().map(|row| row.unwrap_or(x.rows() as u32)).collect();
            table.take_axis(array(&rows, [rows.len()])?, 0)
        })
    }

    fn reshape(&self, x: Matrix, cols: usize) -> Matrix {
        x.with_cols(cols)
    }

    fn mean_rows(&self, x: &Matrix, run: usize) -> Matrix {
        let [rows, cols] = [x.rows() / run, x.cols()];
        self.matrix([rows, cols], || x.view(Dtype::Float32, [rows, run, cols])?.mean_axis(1, false))
    }

    fn matmul(&self, x: &Matrix, weight: &Weight) -> Matrix {
        self.matrix([x.rows(), weight.outputs], || weight.multiply(x))
    }

    fn add(&self, x: &Matrix, y: &Matrix) -> Matrix {
        self.matrix(x.shape(), || self.elementwise.run(Chain::Sum, &[x.table()?, y.table()?]))
    }

    fn mul(&self, x: &Matrix, y: &Matrix) -> Matrix {
        self.matrix(x.shape(), || x.floats()?.multiply(y.floats()?))
    }

    fn map(&self, x: &Matrix, function: Unary) -> Matrix {
        self.matrix(x.shape(), || match function {
            Unary::Scale(factor) => x.floats()?.multiply(scalar(factor)?),
            Unary::Clamp { min, max } => ops::minimum(ops::maximum(x.floats()?, scalar(min)?)?, scalar(max)?),
            Unary::Activate(activation) => self.elementwise.run(Chain::Activate(activation), &[x.table()?]),
        })
    }

    fn norm(&self, x: &Matrix, norm: &Norm<Self>) -> Matrix {
        self.matrix(x.shape(), || {
            let dtype = x.dtype()?;
            let runs = if norm.width == x.cols() { x.table()? } else { x.heads(dtype, norm.width)? };
            let weight = norm.weight.as_ref().map(|weight| weight.view(dtype, [norm.width])).transpose()?;
            match norm.kind {
                NormKind::Rms => fast::rms_norm(runs, weight.as_ref(), norm.eps),
                NormKind::Layer => fast::layer_norm(runs, weight.as_ref(), None, norm.eps),
            }
        })
    }

    fn causal_conv(&self, x: &Matrix, taps: &Matrix) -> Matrix {
        self.matrix(x.shape(), || {
            let (rows, count) = (dim(x.rows()), dim(taps.rows()));
            let (padded, taps) =
                (ops::pad(x.floats()?, &[(count - 1, 0), (0, 0)], None, None)?, taps.floats()?);
            let term = |tap: i32| padded.try_index(tap..tap + rows)?.multiply(taps.try_index(tap..tap + 1)?);
            (1..count).try_fold(term(0)?, |sum, tap| sum.add(term(tap)?))
        })
    }

    fn mix_experts(&self, x: &Matrix, router_logits: &Matrix, experts: &Experts) -> Matrix {
        self.matrix([x.rows(), experts.outputs], || experts.mix(x, router_logits, &self.elementwise))
    }

    fn rotation(&self, frequencies: &[f32], positions: &[&[u32]]) -> Rotation {
        Rotation::new(self, frequencies, positions)
    }

    fn rope(&self, x: &Matrix, rotation: &Rotation) -> Matrix {
        self.matrix(x.shape(), || rotation.turn(x))
    }

    fn new_cache(&self, shape: CacheShape) -> Result<Cache, BackendError> {
        let cache = Cache::new(shape, self.plan.activations).map_err(backend_error)?;
        // Takes the memory now, while a lack of it leaves the backend usable.
        transforms::async_eval(&cache.arrays()).map_err(backend_error)?;
        Ok(cache)
    }

    fn copy_cache(&self, from: &Cache, to: &mut Cache, positions: Range<usize>) {
        self.attempt(|| {
            to.copy_from(from, positions)?;
            // A pending copy would hold views of `from`, and its next write would copy it whole.
            transforms::eval(&to.arrays())
        });
    }

    fn read_cache(&self, cache: &Cache, positions: Range<usize>) -> Matrix {
        self.matrix([positions.len(), 2 * cache.shape.width()], || {
            let run = |(_, slots)| swap_rows(join(cache.view(&slots)?.into(), 1)?);
            join(cache.runs(&positions).map(run).collect::<Result<_>>()?, 0)
        })
    }

    fn write_cache(&self, keys: &Matrix, values: &Matrix, writes: &mut [CacheWrite<Self>]) {
        self.attempt(|| {
            let head_dim = writes[0].cache.shape.head_dim;
            let by_head = |x: &Matrix| swap_rows(x.heads(self.plan.activations, head_dim)?);
            let (keys, values) = (by_head(keys)?, by_head(values)?);
            let mut rows = 0..0;
            for CacheWrite { cache, positions } in writes {
                rows = rows.end..rows.end + positions.len();
                cache.write(
                    positions.clone(),
                    &[sequence_slice(&keys, &rows)?, sequence_slice(&values, &rows)?],
                )?;
                self.written.note(cache);
            }
            Ok(())
        });
    }

    fn attend(&self, q: &Matrix, sequences: &[Queries<Self>], scale: f32) -> Matrix {
        self.matrix(q.shape(), || {
            let q = swap_rows(q.heads(self.plan.activations, sequences[0].cache.shape.head_dim)?)?;
            let mut rows = 0..0;
            let outputs = sequences.iter().filter(|queries| !queries.keys.is_empty()).map(|queries| {
                rows = rows.end..rows.end + queries.keys.len();
                attend(&sequence_slice(&q, &rows)?, queries.cache, queries.keys, scale)
            });
            join(outputs.collect::<Result<_>>()?, 0)
        })
    }

    fn local_attention(&self, qkv: [&Matrix; 3], form: &LocalAttention<Self>) -> Matrix {
        self.matrix(qkv[0].shape(), || attend_locally(qkv, form))
    }

    fn matmul_gate(&self, x: &Matrix, gate: &Weight, activation: Activation, y: &Matrix) -> Matrix {
        self.matrix(y.shape(), || {
            self.elementwise.run(Chain::Gate(activation), &[gate.multiply(x)?, y.table()?])
        })
    }

    fn add_normed(&self, x: &Matrix, branch: &Matrix, norm: &Norm<Self>, scale: f32) -> Matrix {
        let branch = self.norm(branch, norm);
        if scale == 1.0 {
            return self.add(x, &branch);
        }
        self.matrix(x.shape(), || {
            self.elementwise.run(Chain::ScaledSum, &[x.table()?, branch.table()?, scalar(scale)?])
        })
    }
}
