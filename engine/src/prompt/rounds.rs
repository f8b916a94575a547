//! Pairs the calls in a conversation with their results, and remembers how the model spelt its own.

use std::num::NonZeroUsize;

use lru::LruCache;
use parking_lot::Mutex;

use crate::error::{Error, Result};
use crate::{Completion, Message, Role, ToolCall};

/// What the model is told of a call that has no result.
pub(super) const NO_RESULT: &str = "cancelled";

const KEPT_ANSWERS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// A message that is no result, with the results of its calls.
pub(super) struct Round<'a> {
    pub message: &'a Message,
    /// In the order of the calls, since the model sees no ids.
    pub results: Vec<(&'a ToolCall, Option<&'a Message>)>,
}

pub(super) fn rounds(messages: &[Message]) -> Result<Vec<Round<'_>>> {
    let mut rounds: Vec<Round> = Vec::new();
    for (message, number) in messages.iter().zip(1..) {
        let refusal = |cause| Error::Unsupported(format!("message {number} {cause}"));
        if message.role != Role::Assistant && !message.tool_calls.is_empty() {
            return Err(refusal("has calls, and is not the assistant's"));
        }
        if message.role != Role::Tool {
            rounds.push(Round {
                message,
                results: message.tool_calls.iter().map(|call| (call, None)).collect(),
            });
            continue;
        }
        let is_its_call =
            |call: &ToolCall| call.id == message.call_id || call.id.is_empty() || message.call_id.is_empty();
        let mut calls = rounds.last_mut().into_iter().flat_map(|round| &mut round.results);
        let (_, result) = calls
            .find(|(call, result)| result.is_none() && is_its_call(call))
            .ok_or_else(|| refusal("is a tool's result, but no call with its id is waiting for one"))?;
        *result = Some(message);
    }
    Ok(rounds)
}

/// The latest answers with calls, by the id of their first.
///
/// Written out afresh, such an answer has other tokens than the model chose: its keys are sorted, its thought ends
/// otherwise or has been left out. The cache would then be of no use from there on.
pub(crate) struct SpeltAnswers(Mutex<LruCache<String, SpeltAnswer>>);

struct SpeltAnswer {
    thought: String,
    text: String,
    calls: Vec<ToolCall>,
    ids: Vec<u32>,
}

impl Default for SpeltAnswers {
    fn default() -> Self {
        Self(LruCache::new(KEPT_ANSWERS).into())
    }
}

impl SpeltAnswers {
    /// `ids` run from the turn's header, or the last result, to the end of the last call.
    pub fn keep(&self, completion: &Completion, ids: Vec<u32>) {
        let Completion { thought, text, tool_calls, .. } = completion;
        if let Some(first) = tool_calls.first() {
            let answer =
                SpeltAnswer { thought: thought.clone(), text: text.clone(), calls: tool_calls.clone(), ids };
            self.0.lock().put(first.id.clone(), answer);
        }
    }

    /// Only for a message that says the same. Most clients do not send a thought back.
    pub(super) fn ids_of(&self, message: &Message) -> Option<Vec<u32>> {
        let mut answers = self.0.lock();
        let answer = answers.get(&message.tool_calls.first()?.id)?;
        let is_same = answer.calls == message.tool_calls
            && answer.text.trim() == message.texts().collect::<String>().trim()
            && (message.thought.is_empty() || answer.thought.trim() == message.thought.trim())
            && message.attachments().next().is_none();
        is_same.then(|| answer.ids.clone())
    }
}
