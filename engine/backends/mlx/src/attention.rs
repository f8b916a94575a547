//! RoPE and attention.

use std::ops::Range;

use bezel_backend::{LocalAttention, Shaped};
use mlx_rs::fast::{self, ScaledDotProductAttentionMask};
use mlx_rs::{Array, Dtype, ops, transforms};

use crate::array::{array, dim, dims, join, scalar};
use crate::backend::Mlx;
use crate::cache::{Cache, sequence_slice, swap_rows};
use crate::error::Result;
use crate::matrix::Matrix;

/// The most scores in one call. For heads too wide for its fused kernels, MLX holds them all in memory.
const SCORES_A_CALL: usize = 1 << 27;

pub struct Rotation {
    pairs: usize,
    axes: usize,
    /// The periods (the inverse frequencies), and the positions by row, then axis. `None` once the
    /// backend has failed.
    arrays: Option<[Array; 2]>,
}

impl Rotation {
    pub(crate) fn new(backend: &Mlx, frequencies: &[f32], positions: &[&[u32]]) -> Self {
        let periods: Vec<f32> = frequencies.iter().map(|frequency| frequency.recip()).collect();
        let rows = 0..positions[0].len();
        let by_row: Vec<i32> =
            rows.flat_map(|row| positions.iter().map(move |axis| axis[row] as i32)).collect();
        let arrays =
            backend.attempt(|| Ok([array(&periods, [periods.len()])?, array(&by_row, [by_row.len()])?]));
        Self { pairs: periods.len(), axes: positions.len(), arrays }
    }

    /// MLX takes one position for each sequence of a batch. So every row is a sequence of its own,
    /// or, with several axes, every section of every head.
    pub(crate) fn turn(&self, x: &Matrix) -> Result<Array> {
        let [periods, positions] = self.arrays.as_ref().expect("nothing is attempted after a failure");
        let section = 2 * self.pairs;
        let (sections, positions) = if self.axes == 1 {
            (x.heads(x.dtype()?, section)?, positions.clone())
        } else {
            let shape = [x.rows(), x.cols() / section / self.axes, self.axes];
            let positions = positions.reshape(&dims([x.rows(), 1, self.axes]))?;
            let sections = x.view(x.dtype()?, [shape.iter().product(), 1, 1, section])?;
            (sections, ops::broadcast_to(positions, &dims(shape))?.reshape(&[-1])?)
        };
        fast::rope_dynamic(sections, dim(section), false, None, 1.0, positions, periods)
    }
}

/// What hides the keys that a row must not see, among the slots that attention reads.
#[derive(Debug, PartialEq)]
pub enum Mask {
    None,
    /// The last row sees every slot, and each row before it one fewer.
    Causal,
    /// Whether each row sees each slot.
    Table(Vec<bool>),
}

impl Mask {
    /// The slots to read for rows that see `keys`, and their mask. Keys that go round the end of the
    /// ring are read where they are, as the whole ring, since their order does not matter.
    pub fn of(cache: &Cache, keys: &[Range<usize>]) -> (Range<usize>, Self) {
        let capacity = cache.shape.capacity;
        let span = keys[0].start..keys[keys.len() - 1].end;
        let in_order = cache.slots(&span);
        let slots = in_order.clone().unwrap_or(0..capacity);
        if slots.len() == span.len() && keys.iter().all(|seen| *seen == span) {
            return (slots, Self::None);
        }
        let is_causal =
            |(later, seen): (usize, &Range<usize>)| seen.start == span.start && seen.end + later == span.end;
        if in_order.is_some() && keys.iter().rev().enumerate().all(is_causal) {
            return (slots, Self::Causal);
        }
        let mut table = vec![false; keys.len() * slots.len()];
        for (row, seen) in table.chunks_exact_mut(slots.len()).zip(keys) {
            for (_, run) in cache.runs(seen) {
                row[run.start - slots.start..run.end - slots.start].fill(true);
            }
        }
        (slots, Self::Table(table))
    }
}

/// Attention of one sequence's queries, `[1, heads, rows, head_dim]`, as `[rows, heads, 1, head_dim]`.
pub fn attend(q: &Array, cache: &Cache, keys: &[Range<usize>], scale: f32) -> Result<Array> {
    let span = keys[keys.len() - 1].end - keys[0].start;
    let step = SCORES_A_CALL.div_ceil(q.dim(1) as usize * span);
    let pieces = (0..).step_by(step).zip(keys.chunks(step)).map(|(first, some_keys)| {
        let piece =
            attend_once(&sequence_slice(q, &(first..first + some_keys.len()))?, cache, some_keys, scale)?;
        if some_keys.len() < keys.len() {
            // Left to itself, MLX would compute the scores of all pieces side by side.
            transforms::async_eval([&piece])?;
        }
        swap_rows(piece)
    });
    join(pieces.collect::<Result<_>>()?, 0)
}

fn attend_once(q: &Array, cache: &Cache, keys: &[Range<usize>], scale: f32) -> Result<Array> {
    let (slots, mask) = Mask::of(cache, keys);
    let [k, v] = cache.view(&slots)?;
    let table;
    let mask = match mask {
        Mask::None => None,
        Mask::Causal => Some(ScaledDotProductAttentionMask::Causal),
        Mask::Table(seen) => {
            table = array(&seen, [keys.len(), slots.len()])?;
            Some(ScaledDotProductAttentionMask::Array(&table))
        }
    };
    fast::scaled_dot_product_attention(q, k, v, scale, mask, None)
}

/// Gathers each row's few neighbours, as `[rows, reach, heads, head_dim]`.
pub fn attend_locally([q, k, v]: [&Matrix; 3], form: &LocalAttention<Mlx>) -> Result<Array> {
    let LocalAttention { head_dim, relative_keys, cap } = form;
    let (rows, reach, heads) = (q.rows(), relative_keys.rows(), q.cols() / head_dim);
    let earlier = (0..rows).flat_map(|row| (0..reach).map(move |back| row.checked_sub(back)));
    let (neighbours, exists): (Vec<u32>, Vec<bool>) =
        earlier.map(|row| (row.unwrap_or(0) as u32, row.is_some())).unzip();
    let neighbours = array(&neighbours, [rows, reach])?;

    let by_head = |x: &Matrix| x.view(Dtype::Float32, [x.rows(), heads, *head_dim]);
    let keys = by_head(k)?.take_axis(&neighbours, 0)?.add(by_head(relative_keys)?)?;
    let scores = keys.multiply(by_head(q)?.expand_dims(1)?)?.sum_axis(-1, true)?;
    let capped = ops::tanh(scores.divide(scalar(*cap)?)?)?.multiply(scalar(*cap)?)?;
    let masked = ops::select(array(&exists, [rows, reach, 1, 1])?, capped, scalar(f32::MIN)?)?;
    ops::softmax_axis(masked, 1, true)?.multiply(by_head(v)?.take_axis(&neighbours, 0)?)?.sum_axis(1, false)
}
