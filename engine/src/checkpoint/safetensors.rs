//! Safetensors files, single or sharded.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use bezel_backend::{Bytes, FloatType, Weights};
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use super::folder::settings;
use super::tensors::{Tensor, Tensors, matrix_shape};
use crate::error::{Error, Result};

pub(super) fn read_folder(folder: &Path) -> Result<Tensors> {
    let index = settings(folder, "model.safetensors.index.json")?;
    let shards: BTreeSet<&str> = match index.json.get("weight_map").and_then(|map| map.as_object()) {
        Some(map) => map.values().filter_map(|shard| shard.as_str()).collect(),
        None => ["model.safetensors"].into(),
    };
    let mut tensors = Tensors::new(folder);
    for shard in shards {
        if Path::new(shard).file_name() != Some(shard.as_ref()) {
            return Err(index.error(format!("the shard {shard} is outside the model's folder")));
        }
        read_file(&folder.join(shard), &mut tensors)?;
    }
    Ok(tensors)
}

fn read_file(path: &Path, tensors: &mut Tensors) -> Result<()> {
    let bytes = File::open(path)
        .and_then(|file| Bytes::map(&file))
        .map_err(|error| Error::checkpoint(path, error))?;
    let (header_size, header) = SafeTensors::read_metadata(&bytes).map_err(|error| match error {
        SafeTensorError::MetadataIncompleteBuffer | SafeTensorError::InvalidHeaderLength => {
            Error::checkpoint(path, "the file is not as long as its header says; it may be cut off")
        }
        error => Error::checkpoint(path, format!("this is not a sound safetensors file: {error}")),
    })?;
    let start = size_of::<u64>() + header_size;
    for (name, info) in header.tensors() {
        let kind = match info.dtype {
            Dtype::F32 => Ok(FloatType::F32),
            Dtype::F16 => Ok(FloatType::F16),
            Dtype::BF16 => Ok(FloatType::Bf16),
            other => Err(format!("its type is {other}, which Bezel does not read")),
        };
        let weights = kind.and_then(|kind| {
            let data = bytes.slice(start + info.data_offsets.0..start + info.data_offsets.1);
            Weights::floats(kind, matrix_shape(&info.shape), data.ok_or("it lies outside the file")?)
                .map_err(|error| error.to_string())
        });
        tensors.insert(name, Tensor { file: path.into(), shape: info.shape.clone(), weights });
    }
    Ok(())
}
