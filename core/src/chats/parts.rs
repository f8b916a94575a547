//! What an answer is made of. The page, the database and the archive all hold a part as the same JSON.

use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize};
use ts_rs::TS;

use crate::sources::{Check, Note, Passage};
use crate::tables::{Cell, Column, as_object};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Part {
    Thought {
        text: String,
    },
    Text {
        text: String,
    },
    ToolCall {
        /// Unique within the answer.
        id: String,
        name: String,
        /// `None` for a built-in tool.
        server: Option<String>,
        /// JSON as the model wrote it, which may be cut short.
        arguments: String,
    },
    ToolResult {
        /// The `id` of its call.
        call: String,
        text: String,
        /// The call failed or was refused, and `text` says why.
        #[serde(default)]
        is_error: bool,
        /// The hashes of those of the answer's attachments that the tool returned.
        #[serde(default)]
        files: Vec<String>,
    },
    /// The passages that the model was given. None means that nothing matched.
    Sources {
        sources: Vec<Passage>,
    },
    /// Bezel's own sentence on how the sources were read.
    Notice {
        text: String,
    },
    /// The model's note on a part of a long file, on the way to the sources.
    Note {
        note: Note,
    },
    /// Of the citations and quotations in the text. It comes last.
    Checks {
        checks: Vec<Check>,
    },
    /// Those of a table's row. The text has the same values, for the model and for a search.
    Cells {
        cells: Vec<Cell>,
    },
}

/// An answer's parts, in order. No text or thought is empty or follows one of its own kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub(crate) struct Parts(Vec<Part>);

impl Parts {
    /// A thought and then a text. Either may be empty.
    pub fn from_thought_and_text(thought: &str, text: &str) -> Self {
        let mut parts = Self::default();
        parts.push_thought(thought);
        parts.push_text(text);
        parts
    }

    /// Text or thought joins a last part of its own kind.
    pub fn push(&mut self, part: Part) {
        match (self.0.last_mut(), part) {
            (_, Part::Text { text } | Part::Thought { text }) if text.is_empty() => {}
            (Some(Part::Text { text }), Part::Text { text: more })
            | (Some(Part::Thought { text }), Part::Thought { text: more }) => text.push_str(&more),
            (_, part) => self.0.push(part),
        }
    }

    pub fn push_text(&mut self, text: &str) {
        self.push(Part::Text { text: text.to_owned() });
    }

    pub fn push_thought(&mut self, text: &str) {
        self.push(Part::Thought { text: text.to_owned() });
    }

    /// Takes out the thoughts that follow the last result.
    pub fn drop_last_thought(&mut self) {
        let Some(result) = self.iter().rposition(|part| matches!(part, Part::ToolResult { .. })) else {
            return;
        };
        for part in self.0.split_off(result + 1) {
            if !matches!(part, Part::Thought { .. }) {
                self.push(part);
            }
        }
    }

    /// For an answer that goes on, and is then checked again.
    pub fn drop_checks(&mut self) {
        self.0.retain(|part| !matches!(part, Part::Checks { .. }));
    }

    pub fn cells(&self) -> &[Cell] {
        self.iter()
            .find_map(|part| if let Part::Cells { cells } = part { Some(&cells[..]) } else { None })
            .unwrap_or_default()
    }

    /// Puts these in place of any earlier cells, and of the text.
    pub fn set_cells(&mut self, columns: &[Column], cells: Vec<Cell>) {
        self.drop_words();
        self.push_text(&serde_json::Value::Object(as_object(columns, &cells)).to_string());
        self.push(Part::Cells { cells });
    }

    /// Leaves what led up to the answer.
    pub fn drop_words(&mut self) {
        self.0.retain(|part| !matches!(part, Part::Thought { .. } | Part::Text { .. } | Part::Cells { .. }));
    }

    /// `None` if none were looked for.
    pub fn sources(&self) -> Option<&[Passage]> {
        self.iter()
            .find_map(|part| if let Part::Sources { sources } = part { Some(&sources[..]) } else { None })
    }

    /// Whether the model has yet to be asked for the answer itself.
    pub fn is_before_the_answer(&self) -> bool {
        self.iter().all(|part| matches!(part, Part::Note { .. } | Part::Notice { .. }))
    }

    /// Gives each call that has no result this error as one.
    pub fn fail_open_calls(&mut self, cause: &str) {
        let mut open = Vec::new();
        for part in self.iter() {
            match part {
                Part::ToolCall { id, .. } => open.push(id.clone()),
                Part::ToolResult { call, .. } => open.retain(|id| id != call),
                _ => {}
            }
        }
        for call in open {
            self.push(Part::ToolResult { call, text: cause.into(), is_error: true, files: Vec::new() });
        }
    }

    /// All the text, with nothing between its parts.
    pub fn text(&self) -> String {
        let texts = self.iter().filter_map(|part| match part {
            Part::Text { text } => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    /// All the thought, with nothing between its parts.
    pub fn thought(&self) -> String {
        let thoughts = self.iter().filter_map(|part| match part {
            Part::Thought { text } => Some(text.as_str()),
            _ => None,
        });
        thoughts.collect()
    }

    /// Whether these hold all of `earlier`, and more. Each kind is compared on its own, because an archive of
    /// version 1 does not say where a thought stood in the text.
    pub(super) fn continues(&self, earlier: &Self) -> bool {
        let by_kind = |parts: &Self| {
            let others = parts.iter().filter(|part| {
                !matches!(part, Part::Text { .. } | Part::Thought { .. } | Part::Checks { .. })
            });
            (parts.text(), parts.thought(), others.cloned().collect::<Vec<_>>())
        };
        let (now, then) = (by_kind(self), by_kind(earlier));
        now != then && now.0.starts_with(&then.0) && now.1.starts_with(&then.1) && now.2.starts_with(&then.2)
    }

    /// What a search looks through: the text, the calls and the sources.
    pub(super) fn searchable_text(&self) -> String {
        let mut pieces: Vec<&str> = Vec::new();
        for part in self.iter() {
            match part {
                Part::Thought { .. }
                | Part::Notice { .. }
                | Part::Note { .. }
                | Part::Checks { .. }
                | Part::Cells { .. } => {}
                Part::Text { text } | Part::ToolResult { text, .. } => pieces.push(text),
                Part::ToolCall { name, arguments, .. } => pieces.extend([name.as_str(), arguments]),
                Part::Sources { sources } => {
                    pieces.extend(sources.iter().flat_map(|source| [source.name.as_str(), &source.text]));
                }
            }
        }
        pieces.join(" ")
    }
}

impl Deref for Parts {
    type Target = [Part];

    fn deref(&self) -> &[Part] {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Parts {
    fn deserialize<D: Deserializer<'de>>(list: D) -> Result<Self, D::Error> {
        Vec::deserialize(list).map(Self::from)
    }
}

impl From<Vec<Part>> for Parts {
    fn from(list: Vec<Part>) -> Self {
        let mut parts = Self::default();
        for part in list {
            parts.push(part);
        }
        parts
    }
}
