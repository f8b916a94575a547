//! Questions about this machine's devices, for a program that must not die of the answer.

use std::path::PathBuf;

use super::{Device, wgpu};
use crate::LoadOptions;

/// Asks no driver that has crashed the process before, as the markers in a
/// [cache folder](LoadOptions::cache_dir) tell.
#[derive(Debug, Clone)]
pub struct Hardware {
    cache_dir: PathBuf,
}

impl Hardware {
    pub fn new(cache_dir: impl Into<PathBuf>) -> Self {
        Self { cache_dir: cache_dir.into() }
    }

    /// As [`devices`](crate::devices), but with none of wgpu's if listing them has crashed.
    pub fn devices(&self) -> Vec<Device> {
        let options = LoadOptions { cache_dir: Some(self.cache_dir.clone()), ..LoadOptions::default() };
        super::list(&options)
    }

    /// What a model may take of the memory of the graphics card that `auto` would use, if there is one.
    /// Other programs' use of it is left out, so that the answer is the same each time.
    pub fn video_memory(&self) -> Option<u64> {
        wgpu::video_memory(&self.cache_dir)
    }

    /// Whether the driver of the wgpu device of this name has crashed, and has not worked since.
    pub fn has_crashed(&self, name: &str) -> bool {
        wgpu::has_crashed(&self.cache_dir, name)
    }
}
