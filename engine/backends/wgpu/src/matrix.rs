//! Matrices of f32 on the device.

use std::ops::Range;
use std::rc::Rc;

use bezel_backend::{BackendError, Shaped};

use crate::dispatch::{MAX_WORKGROUPS, Place};
use crate::gpu::{Buffer, Gpu};

/// A view of rows that lie in bands, one to a buffer. Only a matrix past the device's limit has
/// more than one band. Cloning shares the buffers.
#[derive(Clone)]
pub struct Matrix {
    bands: Rc<[Rc<Buffer>]>,
    band_rows: usize,
    first_col: usize,
    stride: usize,
    rows: usize,
    cols: usize,
}

impl Shaped for Matrix {
    fn rows(&self) -> usize {
        self.rows
    }

    fn cols(&self) -> usize {
        self.cols
    }
}

impl Matrix {
    /// A matrix whose values a dispatch has yet to write.
    pub(crate) fn blank(gpu: &Gpu, rows: usize, cols: usize) -> Self {
        Self::from_bands(gpu, rows, cols, |rows| gpu.result_buffer(rows.len() * cols))
    }

    pub(crate) fn upload(gpu: &Gpu, values: &[f32], cols: usize) -> Self {
        assert!(values.len().is_multiple_of(cols));
        Self::from_bands(gpu, values.len() / cols, cols, |rows| {
            gpu.upload(&values[rows.start * cols..rows.end * cols])
        })
    }

    fn from_bands(gpu: &Gpu, rows: usize, cols: usize, band: impl Fn(Range<usize>) -> Rc<Buffer>) -> Self {
        assert!(rows > 0 && cols > 0);
        let band_rows = gpu.limits.fitting(cols).min(rows);
        Self {
            bands: pieces(0..rows, band_rows).map(band).collect(),
            band_rows,
            first_col: 0,
            stride: cols,
            rows,
            cols,
        }
    }

    pub(crate) fn read(&self, gpu: &Gpu) -> Result<Vec<f32>, BackendError> {
        let mut values = Vec::with_capacity(self.rows * self.cols);
        for rows in self.bands() {
            let Place { buffer, start, stride } = self.at(rows.start);
            gpu.read(buffer, start..start + (rows.len() - 1) * stride + self.cols, |band| {
                band.chunks(stride).for_each(|row| values.extend_from_slice(&row[..self.cols]));
            })?;
        }
        Ok(values)
    }

    /// The place of the rows from `row` to the end of its band.
    pub(crate) fn at(&self, row: usize) -> Place<'_> {
        assert!(row < self.rows);
        let start = self.first_col + row % self.band_rows * self.stride;
        Place { buffer: &self.bands[row / self.band_rows], start, stride: self.stride }
    }

    pub(crate) fn bands(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        pieces(0..self.rows, self.band_rows)
    }

    /// The end of the band that holds `row`.
    pub(crate) fn band_end(&self, row: usize) -> usize {
        (row + 1).next_multiple_of(self.band_rows).min(self.rows)
    }

    pub(crate) fn columns(&self, columns: Range<usize>) -> Self {
        assert!(!columns.is_empty() && columns.end <= self.cols);
        Self { first_col: self.first_col + columns.start, cols: columns.len(), ..self.clone() }
    }

    /// This matrix with `rows` rows: as it is, or its only row repeated.
    pub(crate) fn broadcast(&self, rows: usize) -> Self {
        if self.rows == rows {
            return self.clone();
        }
        assert_eq!(self.rows, 1);
        Self { stride: 0, rows, band_rows: rows, ..self.clone() }
    }

    /// The same values in rows of `cols`, if that takes no copy.
    pub(crate) fn reshaped(&self, cols: usize) -> Option<Self> {
        let rows = self.rows * self.cols / cols;
        let is_dense = self.bands.len() == 1 && self.stride == self.cols;
        is_dense.then(|| Self { stride: cols, cols, rows, band_rows: rows, ..self.clone() })
    }

    /// Whether a kernel can read its rows four values at a time.
    pub(crate) fn is_aligned(&self) -> bool {
        [self.first_col, self.stride, self.cols].iter().all(|values| values.is_multiple_of(4))
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        let view = |x: &Self| (x.first_col, x.stride, x.rows, x.cols);
        Rc::ptr_eq(&self.bands, &other.bands) && view(self) == view(other)
    }
}

/// `range` in pieces of `size`, of which the last may be smaller.
pub(crate) fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    range.clone().step_by(size).map(move |start| start..range.end.min(start.saturating_add(size)))
}

/// Cuts `rows` into spans that one dispatch can take: in one band of each matrix, and at most `most`.
pub(crate) fn spans<'a>(
    rows: Range<usize>,
    matrices: impl IntoIterator<Item = &'a Matrix> + Clone,
    most: usize,
) -> impl Iterator<Item = Range<usize>> {
    let mut start = rows.start;
    std::iter::from_fn(move || {
        let end = rows.end.min(start + most.clamp(1, MAX_WORKGROUPS));
        let end = matrices.clone().into_iter().fold(end, |end, x| end.min(x.band_end(start)));
        (start < rows.end).then(|| std::mem::replace(&mut start, end)..end)
    })
}

/// The [`spans`] of all rows of `matrices`, which have equally many.
pub(crate) fn all_spans<const N: usize>(matrices: [&Matrix; N]) -> impl Iterator<Item = Range<usize>> {
    assert!(matrices.iter().all(|x| x.rows == matrices[0].rows));
    spans(0..matrices[0].rows, matrices, MAX_WORKGROUPS)
}
