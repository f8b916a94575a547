//! A GPU and the CPU as one backend, so that a model is split between them without knowing it.
//!
//! Weights and caches stay on the side that the [`Placement`] gives their part of the model. An operation runs
//! where its weights or its cache are, and its other operands are carried there.

mod half;

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use bezel_backend::{
    Activation, Backend, BackendError, CacheShape, CacheWrite, Candidate, ExpertWeights, HeadNorms,
    LocalAttention, ModelPart, Norm, Queries, Shaped, Unary, Weights,
};
use bezel_cpu::{Cpu, Threads};

use self::half::{Matrix, OnCpu, OnGpu, Placed, Rotation};
use super::threads;
use crate::error::Result;
use crate::placement::{Placement, Side};
use crate::runtime::{LoadContext, Runner};

/// Loads the model on `gpu`, but for what the placement leaves to the CPU.
pub(super) fn load<G: Backend<Matrix: Clone>>(gpu: G, loading: &LoadContext) -> Result<Box<dyn Runner>> {
    let threads =
        if loading.placement.is_all_on_gpu() { Threads::from(1) } else { threads::choose(loading.options) };
    loading.load_on(Split::new(gpu, Cpu::with_threads(loading.precision(), threads), loading.placement))
}

pub(crate) struct Split<G> {
    gpu: G,
    cpu: Cpu,
    placement: Placement,
    /// Where new weights, caches and uploads go.
    side: Cell<Side>,
    /// Why a matrix could not be carried across. Zeros went in its place.
    failure: OnceCell<BackendError>,
}

impl<G: Backend<Matrix: Clone>> Split<G> {
    pub fn new(gpu: G, cpu: Cpu, placement: Placement) -> Self {
        // Embeddings are uploaded outside any part, and the first layer is what reads them.
        let side = Cell::new(placement.side_of(ModelPart::Layer(0)));
        Self { gpu, cpu, placement, side, failure: OnceCell::new() }
    }

    fn check(&self) -> Result<(), BackendError> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// A copy of `x` on the other side.
    fn carry(&self, x: &Matrix<G>) -> Placed<G::Matrix, <Cpu as Backend>::Matrix> {
        let values = self.read(x).unwrap_or_else(|error| {
            self.failure.get_or_init(|| error);
            vec![0.0; x.rows() * x.cols()]
        });
        match x.side() {
            Side::Gpu => Placed::Cpu(self.cpu.upload(&values, x.cols())),
            Side::Cpu => Placed::Gpu(self.gpu.upload(&values, x.cols())),
        }
    }
}

/// Runs `$work` on one side, with `$b` as that side's backend and `$half` to find the operands there.
macro_rules! on {
    ($split:ident, $side:expr, |$b:ident, $half:pat_param| $work:expr) => {
        match $side {
            Side::Gpu => {
                let ($b, $half) = (&$split.gpu, OnGpu($split));
                Placed::Gpu($work)
            }
            Side::Cpu => {
                let ($b, $half) = (&$split.cpu, OnCpu($split));
                Placed::Cpu($work)
            }
        }
    };
}

/// A norm runs beside its weight, or beside its input if it has none.
fn side_of_norm<G: Backend<Matrix: Clone>>(norm: &Norm<Split<G>>, x: &Matrix<G>) -> Side {
    norm.weight.as_ref().unwrap_or(x).side()
}

impl<G: Backend<Matrix: Clone>> Backend for Split<G> {
    type Matrix = Matrix<G>;
    type Weight = Placed<G::Weight, <Cpu as Backend>::Weight>;
    type Experts = Placed<G::Experts, <Cpu as Backend>::Experts>;
    type Rotation = Rotation<G>;
    type Cache = Placed<G::Cache, <Cpu as Backend>::Cache>;

    fn for_part<T>(&self, part: ModelPart, work: impl FnOnce() -> T) -> T {
        let outer = self.side.replace(self.placement.side_of(part));
        let result = work();
        self.side.set(outer);
        result
    }

    fn load_weight(&self, parts: &[Weights]) -> Result<Self::Weight, BackendError> {
        Ok(on!(self, self.side.get(), |b, _| b.load_weight(parts)?))
    }

    fn load_experts(&self, experts: &ExpertWeights) -> Result<Self::Experts, BackendError> {
        Ok(on!(self, self.side.get(), |b, _| b.load_experts(experts)?))
    }

    fn upload(&self, values: &[f32], cols: usize) -> Matrix<G> {
        on!(self, self.side.get(), |b, _| b.upload(values, cols)).into()
    }

    fn read(&self, x: &Matrix<G>) -> Result<Vec<f32>, BackendError> {
        self.check()?;
        on!(self, x.side(), |b, half| b.read(half.matrix(x))).either()
    }

    fn shortlist(&self, x: &Matrix<G>, count: usize) -> Result<Vec<Vec<Candidate>>, BackendError> {
        self.check()?;
        on!(self, x.side(), |b, half| b.shortlist(half.matrix(x), count)).either()
    }

    fn submit(&self, x: &Matrix<G>) {
        on!(self, x.side(), |b, half| b.submit(half.matrix(x))).either()
    }

    fn wait(&self, x: &Matrix<G>) -> Result<(), BackendError> {
        self.check()?;
        on!(self, x.side(), |b, half| b.wait(half.matrix(x))).either()
    }

    fn columns(&self, x: &Matrix<G>, columns: Range<usize>) -> Matrix<G> {
        on!(self, x.side(), |b, half| b.columns(half.matrix(x), columns)).into()
    }

    fn gather_rows(&self, x: &Matrix<G>, rows: &[Option<u32>]) -> Matrix<G> {
        on!(self, x.side(), |b, half| b.gather_rows(half.matrix(x), rows)).into()
    }

    fn reshape(&self, x: Matrix<G>, cols: usize) -> Matrix<G> {
        on!(self, x.side(), |b, half| b.reshape(half.matrix(&x).clone(), cols)).into()
    }

    fn mean_rows(&self, x: &Matrix<G>, run: usize) -> Matrix<G> {
        on!(self, x.side(), |b, half| b.mean_rows(half.matrix(x), run)).into()
    }

    fn matmul(&self, x: &Matrix<G>, weight: &Self::Weight) -> Matrix<G> {
        on!(self, weight.side(), |b, half| b.matmul(half.matrix(x), half.own(weight))).into()
    }

    /// On the side of `y`, which is a bias or the newer of the two.
    fn add(&self, x: &Matrix<G>, y: &Matrix<G>) -> Matrix<G> {
        on!(self, y.side(), |b, half| b.add(half.matrix(x), half.matrix(y))).into()
    }

    fn mul(&self, x: &Matrix<G>, y: &Matrix<G>) -> Matrix<G> {
        on!(self, y.side(), |b, half| b.mul(half.matrix(x), half.matrix(y))).into()
    }

    fn map(&self, x: &Matrix<G>, function: Unary) -> Matrix<G> {
        on!(self, x.side(), |b, half| b.map(half.matrix(x), function)).into()
    }

    fn norm(&self, x: &Matrix<G>, norm: &Norm<Self>) -> Matrix<G> {
        on!(self, side_of_norm(norm, x), |b, half| b.norm(half.matrix(x), &half.norm(norm))).into()
    }

    fn causal_conv(&self, x: &Matrix<G>, taps: &Matrix<G>) -> Matrix<G> {
        on!(self, taps.side(), |b, half| b.causal_conv(half.matrix(x), half.matrix(taps))).into()
    }

    fn mix_experts(&self, x: &Matrix<G>, router_logits: &Matrix<G>, experts: &Self::Experts) -> Matrix<G> {
        on!(self, experts.side(), |b, half| {
            b.mix_experts(half.matrix(x), half.matrix(router_logits), half.own(experts))
        })
        .into()
    }

    fn rotation(&self, frequencies: &[f32], positions: &[&[u32]]) -> Rotation<G> {
        let rotation = Rotation::new(frequencies, positions);
        // In mid-step, an upload to a GPU may have to wait for the work before it.
        if self.side.get() == Side::Gpu {
            OnGpu(self).rotation(&rotation);
        }
        rotation
    }

    fn rope(&self, x: &Matrix<G>, rotation: &Rotation<G>) -> Matrix<G> {
        on!(self, x.side(), |b, half| b.rope(half.matrix(x), half.rotation(rotation))).into()
    }

    fn new_cache(&self, shape: CacheShape) -> Result<Self::Cache, BackendError> {
        Ok(on!(self, self.side.get(), |b, _| b.new_cache(shape)?))
    }

    fn copy_cache(&self, from: &Self::Cache, to: &mut Self::Cache, positions: Range<usize>) {
        on!(self, from.side(), |b, half| b.copy_cache(half.own(from), half.own_mut(to), positions)).either()
    }

    fn read_cache(&self, cache: &Self::Cache, positions: Range<usize>) -> Matrix<G> {
        on!(self, cache.side(), |b, half| b.read_cache(half.own(cache), positions)).into()
    }

    fn write_cache(&self, keys: &Matrix<G>, values: &Matrix<G>, writes: &mut [CacheWrite<Self>]) {
        on!(self, writes[0].cache.side(), |b, half| {
            b.write_cache(half.matrix(keys), half.matrix(values), &mut half.writes(writes))
        })
        .either()
    }

    fn attend(&self, q: &Matrix<G>, sequences: &[Queries<Self>], scale: f32) -> Matrix<G> {
        on!(self, sequences[0].cache.side(), |b, half| {
            b.attend(half.matrix(q), &half.queries(sequences), scale)
        })
        .into()
    }

    fn attend_to_all(&self, q: &Matrix<G>, cache: &Self::Cache, positions: usize, scale: f32) -> Matrix<G> {
        on!(self, cache.side(), |b, half| b.attend_to_all(half.matrix(q), half.own(cache), positions, scale))
            .into()
    }

    fn local_attention(&self, qkv: [&Matrix<G>; 3], form: &LocalAttention<Self>) -> Matrix<G> {
        on!(self, form.relative_keys.side(), |b, half| {
            let relative_keys = half.matrix(&form.relative_keys).clone();
            let form = LocalAttention { head_dim: form.head_dim, relative_keys, cap: form.cap };
            b.local_attention(qkv.map(|x| half.matrix(x)), &form)
        })
        .into()
    }

    fn matmul_gate(
        &self,
        x: &Matrix<G>,
        gate: &Self::Weight,
        activation: Activation,
        y: &Matrix<G>,
    ) -> Matrix<G> {
        on!(self, gate.side(), |b, half| {
            b.matmul_gate(half.matrix(x), half.own(gate), activation, half.matrix(y))
        })
        .into()
    }

    fn gated_matmul(
        &self,
        x: &Matrix<G>,
        gate: &Self::Weight,
        up: &Self::Weight,
        activation: Activation,
    ) -> Matrix<G> {
        on!(self, gate.side(), |b, half| {
            b.gated_matmul(half.matrix(x), half.own(gate), half.own(up), activation)
        })
        .into()
    }

    fn add_normed(&self, x: &Matrix<G>, branch: &Matrix<G>, norm: &Norm<Self>, scale: f32) -> Matrix<G> {
        on!(self, side_of_norm(norm, branch), |b, half| {
            b.add_normed(half.matrix(x), half.matrix(branch), &half.norm(norm), scale)
        })
        .into()
    }

    fn norm_rope(&self, x: &Matrix<G>, norm: &Norm<Self>, rotation: &Rotation<G>) -> Matrix<G> {
        on!(self, side_of_norm(norm, x), |b, half| {
            b.norm_rope(half.matrix(x), &half.norm(norm), half.rotation(rotation))
        })
        .into()
    }

    fn prepare_attention(
        &self,
        qkv: [&Matrix<G>; 3],
        norms: &HeadNorms<Self>,
        rotation: &Rotation<G>,
        writes: &mut [CacheWrite<Self>],
    ) -> Matrix<G> {
        on!(self, writes[0].cache.side(), |b, half| {
            let [query, key, value] = [&norms.query, &norms.key, &norms.value].map(|norm| half.norm(norm));
            let (qkv, norms) = (qkv.map(|x| half.matrix(x)), HeadNorms { query, key, value });
            b.prepare_attention(qkv, &norms, half.rotation(rotation), &mut half.writes(writes))
        })
        .into()
    }
}
