use std::ops::Range;
use std::sync::Arc;

use bezel_backend::Shaped;

use crate::Cpu;
use crate::memory::Buffer;

/// Rows of f32. Its columns are a view of the same values.
#[derive(Clone)]
pub struct Matrix {
    values: Arc<Buffer<f32>>,
    rows: usize,
    stride: usize,
    columns: Range<usize>,
}

impl Shaped for Matrix {
    #[inline]
    fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    fn cols(&self) -> usize {
        self.columns.len()
    }
}

impl Matrix {
    pub(crate) fn new(values: Buffer<f32>, cols: usize) -> Self {
        assert!(!values.is_empty() && values.len().is_multiple_of(cols), "no whole rows of {cols}");
        Self { rows: values.len() / cols, values: Arc::new(values), stride: cols, columns: 0..cols }
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.stride..][self.columns.clone()]
    }

    /// The row that meets `row` of another matrix: a single row meets them all.
    #[inline]
    pub(crate) fn broadcast_row(&self, row: usize) -> &[f32] {
        self.row(if self.rows == 1 { 0 } else { row })
    }

    pub(crate) fn view(&self, columns: Range<usize>) -> Self {
        assert!(!columns.is_empty() && columns.end <= self.cols());
        let columns = self.columns.start + columns.start..self.columns.start + columns.end;
        Self { values: self.values.clone(), columns, ..*self }
    }

    pub(crate) fn is_contiguous(&self) -> bool {
        self.cols() == self.stride
    }

    pub(crate) fn reshaped(self, cols: usize) -> Self {
        assert!(self.is_contiguous() && self.values.len().is_multiple_of(cols));
        Self { rows: self.values.len() / cols, values: self.values, stride: cols, columns: 0..cols }
    }
}

impl Cpu {
    /// A matrix each of whose rows is written by `fill`, which takes about `cycles` for a value.
    pub(crate) fn fill_rows(
        &self,
        [rows, cols]: [usize; 2],
        cycles: usize,
        fill: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Matrix {
        let mut values = self.recycler.take(rows * cols);
        self.pool_for(rows).for_items(&mut values, cols, cols * cycles, |rows, out| {
            rows.zip(out.chunks_exact_mut(cols)).for_each(|(row, out)| fill(row, out));
        });
        Matrix::new(values, cols)
    }
}
