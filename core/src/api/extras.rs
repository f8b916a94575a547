//! The fields that Bezel does not read. Clients send many, and only a few would change what an answer means.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::failure::{Failure, Result};

/// A caller that sent one of these would take the answer for something that it is not. A dialect that has such a
/// field has taken it by now.
const HARMFUL_TO_IGNORE: &[&str] = &[
    // OpenAI's.
    "audio",
    "background",
    "best_of",
    "function_call",
    "functions",
    "modalities",
    "moderation",
    "previous_response_id",
    "prompt",
    "response_format",
    "tools",
    "web_search_options",
    // Anthropic's.
    "container",
    "mcp_servers",
    "output_format",
    // Other servers' ways to constrain an answer.
    "allowed_token_ids",
    "bad_words",
    "format",
    "grammar",
    "guided_choice",
    "guided_grammar",
    "guided_json",
    "guided_regex",
    "ignore_eos",
    "json_schema",
    "min_tokens",
    "n_predict",
    "regex",
    "stop_token_ids",
    "structured_outputs",
    // And to add to a prompt, or to shape it.
    "add_generation_prompt",
    "chat_template",
    "continue_final_message",
    "documents",
    "echo",
    "images",
    "prefix",
    "suffix",
    "system",
    "tool_responses",
];

const MOST_LOGGED: usize = 256;

static LOGGED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Refuses the fields that matter, and logs the others. `place` goes before a field's name.
pub(super) fn screen<'a>(
    place: &str,
    fields: impl IntoIterator<Item = (&'a String, &'a Value)>,
) -> Result<()> {
    for (name, _) in fields.into_iter().filter(|(name, value)| !asks_nothing(name, value)) {
        if HARMFUL_TO_IGNORE.contains(&name.as_str()) {
            return Err(Failure::unsupported(
                &format!("{place}{name}"),
                "Bezel cannot honour this, so leave it out",
            ));
        }
        log_once(name);
    }
    Ok(())
}

fn asks_nothing(name: &str, value: &Value) -> bool {
    match name {
        _ if value.is_null() => true,
        "model" => true,
        "best_of" => value == 1,
        "modalities" => *value == json!(["text"]),
        "add_generation_prompt" => value == true,
        "function_call" => value == "none" || value == "auto",
        "n_predict" => value == -1,
        _ => value == false || value == 0 || value == "" || value.as_array().is_some_and(Vec::is_empty),
    }
}

fn log_once(name: &str) {
    let name = format!("{name:.64}");
    let mut logged = LOGGED.lock();
    if logged.len() < MOST_LOGGED && logged.insert(name.clone()) {
        tracing::info!("the API ignores the field {name:?}");
    }
}
