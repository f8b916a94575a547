//! Operations in which a row is made from several neighbouring ones, which may lie in different bands.

use std::ops::Range;

use bezel_backend::{LocalAttention, Shaped};

use super::per_value;
use crate::Wgpu;
use crate::dispatch::{Dispatch, Place};
use crate::kernel::Kernel;
use crate::matrix::{Matrix, spans};

/// Some rows of a matrix in one buffer.
struct Together {
    matrix: Matrix,
    first_row: usize,
}

impl Together {
    fn place(&self) -> Place<'_> {
        self.matrix.at(self.first_row)
    }
}

impl Wgpu {
    pub(crate) fn means(&self, x: &Matrix, run: usize) -> Matrix {
        assert!(x.rows().is_multiple_of(run));
        let out = self.blank(x.rows() / run, x.cols());
        for rows in spans(0..out.rows(), [&out], self.gpu.limits.fitting(x.cols()) / run) {
            let x = self.together(x, rows.start * run..rows.end * run);
            let dispatch = Dispatch::new(Kernel::MeanRows)
                .input(x.place())
                .output(out.at(rows.start))
                .sizes([out.cols(), run]);
            self.run(dispatch, per_value(rows.len(), out.cols()));
        }
        out
    }

    pub(crate) fn convolve(&self, x: &Matrix, taps: &Matrix) -> Matrix {
        assert_eq!(x.cols(), taps.cols());
        let (reach, out) = (taps.rows(), self.blank(x.rows(), x.cols()));
        let taps = self.together(taps, 0..reach);
        for rows in spans(0..x.rows(), [&out], self.rows_beside(reach, x.cols())) {
            let history = rows.start.min(reach - 1);
            let x = self.together(x, rows.start - history..rows.end);
            let dispatch = Dispatch::new(Kernel::Convolution)
                .input(x.place())
                .input(taps.place())
                .output(out.at(rows.start))
                .sizes([out.cols(), reach, history]);
            self.run(dispatch, per_value(rows.len(), out.cols()));
        }
        out
    }

    pub(crate) fn attend_locally(&self, [q, k, v]: [&Matrix; 3], form: &LocalAttention<Self>) -> Matrix {
        let LocalAttention { head_dim, ref relative_keys, cap } = *form;
        assert!(
            [k, v, relative_keys].iter().all(|x| x.cols() == q.cols()) && q.cols().is_multiple_of(head_dim)
        );
        let (reach, out) = (relative_keys.rows(), self.blank(q.rows(), q.cols()));
        let relative_keys = self.together(relative_keys, 0..reach);
        for rows in spans(0..q.rows(), [q, &out], self.rows_beside(reach, q.cols())) {
            let history = rows.start.min(reach - 1);
            let [k, v] = [k, v].map(|x| self.together(x, rows.start - history..rows.end));
            let dispatch = Dispatch::new(Kernel::LocalAttention { reach })
                .input(q.at(rows.start))
                .input(k.place())
                .input(v.place())
                .input(relative_keys.place())
                .output(out.at(rows.start))
                .sizes([head_dim, history])
                .floats([cap]);
            self.run(dispatch, [q.cols() / head_dim, rows.len(), 1]);
        }
        out
    }

    /// How many rows fit in a buffer along with those that the first of them reaches back to.
    fn rows_beside(&self, reach: usize, cols: usize) -> usize {
        self.gpu.limits.fitting(cols).saturating_sub(reach - 1)
    }

    fn together(&self, x: &Matrix, rows: Range<usize>) -> Together {
        assert!(rows.end <= x.rows());
        if rows.end <= x.band_end(rows.start) {
            return Together { matrix: x.clone(), first_row: rows.start };
        }
        self.gpu.require_room(rows.len() * x.cols());
        Together { matrix: self.gather(x, rows.map(Some)), first_row: 0 }
    }
}
