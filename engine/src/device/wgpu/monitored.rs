//! An adapter whose work can be counted and timed.

use std::sync::mpsc::Sender;

use bezel_backend::Precision;
use bezel_wgpu::{Adapter, Monitor, Options, Wgpu};

use super::{candidate, list, memory_budget, named};
use crate::LoadOptions;
use crate::device::{Candidate, self_test};
use crate::error::{Error, Result, catch_panic};
use crate::runtime::LoadContext;

pub(crate) struct Monitored {
    adapter: Adapter,
    kernels: Options,
}

impl Monitored {
    /// The best adapter that `options` allow.
    pub fn find(options: &LoadOptions) -> Result<Self> {
        let kernels = Options::from_env().map_err(Error::Unsupported)?;
        let adapter = named(list(options.cache_dir.as_deref()), options.adapter.as_deref())?.remove(0);
        Ok(Self { adapter, kernels })
    }

    /// The bytes a second of a kernel that only reads. It takes up to half of the memory while it runs.
    pub fn bandwidth(&self) -> Result<f64> {
        let max_bytes = memory_budget(&self.adapter, self.kernels).map_or(u64::MAX, |bytes| bytes / 2);
        catch_panic(|| Ok(Wgpu::open(&self.adapter, Precision::Exact, self.kernels)?.bandwidth(max_bytes)?))
    }

    /// `monitors` is sent one for each time that the adapter is opened with layers on it.
    pub fn into_candidate(self, monitors: Sender<Monitor>) -> Candidate {
        let test = move |wgpu: &Wgpu, loading: &LoadContext| {
            let _ = monitors.send(wgpu.monitor());
            self_test::run(wgpu, loading)
        };
        candidate(self.adapter, self.kernels, test)
    }
}
