//! What comes between the projections and attention: norms, RoPE and the cache.

use std::ops::Range;

use bezel_backend::{CacheShape, CacheWrite, Norm, NormKind, Shaped, rotation_table};

use super::norm::weight_of;
use super::per_value;
use crate::Wgpu;
use crate::cache::Cache;
use crate::dispatch::{Dispatch, MAX_WORKGROUPS};
use crate::kernel::Kernel;
use crate::matrix::{Matrix, spans};

/// The size of `weighted` in `heads.wgsl`.
const WIDEST_HEAD: usize = 512;

pub struct Rotation {
    /// A cosine and a sine for each axis and pair.
    table: Matrix,
    pairs: usize,
    axes: usize,
}

impl Rotation {
    pub(crate) fn new(b: &Wgpu, frequencies: &[f32], positions: &[&[u32]]) -> Self {
        let (pairs, axes) = (frequencies.len(), positions.len());
        let table = rotation_table(frequencies, positions);
        Self { table: Matrix::upload(&b.gpu, table.as_flattened(), 2 * pairs * axes), pairs, axes }
    }

    fn head_dim(&self) -> usize {
        self.table.cols()
    }
}

/// Queries, keys or values, with the norm that each head gets first.
#[derive(Clone, Copy)]
pub(crate) struct Heads<'a> {
    x: &'a Matrix,
    norm: Option<&'a Norm<Wgpu>>,
}

impl<'a> Heads<'a> {
    pub fn plain(x: &'a Matrix) -> Self {
        Self { x, norm: None }
    }

    /// `None` unless `heads.wgsl` has that kind of norm.
    pub fn normed(x: &'a Matrix, norm: &'a Norm<Wgpu>, rotation: &Rotation) -> Option<Self> {
        (norm.kind == NormKind::Rms && norm.width == rotation.head_dim())
            .then_some(Self { x, norm: Some(norm) })
    }
}

/// The operands of `heads.wgsl`, over all rows of a step.
struct Job<'a> {
    head_dim: usize,
    /// The queries and their result.
    queries: Option<(Heads<'a>, &'a Matrix)>,
    cached: Option<[Heads<'a>; 2]>,
    rotation: Option<&'a Rotation>,
}

impl Wgpu {
    pub(crate) fn turn(&self, q: Heads, rotation: &Rotation) -> Matrix {
        let out = self.blank(q.x.rows(), q.x.cols());
        let job = Job {
            head_dim: rotation.head_dim(),
            queries: Some((q, &out)),
            cached: None,
            rotation: Some(rotation),
        };
        self.run_heads(&job, 0..out.rows(), None);
        out
    }

    pub(crate) fn store(&self, cached: [Heads; 2], writes: &[CacheWrite<Self>]) {
        let head_dim = writes[0].cache.shape.head_dim;
        self.run_writes(&Job { head_dim, queries: None, cached: Some(cached), rotation: None }, writes);
    }

    pub(crate) fn turn_and_store(
        &self,
        [q, k, v]: [Heads; 3],
        rotation: &Rotation,
        writes: &[CacheWrite<Self>],
    ) -> Matrix {
        let out = self.blank(q.x.rows(), q.x.cols());
        let (head_dim, queries) = (rotation.head_dim(), Some((q, &out)));
        self.run_writes(&Job { head_dim, queries, cached: Some([k, v]), rotation: Some(rotation) }, writes);
        out
    }

    pub(crate) fn copy_positions(&self, from: &Cache, to: &Cache, positions: Range<usize>) {
        let CacheShape { heads, head_dim, .. } = from.shape;
        assert!(
            [heads, head_dim] == [to.shape.heads, to.shape.head_dim] && positions.len() <= to.shape.capacity
        );
        for run in from.runs(positions, MAX_WORKGROUPS).flat_map(|run| to.runs(run, MAX_WORKGROUPS)) {
            let dispatch = Dispatch::new(Kernel::CopyCache)
                .input(from.at(run.start))
                .output(to.at(run.start))
                .sizes([heads, head_dim / 4]);
            self.run(dispatch, per_value(run.len(), from.shape.width() / 4));
        }
    }

    pub(crate) fn read_positions(&self, cache: &Cache, positions: Range<usize>) -> Matrix {
        let CacheShape { heads, head_dim, .. } = cache.shape;
        let out = self.blank(positions.len(), 2 * cache.shape.width());
        for rows in out.bands() {
            for run in cache.runs(positions.start + rows.start..positions.start + rows.end, MAX_WORKGROUPS) {
                let dispatch = Dispatch::new(Kernel::ReadCache)
                    .input(cache.at(run.start))
                    .output(out.at(run.start - positions.start))
                    .sizes([heads, head_dim / 4]);
                self.run(dispatch, per_value(run.len(), cache.shape.width() / 4));
            }
        }
        out
    }

    fn run_writes(&self, job: &Job, writes: &[CacheWrite<Self>]) {
        let mut row = 0;
        for CacheWrite { cache, positions } in writes {
            assert_eq!(cache.shape.head_dim, job.head_dim);
            assert!(job.cached.iter().flatten().all(|heads| heads.x.cols() == cache.shape.width()));
            for run in cache.runs(positions.clone(), MAX_WORKGROUPS) {
                self.run_heads(job, row..row + run.len(), Some((cache, run.start)));
                row += run.len();
            }
        }
        assert!(job.cached.iter().flatten().all(|heads| heads.x.rows() == row));
    }

    /// `ring` is the cache of these rows, with the position of the first. They lie in one segment.
    fn run_heads(&self, job: &Job, all_rows: Range<usize>, ring: Option<(&Cache, usize)>) {
        let Job { head_dim, queries, cached, rotation } = *job;
        let (q, out) = queries.unzip();
        let (k, v) = cached.map(<(Heads, Heads)>::from).unzip();
        let [q_norm, k_norm, v_norm] = [q, k, v].map(|heads| heads?.norm);
        let [q, k, v] = [q, k, v].map(|heads| Some(heads?.x));
        let matrices = [q, k, v, rotation.map(|rotation| &rotation.table), out];
        assert!(head_dim <= WIDEST_HEAD);
        assert!(
            matrices.iter().flatten().all(|x| x.rows() >= all_rows.end && x.cols().is_multiple_of(head_dim))
        );
        let [query_heads, cache_heads] = [q, k].map(|x| x.map_or(0, |x| x.cols() / head_dim));

        for rows in spans(all_rows.clone(), matrices.into_iter().flatten(), MAX_WORKGROUPS) {
            let [q, k, v, table, out] = matrices.map(|x| Some(x?.at(rows.start)));
            let dispatch = Dispatch::new(Kernel::Heads)
                .input(q)
                .input(k)
                .input(v)
                .input(weight_of(q_norm))
                .input(weight_of(k_norm))
                .input(table)
                .output(out)
                .output(ring.map(|(cache, position)| cache.at(position + rows.start - all_rows.start)))
                .sizes([query_heads, cache_heads, head_dim])
                .sizes(rotation.map_or([1, 1], |rotation| [rotation.pairs, rotation.axes]))
                .floats([q_norm, k_norm, v_norm].map(|norm| norm.map_or(-1.0, |norm| norm.eps)));
            self.run(dispatch, [query_heads + 2 * cache_heads, rows.len(), 1]);
        }
    }
}
