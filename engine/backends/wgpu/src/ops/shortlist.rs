//! The best few of each row, found on the device so that little is read back.

use bezel_backend::{BackendError, Candidate, Shaped, shortlist};

use crate::Wgpu;
use crate::dispatch::Dispatch;
use crate::kernel::Kernel;
use crate::matrix::{Matrix, all_spans};

/// The candidates that a workgroup sorts.
const LONGEST_RUN: usize = 2048;

/// Up to here, each round leaves about a quarter at most.
const LONGEST_SHORTLIST: usize = LONGEST_RUN / 4;

impl Wgpu {
    pub(crate) fn best(&self, x: &Matrix, count: usize) -> Result<Vec<Vec<Candidate>>, BackendError> {
        self.run_pending_norm();
        // A candidate takes two words, so a short row is less to read as it is.
        if count > LONGEST_SHORTLIST || 2 * count >= x.cols() {
            return Ok(x.read(&self.gpu)?.chunks(x.cols()).map(|row| shortlist(row, count)).collect());
        }
        let mut kept = self.keep_best(x, count, true);
        while kept.cols() > 2 * count {
            kept = self.keep_best(&kept, count, false);
        }
        let candidates = |row: &[f32]| row.chunks(2).map(|pair| (pair[1].to_bits(), pair[0])).collect();
        Ok(kept.read(&self.gpu)?.chunks(2 * count).map(candidates).collect())
    }

    /// One round of `shortlist.wgsl`.
    fn keep_best(&self, x: &Matrix, count: usize, is_first: bool) -> Matrix {
        let candidates = if is_first { x.cols() } else { x.cols() / 2 };
        let run = candidates.next_power_of_two().min(LONGEST_RUN);
        let kept = candidates / run * count + (candidates % run).min(count);
        let out = self.blank(x.rows(), 2 * kept);
        for rows in all_spans([x, &out]) {
            let dispatch = Dispatch::new(Kernel::Shortlist)
                .input(x.at(rows.start))
                .output(out.at(rows.start))
                .sizes([candidates, run, count])
                .flag(is_first);
            self.run(dispatch, [candidates.div_ceil(run), rows.len(), 1]);
        }
        out
    }
}
