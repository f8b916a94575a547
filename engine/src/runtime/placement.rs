//! Which device a model is on, and its move to the next when that one fails.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Launch, Runner, contain};
use crate::device::Candidate;
use crate::error::{Error, Result};
use crate::footprint::{Footprint, SHORTEST_CONTEXT};
use crate::models::Blueprint;
use crate::{Cancel, Device, LoadOptions};

/// News of a model on its way to a device.
pub(crate) enum Report {
    Loading { done: usize, total: usize },
    Notice(String),
    Placed { device: Device, context: usize },
}

pub(crate) struct Placement {
    blueprint: Arc<Blueprint>,
    options: LoadOptions,
    /// The first is in use, and the rest are the way down from it. The last is never given up.
    candidates: VecDeque<Candidate>,
    /// `None` from a failure until the model is next needed.
    runner: Option<Box<dyn Runner>>,
}

impl Placement {
    pub fn new(blueprint: Arc<Blueprint>, options: LoadOptions, candidates: Vec<Candidate>) -> Self {
        Self { blueprint, options, candidates: candidates.into(), runner: None }
    }

    /// Loads the model on the first device that takes it.
    pub fn settle(&mut self, cancel: &Cancel, report: &dyn Fn(Report)) -> Result<()> {
        while let Err(error) = contain(|| self.runner(cancel, report).map(drop)) {
            self.recover(error, report)?;
        }
        Ok(())
    }

    /// The model, which is loaded first if need be.
    pub(super) fn runner(&mut self, cancel: &Cancel, report: &dyn Fn(Report)) -> Result<&mut dyn Runner> {
        let runner = self.runner.take().map_or_else(|| self.load(cancel, report), Ok)?;
        Ok(&mut **self.runner.insert(runner))
    }

    /// Does housework that nobody waits for, if the model is loaded.
    pub(super) fn tend(&mut self, work: impl FnOnce(&mut dyn Runner)) {
        let Some(mut runner) = self.runner.take() else { return };
        let tended = contain(|| {
            work(&mut *runner);
            Ok(runner)
        });
        self.runner = tended.ok();
    }

    /// Moves on to the next device, or gives the error back if that cannot help.
    pub(super) fn recover(&mut self, error: Error, report: &dyn Fn(Report)) -> Result<()> {
        self.runner = None;
        if !error.is_the_devices() || self.candidates.len() == 1 {
            return Err(error);
        }
        self.give_up_device(&error, report);
        Ok(())
    }

    fn load(&self, cancel: &Cancel, report: &dyn Fn(Report)) -> Result<Box<dyn Runner>> {
        let Self { blueprint, options, .. } = self;
        let Candidate { device, memory, packed_bits, open, .. } = &self.candidates[0];
        let footprint = Footprint::choose(blueprint, options.quantize, *memory, *packed_bits);
        if !footprint.fits(*memory) {
            let [needs, has] =
                [footprint.bytes(SHORTEST_CONTEXT), memory.unwrap_or(0)].map(|bytes| bytes as f64 / 1e9);
            let shortage =
                format!("the model needs about {needs:.1} GB of memory, and {has:.1} GB can be had");
            if self.candidates.len() > 1 {
                return Err(Error::Device(shortage));
            }
            report(Report::Notice(format!("This may be slow or fail: {shortage}.")));
        }
        let (rounding, cache_room) = (footprint.rounding, footprint.cache_room(*memory));
        let has_fallback = self.candidates.len() > 1;
        let runner =
            open(&Launch { blueprint, options, rounding, device, cache_room, has_fallback, cancel, report })?;

        let limit = blueprint.family().context_limit();
        if options.context.is_some_and(|asked| asked > limit) {
            report(Report::Notice(format!("The context is {limit} tokens, the most that this model takes.")));
        }
        let context = options.context.map_or_else(|| footprint.context(*memory), |asked| asked.min(limit));
        report(Report::Placed { device: device.clone(), context });
        Ok(runner)
    }

    fn give_up_device(&mut self, error: &Error, report: &dyn Fn(Report)) {
        if let (Some(failed), Some(next)) = (self.candidates.pop_front(), self.candidates.front_mut()) {
            next.device.reason = format!("{} could not be used: {error}", failed.device.name);
            report(Report::Notice(format!("{}. Using {} instead.", next.device.reason, next.device)));
        }
    }
}
