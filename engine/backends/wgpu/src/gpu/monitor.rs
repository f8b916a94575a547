//! What can be seen of an open device from any thread.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use bezel_backend::BackendError;

use crate::kernel::Kernel;

/// What a device has been asked for since it was opened.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    pub dispatches: u64,
    pub submissions: u64,
    pub read_backs: u64,
    pub read_back_bytes: u64,
    /// What products of a few rows have read of their weights.
    pub weight_bytes: u64,
    pub buffers: u64,
    pub bind_groups: u64,
    pub pipelines: u64,
    /// The size of the buffers that exist now.
    pub memory_bytes: u64,
    pub peak_memory_bytes: u64,
    /// How long the device has had nothing to do between a read-back and the next submission.
    pub idle: Duration,
}

/// What the dispatches of one kernel took together, by the device's clock.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelTime {
    pub name: String,
    pub dispatches: u64,
    pub time: Duration,
}

/// A view of a device that outlives its move into an engine.
#[derive(Clone, Default)]
pub struct Monitor(Arc<State>);

#[derive(Default)]
struct State {
    counters: Mutex<Counters>,
    /// By name, while kernels are being timed.
    times: Mutex<Option<HashMap<String, KernelTime>>>,
    failure: OnceLock<BackendError>,
    last_dispatch: OnceLock<u64>,
}

impl Monitor {
    pub fn counters(&self) -> Counters {
        *self.count()
    }

    /// The kernels that the device runs during `work`, longest first, or none if it has no timestamps.
    /// The host waits for each submission meanwhile, so `work` itself is slower than usual.
    pub fn time_kernels<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<KernelTime>) {
        *self.times() = Some(HashMap::new());
        let result = work();
        let mut times: Vec<_> = self.times().take().unwrap_or_default().into_values().collect();
        times.sort_by_key(|kernel| Reverse(kernel.time));
        (result, times)
    }

    /// Has the device destroyed after this many more dispatches, as a crashing driver would.
    pub fn destroy_device_after(&self, dispatches: u64) {
        self.0.last_dispatch.get_or_init(|| self.counters().dispatches + dispatches);
    }

    /// Takes in the errors of `device`, on which wgpu would otherwise panic.
    pub(super) fn watching(device: &wgpu::Device) -> Self {
        let monitor = Self::default();
        let (on_error, on_loss) = (monitor.clone(), monitor.clone());
        device.on_uncaptured_error(Arc::new(move |error| {
            on_error.fail(match error {
                wgpu::Error::OutOfMemory { .. } => {
                    BackendError::OutOfMemory("its driver refused more".into())
                }
                other => {
                    BackendError::Failed(other.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
                }
            });
        }));
        device.set_device_lost_callback(move |_, cause| on_loss.lose(&cause));
        monitor
    }

    pub(super) fn count(&self) -> MutexGuard<'_, Counters> {
        self.0.counters.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn times(&self) -> MutexGuard<'_, Option<HashMap<String, KernelTime>>> {
        self.0.times.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_timing(&self) -> bool {
        self.times().is_some()
    }

    pub(super) fn add_times(&self, dispatches: Vec<(Kernel, Duration)>) {
        let Some(times) = &mut *self.times() else { return };
        for (kernel, time) in dispatches {
            let name = kernel.to_string();
            let total = times.entry(name.clone()).or_insert(KernelTime { name, ..KernelTime::default() });
            total.dispatches += 1;
            total.time += time;
        }
    }

    pub(super) fn is_due_for_destruction(&self) -> bool {
        self.0.last_dispatch.get().is_some_and(|&last| self.counters().dispatches >= last)
    }

    /// Only the first error is kept, since the later ones follow from it.
    pub(super) fn fail(&self, error: BackendError) {
        self.0.failure.get_or_init(|| error);
    }

    pub(super) fn lose(&self, cause: &str) {
        let cause = if cause.is_empty() { String::new() } else { format!(" ({cause})") };
        self.fail(BackendError::Failed(format!("it was lost{cause}")));
    }

    pub(super) fn check(&self) -> Result<(), BackendError> {
        self.0.failure.get().cloned().map_or(Ok(()), Err)
    }
}
