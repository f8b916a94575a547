//! Reads requests' bodies within one budget of memory.
//!
//! A body reserves the most that it could take once parsed, and waits unread until the budget has that much. When it
//! has arrived, it keeps only what it does take, until its answer ends.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::failure::{Failure, Result};
use super::json_size::{JsonSize, MAX_GROWTH};
use super::payload::Encoding;

pub(super) const MAX_BODY_BYTES: usize = 64_000_000;

/// What one body's lists and objects may take. A bias for every token, or a full context of the shortest messages,
/// takes about half.
const MAX_STRUCTURE_BYTES: usize = 128_000_000;

/// A body, its parsed strings, and the files that those decode to.
const COPIES: usize = 3;

/// For all requests together.
const BUDGET_BYTES: usize = 512_000_000;
const _: () = assert!(COPIES * MAX_BODY_BYTES + MAX_STRUCTURE_BYTES <= BUDGET_BYTES);

/// A body reserves nothing until it ends or is longer than this, so a short one need not declare its length to
/// reserve little.
const UNRESERVED_BYTES: usize = 64_000;

/// How long a caller may go without sending more of its body.
const MAX_SILENCE: Duration = Duration::from_secs(30);

/// Bytes of the budget, which return to it when this is dropped.
pub(super) type Reservation = OwnedSemaphorePermit;

pub(super) struct BodyReader {
    budget: Arc<Semaphore>,
}

impl BodyReader {
    pub fn new() -> Self {
        Self { budget: Semaphore::new(BUDGET_BYTES).into() }
    }

    pub async fn read(&self, mut body: Body, encoding: &Encoding) -> Result<(Vec<u8>, Reservation)> {
        let read = self.read_within_limits(&mut body, encoding).await;
        if read.as_ref().is_err_and(Failure::is_too_large) {
            discard(body);
        }
        read
    }

    async fn read_within_limits(
        &self,
        body: &mut Body,
        encoding: &Encoding,
    ) -> Result<(Vec<u8>, Reservation)> {
        let mut body = Limited::new(body, MAX_BODY_BYTES);
        let max_len = body.size_hint().upper().map_or(MAX_BODY_BYTES, |len| len as usize);
        let (mut bytes, mut size, mut reserved) = (Vec::new(), JsonSize::default(), None);
        while let Some(frame) = timeout(MAX_SILENCE, body.frame()).await.map_err(|_| timed_out())? {
            let Ok(chunk) = frame.map_err(unreadable)?.into_data() else { continue };
            if let Encoding::Json = encoding {
                size.add(&chunk);
            }
            if size.structure_bytes() > MAX_STRUCTURE_BYTES {
                return Err(Failure::too_large("The body holds too many JSON values."));
            }
            if reserved.is_none() && bytes.len() + chunk.len() > UNRESERVED_BYTES {
                let max_structure = MAX_STRUCTURE_BYTES.min(max_len.saturating_mul(MAX_GROWTH));
                reserved = Some(self.reserve(COPIES * max_len + max_structure).await);
            }
            bytes.extend_from_slice(&chunk);
        }
        let needed = COPIES * bytes.len() + size.structure_bytes();
        let reservation = match reserved {
            Some(mut reserved) => reserved.split(needed).unwrap_or(reserved),
            None => self.reserve(needed).await,
        };
        Ok((bytes, reservation))
    }

    async fn reserve(&self, bytes: usize) -> Reservation {
        let bytes = bytes.try_into().expect("no body needs more than the budget");
        self.budget.clone().acquire_many_owned(bytes).await.expect("the budget is never closed")
    }
}

/// Refuses a body that says itself that it is too long.
pub(super) fn check_declared_length(body: &Body) -> Result<()> {
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 { Err(too_long()) } else { Ok(()) }
}

/// Most clients send all of a body before they read, and would see a closed connection instead of the refusal.
pub(super) fn discard(mut body: Body) {
    tokio::spawn(timeout(MAX_SILENCE, async move { while let Some(Ok(_)) = body.frame().await {} }));
}

fn too_long() -> Failure {
    Failure::too_large(format_args!("The body is over the limit of {} MB.", MAX_BODY_BYTES / 1_000_000))
}

fn timed_out() -> Failure {
    Failure::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", "The body stopped arriving.")
}

fn unreadable(cause: axum::BoxError) -> Failure {
    if cause.is::<LengthLimitError>() {
        too_long()
    } else {
        Failure::new(StatusCode::BAD_REQUEST, "invalid_body", cause)
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::FutureExt;
    use serde_json::json;

    use super::*;

    fn block_on(test: impl Future<Output = ()>) {
        tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(test);
    }

    #[test]
    fn a_body_waits_for_the_budget_and_then_keeps_only_what_it_takes() {
        block_on(async {
            let reader = BodyReader::new();
            let others = reader.reserve(BUDGET_BYTES - 1_000_000).await;
            let text = json!("[0,{".repeat(100_000)).to_string();
            let mut reading = pin!(reader.read(text.clone().into(), &Encoding::Json));
            assert!(reading.as_mut().now_or_never().is_none());

            drop(others);
            let (bytes, reservation) = reading.await.unwrap();
            assert!(bytes == text.as_bytes());
            assert_eq!(reader.budget.available_permits(), BUDGET_BYTES - COPIES * text.len());
            drop(reservation);
            assert_eq!(reader.budget.available_permits(), BUDGET_BYTES);
        });
    }

    #[test]
    fn the_most_values_that_a_request_can_use_are_read() {
        let bias = (0..262_144).map(|id| format!("\"{id}\":1")).collect::<Vec<_>>().join(",");
        let messages = [r#"{"role":"user","content":"a"}"#; 262_144 / 6].join(",");
        let text = format!(r#"{{"logit_bias":{{{bias}}},"messages":[{messages}]}}"#);
        block_on(async { assert!(BodyReader::new().read(text.into(), &Encoding::Json).await.is_ok()) });
    }
}
