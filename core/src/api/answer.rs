//! One request's work. The engine blocks, so it runs on a thread of its own and is heard through a channel.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{mem, thread};

use bezel_engine::{Cancel, Completion, Engine, Error, Event, Finish, Request, ToolCall};
use serde::Serialize;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;

use super::failure::{Failure, Result};
use super::question::{Asker, Question};
use crate::models::LoadedModel;

/// Dropping it, as a disconnect does, cancels the work.
pub(super) struct Answer {
    pub choices: usize,
    pub streamed: bool,
    pieces: UnboundedReceiver<Result<Piece>>,
    _stop: CancelOnDrop,
}

pub(super) enum Piece {
    /// Of the choice with this index.
    More(usize, Block),
    Finished(usize, Box<Completion>),
    /// Every choice has finished.
    Done,
}

/// A stretch of one kind in a choice.
pub(super) enum Block {
    Thought(String),
    /// With the tokens that spell it, if they were asked for.
    Text(String, Vec<Scored>),
    Call(ToolCall),
}

/// A token's log-probability, as OpenAI writes it.
#[derive(Serialize)]
pub(super) struct Scored {
    pub token: String,
    pub logprob: f32,
    /// `None` for a token that is part of a character.
    bytes: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_logprobs: Option<Vec<Scored>>,
}

/// One choice, as far as it has come.
#[derive(Default)]
pub(super) struct Outcome {
    pub blocks: Vec<Block>,
    /// Empty until it has finished.
    pub completion: Completion,
}

impl Outcome {
    pub fn goes_on_with(&self, more: &Block) -> bool {
        matches!(
            (self.blocks.last(), more),
            (Some(Block::Thought(_)), Block::Thought(_)) | (Some(Block::Text(..)), Block::Text(..))
        )
    }

    pub fn add(&mut self, more: Block) {
        match (self.blocks.last_mut(), more) {
            (Some(Block::Thought(thought)), Block::Thought(more)) => *thought += &more,
            (Some(Block::Text(text, scores)), Block::Text(more, more_scores)) => {
                *text += &more;
                scores.extend(more_scores);
            }
            (_, more) => self.blocks.push(more),
        }
    }

    /// Without a thought that proved to be the answer, as [`Completion::thought`] tells.
    pub fn final_blocks(&self) -> impl Iterator<Item = &Block> {
        let has_thought = !self.completion.thought.is_empty();
        self.blocks.iter().filter(move |block| has_thought || !matches!(block, Block::Thought(_)))
    }

    /// All its text, and the tokens that spell that.
    pub fn text(&self) -> (String, Vec<&Scored>) {
        let (mut all, mut all_scores) = (String::new(), Vec::new());
        for block in &self.blocks {
            if let Block::Text(text, scores) = block {
                all += text;
                all_scores.extend(scores);
            }
        }
        (all, all_scores)
    }
}

pub(super) struct CancelOnDrop(pub Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Answer {
    /// Returns once `read` has understood the body. `permits` are held until the engine has let go of the request.
    pub async fn begin<D: Send + 'static>(
        model: Arc<LoadedModel>,
        permits: impl Send + 'static,
        read: impl FnOnce(&mut Asker) -> Result<(D, Question)> + Send + 'static,
    ) -> Result<(Self, D)> {
        let cancel = model.retired.child();
        let stop = CancelOnDrop(cancel.clone());
        let (send_start, start) = oneshot::channel();
        let (send_piece, pieces) = mpsc::unbounded_channel();
        spawn_blocking(move || {
            let last = match read(&mut Asker::new(&model.name, &model.engine, &cancel)) {
                Ok((dialect, question)) => {
                    drop(send_start.send(Ok((dialect, question.choices, question.streamed))));
                    generate(&model.engine, &question, &cancel, &send_piece)
                }
                Err(failure) => {
                    drop(permits);
                    return drop(send_start.send(Err(failure)));
                }
            };
            // Whoever has heard the end finds the place free.
            drop(permits);
            drop(send_piece.send(last.map(|()| Piece::Done)));
        });
        let (dialect, choices, streamed) = start.await.map_err(|_| vanished())??;
        Ok((Self { choices, streamed, pieces, _stop: stop }, dialect))
    }

    /// The last is [`Piece::Done`] or a failure.
    pub async fn next(&mut self) -> Result<Piece> {
        self.pieces.recv().await.ok_or_else(vanished)?
    }
}

/// Sends every piece but the last.
fn generate(
    engine: &Engine,
    question: &Question,
    cancel: &Cancel,
    pieces: &UnboundedSender<Result<Piece>>,
) -> Result<()> {
    let (next, finished) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || -> Result<()> {
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && index < question.choices
            && !cancel.is_cancelled()
        {
            let request = (question.request)(index, engine)?;
            // The chat on the screen comes first.
            request.priority.set_visible(false);
            let send = |more| drop(pieces.send(Ok(Piece::More(index, more))));
            let completion = follow(engine, request, question.logprobs.unwrap_or(0), cancel, send)?;
            if completion.finish != Finish::Cancelled {
                finished.fetch_add(1, Ordering::Relaxed);
                drop(pieces.send(Ok(Piece::Finished(index, completion.into()))));
            }
        }
        Ok(())
    };
    let work = || work().inspect_err(|_| cancel.cancel());
    thread::scope(|scope| {
        let others: Vec<_> = (1..question.choices.min(question.at_once)).map(|_| scope.spawn(work)).collect();
        let others = others.into_iter().map(|thread| thread.join().unwrap_or_else(|_| Err(vanished())));
        others.fold(work(), Result::and)
    })?;
    // Only now, since a choice that fails cancels the others.
    if finished.into_inner() < question.choices { Err(Error::Cancelled.into()) } else { Ok(()) }
}

fn follow(
    engine: &Engine,
    request: Request,
    alternatives: usize,
    cancel: &Cancel,
    send: impl Fn(Block),
) -> Result<Completion> {
    // The tokens whose text is yet to come.
    let mut scores = Vec::new();
    let mut in_answer = false;
    for event in engine.generate(request, cancel) {
        match event {
            Event::Token { id, logprob, likeliest } => {
                let others = likeliest.into_iter().take(alternatives);
                let others = others.map(|(id, logprob)| score(engine, id, logprob)).collect();
                scores.push(Scored { top_logprobs: Some(others), ..score(engine, id, logprob) });
            }
            Event::Thought(thought) => {
                scores.clear();
                in_answer = false;
                send(Block::Thought(thought));
            }
            Event::Text(text) => {
                if !mem::replace(&mut in_answer, true) {
                    drop_unshown(&mut scores, &text);
                }
                send(Block::Text(text, mem::take(&mut scores)));
            }
            Event::ToolCall(call) => {
                scores.clear();
                send(Block::Call(call));
            }
            // No dialect has a place for one, and a client would run whatever came as a call.
            Event::MalformedCall(call) => send(Block::Text(call.text, mem::take(&mut scores))),
            Event::Done(completion) => return Ok(completion),
            Event::Error(error) => return Err(error.into()),
            _ => {}
        }
    }
    Err(vanished())
}

fn score(engine: &Engine, id: u32, logprob: f32) -> Scored {
    let token = engine.token_text(id);
    let bytes = (!token.contains(char::REPLACEMENT_CHARACTER)).then(|| token.clone().into_bytes());
    // JSON has no infinity, and this is what OpenAI writes for it.
    Scored { token, logprob: logprob.max(-9999.0), bytes, top_logprobs: None }
}

/// Leaves out the tokens before an answer's first `text` that are not shown, such as a thought's markers.
fn drop_unshown(scores: &mut Vec<Scored>, text: &str) {
    let begins_it = |score: &Scored| {
        score.bytes.is_none() || text.starts_with(&score.token) || score.token.starts_with(text)
    };
    scores.drain(..scores.iter().position(begins_it).unwrap_or(scores.len().saturating_sub(1)));
}

pub(super) fn vanished() -> Failure {
    Failure::internal("The answer ended unexpectedly.")
}
