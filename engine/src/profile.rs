//! Where a GPU's time goes.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

pub use bezel_wgpu::KernelTime;

use crate::device::Monitored;
use crate::error::{Error, Result};
use crate::{Cancel, Engine, LoadOptions, Workload};

/// A model's work on a wgpu device.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Profile {
    /// The kernels of reading the prompt, longest first. There are none on a device without timestamps.
    pub prefill: Vec<KernelTime>,
    /// The same for writing.
    pub decode: Vec<KernelTime>,
    /// The bytes a second at which writing reads the weights that are on the device.
    pub decode_bandwidth: f64,
    /// The bytes a second of a kernel that only reads.
    pub device_bandwidth: f64,
    /// How long the device waits for each token, while the host draws it and records its first layer.
    pub decode_idle: Duration,
}

/// Loads a model on the best wgpu adapter that `options` allow, and times its kernels over `workload`.
pub fn profile(path: impl AsRef<Path>, options: &LoadOptions, workload: Workload) -> Result<Profile> {
    let spec = Engine::read_spec(path.as_ref(), options)?;
    let adapter = Monitored::find(options)?;
    // Before the model takes the memory.
    let device_bandwidth = adapter.bandwidth()?;

    let (opened, monitors) = mpsc::channel();
    let find = move |_: &LoadOptions, _: &dyn Fn(String)| Ok(vec![adapter.into_candidate(opened)]);
    let engine = Engine::start(spec, options, find, &Cancel::new(), |_| {})?;
    let monitor = monitors.try_iter().last();
    let monitor = monitor.ok_or_else(|| Error::Unsupported("no layer of the model is on the GPU".into()))?;

    let run = |workload| engine.benchmark(workload, &Cancel::new());
    let (reading, writing) =
        (Workload { generated_tokens: 0, ..workload }, Workload { prompt_tokens: 0, ..workload });
    let (read, prefill) = monitor.time_kernels(|| run(reading));
    let (written, decode) = monitor.time_kernels(|| run(writing));
    read.and(written)?;

    // Timing the kernels slows a step down, so its speed takes a run of its own. That has one step more than it times.
    let before = monitor.counters();
    let speed = run(Workload::new(0, workload.generated_tokens))?;
    let (after, steps) = (monitor.counters(), (workload.generated_tokens + 1) as f64);
    let decode_bandwidth = (after.weight_bytes - before.weight_bytes) as f64 / steps * speed.decode;
    let decode_idle = (after.idle - before.idle).div_f64(steps);
    Ok(Profile { prefill, decode, decode_bandwidth, device_bandwidth, decode_idle })
}
