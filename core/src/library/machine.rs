//! Whether a model fits this machine.

use std::thread;

use serde::Serialize;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Fit {
    Fits,
    /// It runs if other programs are closed.
    Tight,
    TooLarge,
}

#[derive(Clone, Copy)]
pub(super) struct Machine {
    pub memory_bytes: u64,
    pub threads: usize,
    /// MLX runs here, on its own format.
    pub apple_silicon: bool,
}

impl Machine {
    pub fn detect() -> Self {
        let system = System::new_with_specifics(
            RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
        );
        Self {
            memory_bytes: system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory),
            threads: thread::available_parallelism().map_or(1, usize::from),
            apple_silicon: cfg!(all(target_os = "macos", target_arch = "aarch64")),
        }
    }

    pub fn fit(&self, memory_bytes: u64) -> Fit {
        match memory_bytes as f64 / self.memory_bytes as f64 {
            ..=0.7 => Fit::Fits,
            ..=0.9 => Fit::Tight,
            _ => Fit::TooLarge,
        }
    }
}

/// The memory that a model will need, from its size alone. Once it is on disk, the engine knows better.
pub(super) fn guess_memory(file_bytes: u64, is_quantized: bool) -> u64 {
    // 16-bit weights are quantised to 8 bits at load.
    let weights = if is_quantized { file_bytes } else { file_bytes / 16 * 9 };
    weights + weights / 10 + 200_000_000
}
