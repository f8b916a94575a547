//! `POST /v1/responses`, with no state: each request brings the whole conversation.

mod input;
mod output;
mod tools;

use serde_json::{Value, json};

use self::tools::Tools;
use super::dialect::{new_id, now};
use super::failure::{Failure, Result};
use super::fields::Fields;
use super::openai;
use super::question::{Asker, Question, take_preset};
use crate::ask::Overflow;

const NO_STATE: &str = "Bezel keeps no state, so send the whole conversation in `input`";

/// Of one field. A stream repeats it three times, and a reply is outside the budget for bodies.
const MOST_REPEATED_BYTES: usize = 100_000;

/// The fields that a response repeats, and what each is if the request has none.
fn repeated_fields() -> [(&'static str, Value); 11] {
    [
        ("instructions", Value::Null),
        ("max_output_tokens", Value::Null),
        ("metadata", json!({})),
        ("parallel_tool_calls", true.into()),
        ("reasoning", Value::Null),
        ("temperature", Value::Null),
        ("text", json!({ "format": { "type": "text" } })),
        ("tool_choice", "auto".into()),
        ("tools", json!([])),
        ("top_p", Value::Null),
        ("truncation", "disabled".into()),
    ]
}

pub(super) struct Responses {
    /// The response before it has any output.
    empty: Value,
    tools: Tools,
    /// Its items' ids are made from this.
    id: String,
    /// How many have been streamed.
    events: usize,
}

fn read(mut body: Fields, asker: &mut Asker) -> Result<(Responses, Question)> {
    for name in ["previous_response_id", "conversation"] {
        if !body.value(name).is_null() {
            return Err(Failure::unsupported(name, NO_STATE));
        }
    }
    let id = new_id("");
    let empty = empty_response(&body, &id, asker.name);
    let items = input::take_items(&mut body, &asker.reader)?;
    let instructions = body.take("instructions")?;
    let (streamed, logprobs) = (body.flag("stream")?, take_logprobs(&mut body)?);

    let mut preset = take_preset(&mut body)?;
    preset.logprobs = openai::logprobs_for(logprobs);
    let tools = Tools::take(&mut body, &mut preset)?;
    let (mut text, mut reasoning) = (body.object("text")?, body.object("reasoning")?);
    preset.schema = openai::take_schema(&mut text, "format")?;
    asker.think(&mut preset, openai::take_effort(&mut reasoning, "effort")?, "reasoning.effort")?;
    text.finish()?;
    reasoning.finish()?;
    preset.overflow = match body.take::<String>("truncation")?.as_deref() {
        Some("auto") => Overflow::DropOldestTurns,
        Some("disabled") | None => Overflow::Refuse,
        Some(_) => return Err(Failure::invalid("truncation", "give auto or disabled")),
    };

    let request = asker.request(body, &preset, |reader| input::read(instructions, items, &tools, reader))?;
    let question = Question { logprobs, ..Question::new(vec![request], 1, streamed) };
    Ok((Responses { empty, tools, id, events: 0 }, question))
}

fn empty_response(body: &Fields, id: &str, model: &str) -> Value {
    let mut response = json!({
        "id": format!("resp_{id}"), "object": "response", "created_at": now(), "model": model,
        "status": "in_progress", "output": [], "usage": null, "error": null, "incomplete_details": null,
        "previous_response_id": null, "store": false,
    });
    for (name, default) in repeated_fields() {
        let given = body.peek(name);
        let is_repeated = !given.is_null() && given.to_string().len() <= MOST_REPEATED_BYTES;
        response[name] = if is_repeated { given.clone() } else { default };
    }
    response
}

/// All else that `include` can ask for is of things that Bezel never gives.
fn take_logprobs(body: &mut Fields) -> Result<Option<usize>> {
    let included: Vec<String> = body.take("include")?.unwrap_or_default();
    let are_included = included.iter().any(|name| name == "message.output_text.logprobs");
    let alternatives = openai::take_alternatives(body, "top_logprobs")?.unwrap_or(0);
    Ok((are_included || alternatives > 0).then_some(alternatives))
}
