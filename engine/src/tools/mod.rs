//! Functions that a model may call, and Gemma 4's syntax for them.

mod declaration;
mod parser;
mod reader;
mod syntax;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use serde_json::{Map, Value, json};

pub(crate) use self::declaration::declarations;
pub(crate) use self::reader::CallReader;
pub(crate) use self::syntax::{MAX_DEPTH, Markers, Symbol, is_bare_key, is_bare_key_byte, spell};
use crate::error::{Error, Result};

const LONGEST_NAME: usize = 256;

/// A function that the model may ask to have called. The engine runs none.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Tool {
    /// With no white space, braces or parentheses.
    pub name: String,
    pub description: String,
    /// The JSON Schema of an object, or null for a function that takes nothing.
    pub parameters: Value,
    /// Whether its arguments are made to fit even in a call that is not [forced](ToolChoice).
    pub strict: bool,
}

impl Tool {
    pub fn new(name: impl Into<String>, description: impl Into<String>, parameters: Value) -> Self {
        Self { name: name.into(), description: description.into(), parameters, strict: false }
    }

    /// Its parameters, as a schema that only an object fits.
    pub(crate) fn schema(&self) -> Value {
        let mut schema = match &self.parameters {
            Value::Object(keywords) if !keywords.is_empty() => self.parameters.clone(),
            _ => json!({ "properties": {} }),
        };
        schema["type"] = "object".into();
        schema
    }

    pub(crate) fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::Tools(format!("the tool {:.LONGEST_NAME$}: {cause}", self.name))
    }

    fn check(&self) -> Result<()> {
        let is_unfit = |c: char| c.is_whitespace() || c.is_control() || "{}()".contains(c);
        if !(1..=LONGEST_NAME).contains(&self.name.len()) || self.name.contains(is_unfit) {
            let cause = format!("a name has 1 to {LONGEST_NAME} bytes, and no spaces, braces or parentheses");
            return Err(self.error(cause));
        }
        let is_schema = self.parameters.is_object() || self.parameters.is_null();
        if !is_schema || self.parameters["type"].as_str().is_some_and(|stated| stated != "object") {
            return Err(self.error("its parameters must be the schema of an object"));
        }
        Ok(())
    }
}

/// Whether the model must call a tool. The arguments of a call that is forced always fit their schema.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice {
    /// The model decides. One with no syntax for calls makes none.
    #[default]
    Auto,
    /// It is told of the tools, and calls none.
    None,
    /// It calls at least one, and writes no text.
    Required,
    /// It calls this one, once.
    Named(String),
}

impl ToolChoice {
    pub(crate) fn is_forced(&self) -> bool {
        matches!(self, Self::Required | Self::Named(_))
    }

    /// Those of `tools` that may be called, or what is wrong with them.
    pub(crate) fn callable<'a>(&self, tools: &'a [Tool]) -> Result<Vec<&'a Tool>> {
        let mut names = HashSet::new();
        for tool in tools {
            tool.check()?;
            if !names.insert(&tool.name) {
                return Err(tool.error("it is declared twice"));
            }
        }
        match self {
            Self::None => Ok(Vec::new()),
            Self::Required if tools.is_empty() => {
                Err(Error::Tools("a call is required, but no tool is declared".into()))
            }
            Self::Auto | Self::Required => Ok(tools.iter().collect()),
            Self::Named(name) => match tools.iter().find(|tool| tool.name == *name) {
                Some(tool) => Ok(vec![tool]),
                None => Err(Error::Tools(format!("the chosen tool {name:.LONGEST_NAME$} is not declared"))),
            },
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ToolCall {
    /// Pairs it with its [result](crate::Message::tool_result). The model never sees it.
    pub id: String,
    pub name: String,
    pub arguments: Map<String, Value>,
}

impl ToolCall {
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: Map<String, Value>) -> Self {
        Self { id: id.into(), name: name.into(), arguments }
    }
}

/// A call that could not be read, or that names no tool. Nothing should be run for it. To let the model try again,
/// send it back as a call with no arguments, and `cause` as its result.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MalformedCall {
    pub id: String,
    /// As far as it can be told.
    pub name: String,
    /// What the model wrote, with `"` for the token that delimits its strings.
    pub text: String,
    pub cause: String,
}
