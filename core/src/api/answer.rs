//! One request's work. The engine blocks, so it runs on a thread of its own and is heard through a channel.

use std::sync::Arc;
use std::{mem, thread};

use bezel_engine::{Cancel, Completion, Engine, Error, Event, Finish, Request, ToolCall};
use serde::Serialize;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio::task::spawn_blocking;

use super::failure::{Failure, Result};
use super::question::{Form, Question};
use crate::models::LoadedModel;

/// Dropping it, as a disconnect does, cancels the work.
pub(super) struct Answer {
    pub model: String,
    pub form: Form,
    pieces: UnboundedReceiver<Result<Piece>>,
    _stop: CancelOnDrop,
}

pub(super) enum Piece {
    /// More of the choice with this index.
    Of(usize, Delta),
    /// Each choice's.
    Done(Vec<Completion>),
}

pub(super) enum Delta {
    Thought(String),
    /// With the tokens that spell it, if they were asked for.
    Text(String, Vec<Scored>),
    /// With its index among the choice's calls.
    Call(usize, ToolCall),
}

/// A token's log-probability, as OpenAI writes it.
#[derive(Serialize)]
pub(super) struct Scored {
    token: String,
    logprob: f32,
    /// `None` for a token that is part of a character.
    bytes: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_logprobs: Option<Vec<Scored>>,
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Answer {
    /// Returns once `body` has been understood. `place`, its slot and its memory, is held until the engine has
    /// let go of the request.
    pub async fn begin(
        body: Vec<u8>,
        model: Arc<LoadedModel>,
        place: [OwnedSemaphorePermit; 2],
    ) -> Result<Self> {
        let (name, cancel) = (model.name.clone(), model.retired.child());
        let stop = CancelOnDrop(cancel.clone());
        let (send_form, form) = oneshot::channel();
        let (send_piece, pieces) = mpsc::unbounded_channel();
        spawn_blocking(move || {
            let question = Question::read(&body, &model.engine, &cancel);
            drop(body);
            let last = match question {
                Ok(question) => {
                    drop(send_form.send(Ok(question.form)));
                    generate(&model.engine, question, &cancel, &send_piece)
                }
                Err(failure) => {
                    drop(place);
                    return drop(send_form.send(Err(failure)));
                }
            };
            // Whoever has heard the end finds the place free.
            drop(place);
            drop(send_piece.send(last));
        });
        Ok(Self { model: name, form: form.await.map_err(|_| vanished())??, pieces, _stop: stop })
    }

    /// The last is [`Piece::Done`] or a failure.
    pub async fn next(&mut self) -> Result<Piece> {
        self.pieces.recv().await.ok_or_else(vanished)?
    }
}

/// Sends every piece but the last, which it returns.
fn generate(
    engine: &Engine,
    Question { request, form }: Question,
    cancel: &Cancel,
    pieces: &UnboundedSender<Result<Piece>>,
) -> Result<Piece> {
    // The chat on the screen comes first.
    request.priority.set_visible(false);
    let (request, cancel) = (&request, &cancel.child());
    let choose = move |index: usize| {
        let mut request = request.clone();
        request.seed = request.seed.map(|seed| seed.wrapping_add(index as u64));
        let send = |delta| drop(pieces.send(Ok(Piece::Of(index, delta))));
        follow(engine, request, form, cancel, send).inspect_err(|_| cancel.cancel())
    };
    let outcomes: Vec<_> = thread::scope(|scope| {
        let others: Vec<_> = (1..form.choices).map(|index| scope.spawn(move || choose(index))).collect();
        let others = others.into_iter().map(|thread| thread.join().unwrap_or_else(|_| Err(vanished())));
        [choose(0)].into_iter().chain(others).collect()
    });
    let completions = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
    // Only now, since a choice that fails cancels the others.
    if completions.iter().any(|completion| completion.finish == Finish::Cancelled) {
        return Err(Error::Cancelled.into());
    }
    Ok(Piece::Done(completions))
}

fn follow(
    engine: &Engine,
    request: Request,
    form: Form,
    cancel: &Cancel,
    send: impl Fn(Delta),
) -> Result<Completion> {
    // The tokens whose text is yet to come.
    let mut scores = Vec::new();
    let (mut in_answer, mut calls) = (false, 0);
    for event in engine.generate(request, cancel) {
        match event {
            Event::Token { id, logprob, likeliest } => {
                let others = likeliest.into_iter().take(form.logprobs.unwrap_or(0));
                let others = others.map(|(id, logprob)| score(engine, id, logprob)).collect();
                scores.push(Scored { top_logprobs: Some(others), ..score(engine, id, logprob) });
            }
            Event::Thought(thought) => {
                scores.clear();
                in_answer = false;
                send(Delta::Thought(thought));
            }
            Event::Text(text) => {
                if !mem::replace(&mut in_answer, true) {
                    drop_unshown(&mut scores, &text);
                }
                send(Delta::Text(text, mem::take(&mut scores)));
            }
            Event::ToolCall(call) => {
                scores.clear();
                send(Delta::Call(calls, call));
                calls += 1;
            }
            // OpenAI's form has no place for one, and a client would run whatever came as a call.
            Event::MalformedCall(call) => send(Delta::Text(call.text, mem::take(&mut scores))),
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

fn vanished() -> Failure {
    Failure::internal("The answer ended unexpectedly.")
}
