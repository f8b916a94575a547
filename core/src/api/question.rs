//! A request's body, as a conversation and a preset.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use bezel_engine::{Cancel, Engine, ModelInfo, Request};
use serde::Deserialize;

use super::content::{self, Message};
use super::extras::{Rest, screen};
use super::failure::{Failure, Result};
use super::tools::{Choice, ResponseFormat};
use crate::ask::{self, Conversation, OpenAiTool, Preset, Refusal};
use crate::home::Home;
use crate::settings::find_preset;

const MOST_ALTERNATIVES: usize = 20;
/// As many as the engine answers at once.
const MOST_CHOICES: usize = 8;

pub(super) struct Question {
    pub request: Request,
    pub form: Form,
}

/// How the caller wants the answer.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub choices: usize,
    pub streamed: bool,
    pub streams_usage: bool,
    /// How many alternatives to give for each token, if log-probabilities are wanted.
    pub logprobs: Option<usize>,
}

#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Body {
    messages: Vec<Message>,
    /// The name of one of the window's.
    preset: Option<String>,
    n: Option<usize>,
    stream: Option<bool>,
    stream_options: Option<StreamOptions>,
    temperature: Option<f32>,
    top_p: Option<f32>,
    top_k: Option<usize>,
    min_p: Option<f32>,
    presence_penalty: Option<f32>,
    frequency_penalty: Option<f32>,
    repetition_penalty: Option<f32>,
    /// As llama.cpp and LM Studio call it.
    repeat_penalty: Option<f32>,
    seed: Option<i64>,
    max_tokens: Option<usize>,
    max_completion_tokens: Option<usize>,
    stop: Option<Stop>,
    logit_bias: Option<BTreeMap<u32, f32>>,
    logprobs: Option<bool>,
    top_logprobs: Option<usize>,
    response_format: Option<ResponseFormat>,
    tools: Option<Vec<OpenAiTool>>,
    tool_choice: Option<Choice>,
    parallel_tool_calls: Option<bool>,
    reasoning_effort: Option<Effort>,
    chat_template_kwargs: Option<TemplateOptions>,
    #[serde(flatten)]
    rest: Rest,
}

#[derive(Deserialize)]
struct StreamOptions {
    include_usage: Option<bool>,
    #[serde(flatten)]
    rest: Rest,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum Stop {
    One(String),
    Several(Vec<String>),
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Effort {
    None,
    /// Gemma 4 thinks or does not.
    #[serde(alias = "minimal", alias = "low", alias = "high", alias = "xhigh")]
    Medium,
}

#[derive(Deserialize)]
struct TemplateOptions {
    enable_thinking: Option<bool>,
    preserve_thinking: Option<bool>,
    #[serde(flatten)]
    rest: Rest,
}

impl Question {
    pub fn read(json: &[u8], engine: &Engine, cancel: &Cancel) -> Result<Self> {
        let (body, model) = (parse(json)?, engine.info());
        screen("", &body.rest)?;
        let template = body.chat_template_kwargs.as_ref();
        screen("chat_template_kwargs.", template.into_iter().flat_map(|options| &options.rest))?;
        let form = body.form()?;
        let think = body.think(&model)?;
        let mut preset = Preset {
            temperature: body.temperature,
            top_k: body.top_k,
            top_p: body.top_p,
            min_p: body.min_p,
            presence_penalty: body.presence_penalty,
            frequency_penalty: body.frequency_penalty,
            repetition_penalty: body.repetition_penalty.or(body.repeat_penalty),
            seed: body.seed.map(i64::cast_unsigned),
            max_tokens: body.max_tokens.into_iter().chain(body.max_completion_tokens).min(),
            logprobs: form.logprobs.map_or(0, |alternatives| alternatives.max(1)),
            stop: body.stop.map(Stop::strings).unwrap_or_default(),
            logit_bias: body.logit_bias.into_iter().flatten().collect(),
            schema: body.response_format.and_then(ResponseFormat::schema),
            tools: body.tools.into_iter().flatten().map(|OpenAiTool(tool)| tool).collect(),
            tool_choice: body.tool_choice.map(|Choice(choice)| choice).unwrap_or_default(),
            single_tool_call: body.parallel_tool_calls == Some(false),
            keep_thoughts: template.is_some_and(|options| options.preserve_thinking == Some(true)),
            ..Preset::default()
        };
        if let Some(name) = &body.preset {
            let home = Home::from_env().map_err(Failure::internal)?;
            preset =
                find_preset(&home, name).map_err(|cause| Failure::invalid("preset", cause))?.fill(preset);
        }
        preset.think = think.unwrap_or(preset.think);
        // Before any attachment is decoded.
        preset.check().map_err(|refusal| match refusal {
            Refusal::Invalid { field: "max_tokens", cause } if body.max_tokens != Some(0) => {
                Failure::invalid("max_completion_tokens", cause)
            }
            Refusal::Invalid { field: "schema", cause } => Failure::invalid("response_format", cause),
            refusal => refusal.into(),
        })?;
        let conversation = Conversation::new(content::read(body.messages, &model, cancel)?);
        Ok(Self { request: ask::request(&conversation, &preset, engine)?, form })
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Invalid { field, cause } => Self::invalid(field, cause),
            Refusal::FarTooLong { .. } => Self::too_long(refusal),
            Refusal::Engine(error) => error.into(),
        }
    }
}

fn parse(json: &[u8]) -> Result<Body> {
    let not_json =
        |cause| Failure::new(StatusCode::BAD_REQUEST, "invalid_json", format!("The body is wrong: {cause}"));
    // Windows PowerShell saves JSON with a byte order mark.
    let mut reader =
        serde_json::Deserializer::from_slice(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json));
    let body = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let is_in_a_field = error.inner().is_data() && error.path().iter().len() > 0;
        if is_in_a_field {
            Failure::invalid(&error.path().to_string(), error.inner())
        } else {
            not_json(error.into_inner())
        }
    })?;
    reader.end().map_err(not_json)?;
    Ok(body)
}

impl Body {
    fn form(&self) -> Result<Form> {
        let options = self.stream_options.as_ref();
        if let Some(options) = options {
            screen("stream_options.", &options.rest)?;
        }
        let alternatives = self.top_logprobs.unwrap_or(0);
        if alternatives > MOST_ALTERNATIVES {
            let limits = format!("it must be from 0 to {MOST_ALTERNATIVES}, not {alternatives}");
            return Err(Failure::invalid("top_logprobs", limits));
        }
        if alternatives > 0 && self.logprobs != Some(true) {
            return Err(Failure::invalid("top_logprobs", "it needs `logprobs: true`"));
        }
        let choices = self.n.unwrap_or(1);
        if !(1..=MOST_CHOICES).contains(&choices) {
            return Err(Failure::invalid(
                "n",
                format_args!("it must be from 1 to {MOST_CHOICES}, not {choices}"),
            ));
        }
        Ok(Form {
            choices,
            streamed: self.stream == Some(true),
            streams_usage: options.is_some_and(|options| options.include_usage == Some(true)),
            logprobs: (self.logprobs == Some(true)).then_some(alternatives),
        })
    }

    fn think(&self, model: &ModelInfo) -> Result<Option<bool>> {
        let by_effort = self.reasoning_effort.map(|effort| effort != Effort::None);
        let by_template = self.chat_template_kwargs.as_ref().and_then(|options| options.enable_thinking);
        let param = if by_effort.is_some() { "reasoning_effort" } else { "chat_template_kwargs" };
        match (by_effort.or(by_template), by_template) {
            (Some(one), Some(other)) if one != other => {
                Err(Failure::invalid(param, "enable_thinking contradicts it"))
            }
            (Some(true), _) if !model.thinks => {
                Err(Failure::invalid(param, format_args!("{} cannot think", model.name)))
            }
            (think, _) => Ok(think),
        }
    }
}

impl Stop {
    fn strings(self) -> Vec<String> {
        match self {
            Self::One(string) => vec![string],
            Self::Several(strings) => strings,
        }
    }
}
