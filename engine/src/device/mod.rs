//! The devices of this machine, and the order in which to try them.

mod cpu;
mod crash_marker;
mod embedding;
mod hardware;
#[cfg(feature = "mlx")]
mod mlx;
mod plan;
pub(crate) mod self_test;
mod speed;
mod split;
mod threads;
mod wgpu;

use std::fmt;
use std::path::{Path, PathBuf};

pub(crate) use self::embedding::load_embedder;
pub use self::hardware::Hardware;
pub(crate) use self::plan::{Host, Plan};
pub(crate) use self::wgpu::Monitored;
use crate::error::{Error, Result};
use crate::footprint::PackedBits;
use crate::runtime::{LoadContext, Runner};
use crate::{BackendChoice, LoadOptions};

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Device {
    pub backend: BackendChoice,
    /// Such as "Apple M3 Pro" or "AVX2, 8 threads".
    pub name: String,
    /// For a loaded model, why it is on this device. Otherwise, what kind of device this is.
    pub reason: String,
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.backend, self.name)
    }
}

/// That of the device which `auto` is likeliest to take, told without looking for it.
#[cfg(feature = "mlx")]
pub(crate) const USUAL_PACKED_BITS: PackedBits = bezel_mlx::packed_bits;
#[cfg(not(feature = "mlx"))]
pub(crate) const USUAL_PACKED_BITS: PackedBits = bezel_cpu::packed_bits;

/// Opens a device and puts a model on it.
type Open = Box<dyn Fn(&LoadContext) -> Result<Box<dyn Runner>>>;

/// A device that a model could be put on.
pub(crate) struct Candidate {
    pub device: Device,
    /// The bytes that a model may take, where the device tells.
    pub memory: Option<u64>,
    /// What takes the rest of a model that does not fit. `None` for the CPU itself.
    pub host: Option<Host>,
    pub packed_bits: PackedBits,
    /// A GPU that the CPU imitates, which is only ever used by name.
    pub is_software: bool,
    pub open: Open,
}

/// Every device that works here, best first, with the software adapters last.
pub fn devices() -> Vec<Device> {
    list(&LoadOptions::default())
}

fn list(options: &LoadOptions) -> Vec<Device> {
    let skips_wgpu = wgpu::listing_marker(options.cache_dir.as_deref()).has_crashed();
    let backends = PREFERENCE.into_iter().filter(|&backend| backend != BackendChoice::Wgpu || !skips_wgpu);
    let found = backends.flat_map(|backend| find(backend, options));
    let mut candidates: Vec<Candidate> = found.flatten().collect();
    candidates.sort_by_key(|candidate| candidate.is_software);
    candidates.into_iter().map(|candidate| candidate.device).collect()
}

const PREFERENCE: [BackendChoice; 3] = [BackendChoice::Mlx, BackendChoice::Wgpu, BackendChoice::Cpu];

/// The devices to try for these options, in order. There is at least one.
pub(crate) fn candidates(options: &LoadOptions, notify: &dyn Fn(String)) -> Result<Vec<Candidate>> {
    if options.backend != BackendChoice::Auto {
        let mut candidates = find(options.backend, options)?;
        candidates.truncate(1);
        for chosen in &mut candidates {
            chosen.device.reason = "chosen by you".into();
        }
        return Ok(candidates);
    }
    let mut candidates = Vec::new();
    match find(BackendChoice::Mlx, options) {
        Ok(found) => candidates.extend(found.into_iter().filter(|candidate| !candidate.is_software)),
        // A build with MLX was meant to use it.
        Err(error) if cfg!(feature = "mlx") => notify(format!("{error}.")),
        Err(_) => {}
    }
    let (gpus, passed_over) = wgpu::find_worthwhile(options, notify);
    candidates.extend(gpus);
    let mut cpu = cpu::find(options.threads);
    if candidates.is_empty() {
        cpu.device.reason = passed_over.unwrap_or_else(|| "no GPU was found".into());
    }
    candidates.push(cpu);
    Ok(candidates)
}

/// The file of this `kind` in which something is remembered of `subject`. A new release starts afresh.
fn record_path(cache_dir: &Path, subject: &str, kind: &str) -> PathBuf {
    let key = crc32fast::hash(format!("{} {subject}", env!("CARGO_PKG_VERSION")).as_bytes());
    cache_dir.join("devices").join(format!("{key:08x}.{kind}"))
}

/// One backend's devices, best first, or why it has none.
fn find(backend: BackendChoice, options: &LoadOptions) -> Result<Vec<Candidate>> {
    match backend {
        BackendChoice::Cpu => Ok(vec![cpu::find(options.threads)]),
        BackendChoice::Wgpu => wgpu::find(options),
        #[cfg(feature = "mlx")]
        BackendChoice::Mlx => Ok(vec![mlx::find()?]),
        _ => Err(Error::Device(format!("this build of Bezel has no {backend} backend"))),
    }
}
