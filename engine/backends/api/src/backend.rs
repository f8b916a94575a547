use std::ops::Range;

use crate::{
    Activation, BackendError, CacheShape, CacheWrite, Candidate, ExpertWeights, HeadNorms, LocalAttention,
    Norm, Queries, Unary, Weights, shortlist,
};

/// How much accuracy a backend may trade for speed. It is fixed when the backend is opened.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// The stored weights, with f32 activations and caches.
    Exact,
    /// Products may take int8 or 16-bit activations and f16 scales, and caches may be 16-bit. The
    /// residual stream, sums and softmax stay f32.
    Fast,
}

/// A part of a model that is all in one place, on a backend that spans two devices.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ModelPart {
    /// A decoder layer with its cache, and without its experts.
    Layer(usize),
    /// A layer's experts and their router.
    Experts(usize),
    /// The output head, and an assistant.
    Head,
    Encoders,
}

/// The size of a matrix, known even while its values are pending.
pub trait Shaped {
    fn rows(&self) -> usize;
    fn cols(&self) -> usize;
}

/// A device, as about twenty operations on f32 matrices whose rows are tokens.
///
/// Results may be pending until they are read, so operations do not fail: a backend keeps its
/// first error and reports it from [`Backend::wait`] or [`Backend::read`]. No matrix is empty, and
/// shapes that do not fit are the caller's bug. One row's result never depends on the other rows,
/// except through a cache, [`Backend::local_attention`] and [`Backend::causal_conv`].
pub trait Backend: Sized + 'static {
    type Matrix: Shaped;
    /// A weight matrix, `[outputs, inputs]`, packed as the device likes it.
    type Weight;
    /// The gated MLPs of one mixture of experts.
    type Experts;
    /// RoPE angles for the rows of one step, shared by its layers.
    type Rotation;
    /// One sequence's keys and values in one layer: a ring that keeps position `p` until
    /// `p + capacity` is written.
    type Cache;

    // Moving data.

    /// Runs `work`, whose new weights, caches and uploads belong to `part`.
    fn for_part<T>(&self, _part: ModelPart, work: impl FnOnce() -> T) -> T {
        work()
    }

    /// Packs `parts` as one weight, each part's rows below those of the last. The parts have one
    /// width, but may differ in format. Quantised parts stay quantised.
    fn load_weight(&self, parts: &[Weights]) -> Result<Self::Weight, BackendError>;

    fn load_experts(&self, experts: &ExpertWeights) -> Result<Self::Experts, BackendError>;

    /// A matrix of `cols` columns from row-major values.
    fn upload(&self, values: &[f32], cols: usize) -> Self::Matrix;

    /// The row-major values of `x`.
    fn read(&self, x: &Self::Matrix) -> Result<Vec<f32>, BackendError>;

    /// The [`shortlist`] of each row of `x`, which a device finds without handing over the rows. A value
    /// that is not finite may come back as another such.
    fn shortlist(&self, x: &Self::Matrix, count: usize) -> Result<Vec<Vec<Candidate>>, BackendError> {
        Ok(self.read(x)?.chunks(x.cols()).map(|row| shortlist(row, count)).collect())
    }

    /// A hint, given after each layer, that the device may start on the work up to `x`.
    fn submit(&self, _x: &Self::Matrix) {}

    /// Returns once `x` is computed.
    fn wait(&self, x: &Self::Matrix) -> Result<(), BackendError>;

    // Rearranging.

    fn columns(&self, x: &Self::Matrix, columns: Range<usize>) -> Self::Matrix;

    /// The given rows of `x`, in the given order. `None` is a row of zeros.
    fn gather_rows(&self, x: &Self::Matrix, rows: &[Option<u32>]) -> Self::Matrix;

    /// The same row-major values, `cols` to a row.
    fn reshape(&self, x: Self::Matrix, cols: usize) -> Self::Matrix;

    /// The mean of each run of `run` rows.
    fn mean_rows(&self, x: &Self::Matrix, run: usize) -> Self::Matrix;

    // Arithmetic.

    /// `x · weightᵀ`.
    fn matmul(&self, x: &Self::Matrix, weight: &Self::Weight) -> Self::Matrix;

    /// `x + y`. A `y` of one row is added to every row.
    fn add(&self, x: &Self::Matrix, y: &Self::Matrix) -> Self::Matrix;

    /// `x ⊙ y`. A `y` of one row multiplies every row.
    fn mul(&self, x: &Self::Matrix, y: &Self::Matrix) -> Self::Matrix;

    fn map(&self, x: &Self::Matrix, function: Unary) -> Self::Matrix;

    fn norm(&self, x: &Self::Matrix, norm: &Norm<Self>) -> Self::Matrix;

    /// Depthwise convolution down the rows: `out[t] = Σ taps[i] ⊙ x[t + i + 1 − taps.rows]`, with
    /// zeros before the first row.
    fn causal_conv(&self, x: &Self::Matrix, taps: &Self::Matrix) -> Self::Matrix;

    /// For each row, the sum of the experts that [`crate::route`] picks from that row of
    /// `router_logits`, each `down(activation(gate(x)) ⊙ up(x))` times its share.
    fn mix_experts(
        &self,
        x: &Self::Matrix,
        router_logits: &Self::Matrix,
        experts: &Self::Experts,
    ) -> Self::Matrix;

    // Attention.

    /// The angles of [`crate::rotation_table`]. `positions` has one list per axis, one entry per row.
    fn rotation(&self, frequencies: &[f32], positions: &[&[u32]]) -> Self::Rotation;

    /// Turns every head of `x`. A head has one section per axis, each `2 · frequencies.len()` wide,
    /// in which channel `i` pairs with channel `i + frequencies.len()`.
    fn rope(&self, x: &Self::Matrix, rotation: &Self::Rotation) -> Self::Matrix;

    fn new_cache(&self, shape: CacheShape) -> Result<Self::Cache, BackendError>;

    /// Copies the keys and values at `positions` between rings, whose capacities may differ.
    fn copy_cache(&self, from: &Self::Cache, to: &mut Self::Cache, positions: Range<usize>);

    /// A row for each of `positions`: its keys, then its values. Writing them again loses nothing.
    fn read_cache(&self, cache: &Self::Cache, positions: Range<usize>) -> Self::Matrix;

    /// Deals the rows of `keys` and `values` out to `writes`, in order.
    fn write_cache(&self, keys: &Self::Matrix, values: &Self::Matrix, writes: &mut [CacheWrite<Self>]);

    /// `softmax(scale · q · Kᵀ) · V` for each head of each row, over that row's range of keys. The
    /// rows of `q` are dealt out to `sequences` in order. Consecutive query heads share a cache head.
    fn attend(&self, q: &Self::Matrix, sequences: &[Queries<Self>], scale: f32) -> Self::Matrix;

    /// Attention of each row to itself and the few rows before it, as [`LocalAttention`] defines.
    fn local_attention(&self, qkv: [&Self::Matrix; 3], form: &LocalAttention<Self>) -> Self::Matrix;

    // Fused operations, which a backend overrides where that saves a pass or a dispatch.

    /// [`Backend::attend`] for an encoder: every row sees the first `positions`, which are all that were written.
    fn attend_to_all(
        &self,
        q: &Self::Matrix,
        cache: &Self::Cache,
        positions: usize,
        scale: f32,
    ) -> Self::Matrix {
        self.attend(q, &[Queries { cache, keys: &vec![0..positions; q.rows()] }], scale)
    }

    /// `activation(x · gateᵀ) ⊙ y`, where `y` has a row for each row of `x`.
    fn matmul_gate(
        &self,
        x: &Self::Matrix,
        gate: &Self::Weight,
        activation: Activation,
        y: &Self::Matrix,
    ) -> Self::Matrix {
        self.mul(&self.map(&self.matmul(x, gate), Unary::Activate(activation)), y)
    }

    /// `activation(x · gateᵀ) ⊙ (x · upᵀ)`.
    fn gated_matmul(
        &self,
        x: &Self::Matrix,
        gate: &Self::Weight,
        up: &Self::Weight,
        activation: Activation,
    ) -> Self::Matrix {
        self.matmul_gate(x, gate, activation, &self.matmul(x, up))
    }

    /// `(x + norm(branch)) · scale`.
    fn add_normed(
        &self,
        x: &Self::Matrix,
        branch: &Self::Matrix,
        norm: &Norm<Self>,
        scale: f32,
    ) -> Self::Matrix {
        let sum = self.add(x, &self.norm(branch, norm));
        if scale == 1.0 { sum } else { self.map(&sum, Unary::Scale(scale)) }
    }

    /// `rope(norm(x))`, with a norm as wide as a head.
    fn norm_rope(&self, x: &Self::Matrix, norm: &Norm<Self>, rotation: &Self::Rotation) -> Self::Matrix {
        self.rope(&self.norm(x, norm), rotation)
    }

    /// Normalises the heads of `q`, `k` and `v`, turns `q` and `k`, caches `k` and `v`, and returns `q`.
    fn prepare_attention(
        &self,
        [q, k, v]: [&Self::Matrix; 3],
        norms: &HeadNorms<Self>,
        rotation: &Self::Rotation,
        writes: &mut [CacheWrite<Self>],
    ) -> Self::Matrix {
        self.write_cache(&self.norm_rope(k, &norms.key, rotation), &self.norm(v, &norms.value), writes);
        self.norm_rope(q, &norms.query, rotation)
    }
}
