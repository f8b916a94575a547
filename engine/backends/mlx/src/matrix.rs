use std::cell::OnceCell;

use bezel_backend::Shaped;
use mlx_rs::error::Exception;
use mlx_rs::{Array, Dtype};

use crate::array::dims;
use crate::error::Result;

/// Row-major values in f32, or in bf16 on their way from one product to the next.
///
/// The array keeps the shape that its operation gave it, since the next one often wants the same.
#[derive(Clone)]
pub struct Matrix {
    rows: usize,
    cols: usize,
    /// `None` once the backend has failed.
    array: Option<Array>,
    /// The values in the other type, so that a weight or a shared input is converted only once.
    converted: OnceCell<Array>,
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
    pub(crate) fn new([rows, cols]: [usize; 2], array: Option<Array>) -> Self {
        Self { rows, cols, array, converted: OnceCell::new() }
    }

    pub(crate) fn shape(&self) -> [usize; 2] {
        [self.rows, self.cols]
    }

    pub(crate) fn with_cols(self, cols: usize) -> Self {
        Self { rows: self.rows * self.cols / cols, cols, ..self }
    }

    pub(crate) fn array(&self) -> Result<&Array> {
        self.array.as_ref().ok_or_else(|| Exception::custom("an earlier operation failed"))
    }

    pub(crate) fn dtype(&self) -> Result<Dtype> {
        Ok(self.array()?.dtype())
    }

    /// The values in the given type and shape. Every operand is taken this way, so that MLX never
    /// has two types to promote.
    pub(crate) fn view<const N: usize>(&self, dtype: Dtype, shape: [usize; N]) -> Result<Array> {
        let array = self.array()?;
        let typed = match self.converted.get() {
            _ if array.dtype() == dtype => array,
            Some(converted) => converted,
            None => {
                let converted = array.as_dtype(dtype)?;
                self.converted.get_or_init(|| converted)
            }
        };
        typed.reshape(&dims(shape))
    }

    /// `[rows, cols]` in the type that the values have.
    pub(crate) fn table(&self) -> Result<Array> {
        self.view(self.dtype()?, self.shape())
    }

    /// `[rows, cols]` in f32.
    pub(crate) fn floats(&self) -> Result<Array> {
        self.view(Dtype::Float32, self.shape())
    }

    /// `[rows, heads, 1, head_dim]`, which norms, RoPE and a single row's attention all take as it is.
    pub(crate) fn heads(&self, dtype: Dtype, head_dim: usize) -> Result<Array> {
        self.view(dtype, [self.rows, self.cols / head_dim, 1, head_dim])
    }
}
