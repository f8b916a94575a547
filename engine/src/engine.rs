use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use parking_lot::Mutex;

use crate::checkpoint::Checkpoint;
use crate::device::{self, Candidate};
use crate::error::{Error, Result, catch_panic};
use crate::models::ModelSpec;
use crate::prompt::Expanded;
use crate::reading::Reading;
use crate::runtime::{Command, RequestProcessor};
use crate::transcript::{Plan, SpeechPiece, Transcription, Transcripts, sound_of};
use crate::worker::{DeviceAssignment, EngineThread, LoadEvent, Supervisor};
use crate::{
    Attachment, AttachmentKind, Cancel, Device, Draft, Event, Generation, LoadOptions, Message, Placement,
    Request, Sampling, Speed, Workload, benchmark,
};

/// A loaded model. Any thread may use it, and up to eight requests are answered at once.
///
/// Its memory is free once it and its generations have been dropped.
///
/// Its files stay mapped. They may be deleted or renamed over, but if one is overwritten in place, cut short or
/// unplugged, requests fail with [`Error::ModelChanged`]. For that, the first load on Unix installs a handler of
/// SIGBUS, which passes every fault outside those files on to the handler that was there before.
pub struct Engine {
    processor: Arc<RequestProcessor>,
    transcripts: Arc<Transcripts>,
    info: ModelInfo,
    /// Where the model is, once it has been loaded again.
    moved_to: Arc<Mutex<Option<DeviceAssignment>>>,
    /// By [`Request::chat`].
    reading_ahead: Mutex<HashMap<Option<String>, Cancel>>,
    thread: Arc<EngineThread>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ModelInfo {
    pub name: String,
    pub sees: bool,
    pub hears: bool,
    pub thinks: bool,
    /// Whether it has a syntax for calls. One without makes only those that are forced.
    pub calls_tools: bool,
    /// The most tokens in a conversation, its answer included.
    pub context: usize,
    /// The checkpoint's defaults.
    pub sampling: Sampling,
    /// Changes if a device fails and the model moves, as do `placement` and `context`.
    pub device: Device,
    pub placement: Placement,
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
        let spec = Self::read_spec(path.as_ref(), options)?;
        Self::start(spec, options, device::candidates, cancel, on_progress)
    }

    pub(crate) fn read_spec(path: &Path, options: &LoadOptions) -> Result<ModelSpec> {
        options.check()?;
        let mut spec = catch_panic(|| ModelSpec::open(path))?;
        if let Some(cache_dir) = &options.cache_dir {
            spec.checkpoint.tensors.cache_in(cache_dir);
        }
        if let Draft::Assistant(path) = &options.draft {
            catch_panic(|| spec.add_assistant(Checkpoint::open(path)?))?;
        }
        Ok(spec)
    }

    pub(crate) fn start(
        spec: ModelSpec,
        options: &LoadOptions,
        find: impl FnOnce(&LoadOptions, &dyn Fn(String)) -> Result<Vec<Candidate>> + Send + 'static,
        cancel: &Cancel,
        mut on_progress: impl FnMut(f32),
    ) -> Result<Self> {
        let (spec, cancel) = (Arc::new(spec), cancel.child());
        let (reporter, reports) = mpsc::channel();
        let load = {
            let (spec, options, cancel) = (spec.clone(), options.clone(), cancel.clone());
            move || {
                let report = |report| drop(reporter.send(Ok(report)));
                let placed = catch_panic(|| {
                    let candidates = find(&options, &|notice| report(LoadEvent::Notice(notice)))?;
                    let mut supervisor = Supervisor::new(spec, options, candidates);
                    supervisor.load_with_fallback(&cancel, &report).map(|()| supervisor)
                });
                match placed {
                    Ok(supervisor) => Some(supervisor),
                    Err(error) => {
                        let _ = reporter.send(Err(error));
                        None
                    }
                }
            }
        };
        let (moved_to, context_limit) = (Arc::new(Mutex::new(None)), Arc::new(AtomicUsize::new(0)));
        let on_move = {
            let (moved_to, context_limit) = (moved_to.clone(), context_limit.clone());
            move |assignment: DeviceAssignment| {
                context_limit.store(assignment.context, Ordering::Relaxed);
                *moved_to.lock() = Some(assignment);
            }
        };
        let thread = EngineThread::spawn(load, on_move)?;

        thread::scope(|scope| {
            // A full-size tokenizer takes as long to read as quantised weights do.
            let processor = scope.spawn(|| {
                catch_panic(|| RequestProcessor::new(spec.clone(), context_limit.clone()))
                    .inspect_err(|_| cancel.cancel())
            });
            let mut notices = spec.checkpoint.notices.clone();
            let placed = loop {
                match reports.recv().unwrap_or_else(|_| Err(Error::thread_ended())) {
                    Ok(LoadEvent::Loading { done, total }) => on_progress(done as f32 / total.max(1) as f32),
                    Ok(LoadEvent::Notice(notice)) => notices.push(notice),
                    Ok(LoadEvent::Placed(assignment)) => break Ok(assignment),
                    Err(error) => break Err(error),
                }
            };
            let processor = processor.join().map_err(|_| Error::thread_ended())?;
            // A GGUF's tokenizer is read from its mapping too.
            spec.check_files()?;
            let processor = processor?;
            let DeviceAssignment { device, placement, context } = placed?;
            context_limit.store(context, Ordering::Relaxed);
            // Building the tokenizer leaves tens of megabytes free.
            crate::memory::trim_heap();
            on_progress(1.0);
            let info = ModelInfo {
                name: spec.checkpoint.name.clone(),
                sees: spec.takes(AttachmentKind::Image),
                hears: spec.takes(AttachmentKind::Audio),
                thinks: processor.prompts.vocabulary.thought_markers().is_some(),
                calls_tools: processor.prompts.vocabulary.tool_markers().is_some(),
                context,
                sampling: processor.sampling,
                device,
                placement,
                notices,
            };
            Ok(Self {
                processor: processor.into(),
                transcripts: Transcripts::new(options.cache_dir.clone(), spec.checkpoint.fingerprint())
                    .into(),
                info,
                moved_to,
                reading_ahead: Mutex::default(),
                thread: thread.into(),
            })
        })
    }

    pub fn info(&self) -> ModelInfo {
        match self.moved_to.lock().clone() {
            Some(DeviceAssignment { device, placement, context }) => {
                ModelInfo { device, placement, context, ..self.info.clone() }
            }
            None => self.info.clone(),
        }
    }

    /// Says why, if the model cannot take this kind of attachment.
    pub fn accepts(&self, attachment: &Attachment) -> Result<()> {
        self.processor.prompts.accepts(attachment)
    }

    /// What this model is given of a file. A sound that it has transcribed, in this [chat](Request::chat) or since it
    /// was loaded, is its transcript.
    pub fn read(&self, attachment: &Attachment, chat: Option<&str>) -> Reading {
        let mut reading = Reading::new(attachment, &|kind| self.processor.prompts.takes(kind));
        self.transcripts.replace_sounds(chat, &mut reading);
        reading
    }

    /// What is left out of the request's files, in sentences that name them.
    pub fn notes(&self, request: &Request) -> Vec<String> {
        let mut notes = Vec::new();
        for file in request.messages.iter().flat_map(Message::attachments) {
            let reading = Reading::new(file, &|kind| self.processor.prompts.takes(kind));
            notes.extend(reading.notes.iter().map(|note| format!("{}: {note}", file.name())));
        }
        notes
    }

    /// The length of the request's prompt, attachments included. It does not wait for other requests,
    /// and guesses at a transcript that has not been made yet.
    pub fn count_tokens(&self, request: &Request) -> Result<usize> {
        self.plan(request).map(|plan| plan.tokens())
    }

    /// The sounds that are too long for the context. The model transcribes each, piece by piece and only once,
    /// and reads the transcript in its place.
    pub fn transcribed(&self, request: &Request) -> Result<Vec<Attachment>> {
        // Most requests have no sound, and laying one out takes as long as tokenising it.
        let Expanded(expanded) = self.processor.prompts.expand(request)?;
        let has_sound =
            expanded.messages.iter().flat_map(Message::attachments).any(|it| it.sound().is_some());
        if has_sound { self.plan(request).map(Plan::transcribed) } else { Ok(Vec::new()) }
    }

    /// A sound, or a video's, cut at its pauses as this model transcribes it. Silence is left out.
    pub fn speech_pieces(&self, file: &Attachment) -> Result<Vec<SpeechPiece>> {
        let recording = sound_of(file)?;
        self.accepts(&recording)?;
        Ok(SpeechPiece::all_of(&recording, self.processor.context()))
    }

    /// One token's text, as [`Event::Token`] names it. Half of a character is U+FFFD.
    pub fn token_text(&self, id: u32) -> String {
        self.processor.prompts.vocabulary.spell(id)
    }

    /// Returns once the prompt is laid out. A request that cannot be answered gives only an [`Event::Error`].
    /// A [transcription](Engine::transcribed) goes on only while the events are being read.
    pub fn generate(&self, request: Request, cancel: &Cancel) -> Generation {
        let ((sender, events), cancel) = (mpsc::channel(), cancel.child());
        let generation = Generation::new(events, cancel.clone(), self.thread.clone());
        let job = match self.plan(&request) {
            // Settings that would be refused are refused now, and not after an hour.
            Ok(plan) if plan.has_transcripts() && self.processor.sampler(&request, &plan.prompt).is_ok() => {
                let transcription = Transcription::new(
                    self.processor.clone(),
                    self.thread.clone(),
                    self.transcripts.clone(),
                    plan,
                    cancel,
                    sender,
                );
                return generation.after(transcription);
            }
            plan => catch_panic(|| self.processor.answer(plan?.prompt, &request, cancel, sender.clone())),
        };
        match job {
            Ok(job) => self.thread.send(Command::Run(vec![job])),
            Err(error) => drop(sender.send(Event::Error(error))),
        }
        generation
    }

    /// Starts on the attachments of a message that is still being typed, in place of any earlier one of its chat.
    /// [`Engine::generate`] takes the work over, and reports whatever is wrong with the message.
    pub fn read_ahead(&self, request: Request, cancel: &Cancel) {
        let cancel = cancel.child();
        if let Some(plan) = self.plan(&request).ok().filter(Plan::is_ready)
            && let Ok(job) = catch_panic(|| self.processor.read_ahead(plan.prompt, &request, cancel.clone()))
        {
            self.thread.send(Command::Run(vec![job]));
        }
        // Only now, so that a picture that both hold is not given up in between.
        let mut reading_ahead = self.reading_ahead.lock();
        if let Some(earlier) = reading_ahead.insert(request.chat, cancel) {
            earlier.cancel();
        }
        reading_ahead.retain(|_, cancel| !cancel.is_cancelled());
    }

    /// Drops a [chat](Request::chat)'s cache, in memory and on disk.
    pub fn forget(&self, chat: &str) {
        self.transcripts.forget(chat);
        self.thread.send(Command::Forget(chat.to_owned()));
    }

    /// Times one run over random tokens.
    pub fn benchmark(&self, workload: Workload, cancel: &Cancel) -> Result<Speed> {
        benchmark::run(&self.processor, &self.thread, workload, cancel)
    }

    fn plan(&self, request: &Request) -> Result<Plan> {
        catch_panic(|| Plan::new(&self.processor, &self.transcripts, request))
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        for cancel in self.reading_ahead.get_mut().values() {
            cancel.cancel();
        }
    }
}
