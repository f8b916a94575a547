mod choice;
mod monitored;

use std::cell::Cell;
use std::path::Path;

use bezel_backend::Precision;
use bezel_wgpu::{Adapter, AdapterKind, Options, Wgpu};

use self::choice::Choice;
pub(super) use self::choice::{has_crashed, video_memory};
pub(crate) use self::monitored::Monitored;
use super::crash_marker::CrashMarker;
use super::{Candidate, Device, Host, cpu, self_test, split};
use crate::error::{Error, Result, catch_panic};
use crate::runtime::LoadContext;
use crate::{BackendChoice, LoadOptions};

/// What is left of a card's free memory for its driver, and for the desktop to grow into.
const MIN_RESERVE_BYTES: u64 = 256 << 20;

/// On a large card, the reserve is one part in this many.
const RESERVE_DIVISOR: u64 = 20;

/// The adapters that `load` names, or all, best first.
pub(super) fn find(load: &LoadOptions) -> Result<Vec<Candidate>> {
    let options = Options::from_env().map_err(Error::Unsupported)?;
    let adapters = named(list(load.cache_dir.as_deref()), load.adapter.as_deref())?;
    Ok(adapters.into_iter().map(|adapter| candidate(adapter, options, self_test::run)).collect())
}

/// The first of those, with its name.
pub(super) fn open_named(load: &LoadOptions, precision: Precision) -> Result<(Wgpu, String)> {
    let options = Options::from_env().map_err(Error::Unsupported)?;
    let adapter = named(list(load.cache_dir.as_deref()), load.adapter.as_deref())?.remove(0);
    Ok((Wgpu::open(&adapter, precision, options)?, name_of(&adapter)))
}

/// Those that `auto` tries, and why the best of the others is not among them.
pub(super) fn find_worthwhile(
    load: &LoadOptions,
    notify: &dyn Fn(String),
) -> (Vec<Candidate>, Option<String>) {
    let options = match Options::from_env() {
        Ok(options) => options,
        Err(cause) => return (Vec::new(), Some(cause)),
    };
    let Choice { adapters, passed_over, notices } = Choice::of_this_machine(load, options);
    for notice in notices {
        notify(notice);
    }
    (adapters.into_iter().map(|adapter| candidate(adapter, options, self_test::run)).collect(), passed_over)
}

fn list(cache_dir: Option<&Path>) -> Vec<Adapter> {
    listing_marker(cache_dir).guard(bezel_wgpu::adapters)
}

pub(super) fn listing_marker(cache_dir: Option<&Path>) -> CrashMarker {
    CrashMarker::new(cache_dir, "listing the adapters")
}

/// A new driver starts with a clean record.
fn opening_marker(cache_dir: Option<&Path>, adapter: &Adapter) -> CrashMarker {
    CrashMarker::new(cache_dir, &format!("opening {} {}", name_of(adapter), adapter.driver))
}

/// One adapter for each card whose name contains `wanted`. There is at least one.
fn named(mut adapters: Vec<Adapter>, wanted: Option<&str>) -> Result<Vec<Adapter>> {
    if adapters.is_empty() {
        return Err(Error::Device("no GPU with a Vulkan, Metal or DirectX 12 driver was found".into()));
    }
    let wanted = wanted.unwrap_or_default();
    let names: Vec<_> = adapters.iter().map(|adapter| format!("{:?}", name_of(adapter))).collect();
    adapters.retain(|adapter| name_of(adapter).to_lowercase().contains(&wanted.to_lowercase()));
    if adapters.is_empty() {
        return Err(Error::Device(format!(
            "no adapter is named {wanted:?}; this machine has {}",
            names.join(" and ")
        )));
    }
    Ok(bezel_wgpu::one_for_each_card(adapters))
}

/// If the device fails `test`, it is tried with simpler kernels, down to the plain ones.
fn candidate(
    adapter: Adapter,
    options: Options,
    test: impl Fn(&Wgpu, &LoadContext) -> Result<()> + 'static,
) -> Candidate {
    let name = name_of(&adapter);
    let reason = match adapter.kind {
        AdapterKind::Discrete => "a discrete GPU",
        AdapterKind::Integrated => "an integrated GPU",
        AdapterKind::Other => "a GPU",
        AdapterKind::Software => "a GPU imitated by the processor, for testing",
    };
    let memory = memory_budget(&adapter, options);
    let host = Host { memory: cpu::memory_budget(), is_shared: adapter.kind != AdapterKind::Discrete };
    let (is_software, unused) = (adapter.kind == AdapterKind::Software, Cell::new(Some(adapter)));
    Candidate {
        device: Device { backend: BackendChoice::Wgpu, name: name.clone(), reason: reason.into() },
        memory,
        host: Some(host),
        packed_bits: bezel_wgpu::packed_bits,
        is_software,
        open: Box::new(move |loading| {
            let cache_dir = loading.options.cache_dir.as_deref();
            // A DirectX adapter holds its device, so one that was lost must be let go and found again.
            let found = || list(cache_dir).into_iter().find(|adapter| name_of(adapter) == name);
            let adapter = unused.take().or_else(found).ok_or_else(|| Error::Device("it is gone".into()))?;
            let open = |options| {
                let wgpu = Wgpu::open(&adapter, loading.precision(), options)?;
                if loading.placement.gpu_layers > 0 {
                    test(&wgpu, loading)?;
                    wgpu.release_idle_buffers();
                }
                Ok(wgpu)
            };
            // Only the driver and its kernels run here, so even a panic is the device's.
            let guarded =
                |options| match opening_marker(cache_dir, &adapter).guard(|| catch_panic(|| open(options))) {
                    Err(Error::Internal(cause)) => Err(Error::Device(cause)),
                    opened => opened,
                };
            let (mut options, mut notice) = (options, None);
            loop {
                match (guarded(options), options.simpler(&adapter, loading.precision())) {
                    (Err(Error::Device(fault)), Some(simpler)) => {
                        let kind = if simpler.plain_kernels { "plain" } else { "simpler" };
                        notice = Some(format!("{name} is using slower, {kind} kernels: {fault}."));
                        options = simpler;
                    }
                    (opened, _) => {
                        let wgpu = opened?;
                        if let Some(notice) = notice {
                            (loading.notify)(notice);
                        }
                        return split::load(wgpu, loading);
                    }
                }
            }
        }),
    }
}

fn name_of(adapter: &Adapter) -> String {
    format!("{}, {}", adapter.name, adapter.api)
}

/// What other programs leave of a card's own memory. Any other GPU takes the machine's.
fn memory_budget(adapter: &Adapter, options: Options) -> Option<u64> {
    let own = match adapter.kind {
        AdapterKind::Discrete => adapter.memory_bytes.map(|total| match adapter.free_bytes {
            Some(free) => free.min(total).saturating_sub(MIN_RESERVE_BYTES.max(total / RESERVE_DIVISOR)),
            // The driver does not tell what is free, so a tenth is left to others.
            None => total / 10 * 9,
        }),
        AdapterKind::Integrated | AdapterKind::Other => {
            [adapter.memory_bytes, adapter.free_bytes, cpu::memory_budget()].into_iter().flatten().min()
        }
        AdapterKind::Software => cpu::memory_budget(),
    };
    own.into_iter().chain(options.max_memory_bytes).min()
}

#[cfg(test)]
mod kernel_tests;
#[cfg(test)]
mod tests;
