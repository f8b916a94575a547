//! A model on a device, which runs the queue's jobs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bezel_backend::{Backend, ModelPart};

use super::batch::Batch;
use super::queue::Queue;
use super::{Job, preprocess};
use crate::error::{Error, Result};
use crate::models::{Assistant, EncoderInput, Loader, Model, ModelSpec, Quantization};
use crate::prompt::Source;
use crate::{Event, Stage};

/// Hides which backend the model is on.
pub(crate) trait Runner {
    /// Encodes at most one attachment and runs one step. An error is the device's: one job's own is sent to that job alone.
    fn run_once(&mut self, queue: &mut Queue) -> Result<()>;

    fn save(&mut self);

    fn forget(&mut self, chat: &str);
}

/// What does not change as jobs are served.
pub(super) struct LoadedModel<B: Backend> {
    pub model: Box<dyn Model<B>>,
    pub assistant: Option<Assistant<B>>,
    pub spec: Arc<ModelSpec>,
    pub quantization: Quantization,
    /// Last, so that it outlives all that is on it.
    pub backend: B,
}

pub(super) struct ModelRunner<B: Backend> {
    pub batch: Batch<B>,
    pub loaded: LoadedModel<B>,
}

impl<B: Backend> Runner for ModelRunner<B> {
    fn run_once(&mut self, queue: &mut Queue) -> Result<()> {
        self.batch.scheduler.assign(&self.loaded.backend, &mut queue.jobs)?;
        let next = self.batch.next_to_encode(&self.loaded.spec, &mut queue.jobs);
        if let Some((index, source)) = &next {
            if let Some(input) = self.take_input(source, &mut queue.jobs[*index]) {
                // An encoder is read from the files on its first use.
                self.loaded.spec.check_files()?;
                self.encode(source, &input, queue)?;
                self.loaded.spec.check_files()?;
            }
            queue.refresh();
        }
        let steps = self.batch.steps;
        self.batch.step(&self.loaded, &mut queue.jobs)?;
        if next.is_none() && self.batch.steps == steps && queue.jobs.iter().any(Job::awaits_input) {
            preprocess::wait();
        }
        Ok(())
    }

    fn save(&mut self) {
        if self.loaded.spec.check_files().is_ok() {
            self.batch.scheduler.save(&self.loaded.backend);
        }
    }

    fn forget(&mut self, chat: &str) {
        self.batch.scheduler.forget(chat);
    }
}

impl<B: Backend> ModelRunner<B> {
    /// `None` if it could not be made, which fails the job.
    fn take_input(&mut self, source: &Source, job: &mut Job) -> Option<EncoderInput> {
        let (waited, input) = job.preprocessing.take()?.finish();
        if let Some(answer) = job.answer_mut().filter(|answer| !answer.has_begun()) {
            answer.completion.timings.encode += waited;
        }
        match input {
            Ok(input) => {
                self.batch.preprocess_after(source, &self.loaded.spec, job);
                Some(input)
            }
            Err(error) => {
                job.fail(error);
                None
            }
        }
    }

    /// Goes on for as long as any job holds `source`. That takes seconds, half of which other jobs may have.
    fn encode(&mut self, source: &Source, input: &EncoderInput, queue: &mut Queue) -> Result<()> {
        let Self { batch, loaded } = self;
        let (key, started) = (source.key(), Instant::now());
        let (mut yielded, mut reported) = (Duration::ZERO, None);
        let mut on_progress = |done, total| {
            queue.refresh();
            let holders: Vec<_> = queue.jobs.iter().filter(|job| job.holds(&key)).collect();
            if holders.is_empty() {
                return Err(Error::Cancelled);
            }
            if reported != Some((done, total)) {
                reported = Some((done, total));
                for job in holders {
                    job.send(Event::Progress { stage: Stage::Encoding, done, total });
                }
            }
            while yielded < started.elapsed() / 2
                && queue.jobs.iter().any(|job| !job.holds(&key) && !job.is_over())
            {
                let (step_started, before) = (Instant::now(), batch.steps);
                batch.step(loaded, &mut queue.jobs)?;
                yielded += step_started.elapsed();
                if batch.steps == before {
                    break;
                }
                queue.refresh();
            }
            Ok(())
        };
        let loader =
            Loader::new(&loaded.backend, &loaded.spec.checkpoint.tensors, loaded.quantization, &|_| Ok(()));
        let encoded = on_progress(0, 1).and_then(|()| {
            loaded
                .backend
                .for_part(ModelPart::Encoders, || loaded.model.encode(&loader, input, &mut on_progress))
        });

        let holders = queue.jobs.iter_mut().filter(|job| job.holds(&key));
        match encoded {
            Ok(values) => {
                let waiting = holders.filter_map(|job| job.answer_mut().filter(|answer| !answer.has_begun()));
                for answer in waiting {
                    answer.completion.timings.encode += started.elapsed();
                }
                batch.encoder_cache.insert(source, values);
            }
            Err(Error::Cancelled) => {}
            Err(error) if error.invalidates_device() => return Err(error),
            Err(error) => {
                for job in holders {
                    job.fail(error.duplicate());
                }
            }
        }
        Ok(())
    }
}
