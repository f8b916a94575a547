//! Whether a model fits this machine.

use std::sync::{Arc, LazyLock};
use std::thread;

use bezel_engine::Hardware;
use serde::Serialize;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};
use ts_rs::TS;

use crate::Home;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Fit {
    Fits,
    /// It runs if other programs are closed.
    Tight,
    TooLarge,
}

/// How much of a model the graphics card holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum CardFit {
    Whole,
    /// The processor runs the rest.
    Part,
}

type AskForVideoBytes = Box<dyn FnOnce() -> Option<u64> + Send>;

#[derive(Clone)]
pub(super) struct Machine {
    pub memory_bytes: u64,
    pub threads: usize,
    /// MLX runs here, on its own format.
    pub apple_silicon: bool,
    /// Asked for only when needed, since that loads the card's driver.
    pub video_bytes: Arc<LazyLock<Option<u64>, AskForVideoBytes>>,
}

impl Machine {
    pub fn detect(home: &Home) -> Self {
        let hardware = Hardware::new(home.cache());
        let system = System::new_with_specifics(
            RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
        );
        Self {
            memory_bytes: system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory),
            threads: thread::available_parallelism().map_or(1, usize::from),
            apple_silicon: cfg!(all(target_os = "macos", target_arch = "aarch64")),
            video_bytes: Arc::new(LazyLock::new(Box::new(move || hardware.video_memory()))),
        }
    }

    /// With these gibibytes of memory and of video memory, of which a model may take nine tenths.
    #[cfg(test)]
    pub fn with(memory: u64, threads: usize, card: Option<u64>) -> Self {
        let ask: AskForVideoBytes = Box::new(move || card.map(|card| (card << 30) / 10 * 9));
        Self {
            memory_bytes: memory << 30,
            threads,
            apple_silicon: false,
            video_bytes: LazyLock::new(ask).into(),
        }
    }

    /// What a model may take on the graphics card, if there is one.
    pub fn video_bytes(&self) -> Option<u64> {
        **self.video_bytes
    }

    pub fn card_fit(&self, memory_bytes: u64) -> Option<CardFit> {
        Some(if memory_bytes <= self.video_bytes()? { CardFit::Whole } else { CardFit::Part })
    }

    /// Goes by what the graphics card leaves for the machine's memory to hold.
    pub fn fit(&self, memory_bytes: u64) -> Fit {
        self.fit_without_card(memory_bytes.saturating_sub(self.video_bytes().unwrap_or(0)))
    }

    pub fn fit_without_card(&self, memory_bytes: u64) -> Fit {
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
