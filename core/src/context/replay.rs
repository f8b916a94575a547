//! A stored answer as the messages that the model wrote and read: its rounds of calls and results, then its words.

use bezel_engine::{Cancel, Engine, Message, Partial, ToolCall};

use super::Context;
use crate::chats::{Attached, Part};
use crate::error::Result;

#[derive(Default)]
pub(super) struct Replay {
    /// Each message with calls, followed by their results.
    pub rounds: Vec<Message>,
    /// What follows the last result.
    pub rest: Partial,
    /// The names of the results' files that the model is not given.
    pub skipped: Vec<String>,
}

impl Context {
    /// `files` are the answer's attachments.
    pub(super) fn replay(
        &self,
        engine: &Engine,
        parts: &[Part],
        files: &[Attached],
        cancel: &Cancel,
    ) -> Result<Replay> {
        let is_result = |part: &Part| matches!(part, Part::ToolResult { .. });
        let mut replay = Replay::default();
        for round in parts.chunk_by(|before, after| !is_result(before) || is_result(after)) {
            let (mut calls, mut results) = (Vec::new(), Vec::new());
            // An archive may hold a result that no call is waiting for, which the engine would refuse.
            let mut unanswered = Vec::new();
            for part in round {
                match part {
                    Part::Thought { text } => replay.rest.thought += text,
                    Part::Text { text } => replay.rest.text += text,
                    Part::ToolCall { id, name, arguments, .. } => {
                        calls.push(ToolCall::new(
                            id,
                            name,
                            serde_json::from_str(arguments).unwrap_or_default(),
                        ));
                        unanswered.push(id);
                    }
                    Part::ToolResult { call, text, is_error, files: hashes } => {
                        let Some(position) = unanswered.iter().position(|id| *id == call) else { continue };
                        unanswered.remove(position);
                        let mut text = if *is_error { format!("Error: {text}") } else { text.clone() };
                        let returned =
                            hashes.iter().filter_map(|hash| files.iter().find(|it| it.file.hash == *hash));
                        let opened =
                            self.open_or_name(engine, returned, &mut text, &mut replay.skipped, cancel)?;
                        let mut content = vec![bezel_engine::Part::Text(text)];
                        content.extend(opened.into_iter().map(bezel_engine::Part::Attachment));
                        results.push(Message::tool_result(call, content));
                    }
                    // Passages serve one question, and would crowd out those of the next.
                    Part::Sources { .. } | Part::Notice { .. } | Part::Note { .. } | Part::Checks { .. } => {}
                    Part::Cells { .. } => {}
                }
            }
            if !calls.is_empty() {
                let Partial { thought, text } = std::mem::take(&mut replay.rest);
                replay.rounds.push(Message::assistant(text).with_thought(thought).with_tool_calls(calls));
                replay.rounds.extend(results);
            }
        }
        Ok(replay)
    }
}
