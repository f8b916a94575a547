//! Puts a model on a device that has been opened.

use std::cell::Cell;
use std::sync::Arc;

use bezel_backend::{Backend, Precision, Weights};

use super::Report;
use super::runner::{OnBackend, Runner};
use crate::error::Result;
use crate::models::{Blueprint, Loader, Rounding};
use crate::{Cancel, LoadOptions};

const DEFAULT_CHUNK: usize = 512;

/// Enough to fill the tiles of any kernel, and one row more.
const SAMPLE_ROWS: usize = 65;

pub(crate) struct Launch<'a> {
    pub blueprint: &'a Arc<Blueprint>,
    pub(super) options: &'a LoadOptions,
    pub(super) rounding: Rounding,
    pub(super) cancel: &'a Cancel,
    pub report: &'a dyn Fn(Report),
}

impl Launch<'_> {
    pub fn precision(&self) -> Precision {
        self.rounding.precision()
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
        let chunk = self.options.prefill_chunk.unwrap_or(DEFAULT_CHUNK);
        Ok(Box::new(OnBackend::new(backend, model, self.blueprint.clone(), self.rounding, chunk)?))
    }

    /// A few rows of the decoder in each format that the device will be given.
    pub fn sample_weights(&self) -> Vec<Weights> {
        let mut samples: Vec<Weights> = Vec::new();
        for weights in self.blueprint.decoder_tensors().filter(|weights| weights.rows() > 1) {
            if samples.iter().all(|sample| sample.scheme() != weights.scheme()) {
                samples.push(weights.slice_rows(0..weights.rows().min(SAMPLE_ROWS)));
            }
        }
        let as_loaded = |sample: Weights| match self.rounding {
            Rounding::Bits8 if sample.scheme().is_none() => vec![sample.to_8_bits()],
            Rounding::Bits4 if sample.scheme().is_none() => vec![sample.to_8_bits(), sample.to_4_bits()],
            _ => vec![sample],
        };
        samples.into_iter().flat_map(as_loaded).collect()
    }
}
