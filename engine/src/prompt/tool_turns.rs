//! A conversation with tools, laid out as Google's template of July 2026 does. Each earlier one, which many
//! checkpoints still carry, gets some part of it wrong.

use std::mem;

use serde_json::Map;

use super::rounds::{NO_RESULT, Round, rounds};
use super::template::is_space;
use super::vocabulary::THOUGHT_MARKERS;
use super::{Prompt, PromptBuilder, THOUGHT_LABEL};
use crate::error::{Error, Result};
use crate::request::Content;
use crate::tools::{Markers, Symbol, declarations, spell};
use crate::{Attachment, Message, Part, Request, Role, ToolCall};

pub(super) fn lay_out(builder: &PromptBuilder, markers: Markers, request: &Request) -> Result<Prompt> {
    let mut writer = Writer { builder, markers, request, prompt: Prompt::default(), text: String::new() };
    let rounds = rounds(&request.messages)?;
    let has_system = rounds.first().is_some_and(|first| first.message.role == Role::System);
    let (system, rounds) = rounds.split_at(has_system.into());
    writer.system_turn(system.first().map(|round| round.message))?;

    let last_question = rounds.iter().rposition(|round| round.message.role == Role::User);
    let is_answer = |at: usize| rounds.get(at).is_some_and(|round| round.message.role == Role::Assistant);
    let is_after_result = rounds.last().is_some_and(|last| !last.results.is_empty());
    for (at, round) in rounds.iter().enumerate() {
        // Answers, calls and results are all one turn of the model's.
        if !(is_answer(at) && at > 0 && is_answer(at - 1)) {
            writer.open_turn(round.message.role)?;
        }
        writer.round(round, Some(at) > last_question)?;
        let goes_on = is_answer(at) && is_answer(at + 1) || is_after_result && at + 1 == rounds.len();
        if !goes_on {
            writer.close_turn()?;
        }
    }
    writer.ask_for_answer(is_after_result)?;
    Ok(writer.prompt)
}

/// Control tokens are given by id, so no text can become one.
struct Writer<'a> {
    builder: &'a PromptBuilder,
    markers: Markers,
    request: &'a Request,
    prompt: Prompt,
    /// All since the last control token, which is tokenised as one.
    text: String,
}

impl Writer<'_> {
    fn ids(&mut self, ids: &[u32]) -> Result<()> {
        if !self.text.is_empty() {
            self.prompt.ids.extend(self.builder.vocabulary.encode(&mem::take(&mut self.text))?);
        }
        self.prompt.ids.extend(ids);
        Ok(())
    }

    fn attachment(&mut self, attachment: &Attachment) -> Result<()> {
        self.ids(&[])?;
        self.builder.placeholder(attachment)?;
        self.builder.add_blocks(attachment, self.request, &mut self.prompt)
    }

    fn between(&mut self, [open, close]: [u32; 2], symbols: &[Symbol]) -> Result<()> {
        self.ids(&[open])?;
        for symbol in symbols {
            match symbol {
                Symbol::Char(character) => self.text.push(*character),
                Symbol::Quote => self.ids(&[self.markers.quote])?,
            }
        }
        self.ids(&[close])
    }

    fn open_turn(&mut self, role: Role) -> Result<()> {
        self.ids(&[self.markers.turn[0]])?;
        self.text += match role {
            Role::System => "system\n",
            Role::User => "user\n",
            Role::Assistant | Role::Tool => "model\n",
        };
        Ok(())
    }

    fn close_turn(&mut self) -> Result<()> {
        self.ids(&[self.markers.turn[1]])?;
        self.text += "\n";
        Ok(())
    }

    fn open_thought(&mut self) -> Result<()> {
        self.ids(&[self.markers.thought[0]])?;
        self.text += THOUGHT_LABEL;
        Ok(())
    }

    fn system_turn(&mut self, system: Option<&Message>) -> Result<()> {
        self.ids(&[self.markers.start])?;
        if system.is_none() && !self.request.thinks() && self.request.tools.is_empty() {
            return Ok(());
        }
        self.open_turn(Role::System)?;
        if self.request.thinks() {
            self.ids(&[self.markers.think])?;
            self.text += "\n";
        }
        if let Some(system) = system {
            self.content(system, if system.parts().is_empty() { "" } else { " " })?;
        }
        for declaration in declarations(&self.request.tools)? {
            self.between(self.markers.declaration, &declaration)?;
        }
        self.close_turn()
    }

    /// `gap` follows each of its texts.
    fn content(&mut self, message: &Message, gap: &str) -> Result<()> {
        let spoken = |text: &str| match message.role {
            Role::Assistant => without_thoughts(text).trim_matches(is_space).to_owned() + gap,
            _ => text.trim_matches(is_space).to_owned() + gap,
        };
        if let Content::Text(text) = &message.content {
            self.text += &spoken(text);
        }
        for part in message.parts() {
            match part {
                Part::Text(text) => self.text += &spoken(text),
                Part::Attachment(file) if message.role == Role::System => {
                    return Err(Error::Unsupported(format!(
                        "{}: a system message takes no attachment",
                        file.name()
                    )));
                }
                Part::Attachment(file) => self.attachment(file)?,
            }
        }
        Ok(())
    }

    /// It `is_current` if the user has not spoken since.
    fn round(&mut self, Round { message, results }: &Round, is_current: bool) -> Result<()> {
        let shows_thought = is_current || self.request.keep_thoughts && !results.is_empty();
        if shows_thought && let Some(ids) = self.builder.spelt_answers.ids_of(message) {
            self.ids(&ids)?;
        } else {
            if shows_thought && !message.thought.is_empty() {
                self.open_thought()?;
                self.text += &format!("{}\n", message.thought);
                self.ids(&[self.markers.thought[1]])?;
            }
            // The template puts the text after the results, which ends the turn before the model has answered.
            self.content(message, "")?;
            for call in &message.tool_calls {
                self.between(self.markers.call, &spell("call", &call.name, &call.arguments))?;
            }
        }
        results.iter().try_for_each(|&(call, result)| self.result(call, result))
    }

    fn result(&mut self, call: &ToolCall, result: Option<&Message>) -> Result<()> {
        let as_value = |text: String| Map::from_iter([("value".into(), text.into())]);
        let fields = match result {
            Some(Message { content: Content::Fields(fields), .. }) => fields,
            Some(result) => &as_value(result.texts().collect()),
            None => &as_value(NO_RESULT.into()),
        };
        self.between(self.markers.result, &spell("response", &call.name, fields))?;
        result.into_iter().flat_map(Message::attachments).try_for_each(|file| self.attachment(file))
    }

    fn ask_for_answer(&mut self, is_after_result: bool) -> Result<()> {
        if !is_after_result {
            self.open_turn(Role::Assistant)?;
        }
        self.ids(&[])?;
        let start = self.prompt.ids.len();
        let is_resumed =
            self.request.resume.as_ref().is_some_and(|it| !it.thought.is_empty() || !it.text.is_empty());
        if is_after_result && self.request.think && !is_resumed {
            self.open_thought()?;
        } else if !is_after_result && !self.request.thinks() && self.builder.opens_with_empty_thought {
            self.open_thought()?;
            self.ids(&[self.markers.thought[1]])?;
        }
        self.ids(&[])?;
        self.prompt.opening = self.prompt.ids.len() - start;
        Ok(())
    }
}

fn without_thoughts(answer: &str) -> String {
    let [open, close] = THOUGHT_MARKERS;
    answer.split(close).filter_map(|stretch| stretch.split(open).next()).collect()
}
