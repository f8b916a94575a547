use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bezel_backend::Weights;

use super::model_file::ModelFile;
use super::weight_cache::{Bits, Limits, WeightCache};
use crate::error::{Error, Result};

#[derive(Clone)]
pub(super) struct Tensor {
    pub source: Arc<ModelFile>,
    /// As its file has it.
    pub stored_name: String,
    pub shape: Vec<usize>,
    /// A tensor that cannot be read matters only if the model asks for it.
    pub weights: Result<Weights, String>,
    pub inverse: Option<Inverse>,
}

/// Takes back what a converter did to a tensor's values. It runs when the model asks for the tensor.
#[derive(Clone, Copy)]
pub(super) enum Inverse {
    /// The values are stored as grids of `rows` by `cols` cells, each of `cell` values.
    Transpose {
        rows: usize,
        cols: usize,
        cell: usize,
    },
    Softplus,
}

impl Inverse {
    fn apply(self, stored: &[f32]) -> Vec<f32> {
        match self {
            Self::Transpose { rows, cols, cell } => {
                let mut values = Vec::with_capacity(stored.len());
                for grid in stored.chunks_exact(rows * cols * cell) {
                    for at in 0..rows * cols {
                        values.extend_from_slice(&grid[(at % rows * cols + at / rows) * cell..][..cell]);
                    }
                }
                values
            }
            Self::Softplus => {
                let inverse = |y: f64| y + (-(-y).exp_m1()).ln();
                stored.iter().map(|&y| inverse(y.into()) as f32).collect()
            }
        }
    }
}

/// A checkpoint's tensors, by name.
pub(crate) struct Tensors {
    checkpoint: PathBuf,
    sources: Vec<Arc<ModelFile>>,
    by_name: BTreeMap<String, Tensor>,
    pub(super) weight_cache: Option<WeightCache>,
    #[cfg(test)]
    pub(super) asked_for: parking_lot::Mutex<std::collections::BTreeSet<String>>,
}

impl Tensors {
    pub(super) fn new(checkpoint: &Path) -> Self {
        Self {
            checkpoint: checkpoint.to_owned(),
            sources: Vec::new(),
            by_name: BTreeMap::new(),
            weight_cache: None,
            #[cfg(test)]
            asked_for: Default::default(),
        }
    }

    pub(super) fn insert(&mut self, name: String, tensor: Tensor) -> Result<()> {
        if self.by_name.contains_key(&name) {
            return Err(tensor.source.error(format!("the tensor {} is stored twice", tensor.stored_name)));
        }
        if !self.sources.iter().any(|known| Arc::ptr_eq(known, &tensor.source)) {
            self.sources.push(tensor.source.clone());
        }
        self.by_name.insert(name, tensor);
        Ok(())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub(super) fn has_any_under(&self, prefix: &str) -> bool {
        self.by_name.keys().any(|name| name.starts_with(prefix))
    }

    /// The tensor, which must have this shape, with one row for each run of its last axis.
    pub fn get(&self, name: &str, shape: &[usize]) -> Result<Weights> {
        #[cfg(test)]
        self.asked_for.lock().insert(name.into());
        let missing = || Error::checkpoint(&self.checkpoint, format!("the tensor {name} is missing"));
        let tensor = self.by_name.get(name).ok_or_else(missing)?;
        let weights = tensor.weights.as_ref().map_err(|cause| self.error(name, cause))?;
        if tensor.shape != shape {
            let cause = format!("its shape is {:?}, but the config calls for {shape:?}", tensor.shape);
            return Err(self.error(name, &cause));
        }
        let Some(inverse) = tensor.inverse else { return Ok(weights.clone()) };
        let values = inverse.apply(&weights.to_f32());
        weights.release();
        Ok(Weights::from_f32(&values, matrix_shape(shape)[1]))
    }

    /// Keeps what [`Self::quantize`] makes under `cache_dir`, and looks there first.
    pub fn cache_in(&mut self, cache_dir: &Path) {
        self.weight_cache = Some(WeightCache::new(cache_dir, &self.checkpoint, Limits::DEFAULT));
    }

    /// Quantises `weights`, which are the floats that [`Self::get`] gave for `name`.
    pub fn quantize(&self, name: &str, weights: &Weights, bits: Bits) -> Weights {
        match self.weight_cache.as_ref().zip(self.by_name.get(name)) {
            Some((cache, tensor)) => cache.quantize(&tensor.source, name, weights, bits),
            None => bits.quantize(weights),
        }
    }

    pub fn error(&self, name: &str, cause: &str) -> Error {
        let (file, name) = match self.by_name.get(name) {
            Some(tensor) => (&tensor.source.path, tensor.stored_name.as_str()),
            None => (&self.checkpoint, name),
        };
        Error::checkpoint(file, format!("the tensor {name} is unusable: {cause}"))
    }

    /// Every readable tensor, as it is stored.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Weights)> {
        self.by_name.iter().filter_map(|(name, tensor)| Some((name.as_str(), tensor.weights.as_ref().ok()?)))
    }

    /// Whether a read of one of their files has failed. It makes no system call.
    pub fn has_faulted(&self) -> bool {
        self.sources.iter().any(|file| file.has_faulted())
    }

    /// Fails if one of their files has changed since it was opened.
    pub fn check_files(&self) -> Result<()> {
        self.sources.iter().try_for_each(|file| file.check())
    }

    /// Changes when any of their files does.
    pub(super) fn fingerprint(&self) -> String {
        let files = self
            .sources
            .iter()
            .map(|file| (std::path::absolute(&file.path).ok(), file.bytes.len(), file.modified()));
        format!("{:?}", files.collect::<Vec<_>>())
    }

    /// The size of the files that hold them.
    pub fn file_bytes(&self) -> u64 {
        self.sources.iter().map(|source| source.bytes.len() as u64).sum()
    }
}

/// Rows and columns of a tensor whose last axis is its columns.
pub(super) fn matrix_shape(shape: &[usize]) -> [usize; 2] {
    let (cols, outer) = shape.split_last().unwrap_or((&1, &[]));
    [outer.iter().fold(1, |rows, &size| rows.saturating_mul(size)), *cols]
}
