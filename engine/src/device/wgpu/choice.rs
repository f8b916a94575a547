//! Which of wgpu's adapters `auto` tries.

use std::path::Path;

use bezel_backend::Precision;
use bezel_cpu::Cpu;
use bezel_wgpu::{Adapter, AdapterKind, Options, Wgpu};

use super::{list, listing_marker, memory_budget, name_of, named, opening_marker};
use crate::LoadOptions;
use crate::device::speed::{self, Microbenchmark};
use crate::error::{Result, catch_panic};

/// The adapters that are worth trying, best first.
#[derive(Default)]
pub(in crate::device) struct Choice {
    pub adapters: Vec<Adapter>,
    /// Why the best of the others is not.
    pub passed_over: Option<String>,
    pub notices: Vec<String>,
}

impl Choice {
    pub fn of_this_machine(load: &LoadOptions, options: Options) -> Self {
        let cache_dir = load.cache_dir.as_deref();
        if !may_be_real() {
            return Self::default();
        }
        if listing_marker(cache_dir).has_crashed() {
            let mut choice = Self::default();
            choice.pass_over_crashed("a graphics driver", "A later start will try it again");
            return choice;
        }
        let adapters = named(list(cache_dir), load.adapter.as_deref()).unwrap_or_default();
        Self::among(adapters, load, |adapter| {
            speed_ratio(adapter, load, options, &Microbenchmark::full_size())
        })
    }

    /// `measure` gives an adapter's speed as a multiple of the CPU's.
    pub(super) fn among(
        adapters: Vec<Adapter>,
        load: &LoadOptions,
        measure: impl Fn(&Adapter) -> Result<f64>,
    ) -> Self {
        let cache_dir = load.cache_dir.as_deref();
        let is_gpu_wanted = load.adapter.is_some() || load.gpu_layers.is_some() || load.cpu_experts;
        let is_slower = |adapter: &Adapter| {
            let cpu = Cpu::new(Precision::Fast, load.threads).description();
            let devices = format!("{} {} against {cpu}", name_of(adapter), adapter.driver);
            let guarded = || opening_marker(cache_dir, adapter).guard(|| catch_panic(|| measure(adapter)));
            // One that cannot be timed is tried, and that will say what is wrong with it.
            speed::cached(cache_dir, &devices, guarded).is_ok_and(|ratio| ratio < 1.0)
        };
        let mut choice = Self::default();
        for adapter in adapters.into_iter().filter(|adapter| adapter.kind != AdapterKind::Software) {
            let name = &adapter.name;
            if opening_marker(cache_dir, &adapter).has_crashed() {
                choice.pass_over_crashed(
                    &format!("the driver of {name}"),
                    "Choose it as the device to try it again",
                );
            } else if adapter.kind != AdapterKind::Discrete && !is_gpu_wanted && is_slower(&adapter) {
                choice.passed_over.get_or_insert(format!("it was timed, and is faster than {name}"));
            } else {
                choice.adapters.push(adapter);
            }
        }
        choice
    }

    fn pass_over_crashed(&mut self, driver: &str, remedy: &str) {
        let cause = format!("Bezel closed unexpectedly while it was starting {driver}");
        self.notices.push(format!("{cause}, so that is not being used. {remedy}."));
        self.passed_over.get_or_insert(cause);
    }
}

pub(super) fn speed_ratio(
    adapter: &Adapter,
    load: &LoadOptions,
    options: Options,
    trial: &Microbenchmark,
) -> Result<f64> {
    let on_gpu = trial.seconds_on(&Wgpu::open(adapter, Precision::Fast, options)?)?;
    Ok(trial.seconds_on(&Cpu::new(Precision::Fast, load.threads))? / on_gpu)
}

pub(in crate::device) fn video_memory(cache_dir: &Path) -> Option<u64> {
    let cache_dir = Some(cache_dir);
    if !may_be_real() || listing_marker(cache_dir).has_crashed() {
        return None;
    }
    let mut card = list(cache_dir).into_iter().find(|adapter| {
        adapter.kind == AdapterKind::Discrete && !opening_marker(cache_dir, adapter).has_crashed()
    })?;
    card.free_bytes = None;
    memory_budget(&card, Options::from_env().ok()?)
}

pub(in crate::device) fn has_crashed(cache_dir: &Path, name: &str) -> bool {
    let cache_dir = Some(cache_dir);
    listing_marker(cache_dir).has_crashed()
        || named(list(cache_dir), Some(name))
            .is_ok_and(|adapters| opening_marker(cache_dir, &adapters[0]).has_crashed())
}

/// Linux has a device file for every real GPU. With none, listing the adapters would only load a software
/// driver, which takes time and memory, and may print errors of its own.
fn may_be_real() -> bool {
    let files = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg", "/dev/mali0"];
    !cfg!(target_os = "linux") || files.iter().any(|file| Path::new(file).exists())
}
