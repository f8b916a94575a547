//! An answer in OpenAI's shapes: one completion, or a stream of chunks.

use std::convert::Infallible;
use std::time::{Duration, SystemTime};

use axum::Json;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use bezel_engine::{Completion, Finish};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::time::timeout;
use uuid::Uuid;

use super::answer::{Answer, Piece, Scored};
use super::failure::Result;
use super::question::Form;

/// How long a stream's status waits for the first token, so that an early failure can still be told by it.
const HEAD_START: Duration = Duration::from_secs(15);

pub(super) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

pub(super) fn model(name: &str, created: u64) -> Value {
    json!({ "id": name, "object": "model", "created": created, "owned_by": "bezel" })
}

pub(super) async fn to(answer: Answer) -> Result<Response> {
    let id = format!("chatcmpl-{}", Uuid::new_v4().simple());
    let reply = Reply { id, created: now(), model: answer.model.clone(), form: answer.form };
    if reply.form.streamed { reply.streamed(answer).await } else { reply.whole(answer).await }
}

struct Reply {
    id: String,
    created: u64,
    model: String,
    form: Form,
}

impl Reply {
    async fn whole(self, mut answer: Answer) -> Result<Response> {
        let mut scores = Vec::new();
        let completion = loop {
            match answer.next().await? {
                Piece::Thought(_) => {}
                Piece::Text(_, more) => scores.extend(more),
                Piece::Done(completion) => break completion,
            }
        };
        let mut message = json!({ "role": "assistant", "content": completion.text, "refusal": null });
        if !completion.thought.is_empty() {
            message["reasoning_content"] = completion.thought.as_str().into();
        }
        let choice = json!({
            "index": 0,
            "message": message,
            "logprobs": self.logprobs(&scores),
            "finish_reason": finish_reason(&completion),
        });
        let mut body = self.envelope("chat.completion", json!([choice]));
        body["usage"] = usage(&completion);
        Ok(Json(body).into_response())
    }

    async fn streamed(self, mut answer: Answer) -> Result<Response> {
        let first = timeout(HEAD_START, answer.next()).await.ok().transpose()?;
        let opening = self.chunk(json!({ "role": "assistant", "content": "" }), Value::Null, None);
        let pieces = stream::unfold(Some((first, answer)), async |state| {
            let (first, mut answer) = state?;
            let piece = match first {
                Some(first) => Ok(first),
                None => answer.next().await,
            };
            let goes_on = matches!(piece, Ok(Piece::Thought(_) | Piece::Text(..)));
            Some((piece, goes_on.then_some((None, answer))))
        });
        let chunks =
            stream::iter([opening]).chain(pieces.flat_map(move |piece| stream::iter(self.chunks(piece))));
        let lines = chunks.map(|chunk| chunk.to_string()).chain(stream::iter(["[DONE]".to_owned()]));
        let events = lines.map(|line| Ok::<_, Infallible>(Event::default().data(line)));
        Ok(Sse::new(events).keep_alive(KeepAlive::default()).into_response())
    }

    fn chunks(&self, piece: Result<Piece>) -> Vec<Value> {
        match piece {
            Ok(Piece::Thought(thought)) => {
                vec![self.chunk(json!({ "reasoning_content": thought }), Value::Null, None)]
            }
            Ok(Piece::Text(text, scores)) => {
                vec![self.chunk(json!({ "content": text }), self.logprobs(&scores), None)]
            }
            Ok(Piece::Done(completion)) => {
                let mut chunks = vec![self.chunk(json!({}), Value::Null, Some(finish_reason(&completion)))];
                if self.form.streams_usage {
                    let mut last = self.envelope("chat.completion.chunk", json!([]));
                    last["usage"] = usage(&completion);
                    chunks.push(last);
                }
                chunks
            }
            Err(failure) => vec![failure.json()],
        }
    }

    fn chunk(&self, delta: Value, logprobs: Value, finish_reason: Option<&str>) -> Value {
        let choice =
            json!({ "index": 0, "delta": delta, "logprobs": logprobs, "finish_reason": finish_reason });
        self.envelope("chat.completion.chunk", json!([choice]))
    }

    fn envelope(&self, object: &str, choices: Value) -> Value {
        json!({ "id": self.id, "object": object, "created": self.created, "model": self.model, "choices": choices })
    }

    fn logprobs(&self, scores: &[Scored]) -> Value {
        self.form.logprobs.map_or(Value::Null, |_| json!({ "content": scores, "refusal": null }))
    }
}

fn finish_reason(completion: &Completion) -> &'static str {
    if completion.finish == Finish::Length { "length" } else { "stop" }
}

fn usage(completion: &Completion) -> Value {
    let (prompt, generated) = (completion.prompt_tokens.len(), completion.tokens.len());
    json!({
        "prompt_tokens": prompt,
        "completion_tokens": generated,
        "total_tokens": prompt + generated,
        "prompt_tokens_details": { "cached_tokens": completion.reused_tokens },
    })
}
