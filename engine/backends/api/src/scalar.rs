//! The plainest possible backend. It defines what the others must compute.

use std::ops::Range;

use crate::{
    Activation, Backend, BackendError, CacheShape, CacheWrite, ExpertWeights, LocalAttention, Norm, NormKind,
    Queries, Shaped, Unary, Weights, rotation_table, route,
};

pub struct Scalar;

#[derive(Debug, Clone)]
pub struct Matrix {
    values: Vec<f32>,
    cols: usize,
}

impl Shaped for Matrix {
    fn rows(&self) -> usize {
        self.values.len() / self.cols
    }

    fn cols(&self) -> usize {
        self.cols
    }
}

impl Matrix {
    fn from_fn(rows: usize, cols: usize, value: impl Fn(usize, usize) -> f32) -> Self {
        Self { values: (0..rows * cols).map(|at| value(at / cols, at % cols)).collect(), cols }
    }

    fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.cols..][..self.cols]
    }

    fn zip(&self, other: &Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        assert!(self.cols == other.cols && [1, self.rows()].contains(&other.rows()));
        let pairs = self.values.iter().zip(other.values.iter().cycle());
        Self { values: pairs.map(|(&x, &y)| combine(x, y)).collect(), cols: self.cols }
    }
}

pub struct Experts {
    mlps: Vec<[Matrix; 3]>,
    scales: Vec<f32>,
    active: usize,
    activation: Activation,
}

pub struct Rotation {
    table: Vec<[f32; 2]>,
    pairs: usize,
    axes: usize,
}

/// Each slot remembers its position, so that reading one that was overwritten fails a test.
pub struct Cache {
    shape: CacheShape,
    slots: Vec<Option<Slot>>,
}

#[derive(Clone)]
struct Slot {
    position: usize,
    key: Vec<f32>,
    value: Vec<f32>,
}

impl Cache {
    fn get(&self, position: usize) -> &Slot {
        let slot = self.slots[position % self.shape.capacity].as_ref();
        slot.filter(|slot| slot.position == position).expect("the position is in the ring")
    }

    fn put(&mut self, slot: Slot) {
        let at = slot.position % self.shape.capacity;
        self.slots[at] = Some(slot);
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>() as f32
}

/// The mean of the values, weighted by the softmax of their scores.
fn blend(scored: &[(f32, &[f32])]) -> Vec<f32> {
    let best = scored.iter().map(|(score, _)| *score).fold(f32::NEG_INFINITY, f32::max);
    let odds: Vec<f32> = scored.iter().map(|(score, _)| (score - best).exp()).collect();
    let total: f32 = odds.iter().sum();
    let channel =
        |at: usize| scored.iter().zip(&odds).map(|((_, value), odds)| odds * value[at]).sum::<f32>();
    (0..scored[0].1.len()).map(|at| channel(at) / total).collect()
}

impl Backend for Scalar {
    type Matrix = Matrix;
    type Weight = Matrix;
    type Experts = Experts;
    type Rotation = Rotation;
    type Cache = Cache;

    fn load_weight(&self, parts: &[Weights]) -> Result<Matrix, BackendError> {
        Ok(Matrix { values: parts.iter().flat_map(Weights::to_f32).collect(), cols: parts[0].cols() })
    }

    fn load_experts(&self, experts: &ExpertWeights) -> Result<Experts, BackendError> {
        let ExpertWeights { gate, up, down, scales, active, activation } = experts;
        let mlp = |at| [gate, up, down].map(|all| self.upload(&Weights::to_f32(&all[at]), all[0].cols()));
        let mlps = (0..scales.len()).map(mlp).collect();
        Ok(Experts { mlps, scales: scales.clone(), active: *active, activation: *activation })
    }

    fn upload(&self, values: &[f32], cols: usize) -> Matrix {
        assert!(!values.is_empty() && values.len().is_multiple_of(cols));
        Matrix { values: values.to_vec(), cols }
    }

    fn read(&self, x: &Matrix) -> Result<Vec<f32>, BackendError> {
        Ok(x.values.clone())
    }

    fn wait(&self, _: &Matrix) -> Result<(), BackendError> {
        Ok(())
    }

    fn columns(&self, x: &Matrix, columns: Range<usize>) -> Matrix {
        Matrix::from_fn(x.rows(), columns.len(), |row, col| x.row(row)[columns.start + col])
    }

    fn gather_rows(&self, x: &Matrix, rows: &[Option<u32>]) -> Matrix {
        Matrix::from_fn(rows.len(), x.cols, |row, col| rows[row].map_or(0.0, |row| x.row(row as usize)[col]))
    }

    fn reshape(&self, x: Matrix, cols: usize) -> Matrix {
        self.upload(&x.values, cols)
    }

    fn mean_rows(&self, x: &Matrix, run: usize) -> Matrix {
        assert!(x.rows().is_multiple_of(run));
        Matrix::from_fn(x.rows() / run, x.cols, |row, col| {
            (0..run).map(|at| x.row(row * run + at)[col]).sum::<f32>() / run as f32
        })
    }

    fn matmul(&self, x: &Matrix, weight: &Matrix) -> Matrix {
        Matrix::from_fn(x.rows(), weight.rows(), |row, col| dot(x.row(row), weight.row(col)))
    }

    fn add(&self, x: &Matrix, y: &Matrix) -> Matrix {
        x.zip(y, |x, y| x + y)
    }

    fn mul(&self, x: &Matrix, y: &Matrix) -> Matrix {
        x.zip(y, |x, y| x * y)
    }

    fn map(&self, x: &Matrix, function: Unary) -> Matrix {
        Matrix { values: x.values.iter().map(|&value| function.apply(value)).collect(), cols: x.cols }
    }

    fn norm(&self, x: &Matrix, norm: &Norm<Self>) -> Matrix {
        assert!(x.cols.is_multiple_of(norm.width));
        let mut out = x.clone();
        for run in out.values.chunks_mut(norm.width) {
            if norm.kind == NormKind::Layer {
                let mean = run.iter().sum::<f32>() / norm.width as f32;
                run.iter_mut().for_each(|value| *value -= mean);
            }
            let rms = (dot(run, run) / norm.width as f32 + norm.eps).sqrt();
            for (at, value) in run.iter_mut().enumerate() {
                *value = *value / rms * norm.weight.as_ref().map_or(1.0, |weight| weight.values[at]);
            }
        }
        out
    }

    fn causal_conv(&self, x: &Matrix, taps: &Matrix) -> Matrix {
        Matrix::from_fn(x.rows(), x.cols, |row, col| {
            let term =
                |tap: usize| Some(taps.row(tap)[col] * x.row((row + tap + 1).checked_sub(taps.rows())?)[col]);
            (0..taps.rows()).filter_map(term).sum()
        })
    }

    fn mix_experts(&self, x: &Matrix, router_logits: &Matrix, experts: &Experts) -> Matrix {
        let mut out = Matrix::from_fn(x.rows(), experts.mlps[0][2].rows(), |_, _| 0.0);
        for (row, sum) in out.values.chunks_mut(out.cols).enumerate() {
            let input = self.upload(x.row(row), x.cols);
            for (expert, share) in route(router_logits.row(row), &experts.scales, experts.active) {
                let [gate, up, down] = &experts.mlps[expert];
                let output = self.matmul(&self.gated_matmul(&input, gate, up, experts.activation), down);
                sum.iter_mut().zip(output.values).for_each(|(sum, value)| *sum += share * value);
            }
        }
        out
    }

    fn rotation(&self, frequencies: &[f32], positions: &[&[u32]]) -> Rotation {
        Rotation {
            table: rotation_table(frequencies, positions),
            pairs: frequencies.len(),
            axes: positions.len(),
        }
    }

    fn rope(&self, x: &Matrix, Rotation { table, pairs, axes }: &Rotation) -> Matrix {
        assert!(table.len() == x.rows() * axes * pairs && x.cols.is_multiple_of(2 * pairs * axes));
        Matrix::from_fn(x.rows(), x.cols, |row, col| {
            let axis = col / (2 * pairs) % axes;
            let [cos, sin] = table[(row * axes + axis) * pairs + col % pairs];
            let x = x.row(row);
            let turned = if col % (2 * pairs) < *pairs { -x[col + pairs] } else { x[col - pairs] };
            x[col] * cos + turned * sin
        })
    }

    fn new_cache(&self, shape: CacheShape) -> Result<Cache, BackendError> {
        Ok(Cache { shape, slots: vec![None; shape.capacity] })
    }

    fn copy_cache(&self, from: &Cache, to: &mut Cache, positions: Range<usize>) {
        assert!(positions.len() <= to.shape.capacity);
        positions.for_each(|position| to.put(from.get(position).clone()));
    }

    fn read_cache(&self, cache: &Cache, positions: Range<usize>) -> Matrix {
        let slots = positions.map(|position| cache.get(position));
        let values = slots.flat_map(|slot| slot.key.iter().chain(&slot.value).copied());
        self.upload(&values.collect::<Vec<_>>(), 2 * cache.shape.width())
    }

    fn write_cache(&self, keys: &Matrix, values: &Matrix, writes: &mut [CacheWrite<Self>]) {
        let mut row = 0;
        for CacheWrite { cache, positions } in writes {
            assert!(positions.len() <= cache.shape.capacity && keys.cols == cache.shape.width());
            for position in positions.clone() {
                cache.put(Slot { position, key: keys.row(row).to_vec(), value: values.row(row).to_vec() });
                row += 1;
            }
        }
        assert_eq!(row, keys.rows());
    }

    fn attend(&self, q: &Matrix, sequences: &[Queries<Self>], scale: f32) -> Matrix {
        let rows = sequences.iter().flat_map(|queries| queries.keys.iter().map(|keys| (queries.cache, keys)));
        let mut values = Vec::new();
        for (row, (cache, keys)) in rows.enumerate() {
            let dim = cache.shape.head_dim;
            let sharing = q.cols / cache.shape.width();
            for (head, query) in q.row(row).chunks(dim).enumerate() {
                let at = head / sharing * dim;
                let slots = keys.clone().map(|position| cache.get(position));
                let scored =
                    slots.map(|slot| (scale * dot(query, &slot.key[at..][..dim]), &slot.value[at..][..dim]));
                values.extend(blend(&scored.collect::<Vec<_>>()));
            }
        }
        assert_eq!(values.len(), q.values.len());
        Matrix { values, cols: q.cols }
    }

    fn local_attention(&self, [q, k, v]: [&Matrix; 3], form: &LocalAttention<Self>) -> Matrix {
        let LocalAttention { head_dim, relative_keys, cap } = form;
        let mut values = Vec::new();
        for row in 0..q.rows() {
            for head in (0..q.cols).step_by(*head_dim).map(|at| at..at + head_dim) {
                let query = &q.row(row)[head.clone()];
                let scored = (0..relative_keys.rows().min(row + 1)).map(|back| {
                    let [key, relative, value] =
                        [k.row(row - back), relative_keys.row(back), v.row(row - back)]
                            .map(|all| &all[head.clone()]);
                    (cap * ((dot(query, key) + dot(query, relative)) / cap).tanh(), value)
                });
                values.extend(blend(&scored.collect::<Vec<_>>()));
            }
        }
        Matrix { values, cols: q.cols }
    }
}
