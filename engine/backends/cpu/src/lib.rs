//! Bezel's SIMD CPU backend.
//!
//! A row's result has the same bits whatever the other rows, the cache's capacity or the number of
//! threads, because each sum has one order on all of its paths. `docs/cpu.md` describes the kernels.

mod attention;
mod cores;
mod experts;
mod matrix;
mod memory;
mod pool;
mod product;
mod rowwise;
mod simd;
#[cfg(test)]
mod tests;

pub use crate::cores::Threads;
pub use crate::product::layout::packed_bits;
use std::ops::Range;

use bezel_backend::{
    Activation, Backend, BackendError, CacheShape, CacheWrite, Candidate, ExpertWeights, LocalAttention,
    Norm, Precision, Queries, Shaped, Unary, Weights, shortlist,
};

use attention::Cache;
use experts::Experts;
use matrix::Matrix;
use memory::Recycler;
use pool::Pool;
use product::{Factor, Run, Weight};
use rowwise::{Rotation, combine, normalize, update};
use simd::{Isa, with_simd};

/// A step of so few rows waits for memory, and not for arithmetic.
const MOST_DECODE_ROWS: usize = 4;

/// The processor as a [`Backend`]. Its operations finish before they return.
pub struct Cpu {
    precision: Precision,
    isa: Isa,
    pool: Pool,
    /// Where decode has another number of threads.
    decode_pool: Option<Pool>,
    recycler: Recycler,
}

impl Cpu {
    /// Without `threads`, it has [`Threads::of_this_machine`].
    pub fn new(precision: Precision, threads: Option<usize>) -> Self {
        Self::with_threads(precision, threads.map_or_else(Threads::of_this_machine, Threads::from))
    }

    pub fn with_threads(precision: Precision, threads: Threads) -> Self {
        Self::with_isa(Isa::best(), precision, threads)
    }

    /// The instruction set and the threads, as in "AVX2, 2 threads".
    pub fn description(&self) -> String {
        let (name, decode, prefill) = (self.isa.name(), self.pool_for(1).threads(), self.pool.threads());
        match (decode.min(prefill), decode.max(prefill)) {
            (_, 1) => format!("{name}, 1 thread"),
            (fewest, most) if fewest == most => format!("{name}, {most} threads"),
            (fewest, most) => format!("{name}, {fewest} to {most} threads"),
        }
    }

    fn with_isa(isa: Isa, precision: Precision, threads: impl Into<Threads>) -> Self {
        let Threads { prefill, decode } = threads.into();
        let decode_pool = (decode != prefill).then(|| Pool::new(decode));
        Self { precision, isa, pool: Pool::new(prefill), decode_pool, recycler: Recycler::default() }
    }

    /// The threads for an operation on so many rows.
    fn pool_for(&self, rows: usize) -> &Pool {
        match &self.decode_pool {
            Some(pool) if rows <= MOST_DECODE_ROWS => pool,
            _ => &self.pool,
        }
    }
}

/// A matrix shaped like `$x`, with each row written by a kernel.
macro_rules! rows_like {
    ($cpu:expr, $x:expr, |$simd:pat_param, $row:ident, $out:ident| $kernel:expr) => {
        $cpu.fill_rows([$x.rows(), $x.cols()], 1, |$row, $out| with_simd!($cpu.isa, |$simd| $kernel))
    };
}

impl Backend for Cpu {
    type Matrix = Matrix;
    type Weight = Weight;
    type Experts = Experts;
    type Rotation = Rotation;
    type Cache = Cache;

    fn load_weight(&self, parts: &[Weights]) -> Result<Weight, BackendError> {
        Ok(Weight(self.load_parts(parts)?))
    }

    fn load_experts(&self, experts: &ExpertWeights) -> Result<Experts, BackendError> {
        Experts::load(self, experts)
    }

    fn upload(&self, values: &[f32], cols: usize) -> Matrix {
        let mut copy = self.recycler.take(values.len());
        copy.copy_from_slice(values);
        Matrix::new(copy, cols)
    }

    fn read(&self, x: &Matrix) -> Result<Vec<f32>, BackendError> {
        Ok((0..x.rows()).map(|row| x.row(row)).collect::<Vec<_>>().concat())
    }

    fn shortlist(&self, x: &Matrix, count: usize) -> Result<Vec<Vec<Candidate>>, BackendError> {
        Ok((0..x.rows()).map(|row| shortlist(x.row(row), count)).collect())
    }

    fn wait(&self, _: &Matrix) -> Result<(), BackendError> {
        Ok(())
    }

    fn columns(&self, x: &Matrix, columns: Range<usize>) -> Matrix {
        x.view(columns)
    }

    fn gather_rows(&self, x: &Matrix, rows: &[Option<u32>]) -> Matrix {
        self.fill_rows([rows.len(), x.cols()], 1, |row, out| match rows[row] {
            Some(source) => out.copy_from_slice(x.row(source as usize)),
            None => out.fill(0.0),
        })
    }

    fn reshape(&self, x: Matrix, cols: usize) -> Matrix {
        let copy = |row, out: &mut [f32]| out.copy_from_slice(x.row(row));
        if x.is_contiguous() { x } else { self.fill_rows([x.rows(), x.cols()], 1, copy) }.reshaped(cols)
    }

    fn mean_rows(&self, x: &Matrix, run: usize) -> Matrix {
        assert!(x.rows().is_multiple_of(run));
        self.fill_rows([x.rows() / run, x.cols()], run, |row, out| {
            out.fill(0.0);
            (row * run..(row + 1) * run).for_each(|row| update(out, x.row(row), |sum, x| sum + x));
            out.iter_mut().for_each(|sum| *sum /= run as f32);
        })
    }

    fn matmul(&self, x: &Matrix, weight: &Weight) -> Matrix {
        self.multiply(x, &[Run { rows: 0..x.rows(), parts: &weight.0, gate: None }])
    }

    fn add(&self, x: &Matrix, y: &Matrix) -> Matrix {
        rows_like!(self, x, |_, row, out| combine(out, x.row(row), y.broadcast_row(row), |x, y| x + y))
    }

    fn mul(&self, x: &Matrix, y: &Matrix) -> Matrix {
        rows_like!(self, x, |_, row, out| combine(out, x.row(row), y.broadcast_row(row), |x, y| x * y))
    }

    fn map(&self, x: &Matrix, function: Unary) -> Matrix {
        rows_like!(self, x, |simd, row, out| rowwise::map(simd, out, x.row(row), function))
    }

    fn norm(&self, x: &Matrix, norm: &Norm<Self>) -> Matrix {
        rows_like!(self, x, |simd, row, out| normalize(simd, out, x.row(row), norm))
    }

    fn causal_conv(&self, x: &Matrix, taps: &Matrix) -> Matrix {
        rows_like!(self, x, |_, row, out| rowwise::convolve(out, x, taps, row))
    }

    fn mix_experts(&self, x: &Matrix, router_logits: &Matrix, experts: &Experts) -> Matrix {
        experts.mix(self, x, router_logits)
    }

    fn rotation(&self, frequencies: &[f32], positions: &[&[u32]]) -> Rotation {
        Rotation::new(frequencies, positions)
    }

    fn rope(&self, x: &Matrix, rotation: &Rotation) -> Matrix {
        rows_like!(self, x, |_, row, out| {
            out.copy_from_slice(x.row(row));
            rotation.turn(out, row);
        })
    }

    fn new_cache(&self, shape: CacheShape) -> Result<Cache, BackendError> {
        Cache::new(shape, self.precision)
    }

    fn copy_cache(&self, from: &Cache, to: &mut Cache, positions: Range<usize>) {
        to.copy_from(from, positions);
    }

    fn read_cache(&self, cache: &Cache, positions: Range<usize>) -> Matrix {
        let shape = [positions.len(), 2 * cache.width()];
        self.fill_rows(shape, 1, |row, out| cache.read(positions.start + row, out))
    }

    fn write_cache(&self, keys: &Matrix, values: &Matrix, writes: &mut [CacheWrite<Self>]) {
        let mut row = 0;
        for CacheWrite { cache, positions } in writes {
            cache.write(self.pool_for(keys.rows()), positions.clone(), keys, values, row);
            row += positions.len();
        }
    }

    fn attend(&self, q: &Matrix, sequences: &[Queries<Self>], scale: f32) -> Matrix {
        attention::attend(self, q, sequences, scale)
    }

    fn attend_to_all(&self, q: &Matrix, cache: &Cache, positions: usize, scale: f32) -> Matrix {
        attention::attend_to_all(self, q, cache, positions, scale)
    }

    fn local_attention(&self, qkv: [&Matrix; 3], form: &LocalAttention<Self>) -> Matrix {
        rows_like!(self, qkv[0], |simd, row, out| attention::attend_locally(simd, out, qkv, form, row))
    }

    fn matmul_gate(&self, x: &Matrix, gate: &Weight, activation: Activation, y: &Matrix) -> Matrix {
        let factor = Factor::Matrix(y);
        self.multiply(x, &[Run { rows: 0..x.rows(), parts: &gate.0, gate: Some((activation, factor)) }])
    }

    fn gated_matmul(&self, x: &Matrix, gate: &Weight, up: &Weight, activation: Activation) -> Matrix {
        let (parts @ [_], [up]) = (&gate.0[..], &up.0[..]) else {
            // The panels of stacked weights need not line up.
            return self.matmul_gate(x, gate, activation, &self.matmul(x, up));
        };
        self.multiply(x, &[Run { rows: 0..x.rows(), parts, gate: Some((activation, Factor::Product(up))) }])
    }

    fn add_normed(&self, x: &Matrix, branch: &Matrix, norm: &Norm<Self>, scale: f32) -> Matrix {
        rows_like!(self, x, |simd, row, out| {
            normalize(simd, out, branch.broadcast_row(row), norm);
            update(out, x.row(row), |normed, x| (x + normed) * scale);
        })
    }

    fn norm_rope(&self, x: &Matrix, norm: &Norm<Self>, rotation: &Rotation) -> Matrix {
        rows_like!(self, x, |simd, row, out| {
            normalize(simd, out, x.row(row), norm);
            rotation.turn(out, row);
        })
    }
}
