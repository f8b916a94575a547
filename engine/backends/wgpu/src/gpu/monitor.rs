//! What can be seen of an open device from any thread.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use bezel_backend::BackendError;

/// What a device has been asked for since it was opened.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    pub dispatches: u64,
    pub submissions: u64,
    pub read_backs: u64,
    pub buffers: u64,
    pub bind_groups: u64,
    pub pipelines: u64,
    /// The size of the buffers that exist now.
    pub memory_bytes: u64,
    pub peak_memory_bytes: u64,
}

/// A view of a device that outlives its move into an engine.
#[derive(Clone, Default)]
pub struct Monitor(Arc<State>);

#[derive(Default)]
struct State {
    counters: Mutex<Counters>,
    failure: OnceLock<BackendError>,
    last_dispatch: OnceLock<u64>,
}

impl Monitor {
    pub fn counters(&self) -> Counters {
        *self.count()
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
