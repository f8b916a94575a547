//! What is dropped, pasted or picked.

use std::fs;
use std::path::PathBuf;

/// Something to attach.
#[derive(Debug)]
#[non_exhaustive]
pub enum Incoming {
    /// A file, or a folder of files.
    Path(PathBuf),
    Bytes {
        name: String,
        bytes: Vec<u8>,
    },
}

impl Incoming {
    /// A folder stands for the visible files directly in it, and a `data:` URL for its bytes.
    pub(crate) fn expand(self) -> Vec<Self> {
        let Self::Path(folder) = &self else { return vec![self] };
        if let Some(Ok(url)) = folder.to_str().map(data_url::DataUrl::process)
            && let Ok((bytes, _fragment)) = url.decode_to_vec()
        {
            return vec![Self::Bytes { name: "Dropped picture".into(), bytes }];
        }
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let mut files: Vec<_> = visible.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
        files.sort();
        if files.is_empty() { vec![self] } else { files.into_iter().map(Self::Path).collect() }
    }
}
