//! The best few of each row, in the order of [`bezel_backend::shortlist`].
//!
//! MLX selects by sorting, so a row is first narrowed to its `count` best runs. They hold its `count`
//! best values, since any other value has one in each of them that is higher, or equal and earlier.

use bezel_backend::Shaped;
use mlx_rs::ops::indexing::TryIndexOp;
use mlx_rs::{Array, ops};

use crate::array::{array, dim, dims, scalar};
use crate::error::Result;
use crate::matrix::Matrix;

const RUN: usize = 64;

/// The columns and their values, each `[rows, count]`. A row has at least `count`.
pub fn shortlist(x: &Matrix, count: usize) -> Result<[Array; 2]> {
    let (rows, runs) = (x.rows(), x.cols().div_ceil(RUN));
    let kept_runs = count.min(runs);
    let values = x.floats()?;
    // The lowest comes first.
    let keys = ops::select(values.is_finite()?, values.negative()?, scalar(f32::NEG_INFINITY)?)?;
    let padding = dim(runs * RUN - x.cols());
    let keys = ops::pad(keys, &[(0, 0), (0, padding)], scalar(f32::INFINITY)?, None)?;

    let best_runs = lowest(&keys.reshape(&dims([rows, runs, RUN]))?.min_axis(-1, false)?, kept_runs)?;
    let starts = ops::sort_axis(best_runs, -1)?.multiply(array(&[RUN as u32], [])?)?;
    let steps: Vec<u32> = (0..RUN as u32).collect();
    let cols = starts.expand_dims(-1)?.add(array(&steps, [RUN])?)?.reshape(&dims([rows, kept_runs * RUN]))?;

    let cols = cols.take_along_axis(lowest(&keys.take_along_axis(&cols, -1)?, count)?, -1)?;
    let cols = cols.contiguous()?;
    let values = values.take_along_axis(&cols, -1)?.contiguous()?;
    Ok([cols, values])
}

/// The places of each row's lowest keys. The sort is stable.
fn lowest(keys: &Array, count: usize) -> Result<Array> {
    ops::argsort_axis(keys, -1)?.try_index((.., ..dim(count)))
}
