use std::ops::Range;

use bezel_backend::Shaped;

use super::per_value;
use crate::Wgpu;
use crate::dispatch::{Dispatch, MAX_WORKGROUPS, NONE};
use crate::kernel::{COLUMNS, Kernel};
use crate::matrix::{Matrix, spans};

impl Wgpu {
    pub(crate) fn gather(&self, x: &Matrix, rows: impl IntoIterator<Item = Option<usize>>) -> Matrix {
        let listed = |row: usize| if row < x.rows() { row as u32 } else { panic!("no row {row}") };
        let list: Vec<u32> = rows.into_iter().map(|row| row.map_or(NONE, listed)).collect();
        let out = self.blank(list.len(), x.cols());
        for span in spans(0..list.len(), [&out], self.gpu.limits.table_words()) {
            let list = &list[span.clone()];
            // The first band also serves a span that is all zeros.
            let is_needed = |band: &Range<usize>| {
                band.start == 0 || list.iter().any(|&row| band.contains(&(row as usize)))
            };
            for band in x.bands().filter(is_needed) {
                let dispatch = Dispatch::new(Kernel::Gather)
                    .input(x.at(band.start))
                    .table(list, 1)
                    .output(out.at(span.start))
                    .sizes([x.cols(), band.start, band.end]);
                self.run(dispatch, per_value(span.len(), x.cols()));
            }
        }
        out
    }

    pub(crate) fn reshaped(&self, x: &Matrix, cols: usize) -> Matrix {
        let values = x.rows() * x.cols();
        assert!(values.is_multiple_of(cols));
        if let Some(view) = x.reshaped(cols) {
            return view;
        }
        let out = self.blank(values / cols, cols);
        let mut start = 0;
        while start < values {
            let [x_row, out_row] = [start / x.cols(), start / cols];
            let end = (x.band_end(x_row) * x.cols()).min(out.band_end(out_row) * cols);
            let count = (end - start).min(MAX_WORKGROUPS * COLUMNS);
            let dispatch = Dispatch::new(Kernel::Reshape)
                .input(x.at(x_row))
                .output(out.at(out_row).skip(start % cols))
                .sizes([x.cols(), start % x.cols(), count]);
            self.run(dispatch, per_value(1, count));
            start += count;
        }
        out
    }
}
