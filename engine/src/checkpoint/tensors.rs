use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bezel_backend::Weights;

use crate::error::{Error, Result};

pub(super) struct Tensor {
    pub file: PathBuf,
    pub shape: Vec<usize>,
    /// As a [`matrix_shape`]. A tensor that cannot be read matters only if the model asks for it.
    pub weights: Result<Weights, String>,
}

/// A checkpoint's tensors, by name.
pub(crate) struct Tensors {
    source: PathBuf,
    by_name: BTreeMap<String, Tensor>,
}

impl Tensors {
    pub(super) fn new(source: &Path) -> Self {
        Self { source: source.to_owned(), by_name: BTreeMap::new() }
    }

    pub(super) fn insert(&mut self, name: String, tensor: Tensor) {
        self.by_name.insert(name, tensor);
    }

    pub fn contains(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// The tensor, which must have this shape, with one row for each run of its last axis.
    pub fn get(&self, name: &str, shape: &[usize]) -> Result<Weights> {
        let missing = || Error::checkpoint(&self.source, format!("the tensor {name} is missing"));
        let tensor = self.by_name.get(name).ok_or_else(missing)?;
        let refuse = |cause: &str| self.error(name, cause);
        let weights = tensor.weights.as_ref().map_err(|cause| refuse(cause))?;
        if tensor.shape != shape {
            return Err(refuse(&format!(
                "its shape is {:?}, but the config calls for {shape:?}",
                tensor.shape
            )));
        }
        Ok(weights.clone())
    }

    pub fn error(&self, name: &str, cause: &str) -> Error {
        let file = self.by_name.get(name).map_or(&self.source, |tensor| &tensor.file);
        Error::checkpoint(file, format!("the tensor {name} is unusable: {cause}"))
    }

    /// Every readable tensor.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Weights)> {
        self.by_name.iter().filter_map(|(name, tensor)| Some((name.as_str(), tensor.weights.as_ref().ok()?)))
    }
}

/// Rows and columns of a tensor whose last axis is its columns.
pub(super) fn matrix_shape(shape: &[usize]) -> [usize; 2] {
    let (cols, outer) = shape.split_last().unwrap_or((&1, &[]));
    [outer.iter().fold(1, |rows, &size| rows.saturating_mul(size)), *cols]
}
