//! Puts a model on a device that has been opened.

use std::cell::Cell;
use std::sync::Arc;

use bezel_backend::{Backend, ModelPart, Precision, Weights};
use bezel_cpu::Cpu;

use super::Report;
use super::batch::Batch;
use super::encodings::Encodings;
use super::pacer::Pacer;
use super::runner::{Loaded, OnBackend, Runner};
use super::seats::Seats;
use crate::cache::ChatStore;
use crate::device::Split;
use crate::error::Result;
use crate::models::{Blueprint, Loader, Rounding};
use crate::{Cancel, Device, Draft, LoadOptions, Placement};

const DEFAULT_CHUNK: usize = 512;

pub(crate) struct Launch<'a> {
    pub blueprint: &'a Arc<Blueprint>,
    pub options: &'a LoadOptions,
    pub rounding: Rounding,
    pub placement: Placement,
    pub(super) device: &'a Device,
    /// How many values all caches may hold together.
    pub(super) cache_room: usize,
    pub(super) doubts_device: bool,
    pub(super) cancel: &'a Cancel,
    pub report: &'a dyn Fn(Report),
}

impl Launch<'_> {
    pub fn precision(&self) -> Precision {
        self.rounding.precision()
    }

    /// On `gpu`, but for what the placement leaves to the processor.
    pub fn split_with<G: Backend<Matrix: Clone>>(&self, gpu: G) -> Result<Box<dyn Runner>> {
        let threads = if self.placement.is_all_on_gpu() { Some(1) } else { self.options.threads };
        self.on(Split::new(gpu, Cpu::new(self.precision(), threads), self.placement))
    }

    pub fn on<B: Backend>(&self, backend: B) -> Result<Box<dyn Runner>> {
        let total: usize = self.blueprint.decoder_tensors().map(Weights::size).sum();
        let done = Cell::new(0);
        let on_matrix = |bytes| {
            (self.report)(Report::Loading { done: done.get().min(total), total });
            done.update(|done| done + bytes);
            self.cancel.check()
        };
        let loader = Loader::new(&backend, &self.blueprint.checkpoint.tensors, self.rounding, &on_matrix);
        let model = self.blueprint.load(&loader)?;
        let assistant = backend.for_part(ModelPart::Head, || self.blueprint.load_assistant(&loader))?;
        let (blueprint, rounding) = (self.blueprint.clone(), self.rounding);
        Ok(Box::new(OnBackend {
            batch: self.batch(),
            loaded: Loaded { model, assistant, blueprint, rounding, backend },
        }))
    }

    fn batch<B: Backend>(&self) -> Batch<B> {
        let model = format!(
            "{} {:?} {}",
            self.device.backend,
            self.rounding,
            self.blueprint.checkpoint.fingerprint()
        );
        let store = self.options.cache_dir.as_ref().map(|folder| ChatStore::new(folder, &model));
        Batch {
            seats: Seats::new(self.blueprint.family().rings(), self.cache_room, store),
            encodings: Encodings::default(),
            pacer: match self.options.draft {
                Draft::Off => None,
                Draft::Lookup => Some(Pacer::for_lookup()),
                Draft::Assistant(_) => Some(Pacer::for_assistant()),
            },
            chunk: self.options.prefill_chunk.unwrap_or(DEFAULT_CHUNK),
            doubts_device: self.doubts_device,
            steps: 0,
        }
    }
}
