//! Safetensors files, single or sharded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use bezel_backend::{Bytes, FloatType, Weights};
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use super::folder::settings;
use super::source::Source;
use super::tensors::{Tensor, matrix_shape};
use crate::error::Result;

/// A tensor as a header lists it.
pub(super) struct Entry {
    pub source: Arc<Source>,
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub data: Bytes,
}

pub(super) type Entries = BTreeMap<String, Entry>;

impl Entry {
    pub fn float_type(&self) -> Result<FloatType, String> {
        match self.dtype {
            Dtype::F32 => Ok(FloatType::F32),
            Dtype::F16 => Ok(FloatType::F16),
            Dtype::BF16 => Ok(FloatType::Bf16),
            other => Err(format!("its type is {other}, which Bezel does not read")),
        }
    }

    /// An assistant's one tensor of integers, which f32 holds exactly.
    fn token_ids(&self, name: &str) -> Option<Weights> {
        let is_ids = self.dtype == Dtype::I64 && name.ends_with(".token_ordering") && !self.data.is_empty();
        let ids = is_ids.then(|| self.data.as_chunks().0.iter().map(|&id| i64::from_le_bytes(id) as f32))?;
        let ids: Vec<f32> = ids.collect();
        Some(Weights::from_f32(&ids, ids.len()))
    }

    pub fn to_tensor(&self, name: &str) -> Tensor {
        let weights = self.float_type().and_then(|kind| {
            Weights::floats(kind, matrix_shape(&self.shape), self.data.clone())
                .map_err(|error| error.to_string())
        });
        let weights = weights.or_else(|cause| self.token_ids(name).ok_or(cause));
        Tensor {
            source: self.source.clone(),
            stored_name: name.into(),
            shape: self.shape.clone(),
            weights,
            undo: None,
        }
    }
}

pub(super) fn read_folder(folder: &Path) -> Result<Entries> {
    const WHOLE: &str = "model.safetensors";
    let index = settings(folder, "model.safetensors.index.json")?;
    // Converters copy the index of their input beside a single file. Like transformers, prefer that file.
    let shards: BTreeSet<&str> = match index.json.get("weight_map").and_then(|map| map.as_object()) {
        Some(map) if !folder.join(WHOLE).exists() || map.values().any(|shard| shard == WHOLE) => {
            map.values().filter_map(|shard| shard.as_str()).collect()
        }
        _ => [WHOLE].into(),
    };
    let mut entries = Entries::new();
    for shard in shards {
        if Path::new(shard).file_name() != Some(shard.as_ref()) {
            return Err(index.error(format!("the shard {shard} is outside the model's folder")));
        }
        read_file(&Source::open(&folder.join(shard))?, &mut entries)?;
    }
    Ok(entries)
}

fn read_file(source: &Arc<Source>, entries: &mut Entries) -> Result<()> {
    let cut_off = || source.error("the file is not as long as its header says; it may be cut off");
    let (header_size, header) = SafeTensors::read_metadata(&source.bytes).map_err(|error| match error {
        SafeTensorError::MetadataIncompleteBuffer
        | SafeTensorError::InvalidHeaderLength
        | SafeTensorError::HeaderTooSmall => cut_off(),
        error => source.error(format!("this is not a sound safetensors file: {error}")),
    })?;
    let start = size_of::<u64>() + header_size;
    for (name, info) in header.tensors() {
        if entries.contains_key(&name) {
            return Err(source.error(format!("the tensor {name} is in another shard too")));
        }
        let (from, to) = info.data_offsets;
        let data = source.bytes.slice(start + from..start + to).ok_or_else(cut_off)?;
        entries.insert(
            name,
            Entry { source: source.clone(), dtype: info.dtype, shape: info.shape.clone(), data },
        );
    }
    Ok(())
}
