//! A model in several files, named `name-00001-of-00003.gguf` and so on. The first holds the keys.

use std::path::Path;

use super::file::File;
use crate::checkpoint::tensors::Tensor;
use crate::error::Result;

/// A file's name without its extension and its part numbers.
pub(super) fn model_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let is_number = |word: &str| word.len() == 5 && word.bytes().all(|byte| byte.is_ascii_digit());
    match stem.rsplitn(4, '-').collect::<Vec<_>>()[..] {
        [count, "of", number, name] if is_number(count) && is_number(number) => name.into(),
        _ => stem.into(),
    }
}

/// All the files of the model that `path` is any one of.
pub(super) fn open(path: &Path) -> Result<Vec<File>> {
    let given = File::open(path)?;
    let count = given.metadata.count_or("split.count", 1).map_err(|cause| given.source.error(cause))?;
    if count <= 1 {
        return Ok(vec![given]);
    }
    let part = |index: usize| {
        let name = format!("{}-{:05}-of-{count:05}.gguf", model_name(path), index + 1);
        let file = File::open(&path.with_file_name(name))?;
        if ["split.no", "split.count"].map(|key| file.metadata.count(key)) != [Ok(index), Ok(count)] {
            return Err(file.source.error(format!("this is not part {} of {count}", index + 1)));
        }
        Ok(file)
    };
    (0..count).map(part).collect()
}

pub(super) fn tensors(files: &[File]) -> Result<Vec<Tensor>> {
    let mut tensors = Vec::new();
    for file in files {
        tensors.extend(file.tensors()?);
    }
    let (first, found) = (&files[0], tensors.len());
    match first.metadata.count_or("split.tensors.count", found) {
        Ok(count) if count == found => Ok(tensors),
        Ok(count) => Err(first.source.error(format!("its parts hold {found} tensors, not its {count}"))),
        Err(cause) => Err(first.source.error(cause)),
    }
}
