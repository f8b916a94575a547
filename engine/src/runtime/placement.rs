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

    /// Does `work` with the model, loading it if need be, and again on the next device if this one fails.
    pub fn run<T>(
        &mut self,
        cancel: &Cancel,
        report: &dyn Fn(Report),
        mut work: impl FnMut(&mut dyn Runner) -> Result<T>,
    ) -> Result<T> {
        loop {
            let result = contain(|| {
                let runner = self.runner.take().map_or_else(|| self.load(cancel, report), Ok)?;
                work(&mut **self.runner.insert(runner))
            });
            // After these, nothing that is on the device can be trusted.
            let Err(error @ (Error::Device(_) | Error::NotFinite | Error::Internal(_))) = result else {
                return result;
            };
            self.runner = None;
            if self.candidates.len() == 1 {
                return Err(error);
            }
            self.give_up_device(&error, report);
        }
    }

    fn load(&self, cancel: &Cancel, report: &dyn Fn(Report)) -> Result<Box<dyn Runner>> {
        let Self { blueprint, options, .. } = self;
        let Candidate { device, memory, open, .. } = &self.candidates[0];
        let footprint = Footprint::choose(blueprint, options.quantize, *memory);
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
        let runner = open(&Launch { blueprint, options, rounding: footprint.rounding, cancel, report })?;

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
