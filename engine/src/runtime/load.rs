//! Puts a model on a device that has been opened.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

use bezel_backend::{Backend, ModelPart, Precision, Weights};

use super::batch::Batch;
use super::draft_controller::DraftController;
use super::encoder_cache::EncoderCache;
use super::runner::{LoadedModel, ModelRunner, Runner};
use super::scheduler::Scheduler;
use crate::cache::ChatStore;
use crate::error::Result;
use crate::models::{Loader, ModelSpec, Quantization};
use crate::{BackendChoice, Cancel, Draft, LoadOptions, Placement};

const DEFAULT_CHUNK: usize = 512;

/// All that a load needs but the device itself.
pub(crate) struct LoadContext<'a> {
    pub spec: &'a Arc<ModelSpec>,
    pub options: &'a LoadOptions,
    pub quantization: Quantization,
    pub placement: Placement,
    pub backend: BackendChoice,
    /// How many values all caches may hold together.
    pub cache_budget: usize,
    /// Whether a step that gives values that are not numbers is tried again on another device.
    pub retries_non_finite: bool,
    pub cancel: &'a Cancel,
    /// Given the bytes of weights that have been loaded, and how many there are.
    pub on_progress: &'a dyn Fn(usize, usize),
    /// Given what the user should know of the load.
    pub notify: &'a dyn Fn(String),
}

impl LoadContext<'_> {
    pub fn precision(&self) -> Precision {
        self.quantization.precision()
    }

    pub fn load_on<B: Backend>(&self, backend: B) -> Result<Box<dyn Runner>> {
        let total: usize = self.spec.decoder_tensors().map(Weights::size).sum();
        let done = Cell::new(0);
        let on_matrix = |bytes| {
            (self.on_progress)(done.get().min(total), total);
            done.update(|done| done + bytes);
            Ok(self.cancel.check()?)
        };
        let loader = Loader::new(&backend, &self.spec.checkpoint.tensors, self.quantization, &on_matrix);
        let model = self.spec.load(&loader)?;
        let assistant = backend.for_part(ModelPart::Head, || self.spec.load_assistant(&loader))?;
        let (spec, quantization) = (self.spec.clone(), self.quantization);
        Ok(Box::new(ModelRunner {
            batch: self.batch(),
            loaded: LoadedModel { model, assistant, spec, quantization, backend },
        }))
    }

    fn batch<B: Backend>(&self) -> Batch<B> {
        let model =
            format!("{} {:?} {}", self.backend, self.quantization, self.spec.checkpoint.fingerprint());
        let store = self.options.cache_dir.as_ref().map(|folder| ChatStore::new(folder, &model));
        Batch {
            scheduler: Scheduler::new(self.spec.family().rings(), self.cache_budget, store),
            encoder_cache: EncoderCache::new(),
            draft_controller: match self.options.draft {
                Draft::Off => None,
                Draft::Lookup => Some(DraftController::for_lookup()),
                Draft::Assistant(_) => Some(DraftController::for_assistant()),
            },
            chunk: self.options.prefill_chunk.unwrap_or(DEFAULT_CHUNK),
            retries_non_finite: self.retries_non_finite,
            steps: 0,
            in_flight: None,
            files_checked: Instant::now(),
        }
    }
}
