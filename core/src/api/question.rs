//! What every dialect makes of a request's body, and the fields that they all take.

use std::collections::BTreeMap;

use bezel_engine::{Cancel, Engine, ModelInfo, Request};
use serde::Deserialize;

use super::content::Reader;
use super::failure::{Failure, Result};
use super::fields::Fields;
use crate::ask::{self, Conversation, Preset, Refusal};
use crate::home::Home;
use crate::settings::find_preset;

/// As many as the engine answers at once.
pub(super) const MOST_CHOICES: usize = 8;

/// The work that a body asks for: a number of choices, each of which is one request to the engine.
pub(super) struct Question {
    pub choices: usize,
    /// Is called as a choice's turn comes, since a request may take much memory.
    pub request: Box<MakeRequest>,
    pub at_once: usize,
    pub streamed: bool,
    /// How many alternatives to give for each token, if log-probabilities are wanted.
    pub logprobs: Option<usize>,
}

type MakeRequest = dyn Fn(usize, &Engine) -> Result<Request> + Send + Sync;

impl Question {
    /// `each` choices for every request, whose seeds count up.
    pub fn new(requests: Vec<Request>, each: usize, streamed: bool) -> Self {
        let choices = requests.len() * each;
        let request = Box::new(move |index: usize, _: &Engine| {
            let mut request = requests[index / each].clone();
            request.seed = request.seed.map(|seed| seed.wrapping_add((index % each) as u64));
            Ok(request)
        });
        Self { choices, request, at_once: MOST_CHOICES, streamed, logprobs: None }
    }
}

/// The model that a dialect reads a body for.
pub(super) struct Asker<'a> {
    /// What callers know it as.
    pub name: &'a str,
    pub engine: &'a Engine,
    pub model: ModelInfo,
    pub reader: Reader,
}

impl<'a> Asker<'a> {
    pub fn new(name: &'a str, engine: &'a Engine, cancel: &Cancel) -> Self {
        let model = engine.info();
        Self { name, engine, reader: Reader::new(model.context, cancel.clone()), model }
    }

    /// Takes the body's own fields, which must all have been read by now. So they are checked before `converse`
    /// decodes any attachment.
    pub fn request(
        &mut self,
        body: Fields,
        preset: &Preset,
        converse: impl FnOnce(&mut Reader) -> Result<Conversation>,
    ) -> Result<Request> {
        body.finish()?;
        preset.check()?;
        Ok(ask::request(&converse(&mut self.reader)?, preset, self.engine)?)
    }

    /// Applies a wish to think, or not to, that the field `param` made.
    pub fn think(&self, preset: &mut Preset, wish: Option<bool>, param: &str) -> Result<()> {
        if wish == Some(true) && !self.model.thinks {
            return Err(Failure::invalid(param, format_args!("{} cannot think", self.model.name)));
        }
        preset.think = wish.unwrap_or(preset.think);
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub(super) enum Strings {
    One(String),
    Several(Vec<String>),
}

impl From<Strings> for Vec<String> {
    fn from(strings: Strings) -> Self {
        match strings {
            Strings::One(string) => vec![string],
            Strings::Several(strings) => strings,
        }
    }
}

/// How to sample and when to stop, under any dialect's names.
pub(super) fn take_preset(body: &mut Fields) -> Result<Preset> {
    let mut preset = Preset {
        temperature: body.take("temperature")?,
        top_k: body.take("top_k")?,
        top_p: body.take("top_p")?,
        min_p: body.take("min_p")?,
        presence_penalty: body.take("presence_penalty")?,
        frequency_penalty: body.take("frequency_penalty")?,
        // The second is llama.cpp's and LM Studio's.
        repetition_penalty: body.take("repetition_penalty")?.or(body.take("repeat_penalty")?),
        seed: body.take("seed")?.map(i64::cast_unsigned),
        logit_bias: body.take::<BTreeMap<_, _>>("logit_bias")?.into_iter().flatten().collect(),
        ..Preset::default()
    };
    for name in ["stop", "stop_sequences"] {
        preset.stop.extend(body.take::<Strings>(name)?.map(Vec::from).unwrap_or_default());
    }
    for name in ["max_tokens", "max_completion_tokens", "max_output_tokens"] {
        match body.take(name)? {
            Some(0) => return Err(Failure::invalid(name, "it must be at least 1")),
            limit => preset.max_tokens = preset.max_tokens.into_iter().chain(limit).min(),
        }
    }
    let Some(name) = body.take::<String>("preset")? else { return Ok(preset) };
    let home = Home::from_env().map_err(Failure::internal)?;
    Ok(find_preset(&home, &name).map_err(|cause| Failure::invalid("preset", cause))?.fill(preset))
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Invalid { field: "schema", cause } => Self::invalid("response_format", cause),
            Refusal::Invalid { field, cause } => Self::invalid(field, cause),
            Refusal::FarTooLong { .. } => Self::too_long(refusal),
            Refusal::Engine(error) => error.into(),
        }
    }
}
