//! Safetensors files, single or sharded.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use bezel_backend::{Bytes, FloatType, Weights};
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use super::model_file::ModelFile;
use super::shards;
use super::tensors::{Tensor, matrix_shape};
use crate::error::{Result, damaged};

/// A tensor as a header lists it.
pub(super) struct Entry {
    pub source: Arc<ModelFile>,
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
        if !name.ends_with(".token_ordering") || self.data.is_empty() {
            return None;
        }
        // Read as unsigned, a negative id is outside every vocabulary.
        let ids: Vec<f32> = match self.dtype {
            Dtype::I32 | Dtype::U32 => {
                self.data.as_chunks().0.iter().map(|&id| u32::from_le_bytes(id) as f32).collect()
            }
            Dtype::I64 | Dtype::U64 => {
                self.data.as_chunks().0.iter().map(|&id| u64::from_le_bytes(id) as f32).collect()
            }
            _ => return None,
        };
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
            inverse: None,
        }
    }
}

pub(super) fn read_folder(folder: &Path) -> Result<Entries> {
    let mut entries = Entries::new();
    for shard in shards::find(folder)? {
        read_file(&ModelFile::open(&folder.join(shard))?, &mut entries)?;
    }
    Ok(entries)
}

fn read_file(source: &Arc<ModelFile>, entries: &mut Entries) -> Result<()> {
    let cut_off = || source.error(damaged("the file is not as long as its header says, and may be cut off"));
    let (header_size, header) = SafeTensors::read_metadata(&source.bytes).map_err(|error| match error {
        SafeTensorError::MetadataIncompleteBuffer
        | SafeTensorError::InvalidHeaderLength
        | SafeTensorError::HeaderTooSmall => cut_off(),
        // Such as a type of tensor that is newer than the library.
        SafeTensorError::InvalidHeaderDeserialization(cause) if cause.is_data() => {
            source.error(format!("this is not a sound safetensors file: {cause}"))
        }
        error => source.error(damaged(format_args!("this is not a sound safetensors file: {error}"))),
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
