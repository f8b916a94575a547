use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use parking_lot::Mutex;

use crate::device::{self, Candidate};
use crate::error::{Error, Result};
use crate::models::Blueprint;
use crate::runtime::{Author, EngineThread, Placement, Report, Task, contain};
use crate::{
    Attachment, AttachmentKind, Cancel, Device, Event, Generation, LoadOptions, Request, Sampling, Speed,
    Stage, Workload,
};

/// A loaded model. Any thread may use it, and requests are answered in the order that they came.
///
/// Its memory is free once it and its generations have been dropped.
pub struct Engine {
    author: Arc<Author>,
    info: Arc<Mutex<ModelInfo>>,
    reading_ahead: Mutex<Cancel>,
    thread: Arc<EngineThread>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ModelInfo {
    pub name: String,
    pub sees: bool,
    pub hears: bool,
    pub thinks: bool,
    /// The most tokens in a conversation, its answer included.
    pub context: usize,
    /// The checkpoint's defaults.
    pub sampling: Sampling,
    /// Changes if a device fails and the model moves.
    pub device: Device,
    /// What the user should know of the files, and of how they were loaded.
    pub notices: Vec<String>,
}

impl Engine {
    pub fn load(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self> {
        Self::load_with(path, options, &Cancel::new(), |_| {})
    }

    /// `on_progress` is given shares from 0 to 1, on the calling thread.
    pub fn load_with(
        path: impl AsRef<Path>,
        options: &LoadOptions,
        cancel: &Cancel,
        on_progress: impl FnMut(f32),
    ) -> Result<Self> {
        options.check()?;
        let mut blueprint = contain(|| Blueprint::open(path.as_ref()))?;
        if let Some(cache_dir) = &options.cache_dir {
            blueprint.checkpoint.tensors.cache_in(cache_dir);
        }
        Self::start(blueprint, options, device::candidates, cancel, on_progress)
    }

    pub(crate) fn start(
        blueprint: Blueprint,
        options: &LoadOptions,
        find: impl FnOnce(&LoadOptions, &dyn Fn(String)) -> Result<Vec<Candidate>> + Send + 'static,
        cancel: &Cancel,
        mut on_progress: impl FnMut(f32),
    ) -> Result<Self> {
        let (blueprint, cancel) = (Arc::new(blueprint), cancel.child());
        let (reporter, reports) = mpsc::channel();
        let thread = EngineThread::spawn({
            let (blueprint, options, cancel) = (blueprint.clone(), options.clone(), cancel.clone());
            move || {
                let report = |report| drop(reporter.send(Ok(report)));
                let placed = contain(|| {
                    let candidates = find(&options, &|notice| report(Report::Notice(notice)))?;
                    let mut placement = Placement::new(blueprint, options, candidates);
                    placement.run(&cancel, &report, |_| Ok(())).map(|()| placement)
                });
                placed.map_err(|error| reporter.send(Err(error))).ok()
            }
        })?;

        thread::scope(|scope| {
            // A full-size tokenizer takes as long to read as quantised weights do.
            let author =
                scope.spawn(|| contain(|| Author::new(blueprint.clone())).inspect_err(|_| cancel.cancel()));
            let mut notices = blueprint.checkpoint.notices.clone();
            let placed = loop {
                match reports.recv().unwrap_or_else(|_| Err(Error::thread_ended())) {
                    Ok(Report::Loading { done, total }) => on_progress(done as f32 / total.max(1) as f32),
                    Ok(Report::Notice(notice)) => notices.push(notice),
                    Ok(Report::Placed { device, context }) => break Ok((device, context)),
                    Err(error) => break Err(error),
                }
            };
            let author = author.join().map_err(|_| Error::thread_ended())??;
            let (device, context) = placed?;
            on_progress(1.0);
            let info = ModelInfo {
                name: blueprint.checkpoint.name.clone(),
                sees: blueprint.takes(AttachmentKind::Image),
                hears: blueprint.takes(AttachmentKind::Audio),
                thinks: author.prompts.vocabulary.thought_markers().is_some(),
                context,
                sampling: author.sampling,
                device,
                notices,
            };
            let (author, info) = (author.into(), Arc::new(info.into()));
            Ok(Self { author, info, reading_ahead: Mutex::default(), thread: thread.into() })
        })
    }

    pub fn info(&self) -> ModelInfo {
        self.info.lock().clone()
    }

    /// Says why, if the model cannot take this kind of attachment.
    pub fn accepts(&self, attachment: &Attachment) -> Result<()> {
        self.author.prompts.placeholder(attachment).map(drop)
    }

    /// The length of the request's prompt, attachments included. It does not wait for other requests.
    pub fn count_tokens(&self, request: &Request) -> Result<usize> {
        contain(|| Ok(self.author.prompts.build(request)?.ids.len()))
    }

    pub fn generate(&self, request: Request, cancel: &Cancel) -> Generation {
        let (sender, events) = mpsc::channel();
        let (cancel, claimed) = (cancel.child(), Arc::new(AtomicBool::new(false)));
        let generation = Generation {
            events: Some(events),
            cancel: cancel.clone(),
            claimed: claimed.clone(),
            _keeps_the_model: self.thread.clone(),
        };
        self.queue(
            cancel,
            move |event| drop(sender.send(event)),
            move |author, task| {
                if !claimed.swap(true, Ordering::Relaxed) {
                    let send = task.send;
                    send(contain(|| author.answer(&request, task)).map_or_else(Event::Error, Event::Done));
                }
            },
        );
        generation
    }

    /// Starts on the attachments of a message that is still being typed, in place of any earlier one.
    /// It returns at once, and whatever goes wrong is reported when the message is sent.
    pub fn read_ahead(&self, request: Request, cancel: &Cancel) {
        let cancel = cancel.child();
        std::mem::replace(&mut *self.reading_ahead.lock(), cancel.clone()).cancel();
        self.queue(cancel, drop, move |author, task| {
            let _ = task.cancel.check().and_then(|()| contain(|| author.read_ahead(&request, task)));
        });
    }

    /// Times one run over random tokens.
    pub fn benchmark(&self, workload: Workload, cancel: &Cancel) -> Result<Speed> {
        let (sender, result) = mpsc::channel();
        self.queue(cancel.clone(), drop, move |author, task| {
            drop(sender.send(author.benchmark(workload, task)))
        });
        result.recv().map_err(|_| Error::thread_ended())?
    }

    fn queue(
        &self,
        cancel: Cancel,
        send: impl Fn(Event) + Send + 'static,
        work: impl FnOnce(&Author, Task) + Send + 'static,
    ) {
        let (author, info) = (self.author.clone(), self.info.clone());
        self.thread.send(move |placement| {
            let report = |report| match report {
                Report::Loading { done, total } => {
                    send(Event::Progress { stage: Stage::Loading, done, total })
                }
                Report::Notice(notice) => send(Event::Notice(notice)),
                Report::Placed { device, .. } => info.lock().device = device,
            };
            let context = info.lock().context;
            work(&author, Task { placement, context, cancel: &cancel, send: &send, report: &report });
        });
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.reading_ahead.get_mut().cancel();
    }
}
