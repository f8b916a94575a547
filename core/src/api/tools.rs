//! A request's `tool_choice` and `response_format`.

use bezel_engine::ToolChoice;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Choice(pub ToolChoice);

impl TryFrom<Value> for Choice {
    type Error = &'static str;

    fn try_from(choice: Value) -> Result<Self, Self::Error> {
        Ok(Self(match (choice.as_str(), choice["function"]["name"].as_str()) {
            (Some("auto"), _) => ToolChoice::Auto,
            (Some("none"), _) => ToolChoice::None,
            (Some("required"), _) => ToolChoice::Required,
            (_, Some(name)) => ToolChoice::Named(name.into()),
            _ => {
                return Err(r#"give auto, none, required, or {"type": "function", "function": {"name": …}}"#);
            }
        }))
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", expecting = "a format with a type")]
pub(super) enum ResponseFormat {
    Text,
    /// llama.cpp's clients give it a schema.
    JsonObject {
        schema: Option<Value>,
    },
    JsonSchema {
        json_schema: NamedSchema,
    },
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a schema")]
pub(super) struct NamedSchema {
    schema: Value,
}

impl ResponseFormat {
    pub fn schema(self) -> Option<Value> {
        match self {
            Self::Text => None,
            Self::JsonObject { schema } => Some(schema.unwrap_or(json!({ "type": "object" }))),
            Self::JsonSchema { json_schema } => Some(json_schema.schema),
        }
    }
}
