//! Having the model propose columns, from a question and one file.

use serde::Deserialize;
use serde_json::json;

use super::{Column, ColumnKind, check_columns};
use crate::ask::Preset;

const MOST_PROPOSED: usize = 8;
const MOST_TOKENS: usize = 800;

/// The model's answer.
#[derive(Deserialize)]
pub(crate) struct Proposal {
    columns: Vec<Column>,
}

impl Proposal {
    pub fn prompt(question: &str) -> String {
        format!(
            "This is one of many such files. Each will be a row in a spreadsheet. {question}\n\
             Propose the columns, as JSON. Give each a short name and a kind: text, number, date, yesNo, or choice. \
             For a choice, list the choices."
        )
    }

    pub fn preset() -> Preset {
        let words = json!({ "type": "string", "minLength": 1, "maxLength": 40 });
        let column = json!({
            "type": "object",
            "properties": {
                "name": words,
                "kind": { "enum": ["text", "number", "date", "yesNo", "choice"] },
                "choices": { "type": "array", "items": words, "maxItems": MOST_PROPOSED },
            },
            "required": ["name", "kind"],
        });
        let columns = json!({ "type": "array", "items": column, "minItems": 1, "maxItems": MOST_PROPOSED });
        let schema =
            json!({ "type": "object", "properties": { "columns": columns }, "required": ["columns"] });
        Preset {
            schema: Some(schema),
            temperature: Some(0.0),
            max_tokens: Some(MOST_TOKENS),
            ..Preset::default()
        }
    }

    /// Those that a table can take. A choice with nothing to choose from becomes text.
    pub fn columns(self) -> Vec<Column> {
        let mut columns = Vec::new();
        for mut column in self.columns {
            if column.kind == ColumnKind::Choice && column.choices.len() < 2 {
                column.kind = ColumnKind::Text;
            }
            columns.push(column);
            if check_columns(&columns).is_err() {
                columns.pop();
            }
        }
        columns
    }
}
