//! Attention over key ranges.
//!
//! Keys are cut in two ways. Parts run side by side and are then merged, which fills the device
//! when there are few queries. Runs follow one another, each resuming from the last, which keeps a
//! dispatch short and inside one segment of the cache.

use std::ops::Range;

use bezel_backend::{CacheShape, Queries, Shaped};

use super::per_value;
use crate::Wgpu;
use crate::cache::Cache;
use crate::dispatch::{Dispatch, MAX_WORKGROUPS, Place};
use crate::kernel::Kernel;
use crate::matrix::{Matrix, spans};

/// The keys that `attend.wgsl` scores at a time.
const TILE: usize = 64;
const MOST_KEYS_A_PART: usize = 32 * TILE;
const MOST_PARTS: usize = 64;
const WORKGROUPS_THAT_FILL_A_DEVICE: usize = 512;

impl Wgpu {
    pub(crate) fn attention(&self, q: &Matrix, sequences: &[Queries<Self>], scale: f32) -> Matrix {
        let (q, out) = (self.aligned(q), self.blank(q.rows(), q.cols()));
        let mut first_row = 0;
        for Queries { cache, keys } in sequences {
            assert!(q.cols().is_multiple_of(cache.shape.width()));
            let heads = q.cols() / cache.shape.head_dim;
            let most_rows = (self.gpu.limits.table_words() / 2).min(MAX_WORKGROUPS / heads);
            for rows in spans(first_row..first_row + keys.len(), [&q, &out], most_rows) {
                let keys = &keys[rows.start - first_row..rows.end - first_row];
                self.attend_span([q.at(rows.start), out.at(rows.start)], heads, cache, keys, scale);
            }
            first_row += keys.len();
        }
        assert_eq!(first_row, q.rows());
        out
    }

    fn attend_span(
        &self,
        [q, out]: [Place; 2],
        heads: usize,
        cache: &Cache,
        keys: &[Range<usize>],
        scale: f32,
    ) {
        let CacheShape { heads: cache_heads, head_dim, capacity } = cache.shape;
        let (rows, cols, sharing) = (keys.len(), heads * head_dim, heads / cache_heads);
        let (kernel, query_groups) = attend_kernel(rows * sharing, head_dim);

        // Buffers and kernels are chosen by the ring's capacity, so they stay the same while it fills.
        let most_parts = (WORKGROUPS_THAT_FILL_A_DEVICE / (query_groups * cache_heads))
            .min(capacity.div_ceil(TILE))
            .min(self.gpu.limits.fitting(rows * cols))
            .clamp(1, MOST_PARTS);
        let blends = (most_parts > 1).then(|| self.gpu.result_buffer(most_parts * rows * cols));
        let blends = blends.as_ref().map(|blends| Place::rows(blends, cols));
        let log_totals = self.gpu.result_buffer(most_parts * rows * heads);
        let log_totals = Place::rows(&log_totals, heads);

        let all_keys = keys[0].start..keys[rows - 1].end;
        let work_a_key = 2 * rows * cols;
        let most_keys = (self.gpu.limits.work / work_a_key).clamp(TILE, most_parts * MOST_KEYS_A_PART);
        let parts = most_parts.min(all_keys.len().div_ceil(TILE));
        let ranges: Vec<u32> = keys.iter().flat_map(|keys| [keys.start as u32, keys.end as u32]).collect();
        for run in cache.runs(all_keys.clone(), most_keys) {
            let part_keys = run.len().div_ceil(parts).next_multiple_of(TILE);
            let dispatch = Dispatch::new(kernel)
                .input(q)
                .input(cache.at(run.start))
                .table(&ranges, 2)
                .output(blends.unwrap_or(out))
                .output(log_totals)
                .sizes([rows, cache_heads, sharing, run.start, run.end, parts, part_keys])
                .floats([scale])
                .flag(run.start > all_keys.start)
                .work(run.len() * work_a_key);
            self.run(dispatch, [query_groups, cache_heads, parts]);
        }
        if let Some(blends) = blends {
            let merge = Dispatch::new(Kernel::Merge)
                .input(blends)
                .input(log_totals)
                .output(out)
                .sizes([cols, head_dim, parts]);
            self.run(merge, per_value(rows, cols));
        }
    }
}

/// The kernel for this many queries of one cache head, and the workgroups that they take.
pub(crate) fn attend_kernel(queries: usize, head_dim: usize) -> (Kernel, usize) {
    // More teams read each key for more queries, but a thread has registers for only 32 blended values.
    let most_teams = 1 << (1024 / head_dim).min(8).ilog2();
    let teams = if queries >= 16 * most_teams { most_teams } else { 1 };
    // Each slice but the first needs workgroup memory for the scores of every team.
    let most_slices = if teams > 2 { 2 } else { 4 };
    let slices = 1 << (head_dim / 32).clamp(1, most_slices).ilog2();
    (Kernel::Attend { head_dim, teams, slices }, queries.div_ceil(4 * teams))
}
