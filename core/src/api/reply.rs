//! Follows an answer, and has its dialect write it: whole, or as a stream.

use std::convert::Infallible;
use std::time::Duration;

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use tokio::time::timeout;

use super::answer::{Answer, Outcome, Piece};
use super::dialect::{Dialect, Frame, Place};
use super::failure::Result;

/// How long a stream's status waits for the first token, so that an early failure can still be told by it.
const HEAD_START: Duration = Duration::from_secs(15);

pub(super) async fn to(answer: Answer, dialect: impl Dialect) -> Result<Response> {
    let outcomes = (0..answer.choices).map(|_| Outcome::default()).collect();
    let reply = Reply { answer, dialect, outcomes };
    if reply.answer.streamed { reply.streamed().await } else { reply.whole().await }
}

struct Reply<D> {
    answer: Answer,
    dialect: D,
    outcomes: Vec<Outcome>,
}

impl<D: Dialect> Reply<D> {
    async fn whole(mut self) -> Result<Response> {
        loop {
            match self.answer.next().await? {
                Piece::More(choice, more) => self.outcomes[choice].add(more),
                Piece::Finished(choice, completion) => self.outcomes[choice].completion = *completion,
                Piece::Done => return Ok(self.dialect.whole(&self.outcomes)),
            }
        }
    }

    async fn streamed(mut self) -> Result<Response> {
        let first = timeout(HEAD_START, self.answer.next()).await.ok().transpose()?;
        let opening = self.dialect.begin();
        let rest = stream::unfold(Some((first, self)), async |state| {
            let (first, mut reply) = state?;
            let piece = match first {
                Some(first) => Ok(first),
                None => reply.answer.next().await,
            };
            let goes_on = matches!(piece, Ok(Piece::More(..) | Piece::Finished(..)));
            Some((stream::iter(reply.frames(piece)), goes_on.then_some((None, reply))))
        });
        let events =
            stream::iter(opening).chain(rest.flatten()).map(|frame| Ok::<_, Infallible>(event(frame)));
        Ok(Sse::new(events).keep_alive(KeepAlive::default()).into_response())
    }

    fn frames(&mut self, piece: Result<Piece>) -> Vec<Frame> {
        match piece {
            Ok(Piece::More(choice, more)) => {
                let (mut frames, blocks) = (Vec::new(), self.outcomes[choice].blocks.len());
                let is_new = !self.outcomes[choice].goes_on_with(&more);
                let at = Place { choice, block: if is_new { blocks } else { blocks - 1 } };
                if is_new {
                    frames.extend(self.close_last(choice));
                    frames.extend(self.dialect.open(at, &more));
                }
                frames.extend(self.dialect.more(at, &more));
                self.outcomes[choice].add(more);
                frames
            }
            Ok(Piece::Finished(choice, completion)) => {
                self.outcomes[choice].completion = *completion;
                let mut frames = self.close_last(choice);
                frames.extend(self.dialect.finish(choice, &self.outcomes[choice]));
                frames
            }
            Ok(Piece::Done) => self.dialect.end(&self.outcomes),
            Err(failure) => self.dialect.fail(&failure.renamed(D::NAMES)),
        }
    }

    fn close_last(&mut self, choice: usize) -> Vec<Frame> {
        let last = self.outcomes[choice].blocks.iter().enumerate().next_back();
        last.map(|(block, all)| self.dialect.close(Place { choice, block }, all)).unwrap_or_default()
    }
}

fn event(frame: Frame) -> Event {
    match frame {
        Frame::Plain(data) => Event::default().data(data.to_string()),
        Frame::Named(data) => {
            Event::default().event(data["type"].as_str().unwrap_or_default()).data(data.to_string())
        }
        Frame::Done => Event::default().data("[DONE]"),
    }
}
