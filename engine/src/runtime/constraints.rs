//! Makes the constraint that a request's schema and tools ask for.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;

use crate::constraint::{Calls, Constraint, Grammars, Text, Thinking};
use crate::error::Result;
use crate::prompt::Vocabulary;
use crate::{Request, Tool};

pub(super) struct Constraints {
    vocabulary: Arc<Vocabulary>,
    vocabulary_size: usize,
    stops: Vec<u32>,
    /// Made on first use, since a real vocabulary's takes time and memory.
    grammars: Mutex<Option<Arc<Grammars>>>,
}

impl Constraints {
    pub fn new(vocabulary: Arc<Vocabulary>, vocabulary_size: usize, stops: &[u32]) -> Self {
        Self { vocabulary, vocabulary_size, stops: stops.to_vec(), grammars: Mutex::default() }
    }

    /// `None` if the answer is free. `prompt` is without any part of the answer.
    pub fn of(&self, request: &Request, prompt: &[u32]) -> Result<Option<Constraint>> {
        let tools = request.tool_choice.callable(&request.tools)?;
        let is_forced = request.tool_choice.is_forced();
        let markers = self.vocabulary.tool_markers().filter(|_| !tools.is_empty());
        let holds_calls = is_forced || markers.is_some() && tools.iter().any(|tool| tool.strict);
        if request.schema.is_none() && request.pattern.is_none() && !holds_calls {
            return Ok(None);
        }
        let grammars = self.grammars()?;
        let as_enforced = |tool: &Tool| match is_forced || tool.strict {
            true => tool.clone(),
            false => Tool::new(&tool.name, "", json!({ "type": "object" })),
        };
        let tools: Vec<_> = tools.into_iter().map(as_enforced).collect();
        let text = match (&request.schema, &request.pattern) {
            _ if is_forced && markers.is_none() => Text::Matching(grammars.call_in_json(&tools)?.into()),
            _ if is_forced => Text::None,
            (Some(schema), _) => Text::Matching(grammars.json(schema)?.into()),
            (None, Some(pattern)) => Text::Matching(grammars.pattern(pattern)?.into()),
            (None, None) => Text::Any,
        };
        let calls = match markers {
            Some(markers) => {
                let matcher = holds_calls.then(|| grammars.call(&tools, markers.quote)).transpose()?;
                Some(Calls { markers: markers.call, matcher })
            }
            None => None,
        };
        let thinking = match self.vocabulary.thought_markers() {
            Some(markers) if self.vocabulary.ends_in_thought(prompt) => Thinking::Begun(markers),
            Some(markers) if request.thinks() => Thinking::Allowed(markers),
            _ => Thinking::Off,
        };
        Ok(Some(Constraint::new(text, calls, thinking, &self.stops, self.vocabulary_size)))
    }

    fn grammars(&self) -> Result<Arc<Grammars>> {
        let mut grammars = self.grammars.lock();
        if let Some(grammars) = &*grammars {
            return Ok(grammars.clone());
        }
        let made = Grammars::new(self.vocabulary.token_bytes(self.vocabulary_size))?;
        Ok(grammars.insert(made.into()).clone())
    }
}
