//! `POST /v1/messages` and `POST /v1/messages/count_tokens`, which are Anthropic's.

mod blocks;
mod request;

use axum::Json;
use axum::response::{IntoResponse, Response};
use bezel_engine::{Completion, Finish};
use serde_json::{Value, json};

use super::answer::{Block, Outcome};
use super::dialect::{Dialect, Frame, Place, new_id};
use super::failure::{Failure, Result, Style};
use super::payload::Payload;
use super::question::{Asker, Question};

const NAMES: &[(&str, &str)] = &[("response_format", "output_config.format"), ("stop", "stop_sequences")];

pub(super) struct Messages {
    /// The message before it has any content.
    empty: Value,
}

pub(super) struct TokenCount(usize);

impl Dialect for TokenCount {
    const NAMES: &[(&str, &str)] = NAMES;

    fn read(payload: Payload, asker: &mut Asker) -> Result<(Self, Question)> {
        let request = request::read(payload.fields, asker)?;
        Ok((Self(asker.engine.count_tokens(&request)?), Question::new(Vec::new(), 1, false)))
    }

    fn whole(self, _: &[Outcome]) -> Response {
        Json(json!({ "input_tokens": self.0 })).into_response()
    }
}

impl Dialect for Messages {
    const NAMES: &[(&str, &str)] = NAMES;

    fn read(Payload { fields: mut body, .. }: Payload, asker: &mut Asker) -> Result<(Self, Question)> {
        let streamed = body.flag("stream")?;
        let request = request::read(body, asker)?;
        // Some clients read this from a stream's first event alone.
        let input_tokens = if streamed { asker.engine.count_tokens(&request)? } else { 0 };
        let empty = json!({
            "id": new_id("msg_"), "type": "message", "role": "assistant", "model": asker.name, "content": [],
            "stop_reason": null, "stop_sequence": null,
            "usage": { "input_tokens": input_tokens, "output_tokens": 0 },
        });
        Ok((Self { empty }, Question::new(vec![request], 1, streamed)))
    }

    fn whole(self, outcomes: &[Outcome]) -> Response {
        let (mut message, completion) = (self.empty, &outcomes[0].completion);
        message["content"] = outcomes[0].final_blocks().map(block).collect();
        message["stop_reason"] = stop_reason(completion).into();
        message["stop_sequence"] = json!(completion.stop_sequence);
        message["usage"] = usage(completion);
        Json(message).into_response()
    }

    fn begin(&mut self) -> Vec<Frame> {
        vec![Frame::Named(json!({ "type": "message_start", "message": self.empty }))]
    }

    fn open(&mut self, at: Place, first: &Block) -> Vec<Frame> {
        let mut empty = block(first);
        match first {
            Block::Thought(_) => empty["thinking"] = "".into(),
            Block::Text(..) => empty["text"] = "".into(),
            Block::Call(_) => empty["input"] = json!({}),
        }
        vec![Frame::Named(
            json!({ "type": "content_block_start", "index": at.block, "content_block": empty }),
        )]
    }

    fn more(&mut self, at: Place, more: &Block) -> Vec<Frame> {
        let delta = match more {
            Block::Thought(thought) => json!({ "type": "thinking_delta", "thinking": thought }),
            Block::Text(text, _) => json!({ "type": "text_delta", "text": text }),
            Block::Call(call) => {
                json!({ "type": "input_json_delta", "partial_json": json!(call.arguments).to_string() })
            }
        };
        vec![Frame::Named(json!({ "type": "content_block_delta", "index": at.block, "delta": delta }))]
    }

    fn close(&mut self, at: Place, _: &Block) -> Vec<Frame> {
        vec![Frame::Named(json!({ "type": "content_block_stop", "index": at.block }))]
    }

    fn end(&mut self, outcomes: &[Outcome]) -> Vec<Frame> {
        let completion = &outcomes[0].completion;
        let delta =
            json!({ "stop_reason": stop_reason(completion), "stop_sequence": completion.stop_sequence });
        vec![
            Frame::Named(json!({ "type": "message_delta", "delta": delta, "usage": usage(completion) })),
            Frame::Named(json!({ "type": "message_stop" })),
        ]
    }

    fn fail(&mut self, failure: &Failure) -> Vec<Frame> {
        vec![Frame::Named(failure.json(Style::Anthropic))]
    }
}

fn block(block: &Block) -> Value {
    match block {
        // Clients require a signature, and Bezel checks none.
        Block::Thought(thought) => json!({ "type": "thinking", "thinking": thought, "signature": "" }),
        Block::Text(text, _) => json!({ "type": "text", "text": text }),
        Block::Call(call) => {
            json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments })
        }
    }
}

fn stop_reason(completion: &Completion) -> &'static str {
    match completion.finish {
        Finish::Length => "max_tokens",
        Finish::ToolCalls => "tool_use",
        _ if completion.stop_sequence.is_some() => "stop_sequence",
        _ => "end_turn",
    }
}

/// Here the tokens from the cache are not among the input's.
fn usage(completion: &Completion) -> Value {
    json!({
        "input_tokens": completion.prompt_tokens.len().saturating_sub(completion.reused_tokens),
        "cache_read_input_tokens": completion.reused_tokens,
        "cache_creation_input_tokens": 0,
        "output_tokens": completion.tokens.len(),
    })
}
