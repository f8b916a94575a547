//! Tools, calls and results as ordinary messages, for a model with no syntax for them.

use serde_json::json;

use super::rounds::{NO_RESULT, Round, rounds};
use crate::error::Result;
use crate::request::Content;
use crate::{Message, Part, Request, Role};

pub(super) fn in_words(request: &Request) -> Result<Request> {
    let mut messages = Vec::new();
    if !request.tools.is_empty() {
        let lines = request
            .tools
            .iter()
            .map(|tool| format!("\n{}: {} {}", tool.name, tool.description, tool.schema()));
        messages
            .push(Message::system(format!("These functions can be called:{}", lines.collect::<String>())));
    }
    for Round { message, results } in rounds(&request.messages)? {
        if results.is_empty() {
            messages.push(message.clone());
            continue;
        }
        let (mut said, mut told) = (message.texts().collect::<String>(), Vec::new());
        for (call, result) in results {
            said += &format!(r#"{{"name": {}, "arguments": {}}}"#, json!(call.name), json!(call.arguments));
            let text = match result {
                Some(Message { content: Content::Fields(fields), .. }) => json!(fields).to_string(),
                Some(result) => result.texts().collect(),
                None => NO_RESULT.into(),
            };
            told.extend(result.into_iter().flat_map(Message::attachments).cloned().map(Part::Attachment));
            told.push(Part::Text(format!("The result of {}: {text}\n", call.name)));
        }
        messages.extend([Message::assistant(said), Message::new(Role::User, told)]);
    }
    Ok(Request { messages, ..request.clone() })
}
