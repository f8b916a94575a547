//! Transcribes a plan's recordings, as ordinary jobs of the engine's thread.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use super::plan::Recording;
use super::{INSTRUCTION, Plan, clock};
use crate::error::{Error, Result};
use crate::media::Sound;
use crate::runtime::{Author, EngineThread, Order, contain};
use crate::{Cancel, Completion, Event, Finish, Generation, Message, Request, Sampling, Stage};

/// Pieces that share a step cost little more than one, and half of the seats stay free for others.
const AT_ONCE: usize = 4;

/// Over twice the quickest speech, so only a model that repeats itself is cut short.
const MOST_TOKENS_A_SECOND: usize = 15;

/// A piece of a small context is shorter: a second takes 25 tokens to hear, and some to write down.
const CONTEXT_TOKENS_A_SECOND: usize = 60;

pub(crate) struct Transcription {
    author: Arc<Author>,
    thread: Arc<EngineThread>,
    plan: Plan,
    cancel: Cancel,
    /// By the index of their recording.
    waiting: VecDeque<(usize, Range<usize>)>,
    /// A silent piece has no generation: models make up words for one.
    running: VecDeque<(usize, Range<usize>, Option<Generation>)>,
    /// Where the answer goes.
    events: Sender<Event>,
}

impl Transcription {
    pub fn new(
        author: Arc<Author>,
        thread: Arc<EngineThread>,
        plan: Plan,
        cancel: Cancel,
        events: Sender<Event>,
    ) -> Self {
        let seconds = (author.context / CONTEXT_TOKENS_A_SECOND).max(1);
        let longest = Sound::PIECE_SAMPLES.min(seconds * Sound::RATE as usize);
        let mut waiting = VecDeque::new();
        for (index, Recording { sound, transcript, .. }) in plan.recordings.iter().enumerate() {
            let unheard = sound.pieces(longest).into_iter().filter(|piece| piece.end > transcript.heard);
            waiting.extend(unheard.map(|piece| (index, piece.start.max(transcript.heard)..piece.end)));
        }
        Self { author, thread, plan, cancel, waiting, running: VecDeque::new(), events }
    }

    pub fn report(&self) {
        let seconds = |samples: fn(&Recording) -> usize| {
            self.plan.recordings.iter().map(samples).sum::<usize>() / Sound::RATE as usize
        };
        let (done, total) = (seconds(|it| it.transcript.heard), seconds(|it| it.sound.len()));
        drop(self.events.send(Event::Progress { stage: Stage::Transcribing, done, total }));
    }

    /// Waits for one more piece, and reports it. `None` once the answer has been begun, or its end sent.
    pub fn advance(mut self) -> Option<Self> {
        let is_ready = self.plan.is_ready();
        let end = match contain(|| if is_ready { self.ask() } else { self.hear() }) {
            Ok(()) => return (!is_ready).then_some(self),
            Err(Error::Cancelled) => {
                Event::Done(Completion { finish: Finish::Cancelled, ..Completion::default() })
            }
            Err(error) => Event::Error(error),
        };
        drop(self.events.send(end));
        None
    }

    fn hear(&mut self) -> Result<()> {
        self.cancel.check()?;
        self.check_room()?;
        while self.running.len() < AT_ONCE
            && let Some((index, piece)) = self.waiting.pop_front()
        {
            let generation = self.start(&self.plan.recordings[index], piece.clone())?;
            self.running.push_back((index, piece, generation));
        }
        let (index, piece, generation) = self.running.pop_front().expect("a piece is unheard");
        let words = generation.map(Generation::finish).transpose()?.unwrap_or_default();
        if words.finish == Finish::Cancelled {
            return Err(Error::Cancelled);
        }
        let Recording { attachment, transcript, .. } = &mut self.plan.recordings[index];
        transcript.add(piece, &words.text, words.tokens.len());
        self.author.transcripts.keep(self.plan.request.0.chat.as_deref(), attachment, transcript);
        self.report();
        Ok(())
    }

    /// Hours of work are not spent on a transcript that cannot be read.
    fn check_room(&self) -> Result<()> {
        let context = self.author.context;
        let too_long = self.plan.recordings.iter().find(|recording| recording.transcript.tokens >= context);
        too_long.map_or(Ok(()), |Recording { attachment, transcript, .. }| {
            Err(Error::Unsupported(format!(
                "{}: its transcript fills the context of {context} tokens by {}; raise the context, or attach a part",
                attachment.name(),
                clock(transcript.heard),
            )))
        })
    }

    fn start(&self, recording: &Recording, piece: Range<usize>) -> Result<Option<Generation>> {
        if recording.sound.is_silent(piece.clone()) {
            return Ok(None);
        }
        let request = Request {
            sampling: Some(Sampling { temperature: 0.0, top_k: 0, top_p: 1.0 }),
            max_tokens: Some(piece.len().div_ceil(Sound::RATE as usize) * MOST_TOKENS_A_SECOND),
            priority: self.plan.request.0.priority.clone(),
            ..Request::new(vec![Message::user(INSTRUCTION, [recording.attachment.excerpt(piece)?])])
        };
        let ((sender, events), cancel) = (mpsc::channel(), self.cancel.child());
        let job =
            self.author.answer(self.author.prompts.build(&request)?, &request, cancel.clone(), sender)?;
        self.thread.send(Order::Run(vec![job]));
        Ok(Some(Generation::new(events, cancel, self.thread.clone())))
    }

    fn ask(&self) -> Result<()> {
        self.check_room()?;
        let (prompt, request) = (self.plan.lay_out(&self.author)?, &self.plan.request.0);
        let job = self.author.answer(prompt, request, self.cancel.clone(), self.events.clone())?;
        self.thread.send(Order::Run(vec![job]));
        Ok(())
    }
}
