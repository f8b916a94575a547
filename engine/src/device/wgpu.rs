use std::cell::Cell;
use std::path::Path;

use bezel_wgpu::{Adapter, AdapterKind, Options, Wgpu};

use super::{Candidate, Device, cpu, self_test};
use crate::BackendChoice;
use crate::error::{Error, Result};
use crate::runtime::{Launch, Report};

/// The adapters whose names contain `wanted`, best first.
pub(super) fn find(wanted: Option<&str>) -> Result<Vec<Candidate>> {
    let options = Options::from_env().map_err(Error::Unsupported)?;
    let candidates =
        bezel_wgpu::adapters().into_iter().map(|adapter| candidate(adapter, options, self_test::run));
    named(candidates.collect(), wanted.unwrap_or_default())
}

/// Linux has a device file for every real GPU. With none, listing the adapters would only load a software
/// driver, which takes time and memory, and may print errors of its own.
pub(super) fn may_be_real() -> bool {
    let files = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg", "/dev/mali0"];
    !cfg!(target_os = "linux") || files.iter().any(|file| Path::new(file).exists())
}

fn named(mut candidates: Vec<Candidate>, wanted: &str) -> Result<Vec<Candidate>> {
    if candidates.is_empty() {
        return Err(Error::Device("no GPU with a Vulkan, Metal or DirectX 12 driver was found".into()));
    }
    let names: Vec<_> = candidates.iter().map(|candidate| format!("{:?}", candidate.device.name)).collect();
    candidates.retain(|candidate| candidate.device.name.to_lowercase().contains(&wanted.to_lowercase()));
    if candidates.is_empty() {
        return Err(Error::Device(format!(
            "no adapter is named {wanted:?}; this machine has {}",
            names.join(" and ")
        )));
    }
    Ok(candidates)
}

/// If the device fails `test`, it gets a second try with plain kernels.
fn candidate(
    adapter: Adapter,
    options: Options,
    test: impl Fn(&Wgpu, &Launch) -> Result<()> + 'static,
) -> Candidate {
    let name = name_of(&adapter);
    let reason = match adapter.kind {
        AdapterKind::Discrete => "a discrete GPU",
        AdapterKind::Integrated => "an integrated GPU",
        AdapterKind::Other => "a GPU",
        AdapterKind::Software => "a GPU imitated by the processor, for testing",
    };
    let memory = memory_budget(&adapter).into_iter().chain(options.max_memory_bytes).min();
    let (is_software, unused) = (adapter.kind == AdapterKind::Software, Cell::new(Some(adapter)));
    Candidate {
        device: Device { backend: BackendChoice::Wgpu, name: name.clone(), reason: reason.into() },
        memory,
        packed_bits: bezel_wgpu::packed_bits,
        is_software,
        open: Box::new(move |launch| {
            // A DirectX adapter holds its device, so one that was lost must be let go and found again.
            let found = || bezel_wgpu::adapters().into_iter().find(|adapter| name_of(adapter) == name);
            let adapter = unused.take().or_else(found).ok_or_else(|| Error::Device("it is gone".into()))?;
            let open = |options| {
                let wgpu = Wgpu::open(&adapter, launch.precision(), options)?;
                test(&wgpu, launch).map(|()| wgpu)
            };
            launch.on(match open(options) {
                Err(Error::Device(fault)) if !options.plain_kernels => {
                    let wgpu = open(Options { plain_kernels: true, ..options })?;
                    (launch.report)(Report::Notice(format!(
                        "{name} is using slower, plain kernels: {fault}."
                    )));
                    wgpu
                }
                opened => opened?,
            })
        }),
    }
}

fn name_of(adapter: &Adapter) -> String {
    format!("{}, {}", adapter.name, adapter.api)
}

/// The desktop needs some of a GPU's own memory. Any other GPU takes the machine's.
fn memory_budget(adapter: &Adapter) -> Option<u64> {
    match adapter.kind {
        AdapterKind::Discrete => adapter.memory_bytes.map(|bytes| bytes / 10 * 9),
        AdapterKind::Integrated | AdapterKind::Other => {
            adapter.memory_bytes.into_iter().chain(cpu::memory_budget()).min()
        }
        AdapterKind::Software => cpu::memory_budget(),
    }
}

#[cfg(test)]
mod tests;
