//! What OpenAI's dialects have in common.

use std::ops::RangeInclusive;

use bezel_engine::{Attachment, Finish, Role, ToolChoice};
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::Outcome;
use super::content::{File, Reader};
use super::dialect::{Frame, new_id, now};
use super::failure::{Failure, Result};
use super::fields::Fields;
use super::question::MOST_CHOICES;
use crate::ask::{Detail, Preset};

const MOST_ALTERNATIVES: usize = 20;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Speaker {
    #[serde(alias = "developer")]
    System,
    User,
    Assistant,
    Tool,
}

impl From<Speaker> for Role {
    fn from(speaker: Speaker) -> Self {
        match speaker {
            Speaker::System => Self::System,
            Speaker::User => Self::User,
            Speaker::Assistant => Self::Assistant,
            Speaker::Tool => Self::Tool,
        }
    }
}

/// How closely to look at a picture.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Level {
    Low,
    Auto,
    #[serde(alias = "original")]
    High,
}

pub(super) fn with_detail(file: Attachment, level: Option<Level>) -> Attachment {
    match level {
        Some(Level::Low) => Detail::LOWEST.apply(file),
        Some(Level::High) => Detail::HIGHEST.apply(file),
        Some(Level::Auto) | None => file,
    }
}

/// An object with `file_data` and a `filename`.
pub(super) fn read_file(reader: &mut Reader, file: &mut Fields, param: &str) -> Result<Attachment> {
    let data: Option<String> = file.take("file_data")?;
    let data =
        data.ok_or_else(|| Failure::invalid(param, "Bezel stores and fetches no files: send file_data"))?;
    reader.encoded(&data, File::Any { name: file.take::<String>("filename")?.as_deref() }, param)
}

/// A part's `input_audio`. Its `format` is not read, since the bytes themselves say what they are.
pub(super) fn read_sound(reader: &mut Reader, part: &mut Fields) -> Result<Attachment> {
    reader.encoded(&part.object("input_audio")?.require::<String>("data")?, File::Sound, part.place())
}

/// Whether a level of effort asks for a thought. Gemma 4 thinks or does not.
pub(super) fn take_effort(fields: &mut Fields, name: &str) -> Result<Option<bool>> {
    match fields.take::<String>(name)?.as_deref() {
        None => Ok(None),
        Some("none") => Ok(Some(false)),
        Some("minimal" | "low" | "medium" | "high" | "xhigh" | "max") => Ok(Some(true)),
        Some(_) => Err(Failure::invalid(&fields.param(name), "give none, or a level from minimal to max")),
    }
}

/// `tool_choice` and `parallel_tool_calls`.
pub(super) fn take_tool_choice(body: &mut Fields, preset: &mut Preset) -> Result<()> {
    let choice = body.value("tool_choice");
    let name = choice["function"]["name"].as_str().or(choice["name"].as_str());
    preset.tool_choice = match (choice.as_str(), name) {
        _ if choice.is_null() => ToolChoice::Auto,
        (Some("auto"), _) => ToolChoice::Auto,
        (Some("none"), _) => ToolChoice::None,
        (Some("required"), _) => ToolChoice::Required,
        (_, Some(name)) => ToolChoice::Named(name.into()),
        _ => return Err(Failure::invalid("tool_choice", "give auto, none, required, or a function by name")),
    };
    preset.single_tool_call = body.take("parallel_tool_calls")? == Some(false);
    Ok(())
}

/// The schema of a format, which chat completions put one level deeper than responses do.
pub(super) fn take_schema(owner: &mut Fields, name: &str) -> Result<Option<Value>> {
    if owner.peek(name).is_null() {
        return Ok(None);
    }
    let mut format = owner.object(name)?;
    let schema = format.take("schema")?;
    match &*format.require::<String>("type")? {
        "text" => Ok(None),
        // llama.cpp's clients give it a schema.
        "json_object" => Ok(schema.or(Some(json!({ "type": "object" })))),
        "json_schema" if schema.is_some() => Ok(schema),
        "json_schema" => {
            let schema = format.object("json_schema")?.take("schema")?;
            schema.map(Some).ok_or_else(|| format.missing("schema"))
        }
        other => Err(format.wrong_type(other, "text, json_object or json_schema")),
    }
}

pub(super) fn take_alternatives(body: &mut Fields, name: &str) -> Result<Option<usize>> {
    take_count(body, name, 0..=MOST_ALTERNATIVES)
}

/// What [`Preset::logprobs`] must be for this many alternatives.
pub(super) fn logprobs_for(alternatives: Option<usize>) -> usize {
    alternatives.map_or(0, |alternatives| alternatives.max(1))
}

fn take_count(body: &mut Fields, name: &str, range: RangeInclusive<usize>) -> Result<Option<usize>> {
    match body.take(name)? {
        Some(count) if !range.contains(&count) => {
            let (least, most) = range.into_inner();
            Err(Failure::invalid(name, format_args!("it must be from {least} to {most}, not {count}")))
        }
        count => Ok(count),
    }
}

/// What is around the choices of a completion, a chat's or a text's.
pub(super) struct Envelope {
    id: String,
    created: u64,
    model: String,
    /// How many choices each prompt has.
    pub each: usize,
    streams_usage: bool,
}

impl Envelope {
    pub fn take(body: &mut Fields, id_prefix: &str, model: &str) -> Result<Self> {
        let mut options = body.object("stream_options")?;
        let streams_usage = options.flag("include_usage")?;
        options.finish()?;
        let each = take_count(body, "n", 1..=MOST_CHOICES)?.unwrap_or(1);
        Ok(Self { id: new_id(id_prefix), created: now(), model: model.into(), each, streams_usage })
    }

    pub fn around(&self, object: &str, choices: Vec<Value>) -> Value {
        json!({ "id": self.id, "object": object, "created": self.created, "model": self.model, "choices": choices })
    }

    pub fn with_usage(&self, object: &str, choices: Vec<Value>, outcomes: &[Outcome]) -> Value {
        // The choices of a prompt share it, so it counts once.
        let prompts = || outcomes.iter().step_by(self.each).map(|outcome| &outcome.completion);
        let prompt: usize = prompts().map(|it| it.prompt_tokens.len()).sum();
        let generated: usize = outcomes.iter().map(|it| it.completion.tokens.len()).sum();
        let mut body = self.around(object, choices);
        body["usage"] = json!({
            "prompt_tokens": prompt,
            "completion_tokens": generated,
            "total_tokens": prompt + generated,
            "prompt_tokens_details": { "cached_tokens": prompts().map(|it| it.reused_tokens).sum::<usize>() },
        });
        body
    }

    pub fn end(&self, object: &str, outcomes: &[Outcome]) -> Vec<Frame> {
        let usage = self.streams_usage.then(|| Frame::Plain(self.with_usage(object, Vec::new(), outcomes)));
        usage.into_iter().chain([Frame::Done]).collect()
    }
}

pub(super) fn finish_reason(outcome: &Outcome) -> &'static str {
    match outcome.completion.finish {
        Finish::Length => "length",
        Finish::ToolCalls => "tool_calls",
        _ => "stop",
    }
}
