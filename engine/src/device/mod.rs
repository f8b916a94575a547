//! The devices of this machine, and the order in which to try them.

mod cpu;
#[cfg(feature = "mlx")]
mod mlx;
pub(crate) mod self_test;
mod wgpu;

use std::fmt;

use crate::error::{Error, Result};
use crate::footprint::PackedBits;
use crate::runtime::{Launch, Runner};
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
type Open = Box<dyn Fn(&Launch) -> Result<Box<dyn Runner>>>;

/// A device that a model could be put on.
pub(crate) struct Candidate {
    pub device: Device,
    /// The bytes that a model may take, where the device tells.
    pub memory: Option<u64>,
    pub packed_bits: PackedBits,
    /// A GPU that the processor imitates, which is only ever used by name.
    pub is_software: bool,
    pub open: Open,
}

/// Every device that works here, best first, with the software adapters last.
pub fn devices() -> Vec<Device> {
    let found = PREFERENCE.into_iter().flat_map(|backend| find(backend, &LoadOptions::default()));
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
        candidates.iter_mut().for_each(|chosen| chosen.device.reason = "chosen by you".into());
        return Ok(candidates);
    }
    let mut candidates = Vec::new();
    for backend in
        PREFERENCE.into_iter().filter(|&backend| backend != BackendChoice::Wgpu || wgpu::may_be_real())
    {
        match find(backend, options) {
            Ok(found) => candidates.extend(found.into_iter().filter(|candidate| !candidate.is_software)),
            // Most machines lack a GPU backend or two, but a build with MLX was meant to use it.
            Err(error) if backend == BackendChoice::Mlx && cfg!(feature = "mlx") => {
                notify(format!("{error}."))
            }
            Err(_) => {}
        }
    }
    if let [only] = &mut candidates[..] {
        only.device.reason = "no GPU was found".into();
    }
    Ok(candidates)
}

/// One backend's devices, best first, or why it has none.
fn find(backend: BackendChoice, options: &LoadOptions) -> Result<Vec<Candidate>> {
    match backend {
        BackendChoice::Cpu => Ok(vec![cpu::find(options.threads)]),
        BackendChoice::Wgpu => wgpu::find(options.adapter.as_deref()),
        #[cfg(feature = "mlx")]
        BackendChoice::Mlx => Ok(vec![mlx::find()?]),
        _ => Err(Error::Device(format!("this build of Bezel has no {backend} backend"))),
    }
}
