//! Turns all that a model wrote for one call into a [`ToolCall`].

use serde::Deserialize;
use serde_json::{Map, Value};

use super::parser::{arguments, text_of};
use super::{MalformedCall, Symbol, Tool, ToolCall};
use crate::schema::Shape;

pub(crate) struct CallReader {
    tools: Vec<Tool>,
    /// For a model with no syntax of its own.
    pub reads_json: bool,
}

#[derive(Deserialize)]
struct JsonCall {
    name: String,
    arguments: Map<String, Value>,
}

impl CallReader {
    pub fn new(tools: Vec<Tool>, reads_json: bool) -> Self {
        Self { tools, reads_json }
    }

    pub fn read(&self, symbols: &[Symbol]) -> Result<ToolCall, MalformedCall> {
        let id = format!("call_{}", hex::encode(rand::random::<[u8; 12]>()));
        let (name, arguments) =
            if self.reads_json { from_json(symbols) } else { self.name_and_arguments(symbols) };
        match arguments {
            Ok(arguments) => Ok(ToolCall { id, name, arguments }),
            Err(cause) => {
                let cause = format!("the call cannot be read: {cause}");
                Err(MalformedCall { id, name, text: text_of(symbols), cause })
            }
        }
    }

    fn name_and_arguments(&self, symbols: &[Symbol]) -> (String, Result<Map<String, Value>, String>) {
        let start = symbols.iter().position(|symbol| matches!(symbol, Symbol::Char('{' | '(')));
        let (header, rest) = symbols.split_at(start.unwrap_or(symbols.len()));
        let header = text_of(header);
        let header = header.trim();
        let name = header.strip_prefix("call:").or(header.strip_prefix(':')).unwrap_or(header).trim();
        let arguments = match self.tools.iter().find(|tool| tool.name == name) {
            Some(tool) => arguments(rest, &Shape::of(&tool.parameters)),
            None => Err("it names no tool that is declared".into()),
        };
        (name.to_owned(), arguments)
    }
}

fn from_json(symbols: &[Symbol]) -> (String, Result<Map<String, Value>, String>) {
    match serde_json::from_str(&text_of(symbols)) {
        Ok(JsonCall { name, arguments }) => (name, Ok(arguments)),
        Err(error) => (String::new(), Err(error.to_string())),
    }
}
