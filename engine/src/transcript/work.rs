//! Transcribes a plan's recordings, as ordinary jobs of the engine's thread.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use bezel_media::Sound;

use super::piece::{SpeechPiece, cut};
use super::plan::Recording;
use super::{Plan, Transcripts};
use crate::error::{Error, Result, catch_panic};
use crate::runtime::{Command, RequestProcessor};
use crate::worker::EngineThread;
use crate::{Cancel, Completion, Event, Finish, Request, Sampling, Stage};

/// Pieces that share a step cost little more than one, and half of the slots stay free for others.
const MAX_RUNNING_PIECES: usize = 4;

pub(crate) struct Transcription {
    processor: Arc<RequestProcessor>,
    thread: Arc<EngineThread>,
    transcripts: Arc<Transcripts>,
    plan: Plan,
    cancel: Cancel,
    /// Where the answer goes.
    events: Sender<Event>,
    waiting: VecDeque<Piece>,
    /// A silent piece has no events.
    running: VecDeque<(Piece, Option<Receiver<Event>>)>,
    /// Every running piece hears of a change of device.
    notices: Vec<String>,
}

struct Piece {
    recording: usize,
    samples: Range<usize>,
}

impl Transcription {
    pub fn new(
        processor: Arc<RequestProcessor>,
        thread: Arc<EngineThread>,
        transcripts: Arc<Transcripts>,
        plan: Plan,
        cancel: Cancel,
        events: Sender<Event>,
    ) -> Self {
        let context = processor.context();
        let mut waiting = VecDeque::new();
        for (recording, Recording { attachment, sound, transcript, .. }) in plan.recordings.iter().enumerate()
        {
            // Another chat may have made it.
            transcripts.put(plan.request.0.chat.as_deref(), attachment, transcript);
            let remaining = cut(sound, context).into_iter().filter(|piece| piece.end > transcript.heard);
            waiting.extend(
                remaining.map(|it| Piece { recording, samples: it.start.max(transcript.heard)..it.end }),
            );
        }
        Self {
            processor,
            thread,
            transcripts,
            plan,
            cancel,
            events,
            waiting,
            running: VecDeque::new(),
            notices: Vec::new(),
        }
    }

    /// Does the part that takes no time, which is all of it if the transcripts are whole.
    pub fn begin(self) -> Option<Self> {
        if self.plan.is_ready() {
            return self.advance();
        }
        self.report();
        Some(self)
    }

    /// Waits for one more piece, and reports it. `None` once the answer has been begun, or its end sent.
    pub fn advance(mut self) -> Option<Self> {
        let is_ready = self.plan.is_ready();
        let outcome = catch_panic(|| {
            self.cancel.check()?;
            self.plan.check_room(self.processor.context())?;
            if is_ready { self.submit_answer() } else { self.transcribe_piece() }
        });
        let end = match outcome {
            Ok(()) => return (!is_ready).then_some(self),
            Err(Error::Cancelled) => {
                Event::Done(Completion { finish: Finish::Cancelled, ..Completion::default() })
            }
            Err(error) => Event::Error(error),
        };
        self.cancel.cancel();
        drop(self.events.send(end));
        None
    }

    fn report(&self) {
        let seconds = |samples: fn(&Recording) -> usize| {
            self.plan.recordings.iter().map(samples).sum::<usize>() / Sound::RATE as usize
        };
        let (done, total) = (seconds(|it| it.transcript.heard), seconds(|it| it.sound.len()));
        drop(self.events.send(Event::Progress { stage: Stage::Transcribing, done, total }));
    }

    fn transcribe_piece(&mut self) -> Result<()> {
        while self.running.len() < MAX_RUNNING_PIECES
            && let Some(piece) = self.waiting.pop_front()
        {
            let events = self.start(&piece)?;
            self.running.push_back((piece, events));
        }
        let (piece, events) = self.running.pop_front().expect("a piece is unheard");
        let text = events.map(|events| self.wait_for_text(events)).transpose()?.unwrap_or_default();
        let Recording { attachment, transcript, .. } = &mut self.plan.recordings[piece.recording];
        transcript.add(piece.samples, &text, &self.processor.prompts.vocabulary)?;
        self.transcripts.put(self.plan.request.0.chat.as_deref(), attachment, transcript);
        self.report();
        Ok(())
    }

    fn start(&self, Piece { recording, samples }: &Piece) -> Result<Option<Receiver<Event>>> {
        let recording = &self.plan.recordings[*recording].attachment;
        let Some(speech) = SpeechPiece::new(recording, samples.clone()) else { return Ok(None) };
        let request = Request {
            sampling: Some(Sampling { temperature: 0.0, top_k: 0, top_p: 1.0 }),
            max_tokens: Some(speech.max_tokens()),
            priority: self.plan.request.0.priority.clone(),
            ..Request::new(vec![speech.message()?])
        };
        let (sender, events) = mpsc::channel();
        let job = self.processor.answer(
            self.processor.prompts.build(&request)?,
            &request,
            self.cancel.clone(),
            sender,
        )?;
        self.thread.send(Command::Run(vec![job.leaving_no_cache()]));
        Ok(Some(events))
    }

    fn wait_for_text(&mut self, events: Receiver<Event>) -> Result<String> {
        for event in events {
            match event {
                Event::Notice(notice) if !self.notices.contains(&notice) => {
                    self.notices.push(notice.clone());
                    drop(self.events.send(Event::Notice(notice)));
                }
                Event::Done(done) if done.finish == Finish::Cancelled => return Err(Error::Cancelled),
                Event::Done(done) => return Ok(done.text),
                Event::Error(error) => return Err(error),
                _ => {}
            }
        }
        Err(Error::thread_ended())
    }

    fn submit_answer(&self) -> Result<()> {
        let (prompt, request) = (self.plan.lay_out(&self.processor)?, &self.plan.request.0);
        let job = self.processor.answer(prompt, request, self.cancel.clone(), self.events.clone())?;
        self.thread.send(Command::Run(vec![job]));
        Ok(())
    }
}
