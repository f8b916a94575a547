//! Which device a model is on, and what is tried when that one fails.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::device::{Candidate, Plan};
use crate::error::{Error, Result, catch_panic};
use crate::models::ModelSpec;
use crate::runtime::{LoadContext, Runner};
use crate::{Cancel, Device, LoadOptions, Placement};

/// The search for a smaller share of the GPU lowers its budget by one part in this many at a time.
const BUDGET_STEP: u64 = 16;

/// What happens while a model is loaded onto a device.
pub(crate) enum LoadEvent {
    Loading { done: usize, total: usize },
    Notice(String),
    Placed(DeviceAssignment),
}

/// Where a model is loaded: all that changes when it moves to another device.
#[derive(Clone)]
pub(crate) struct DeviceAssignment {
    pub device: Device,
    pub placement: Placement,
    pub context: usize,
}

/// Owns the loaded model, and loads it again, smaller or elsewhere, when its device fails.
pub(crate) struct Supervisor {
    spec: Arc<ModelSpec>,
    options: LoadOptions,
    /// The first is in use, and the rest are its fallbacks. The last is never given up.
    candidates: VecDeque<Candidate>,
    /// `None` from a failure until the model is next needed.
    runner: Option<Box<dyn Runner>>,
    /// The length of the longest conversation that was being answered at the last failure.
    longest_active: usize,
    /// Whether the device has been opened again since all jobs were last done.
    has_reopened: bool,
    /// A device that gave values that are not numbers, until the next shows whether that was its fault.
    suspect: Option<Candidate>,
    /// Whether the model has given such values on two devices.
    is_model_faulty: bool,
    /// One remedy may take several tries, and is told once.
    last_notice: Option<String>,
}

impl Supervisor {
    pub fn new(spec: Arc<ModelSpec>, options: LoadOptions, candidates: Vec<Candidate>) -> Self {
        Self {
            spec,
            options,
            candidates: candidates.into(),
            runner: None,
            longest_active: 0,
            has_reopened: false,
            suspect: None,
            is_model_faulty: false,
            last_notice: None,
        }
    }

    /// Loads the model on the first device that takes it.
    pub fn load_with_fallback(&mut self, cancel: &Cancel, report: &dyn Fn(LoadEvent)) -> Result<()> {
        while let Err(error) = catch_panic(|| self.runner(cancel, report).map(drop)) {
            self.recover(error, 0, report)?;
        }
        Ok(())
    }

    /// The model, which is loaded first if need be.
    pub(super) fn runner(&mut self, cancel: &Cancel, report: &dyn Fn(LoadEvent)) -> Result<&mut dyn Runner> {
        let runner = match self.runner.take() {
            Some(runner) => runner,
            None => self.load(cancel, report)?,
        };
        Ok(&mut **self.runner.insert(runner))
    }

    /// Does work that nobody waits for, if the model is loaded. A panic unloads the model.
    pub(super) fn if_loaded(&mut self, work: impl FnOnce(&mut dyn Runner)) {
        let Some(mut runner) = self.runner.take() else { return };
        let survivor = catch_panic(|| {
            work(&mut *runner);
            Ok(runner)
        });
        self.runner = survivor.ok();
    }

    /// All jobs are done, so a later failure is a new one.
    pub(super) fn reset_recovery(&mut self) {
        self.longest_active = 0;
        self.has_reopened = false;
        self.suspect = None;
        self.last_notice = None;
    }

    /// Makes ready to load the model again, here or on another device, or gives the error back if that cannot help.
    pub(super) fn recover(
        &mut self,
        error: Error,
        longest_active: usize,
        report: &dyn Fn(LoadEvent),
    ) -> Result<()> {
        let was_running = self.runner.take().is_some();
        // A file that has changed can cause any error, and no device would do better.
        self.spec.check_files()?;
        let name = self.candidates[0].device.name.clone();
        let notice = match error {
            Error::OutOfMemory(_) if self.reduce_gpu_share() => {
                format!("{name} ran out of memory, so it is being given less of the model.")
            }
            Error::Device(_) if was_running && !self.has_reopened => {
                self.has_reopened = true;
                format!("{name} had to be opened again: {error}.")
            }
            Error::NotFinite if self.suspect.is_some() => {
                if let Some(suspect) = self.suspect.take() {
                    self.candidates.push_front(suspect);
                }
                self.is_model_faulty = true;
                format!(
                    "{name} gave the same fault, so the model goes back to {}.",
                    self.candidates[0].device
                )
            }
            Error::Device(_) | Error::OutOfMemory(_) | Error::NotFinite if self.candidates.len() > 1 => {
                self.suspect = self.candidates.pop_front().filter(|_| matches!(error, Error::NotFinite));
                self.has_reopened = false;
                let next = &mut self.candidates[0].device;
                next.reason = format!("{name} could not be used: {error}");
                format!("{}. Using {next} instead.", next.reason)
            }
            // A bug or a bad file would be the same on any device.
            _ => return Err(error),
        };
        self.longest_active = longest_active;
        if self.last_notice.as_ref() != Some(&notice) {
            self.last_notice = Some(notice.clone());
            report(LoadEvent::Notice(notice));
        }
        Ok(())
    }

    fn plan(&self) -> Plan {
        Plan::new(&self.spec, &self.options, &self.candidates[0], self.longest_active)
    }

    /// Lowers the GPU's budget until it is given a quarter less. False if the placement is not ours to change.
    fn reduce_gpu_share(&mut self) -> bool {
        let failed = self.plan();
        if self.options.gpu_layers.is_some() || failed.placement.gpu_layers == 0 || failed.shortage.is_some()
        {
            return false;
        }
        let mut memory = self.candidates[0].memory.unwrap_or(u64::MAX).min(2 * failed.device_bytes);
        loop {
            memory = memory / BUDGET_STEP * (BUDGET_STEP - 1);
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

    fn load(&self, cancel: &Cancel, report: &dyn Fn(LoadEvent)) -> Result<Box<dyn Runner>> {
        let Self { spec, options, .. } = self;
        let Candidate { device, host, open, .. } = &self.candidates[0];
        let Plan { quantization, placement, context, cache_budget, shortage, host_shortage, .. } =
            self.plan();
        let has_fallback = self.candidates.len() > 1;
        match (shortage, host_shortage) {
            (Some(shortage), _) if has_fallback => return Err(Error::Device(shortage)),
            (Some(shortage), None) if host.is_some() && placement.gpu_layers == 0 => {
                report(LoadEvent::Notice(format!(
                    "No layer fits on the GPU, so the CPU runs them all: {shortage}."
                )));
            }
            (Some(shortage), _) | (_, Some(shortage)) => {
                report(LoadEvent::Notice(format!("This may be slow or fail: {shortage}.")));
            }
            (None, None) => {}
        }
        let retries_non_finite = !self.is_model_faulty && (has_fallback || self.suspect.is_some());
        spec.check_files()?;
        let runner = open(&LoadContext {
            spec,
            options,
            quantization,
            placement,
            backend: device.backend,
            cache_budget,
            retries_non_finite,
            cancel,
            on_progress: &|done, total| report(LoadEvent::Loading { done, total }),
            notify: &|notice| report(LoadEvent::Notice(notice)),
        })?;
        spec.check_files()?;

        if options.context.is_some_and(|asked| asked > context) {
            report(LoadEvent::Notice(format!(
                "The context is {context} tokens, the most that this model takes."
            )));
        }
        report(LoadEvent::Placed(DeviceAssignment { device: device.clone(), placement, context }));
        Ok(runner)
    }
}
