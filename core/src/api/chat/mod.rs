//! `POST /v1/chat/completions`

mod messages;

use axum::Json;
use axum::response::{IntoResponse, Response};
use bezel_engine::ToolCall;
use serde::Serialize;
use serde_json::{Value, json};

use super::answer::{Block, Outcome};
use super::dialect::{Dialect, Frame, Place};
use super::failure::{Failure, Result};
use super::fields::Fields;
use super::openai::{self, Envelope, finish_reason};
use super::payload::Payload;
use super::question::{Asker, Question, take_preset};
use crate::ask::{OpenAiTool, Preset};

const CHUNK: &str = "chat.completion.chunk";

pub(super) struct Chat {
    envelope: Envelope,
    has_logprobs: bool,
    /// How many each choice has streamed.
    calls: Vec<usize>,
}

impl Dialect for Chat {
    fn read(Payload { fields: mut body, .. }: Payload, asker: &mut Asker) -> Result<(Self, Question)> {
        let turns = asker.reader.turns(&mut body, "messages")?;
        let envelope = Envelope::take(&mut body, "chatcmpl-", asker.name)?;
        let (streamed, logprobs) = (body.flag("stream")?, take_logprobs(&mut body)?);
        let mut preset = take_preset(&mut body)?;
        preset.logprobs = openai::logprobs_for(logprobs);
        preset.schema = openai::take_schema(&mut body, "response_format")?;
        let tools: Vec<OpenAiTool> = body.take("tools")?.unwrap_or_default();
        preset.tools = tools.into_iter().map(|OpenAiTool(tool)| tool).collect();
        openai::take_tool_choice(&mut body, &mut preset)?;
        take_thinking(&mut body, &mut preset, asker)?;
        let request = asker.request(body, &preset, |reader| messages::read(turns, reader))?;
        let question = Question { logprobs, ..Question::new(vec![request], envelope.each, streamed) };
        Ok((Self { calls: vec![0; envelope.each], envelope, has_logprobs: logprobs.is_some() }, question))
    }

    fn whole(self, outcomes: &[Outcome]) -> Response {
        let choices = outcomes.iter().enumerate().map(|(index, outcome)| {
            let (text, scores) = outcome.text();
            json!({
                "index": index,
                "message": message(outcome, text),
                "logprobs": self.logprobs(&scores),
                "finish_reason": finish_reason(outcome),
            })
        });
        Json(self.envelope.with_usage("chat.completion", choices.collect(), outcomes)).into_response()
    }

    fn begin(&mut self) -> Vec<Frame> {
        let opening = |index| self.chunk(index, json!({ "role": "assistant", "content": "" }), None, None);
        (0..self.envelope.each).map(opening).collect()
    }

    fn more(&mut self, Place { choice, .. }: Place, more: &Block) -> Vec<Frame> {
        let (delta, logprobs) = match more {
            Block::Thought(thought) => (json!({ "reasoning_content": thought }), None),
            Block::Text(text, scores) => (json!({ "content": text }), self.logprobs(scores)),
            Block::Call(call) => {
                let mut call = tool_call(call);
                call["index"] = self.calls[choice].into();
                self.calls[choice] += 1;
                (json!({ "tool_calls": [call] }), None)
            }
        };
        vec![self.chunk(choice, delta, logprobs, None)]
    }

    fn finish(&mut self, choice: usize, outcome: &Outcome) -> Vec<Frame> {
        vec![self.chunk(choice, json!({}), None, Some(finish_reason(outcome)))]
    }

    fn end(&mut self, outcomes: &[Outcome]) -> Vec<Frame> {
        self.envelope.end(CHUNK, outcomes)
    }
}

impl Chat {
    fn chunk(&self, index: usize, delta: Value, logprobs: Option<Value>, reason: Option<&str>) -> Frame {
        let choice = json!({ "index": index, "delta": delta, "logprobs": logprobs, "finish_reason": reason });
        Frame::Plain(self.envelope.around(CHUNK, vec![choice]))
    }

    fn logprobs(&self, scores: &[impl Serialize]) -> Option<Value> {
        self.has_logprobs.then(|| json!({ "content": scores, "refusal": null }))
    }
}

fn take_logprobs(body: &mut Fields) -> Result<Option<usize>> {
    let alternatives = openai::take_alternatives(body, "top_logprobs")?.unwrap_or(0);
    match body.flag("logprobs")? {
        false if alternatives > 0 => Err(Failure::invalid("top_logprobs", "it needs `logprobs: true`")),
        are_wanted => Ok(are_wanted.then_some(alternatives)),
    }
}

fn take_thinking(body: &mut Fields, preset: &mut Preset, asker: &Asker) -> Result<()> {
    let by_effort = openai::take_effort(body, "reasoning_effort")?;
    let mut template = body.object("chat_template_kwargs")?;
    let by_template = template.take("enable_thinking")?;
    preset.keep_thoughts = template.flag("preserve_thinking")?;
    template.finish()?;
    let param = if by_effort.is_some() { "reasoning_effort" } else { "chat_template_kwargs" };
    if by_effort.zip(by_template).is_some_and(|(one, other)| one != other) {
        return Err(Failure::invalid(param, "enable_thinking contradicts it"));
    }
    asker.think(preset, by_effort.or(by_template), param)
}

fn message(Outcome { completion, .. }: &Outcome, text: String) -> Value {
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
