//! Which device a model is on, and what is tried when that one fails.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Launch, Runner, contain};
use crate::device::{Candidate, Plan};
use crate::error::{Error, Result};
use crate::models::Blueprint;
use crate::{Cancel, Device, LoadOptions, Placement};

/// News of a model on its way to a device.
pub(crate) enum Report {
    Loading { done: usize, total: usize },
    Notice(String),
    Placed(Whereabouts),
}

/// All that changes when a model moves.
#[derive(Clone)]
pub(crate) struct Whereabouts {
    pub device: Device,
    pub placement: Placement,
    pub context: usize,
}

pub(crate) struct Supervisor {
    blueprint: Arc<Blueprint>,
    options: LoadOptions,
    /// The first is in use, and the rest are the way down from it. The last is never given up.
    candidates: VecDeque<Candidate>,
    /// `None` from a failure until the model is next needed.
    runner: Option<Box<dyn Runner>>,
    /// The length of the longest conversation that was being answered at the last failure.
    under_way: usize,
    /// Whether the device has been opened again since all jobs were last done.
    has_reopened: bool,
    /// A device that gave values that are not numbers, until the next shows whether that was its fault.
    suspect: Option<Candidate>,
    /// Whether the model has given such values on two devices.
    is_model_unsound: bool,
    /// One remedy may take several tries, and is told once.
    last_notice: Option<String>,
}

impl Supervisor {
    pub fn new(blueprint: Arc<Blueprint>, options: LoadOptions, candidates: Vec<Candidate>) -> Self {
        Self {
            blueprint,
            options,
            candidates: candidates.into(),
            runner: None,
            under_way: 0,
            has_reopened: false,
            suspect: None,
            is_model_unsound: false,
            last_notice: None,
        }
    }

    /// Loads the model on the first device that takes it.
    pub fn settle(&mut self, cancel: &Cancel, report: &dyn Fn(Report)) -> Result<()> {
        while let Err(error) = contain(|| self.runner(cancel, report).map(drop)) {
            self.recover(error, 0, report)?;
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

    /// All jobs are done, so a later failure is a new one.
    pub(super) fn close_incident(&mut self) {
        (self.under_way, self.has_reopened, self.suspect, self.last_notice) = (0, false, None, None);
    }

    /// Makes ready to load the model again, here or on another device, or gives the error back if that cannot help.
    pub(super) fn recover(&mut self, error: Error, under_way: usize, report: &dyn Fn(Report)) -> Result<()> {
        let was_running = self.runner.take().is_some();
        let name = self.candidates[0].device.name.clone();
        let notice = match error {
            _ if error.is_out_of_memory() && self.ask_less_of_gpu() => {
                format!("{name} ran out of memory, so it is being given less of the model.")
            }
            Error::Device(_) if was_running && !self.has_reopened && !error.is_out_of_memory() => {
                self.has_reopened = true;
                format!("{name} had to be opened again: {error}.")
            }
            Error::NotFinite if self.suspect.is_some() => {
                self.candidates.extend(self.suspect.take());
                self.candidates.rotate_right(1);
                self.is_model_unsound = true;
                format!(
                    "{name} gave the same fault, so the model goes back to {}.",
                    self.candidates[0].device
                )
            }
            Error::Device(_) | Error::NotFinite if self.candidates.len() > 1 => {
                self.suspect = self.candidates.pop_front().filter(|_| matches!(error, Error::NotFinite));
                self.has_reopened = false;
                let next = &mut self.candidates[0].device;
                next.reason = format!("{name} could not be used: {error}");
                format!("{}. Using {next} instead.", next.reason)
            }
            // A bug or a bad file would be the same on any device.
            _ => return Err(error),
        };
        self.under_way = under_way;
        if self.last_notice.replace(notice.clone()).as_ref() != Some(&notice) {
            report(Report::Notice(notice));
        }
        Ok(())
    }

    fn plan(&self) -> Plan {
        Plan::new(&self.blueprint, &self.options, &self.candidates[0], self.under_way)
    }

    /// Lowers the GPU's budget until it is given a quarter less. False if the placement is not ours to change.
    fn ask_less_of_gpu(&mut self) -> bool {
        let failed = self.plan();
        if self.options.gpu_layers.is_some() || failed.placement.gpu_layers == 0 || failed.shortage.is_some()
        {
            return false;
        }
        let mut memory = self.candidates[0].memory.unwrap_or(u64::MAX).min(2 * failed.device_bytes);
        loop {
            memory = memory / 16 * 15;
            self.candidates[0].memory = Some(memory);
            let plan = self.plan();
            if plan.placement.gpu_layers == 0
                || plan.shortage.is_some()
                || plan.device_bytes <= failed.device_bytes / 4 * 3
            {
                return true;
            }
        }
    }

    fn load(&self, cancel: &Cancel, report: &dyn Fn(Report)) -> Result<Box<dyn Runner>> {
        let Self { blueprint, options, .. } = self;
        let Candidate { device, host, open, .. } = &self.candidates[0];
        let Plan { rounding, placement, context, cache_room, shortage, host_shortage, .. } = self.plan();
        let has_fallback = self.candidates.len() > 1;
        match (shortage, host_shortage) {
            (Some(shortage), _) if has_fallback => return Err(Error::Device(shortage)),
            (Some(shortage), None) if host.is_some() && placement.gpu_layers == 0 => {
                report(Report::Notice(format!(
                    "No layer fits on the GPU, so the CPU runs them all: {shortage}."
                )));
            }
            (Some(shortage), _) | (_, Some(shortage)) => {
                report(Report::Notice(format!("This may be slow or fail: {shortage}.")));
            }
            (None, None) => {}
        }
        let doubts_device = !self.is_model_unsound && (has_fallback || self.suspect.is_some());
        let runner = open(&Launch {
            blueprint,
            options,
            rounding,
            placement,
            device,
            cache_room,
            doubts_device,
            cancel,
            report,
        })?;

        if options.context.is_some_and(|asked| asked > context) {
            report(Report::Notice(format!(
                "The context is {context} tokens, the most that this model takes."
            )));
        }
        report(Report::Placed(Whereabouts { device: device.clone(), placement, context }));
        Ok(runner)
    }
}
