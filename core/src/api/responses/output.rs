//! A response and its events. Each block of the answer is an item.

use axum::Json;
use axum::response::{IntoResponse, Response};
use bezel_engine::{Completion, Finish};
use serde_json::{Value, json};

use super::Responses;
use crate::api::answer::{Block, Outcome};
use crate::api::dialect::{Dialect, Frame, Place};
use crate::api::failure::{Failure, Result, Style};
use crate::api::payload::Payload;
use crate::api::question::{Asker, Question};

impl Dialect for Responses {
    const NAMES: &[(&str, &str)] = &[("messages", "input"), ("response_format", "text.format")];

    fn read(payload: Payload, asker: &mut Asker) -> Result<(Self, Question)> {
        super::read(payload.fields, asker)
    }

    fn whole(self, outcomes: &[Outcome]) -> Response {
        Json(self.response(outcomes[0].final_blocks(), &outcomes[0].completion)).into_response()
    }

    fn begin(&mut self) -> Vec<Frame> {
        ["created", "in_progress"].map(|kind| self.event(kind, json!({ "response": self.empty }))).into()
    }

    fn open(&mut self, at: Place, first: &Block) -> Vec<Frame> {
        let mut item = self.item(at.block, first);
        item["status"] = "in_progress".into();
        let (field, nothing, part) = match first {
            Block::Thought(_) => ("content", json!([]), Some(part(&Block::Thought(String::new())))),
            Block::Text(..) => ("content", json!([]), Some(part(&Block::Text(String::new(), Vec::new())))),
            Block::Call(call) => (self.tools.write_call(call).1, json!(""), None),
        };
        item[field] = nothing;
        let mut frames =
            vec![self.event("output_item.added", json!({ "output_index": at.block, "item": item }))];
        frames.extend(part.map(|part| self.about(at, first, "content_part.added", json!({ "part": part }))));
        frames
    }

    fn more(&mut self, at: Place, more: &Block) -> Vec<Frame> {
        vec![self.words(at, more, "delta")]
    }

    fn close(&mut self, at: Place, all: &Block) -> Vec<Frame> {
        let mut frames = vec![self.words(at, all, "done")];
        if !matches!(all, Block::Call(_)) {
            frames.push(self.about(at, all, "content_part.done", json!({ "part": part(all) })));
        }
        let item = self.item(at.block, all);
        frames.push(self.event("output_item.done", json!({ "output_index": at.block, "item": item })));
        frames
    }

    fn end(&mut self, outcomes: &[Outcome]) -> Vec<Frame> {
        let outcome = &outcomes[0];
        // With every item that has been streamed, since clients check that.
        let response = self.response(outcome.blocks.iter(), &outcome.completion);
        vec![self.event(status(&outcome.completion), json!({ "response": response }))]
    }

    /// Some clients heed only the first of these, and some only the second.
    fn fail(&mut self, failure: &Failure) -> Vec<Frame> {
        let error = failure.json(Style::OpenAi)["error"].take();
        let (mut event, mut response) = (error.clone(), self.empty.clone());
        event["error"] = error.clone();
        (response["status"], response["error"]) = ("failed".into(), error);
        vec![self.numbered("error", event), self.event("failed", json!({ "response": response }))]
    }
}

impl Responses {
    fn response<'a>(&self, blocks: impl Iterator<Item = &'a Block>, completion: &Completion) -> Value {
        let (input, output) = (completion.prompt_tokens.len(), completion.tokens.len());
        let mut response = self.empty.clone();
        response["output"] = blocks.enumerate().map(|(index, block)| self.item(index, block)).collect();
        response["status"] = status(completion).into();
        if completion.finish == Finish::Length {
            response["incomplete_details"] = json!({ "reason": "max_output_tokens" });
        }
        response["usage"] = json!({
            "input_tokens": input,
            "input_tokens_details": { "cached_tokens": completion.reused_tokens, "cache_write_tokens": 0 },
            "output_tokens": output,
            "output_tokens_details": { "reasoning_tokens": completion.thought_tokens },
            "total_tokens": input + output,
        });
        response
    }

    fn item(&self, index: usize, block: &Block) -> Value {
        let mut item = match block {
            Block::Thought(_) => json!({ "type": "reasoning", "summary": [], "content": [part(block)] }),
            Block::Text(..) => json!({ "type": "message", "role": "assistant", "content": [part(block)] }),
            Block::Call(call) => self.tools.write_call(call).0,
        };
        (item["id"], item["status"]) = (self.item_id(index, block).into(), "completed".into());
        item
    }

    fn item_id(&self, index: usize, block: &Block) -> String {
        let prefix = match block {
            Block::Thought(_) => "rs",
            Block::Text(..) => "msg",
            Block::Call(_) => "fc",
        };
        format!("{prefix}_{}{index}", self.id)
    }

    /// The event that has a `delta` of a block's words, or has them all and is `done`.
    fn words(&mut self, at: Place, block: &Block, step: &str) -> Frame {
        let (kind, field, words, mut event) = match block {
            Block::Thought(thought) => ("reasoning_text", "text", json!(thought), json!({})),
            Block::Text(text, scores) => ("output_text", "text", json!(text), json!({ "logprobs": scores })),
            Block::Call(call) => {
                let (mut item, field) = self.tools.write_call(call);
                let is_custom = item["type"] == "custom_tool_call";
                let kind = if is_custom { "custom_tool_call_input" } else { "function_call_arguments" };
                (kind, field, item[field].take(), json!({ "name": item["name"] }))
            }
        };
        event[if step == "done" { field } else { step }] = words;
        self.about(at, block, &format!("{kind}.{step}"), event)
    }

    /// An event about the inside of an item.
    fn about(&mut self, at: Place, block: &Block, kind: &str, mut event: Value) -> Frame {
        (event["item_id"], event["output_index"]) = (self.item_id(at.block, block).into(), at.block.into());
        if !matches!(block, Block::Call(_)) {
            event["content_index"] = 0.into();
        }
        self.event(kind, event)
    }

    fn event(&mut self, kind: &str, event: Value) -> Frame {
        self.numbered(&format!("response.{kind}"), event)
    }

    fn numbered(&mut self, kind: &str, mut event: Value) -> Frame {
        (event["type"], event["sequence_number"]) = (kind.into(), self.events.into());
        self.events += 1;
        Frame::Named(event)
    }
}

/// The one part of a thought's or a text's item. A call has none.
fn part(block: &Block) -> Value {
    match block {
        Block::Thought(thought) => json!({ "type": "reasoning_text", "text": thought }),
        Block::Text(text, scores) => {
            json!({ "type": "output_text", "text": text, "annotations": [], "logprobs": scores })
        }
        Block::Call(_) => Value::Null,
    }
}

fn status(completion: &Completion) -> &'static str {
    if completion.finish == Finish::Length { "incomplete" } else { "completed" }
}
