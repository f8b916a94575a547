//! A column, and how one of its cells is asked for.
//!
//! Each cell is a short question of its own, answered in bare words. Asked for a whole row as JSON, a small model
//! copies the form from the prompt, and is sure of it whatever the file shows.

use bezel_engine::{Completion, Engine, Finish};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use super::doubt;
use crate::ask::Preset;
use crate::error::{Error, ErrorCode, Result};

/// What the model says in place of a value that the file does not hold.
const UNKNOWN: &str = "unknown";
const MOST_COLUMNS: usize = 30;
const MOST_CHOICES: usize = 100;
const LONGEST_NAME: usize = 200;
const MOST_TOKENS_A_CELL: usize = 256;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Column {
    pub name: String,
    pub kind: ColumnKind,
    /// Of [`ColumnKind::Choice`].
    #[serde(default)]
    pub choices: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ColumnKind {
    Text,
    Number,
    Date,
    YesNo,
    Choice,
}

/// Columns that were saved for another time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub(crate) struct ColumnSet {
    pub name: String,
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Cell {
    /// A date is `YYYY-MM-DD`.
    #[ts(type = "string | number | boolean | null")]
    pub value: Value,
    pub unsure: bool,
    /// The user has corrected or confirmed it.
    pub checked: bool,
}

impl Column {
    /// The whole text of a cell's question. What the cells of a row share comes first, and so is read once.
    pub fn prompt(&self, question: &str) -> String {
        let name = self.name.trim();
        let is_a_question = name.ends_with(['?', '？', '؟']);
        let asked = match self.kind {
            _ if is_a_question => name.to_owned(),
            ColumnKind::YesNo => format!("{name}?"),
            _ => format!("What is the {name}?"),
        };
        let how = match self.kind {
            // After the question, the way out would tip a small model towards no.
            ColumnKind::YesNo => {
                let prompt = format!(
                    "{question}\nWhat cannot be told from this is {UNKNOWN}.\n{asked}\nAnswer yes or no."
                );
                return prompt.trim_start().to_owned();
            }
            ColumnKind::Text => format!("Answer briefly. If it is not given, answer {UNKNOWN}."),
            ColumnKind::Number => {
                format!(
                    "Answer with the number alone, with a point before any decimals. If it is not given, answer {UNKNOWN}."
                )
            }
            ColumnKind::Date => format!("Answer as YYYY-MM-DD. If it is not given, answer {UNKNOWN}."),
            ColumnKind::Choice => {
                format!(
                    "Answer with one of: {}. If it is not shown, answer {UNKNOWN}.",
                    self.choices.join(", ")
                )
            }
        };
        format!("{question}\n{asked}\n{how}").trim_start().to_owned()
    }

    /// `chat` is how the chat is answered otherwise, of which little holds for a cell.
    pub fn preset(&self, chat: &Preset) -> Preset {
        let value = match self.kind {
            ColumnKind::Text => r"[^\s][^\n]*".to_owned(),
            ColumnKind::Number => r"-?[0-9]{1,15}(\.[0-9]{1,10})?".to_owned(),
            ColumnKind::Date => "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])".to_owned(),
            ColumnKind::YesNo => "yes|no".to_owned(),
            ColumnKind::Choice => {
                self.choices.iter().map(|choice| regex::escape(choice.trim())).collect::<Vec<_>>().join("|")
            }
        };
        Preset {
            system_prompt: chat.system_prompt.clone(),
            image_tokens: chat.image_tokens,
            overflow: chat.overflow,
            temperature: Some(0.0),
            max_tokens: Some(MOST_TOKENS_A_CELL),
            logprobs: doubt::RIVALS,
            pattern: Some(format!(r" ?(?i:{value}|{UNKNOWN})\.?")),
            ..Preset::default()
        }
    }

    /// From the answer to [`Column::prompt`].
    pub fn cell(&self, answer: &Completion, engine: &Engine) -> Cell {
        let value = self.value_of(answer.text.trim());
        let is_whole = answer.finish == Finish::Stop && self.accepts(&value);
        Cell { value, unsure: !is_whole || doubt::is_unsure(answer, engine), checked: false }
    }

    pub(super) fn value_of(&self, said: &str) -> Value {
        let bare = said.strip_suffix('.').unwrap_or(said);
        let is =
            |word: &str| [said, bare].iter().any(|said| said.to_lowercase() == word.trim().to_lowercase());
        let choice = self.choices.iter().find(|choice| self.kind == ColumnKind::Choice && is(choice));
        match (self.kind, choice) {
            (_, Some(choice)) => choice.as_str().into(),
            _ if is(UNKNOWN) || said.is_empty() => Value::Null,
            (ColumnKind::YesNo, _) => is("yes").into(),
            (ColumnKind::Number, _) => bare
                .parse::<i64>()
                .map(Value::from)
                .or(bare.parse::<f64>().map(Value::from))
                .unwrap_or_default(),
            // A second point is a sign that the last one belongs to the words, as in "S.p.A.".
            (ColumnKind::Text, _) if bare.contains('.') => said.into(),
            _ => bare.into(),
        }
    }

    pub(crate) fn accepts(&self, value: &Value) -> bool {
        match (self.kind, value) {
            (_, Value::Null)
            | (ColumnKind::Text, Value::String(_))
            | (ColumnKind::Number, Value::Number(_))
            | (ColumnKind::YesNo, Value::Bool(_)) => true,
            (ColumnKind::Date, Value::String(text)) => date_of(text).is_some(),
            (ColumnKind::Choice, Value::String(text)) => self.choices.contains(text),
            _ => false,
        }
    }
}

pub(super) fn date_of(text: &str) -> Option<Date> {
    text.parse::<Date>().ok().filter(|date| date.to_string() == text)
}

/// A row's values by their columns' names.
pub fn as_object(columns: &[Column], cells: &[Cell]) -> Map<String, Value> {
    columns.iter().zip(cells).map(|(column, cell)| (column.name.clone(), cell.value.clone())).collect()
}

pub fn check_columns(columns: &[Column]) -> Result<()> {
    let refuse = |fault: String| Err(Error::new(ErrorCode::Invalid, fault));
    if columns.len() > MOST_COLUMNS {
        return refuse(format!("A table takes at most {MOST_COLUMNS} columns."));
    }
    let is_sound = |words: &String| !words.trim().is_empty() && words.chars().count() <= LONGEST_NAME;
    for (index, Column { name, kind, choices }) in columns.iter().enumerate() {
        if !is_sound(name) {
            return refuse(format!("Column {} needs a name, of up to {LONGEST_NAME} characters.", index + 1));
        }
        if columns[..index].iter().any(|other| other.name == *name) {
            return refuse(format!("Two columns are named {name}."));
        }
        let has_choices = (2..=MOST_CHOICES).contains(&choices.len()) && choices.iter().all(is_sound);
        if *kind == ColumnKind::Choice && !has_choices {
            return refuse(format!("{name} needs 2 to {MOST_CHOICES} choices, with commas between them."));
        }
    }
    Ok(())
}
