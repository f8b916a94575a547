//! An answer in OpenAI's shapes: one completion, or a stream of chunks.

use std::convert::Infallible;
use std::time::{Duration, SystemTime};

use axum::Json;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use bezel_engine::{Completion, Finish, ToolCall};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::time::timeout;
use uuid::Uuid;

use super::answer::{Answer, Delta, Piece, Scored};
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
        let mut contents: Vec<(String, Vec<Scored>)> =
            (0..self.form.choices).map(|_| Default::default()).collect();
        let completions = loop {
            match answer.next().await? {
                Piece::Of(index, Delta::Text(text, scores)) => {
                    contents[index].0 += &text;
                    contents[index].1.extend(scores);
                }
                Piece::Of(..) => {}
                Piece::Done(completions) => break completions,
            }
        };
        let choices =
            completions.iter().zip(contents).enumerate().map(|(index, (completion, (text, scores)))| {
                json!({
                    "index": index,
                    "message": message(completion, text),
                    "logprobs": self.logprobs(&scores),
                    "finish_reason": finish_reason(completion),
                })
            });
        let mut body = self.envelope("chat.completion", choices.collect());
        body["usage"] = usage(&completions);
        Ok(Json(body).into_response())
    }

    async fn streamed(self, mut answer: Answer) -> Result<Response> {
        let first = timeout(HEAD_START, answer.next()).await.ok().transpose()?;
        let opening =
            |index| self.chunk(index, json!({ "role": "assistant", "content": "" }), Value::Null, None);
        let openings: Vec<_> = (0..self.form.choices).map(opening).collect();
        let pieces = stream::unfold(Some((first, answer)), async |state| {
            let (first, mut answer) = state?;
            let piece = match first {
                Some(first) => Ok(first),
                None => answer.next().await,
            };
            let goes_on = matches!(piece, Ok(Piece::Of(..)));
            Some((piece, goes_on.then_some((None, answer))))
        });
        let chunks =
            stream::iter(openings).chain(pieces.flat_map(move |piece| stream::iter(self.chunks(piece))));
        let lines = chunks.map(|chunk| chunk.to_string()).chain(stream::iter(["[DONE]".to_owned()]));
        let events = lines.map(|line| Ok::<_, Infallible>(Event::default().data(line)));
        Ok(Sse::new(events).keep_alive(KeepAlive::default()).into_response())
    }

    fn chunks(&self, piece: Result<Piece>) -> Vec<Value> {
        match piece {
            Ok(Piece::Of(index, delta)) => {
                let (delta, logprobs) = match delta {
                    Delta::Thought(thought) => (json!({ "reasoning_content": thought }), Value::Null),
                    Delta::Text(text, scores) => (json!({ "content": text }), self.logprobs(&scores)),
                    Delta::Call(position, call) => {
                        let mut call = tool_call(&call);
                        call["index"] = position.into();
                        (json!({ "tool_calls": [call] }), Value::Null)
                    }
                };
                vec![self.chunk(index, delta, logprobs, None)]
            }
            Ok(Piece::Done(completions)) => {
                let ending = |(index, completion)| {
                    self.chunk(index, json!({}), Value::Null, Some(finish_reason(completion)))
                };
                let mut chunks: Vec<_> = completions.iter().enumerate().map(ending).collect();
                if self.form.streams_usage {
                    let mut last = self.envelope("chat.completion.chunk", json!([]));
                    last["usage"] = usage(&completions);
                    chunks.push(last);
                }
                chunks
            }
            Err(failure) => vec![failure.json()],
        }
    }

    fn chunk(&self, index: usize, delta: Value, logprobs: Value, finish_reason: Option<&str>) -> Value {
        let choice =
            json!({ "index": index, "delta": delta, "logprobs": logprobs, "finish_reason": finish_reason });
        self.envelope("chat.completion.chunk", json!([choice]))
    }

    fn envelope(&self, object: &str, choices: Value) -> Value {
        json!({ "id": self.id, "object": object, "created": self.created, "model": self.model, "choices": choices })
    }

    fn logprobs(&self, scores: &[Scored]) -> Value {
        self.form.logprobs.map_or(Value::Null, |_| json!({ "content": scores, "refusal": null }))
    }
}

fn message(completion: &Completion, text: String) -> Value {
    let content = Some(text).filter(|text| !text.is_empty() || completion.tool_calls.is_empty());
    let mut message = json!({ "role": "assistant", "content": content, "refusal": null });
    if !completion.thought.is_empty() {
        message["reasoning_content"] = completion.thought.as_str().into();
    }
    if !completion.tool_calls.is_empty() {
        message["tool_calls"] = completion.tool_calls.iter().map(tool_call).collect();
    }
    message
}

fn tool_call(call: &ToolCall) -> Value {
    let function = json!({ "name": call.name, "arguments": json!(call.arguments).to_string() });
    json!({ "id": call.id, "type": "function", "function": function })
}

fn finish_reason(completion: &Completion) -> &'static str {
    match completion.finish {
        Finish::Length => "length",
        Finish::ToolCalls => "tool_calls",
        _ => "stop",
    }
}

/// The choices share one prompt, which counts once.
fn usage(completions: &[Completion]) -> Value {
    let prompt = completions[0].prompt_tokens.len();
    let generated: usize = completions.iter().map(|completion| completion.tokens.len()).sum();
    json!({
        "prompt_tokens": prompt,
        "completion_tokens": generated,
        "total_tokens": prompt + generated,
        "prompt_tokens_details": { "cached_tokens": completions[0].reused_tokens },
    })
}
