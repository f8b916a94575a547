//! What a route must say for itself: how its body is read, and how an answer is written.

use std::time::SystemTime;

use axum::http::HeaderMap;
use axum::response::Response;
use serde_json::Value;
use uuid::Uuid;

use super::answer::{Block, Outcome};
use super::failure::{Failure, Result, Style};
use super::payload::{Encoding, Payload};
use super::question::{Asker, Question};

/// The reply to one request. A stream is `begin`; for each block `open`, some `more` and `close`; `finish` for each
/// choice; and `end`. `fail` may cut that short. Any other reply is `whole`.
pub(super) trait Dialect: Sized + Send + 'static {
    /// Its own names for the fields that a failure may blame, after those of chat completions.
    const NAMES: &[(&str, &str)] = &[];

    fn encoding(_headers: &HeaderMap) -> Result<Encoding> {
        Ok(Encoding::Json)
    }

    /// It may block.
    fn read(payload: Payload, asker: &mut Asker) -> Result<(Self, Question)>;

    fn whole(self, outcomes: &[Outcome]) -> Response;

    fn begin(&mut self) -> Vec<Frame> {
        Vec::new()
    }

    /// `first` is given to `more` too.
    fn open(&mut self, _at: Place, _first: &Block) -> Vec<Frame> {
        Vec::new()
    }

    fn more(&mut self, _at: Place, _more: &Block) -> Vec<Frame> {
        Vec::new()
    }

    fn close(&mut self, _at: Place, _all: &Block) -> Vec<Frame> {
        Vec::new()
    }

    fn finish(&mut self, _choice: usize, _outcome: &Outcome) -> Vec<Frame> {
        Vec::new()
    }

    fn end(&mut self, _outcomes: &[Outcome]) -> Vec<Frame> {
        Vec::new()
    }

    fn fail(&mut self, failure: &Failure) -> Vec<Frame> {
        vec![Frame::Plain(failure.json(Style::OpenAi)), Frame::Done]
    }
}

/// Which block of which choice.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub choice: usize,
    pub block: usize,
}

/// A server-sent event.
pub(super) enum Frame {
    Plain(Value),
    /// Named after its `type`.
    Named(Value),
    /// OpenAI's `[DONE]`.
    Done,
}

pub(super) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

pub(super) fn new_id(prefix: &str) -> String {
    format!("{prefix}{}", Uuid::new_v4().simple())
}
