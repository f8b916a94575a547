//! `POST /v1/completions`: the model goes on with a text, which no template lays out.

use axum::Json;
use axum::response::{IntoResponse, Response};
use bezel_engine::{Message, Role};
use serde_json::{Value, json};

use super::answer::{Block, Outcome, Scored};
use super::dialect::{Dialect, Frame, Place};
use super::failure::{Failure, Result};
use super::fields::Fields;
use super::openai::{self, Envelope, finish_reason};
use super::payload::Payload;
use super::question::{Asker, MOST_CHOICES, Question, Strings, take_preset};
use crate::ask::{self, Conversation};

const OBJECT: &str = "text_completion";
/// OpenAI's. A text has no turn that would end.
const DEFAULT_MAX_TOKENS: usize = 16;

pub(super) struct Completions {
    envelope: Envelope,
    has_logprobs: bool,
    /// For each choice, the characters of its prompt and of the tokens that have been written since.
    offsets: Vec<usize>,
}

impl Dialect for Completions {
    const NAMES: &[(&str, &str)] = &[("messages", "prompt")];

    fn read(Payload { fields: mut body, .. }: Payload, asker: &mut Asker) -> Result<(Self, Question)> {
        let envelope = Envelope::take(&mut body, "cmpl-", asker.name)?;
        let prompts = take_prompts(&mut body, envelope.each)?;
        let (streamed, logprobs) = (body.flag("stream")?, openai::take_alternatives(&mut body, "logprobs")?);
        let mut preset = take_preset(&mut body)?;
        (preset.system_prompt, preset.think) = (String::new(), false);
        preset.max_tokens.get_or_insert(DEFAULT_MAX_TOKENS);
        preset.logprobs = openai::logprobs_for(logprobs);
        preset.schema = openai::take_schema(&mut body, "response_format")?;
        body.finish()?;

        let (mut requests, mut offsets) = (Vec::new(), Vec::new());
        for prompt in prompts {
            offsets.extend(vec![prompt.chars().count(); envelope.each]);
            let text =
                Conversation { raw: true, ..Conversation::new(vec![Message::text(Role::User, prompt)]) };
            requests.push(ask::request(&text, &preset, asker.engine)?);
        }
        let question = Question { logprobs, ..Question::new(requests, envelope.each, streamed) };
        Ok((Self { envelope, has_logprobs: logprobs.is_some(), offsets }, question))
    }

    fn whole(mut self, outcomes: &[Outcome]) -> Response {
        let choices = outcomes.iter().enumerate().map(|(index, outcome)| {
            let (text, scores) = outcome.text();
            self.choice(index, &text, &scores, Some(finish_reason(outcome)))
        });
        let choices = choices.collect();
        Json(self.envelope.with_usage(OBJECT, choices, outcomes)).into_response()
    }

    fn more(&mut self, at: Place, more: &Block) -> Vec<Frame> {
        let Block::Text(text, scores) = more else { return Vec::new() };
        let choice = self.choice(at.choice, text, &Vec::from_iter(scores), None);
        vec![Frame::Plain(self.envelope.around(OBJECT, vec![choice]))]
    }

    fn finish(&mut self, choice: usize, outcome: &Outcome) -> Vec<Frame> {
        let choice = self.choice(choice, "", &[], Some(finish_reason(outcome)));
        vec![Frame::Plain(self.envelope.around(OBJECT, vec![choice]))]
    }

    fn end(&mut self, outcomes: &[Outcome]) -> Vec<Frame> {
        self.envelope.end(OBJECT, outcomes)
    }
}

impl Completions {
    fn choice(&mut self, index: usize, text: &str, scores: &[&Scored], reason: Option<&str>) -> Value {
        let (mut offsets, mut alternatives) = (Vec::new(), Vec::new());
        for score in scores {
            offsets.push(self.offsets[index]);
            self.offsets[index] += score.token.chars().count();
            let others = score.top_logprobs.iter().flatten();
            alternatives.push(Value::from_iter(others.map(|other| (&other.token, other.logprob))));
        }
        let logprobs = self.has_logprobs.then(|| {
            json!({
                "tokens": Vec::from_iter(scores.iter().map(|score| &score.token)),
                "token_logprobs": Vec::from_iter(scores.iter().map(|score| score.logprob)),
                "top_logprobs": alternatives,
                "text_offset": offsets,
            })
        });
        json!({ "index": index, "text": text, "logprobs": logprobs, "finish_reason": reason })
    }
}

fn take_prompts(body: &mut Fields, each: usize) -> Result<Vec<String>> {
    if body.take::<String>("suffix")?.is_some_and(|suffix| !suffix.is_empty()) {
        let cause = "Gemma 4 has no tokens for filling in the middle, so leave it out";
        return Err(Failure::unsupported("suffix", cause));
    }
    // Token ids are not taken, since they could name a control token or a placeholder.
    let prompts = Vec::from(body.require::<Strings>("prompt")?);
    if !(1..=MOST_CHOICES).contains(&(prompts.len() * each)) {
        let limits = format_args!("the number of prompts, times n, must be from 1 to {MOST_CHOICES}");
        return Err(Failure::invalid("prompt", limits));
    }
    Ok(prompts)
}
