//! The table of `ask --each --schema`.

use anyhow::{Result, ensure};
use bezel_core::csv;
use bezel_engine::{Completion, Finish};
use serde_json::Value;

/// Those after `file`. A schema that lists no properties has the one column `answer`.
pub struct Columns(Option<Vec<String>>);

impl Columns {
    pub fn of(schema: &Value) -> Self {
        let referred = schema["$ref"].as_str().and_then(|target| schema.pointer(target.strip_prefix('#')?));
        let properties = referred.unwrap_or(schema)["properties"].as_object();
        Self(properties.map(|properties| properties.keys().cloned().collect()))
    }

    pub fn header(&self) -> String {
        let names = self.0.clone().unwrap_or(vec!["answer".into()]);
        csv::header_of(["file"].into_iter().chain(names.iter().map(String::as_str)))
    }

    pub fn row(&self, file: &str, answer: &Completion) -> Result<String> {
        ensure!(
            answer.finish == Finish::Stop,
            "{file}: the answer is unfinished at the limit of {} tokens",
            answer.tokens.len()
        );
        let (file, answer): (Value, Value) = (file.into(), serde_json::from_str(&answer.text)?);
        let cells = match &self.0 {
            Some(names) => names.iter().map(|name| &answer[name]).collect(),
            None => vec![&answer],
        };
        Ok(csv::line_of([&file].into_iter().chain(cells)))
    }
}
