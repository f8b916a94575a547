//! Matrices that were quantised at load, kept on disk for the next start.
//!
//! A model has a folder, and each matrix a file in it: its blocks, a key, and their checksum. Whatever
//! goes wrong with a file, the matrix is quantised again, so nothing here can fail a load.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use bezel_backend::{BlockType, Weights};
use sha2::{Digest, Sha256};

use super::model_file::ModelFile;
use crate::disk::{self, FolderLock, Mapping};
use crate::file_names::name_for;

/// Part of every key. Raise it when a file's layout or the quantiser changes.
const VERSION: u32 = 1;

/// In a model's folder, with the model's path. Writing it anew makes the folder's time that of the last use.
const ORIGIN: &str = "origin";

/// A file that has not been renamed after this long was left by a process that died.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bits {
    Eight,
    Four,
}

impl Bits {
    pub(super) fn quantize(self, weights: &Weights) -> Weights {
        match self {
            Self::Eight => weights.to_8_bits(),
            Self::Four => weights.to_4_bits(),
        }
    }

    fn block_type(self) -> BlockType {
        match self {
            Self::Eight => BlockType::Q8_0,
            Self::Four => BlockType::Q4_0,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// For all models but the one that is loading.
    pub other_models: u64,
    /// Nothing is written that would leave the disk with less room.
    pub free_space: u64,
}

impl Limits {
    pub const DEFAULT: Self = Self { other_models: 16_000_000_000, free_space: 4_000_000_000 };
}

pub(super) struct WeightCache {
    model: PathBuf,
    folder: PathBuf,
    limits: Limits,
    /// Held from the first use on, since encoders are quantised long after the decoder.
    in_use: OnceLock<FolderLock>,
}

impl WeightCache {
    pub fn new(cache_dir: &Path, model: &Path, limits: Limits) -> Self {
        let model = fs::canonicalize(model).unwrap_or_else(|_| model.into());
        let name = name_for(model.as_os_str().as_encoded_bytes());
        Self { model, folder: cache_dir.join("weights").join(name), limits, in_use: OnceLock::new() }
    }

    pub fn quantize(&self, source: &ModelFile, name: &str, weights: &Weights, bits: Bits) -> Weights {
        self.in_use.get_or_init(|| {
            let lock = FolderLock::shared(&self.folder);
            let _ = self.open();
            lock
        });
        let path = self.folder.join(format!("{}.{bits:?}", name_for(name)).to_lowercase());
        let key = key(source, name, weights, bits);
        read(&path, &key, weights, bits).unwrap_or_else(|| {
            let quantized = bits.quantize(weights);
            // What was read from a file that has changed must not be kept under the old file's key.
            if source.check().is_ok() {
                let _ = self.write(&path, &key, &quantized);
            }
            quantized
        })
    }

    /// Marks this model as just used, and clears out what is no longer worth its room.
    fn open(&self) -> io::Result<()> {
        disk::create_folder(&self.folder)?;
        // Before anything is written, as it may be what makes room.
        self.evict_others()?;
        for (file, metadata) in files(&self.folder) {
            let is_old = metadata.modified()?.elapsed().is_ok_and(|age| age > ABANDONED_AFTER);
            if is_old && file.file_name().as_encoded_bytes().starts_with(b".") {
                // Another process may be first.
                let _ = fs::remove_file(file.path());
            }
        }
        disk::replace(&self.folder.join(ORIGIN), |file| {
            file.write_all(self.model.to_string_lossy().as_bytes())
        })
    }

    /// Removes the folders of models that are gone, and the least recently used beyond the limit. One that any
    /// process has loaded stays.
    fn evict_others(&self) -> io::Result<()> {
        let all = fs::read_dir(self.folder.parent().unwrap_or(&self.folder))?.flatten();
        let mut others: Vec<_> =
            all.map(|entry| entry.path()).filter(|folder| *folder != self.folder).collect();
        let last_use = |folder: &PathBuf| folder.metadata().and_then(|folder| folder.modified()).ok();
        others.sort_by_cached_key(|folder| std::cmp::Reverse(last_use(folder)));
        let mut kept = 0;
        for folder in others {
            let is_gone =
                fs::read_to_string(folder.join(ORIGIN)).is_ok_and(|model| !Path::new(&model).exists());
            let size: u64 = files(&folder).map(|(_, metadata)| metadata.len()).sum();
            if (is_gone || kept + size > self.limits.other_models)
                && let Some(_lock) = FolderLock::exclusive(&folder)
            {
                let _ = fs::remove_dir_all(folder);
            } else {
                kept += size;
            }
        }
        Ok(())
    }

    fn write(&self, path: &Path, key: &Key, quantized: &Weights) -> io::Result<()> {
        let (_, blocks) = quantized.as_blocks().expect("quantising gives blocks");
        if fs4::available_space(&self.folder)? < self.limits.free_space.saturating_add(blocks.len() as u64) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        disk::replace(path, |file| {
            file.write_all(blocks)?;
            file.write_all(key)?;
            file.write_all(&checksum(blocks))
        })
    }
}

type Key = [u8; 32];

/// Covers the source's size and time, and some of its rows for a file that was replaced with both kept.
fn key(source: &ModelFile, name: &str, weights: &Weights, bits: Bits) -> Key {
    let modified = source.modified().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    let (rows, cols) = (weights.rows(), weights.cols());
    let facts = (VERSION, name, rows, cols, bits, source.bytes.len(), modified.map(|time| time.as_nanos()));
    let mut key = Sha256::new_with_prefix(format!("{facts:?}"));
    for row in [0, rows / 2, rows - 1] {
        key.update(weights.slice_rows(row..row + 1).as_floats().map_or(&[][..], |(_, bytes)| bytes));
    }
    weights.release();
    key.finalize().into()
}

fn read(path: &Path, key: &Key, original: &Weights, bits: Bits) -> Option<Weights> {
    let Mapping { bytes, .. } = &Mapping::open(path).ok()?;
    let (rest, sum) = bytes.split_last_chunk()?;
    let blocks = rest.strip_suffix(key).filter(|blocks| checksum(blocks) == *sum)?;
    Weights::blocks(bits.block_type(), [original.rows(), original.cols()], bytes.slice(0..blocks.len())?).ok()
}

fn checksum(blocks: &[u8]) -> [u8; 4] {
    crc32fast::hash(blocks).to_le_bytes()
}

fn files(folder: &Path) -> impl Iterator<Item = (fs::DirEntry, fs::Metadata)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.metadata().ok().map(|metadata| (entry, metadata)))
}
