//! The columns of `ask --each`: those of `--column`, or the properties of `--schema`.

use anyhow::{Result, bail, ensure};
use bezel_core::tables::{self, Cell, Column, ColumnKind};
use bezel_engine::{Completion, Engine, Finish};
use serde_json::Value;

/// `NAME`, `NAME:KIND` or `NAME:ONE,OTHER`.
pub fn parse(flag: &str) -> Result<Column> {
    let (name, kind) = flag.rsplit_once(':').unwrap_or((flag, "text"));
    let mut choices = Vec::new();
    let kind = match kind.trim() {
        "text" => ColumnKind::Text,
        "number" => ColumnKind::Number,
        "date" => ColumnKind::Date,
        "yes-no" => ColumnKind::YesNo,
        list if list.contains(',') => {
            choices = list.split(',').map(|choice| choice.trim().to_owned()).collect();
            ColumnKind::Choice
        }
        _ => bail!("after the colon comes text, number, date, yes-no, or choices with commas between them"),
    };
    Ok(Column { name: name.trim().into(), kind, choices })
}

/// A schema that lists no properties has the one column `answer`.
pub struct Properties {
    pub columns: Vec<Column>,
    is_object: bool,
}

impl Properties {
    pub fn of(schema: &Value) -> Self {
        let referred = schema["$ref"].as_str().and_then(|target| schema.pointer(target.strip_prefix('#')?));
        // A cell has its value's type. Only a date must be told from other text.
        let column = |name: &str, schema: &Value| {
            let mut branches = schema["anyOf"].as_array().into_iter().flatten().chain([schema]);
            let is_date = branches.any(|branch| branch["format"] == "date");
            let kind = if is_date { ColumnKind::Date } else { ColumnKind::Text };
            Column { name: name.into(), kind, choices: Vec::new() }
        };
        match referred.unwrap_or(schema)["properties"].as_object() {
            Some(properties) => Self {
                columns: properties.iter().map(|(name, its)| column(name, its)).collect(),
                is_object: true,
            },
            None => Self { columns: vec![column("answer", schema)], is_object: false },
        }
    }

    pub fn cells(&self, file: &str, answer: &Completion, engine: &Engine) -> Result<Vec<Cell>> {
        ensure!(
            answer.finish == Finish::Stop,
            "{file}: the answer is unfinished at the limit of {} tokens",
            answer.tokens.len()
        );
        let value: Value = serde_json::from_str(&answer.text)?;
        let unsure = tables::unsure_properties(answer, engine);
        let cell = |Column { name, .. }: &Column| Cell {
            value: if self.is_object { value[name].clone() } else { value.clone() },
            unsure: self.is_object && unsure.contains(name),
            checked: false,
        };
        Ok(self.columns.iter().map(cell).collect())
    }
}
