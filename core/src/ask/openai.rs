//! Tools and calls in OpenAI's form, which the API and the CLI's files share.

use bezel_engine::{Tool, ToolCall};
use serde::Deserialize;
use serde_json::{Map, Value};

/// Deserialises `{"type": "function", "function": {…}}`, or the function alone.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct OpenAiTool(pub Tool);

/// Deserialises an entry of `tool_calls`, whose arguments are an object or one in a string.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Call")]
pub struct OpenAiCall(pub ToolCall);

#[derive(Deserialize)]
#[serde(expecting = "a function with a name")]
struct Function {
    name: String,
    description: Option<String>,
    #[serde(default)]
    parameters: Value,
    strict: Option<bool>,
}

#[derive(Deserialize)]
#[serde(expecting = "a call with a function")]
struct Call {
    id: Option<String>,
    function: Called,
}

#[derive(Deserialize)]
#[serde(expecting = "a name and arguments")]
struct Called {
    name: String,
    #[serde(default)]
    arguments: Value,
}

impl TryFrom<Map<String, Value>> for OpenAiTool {
    type Error = String;

    fn try_from(mut entry: Map<String, Value>) -> Result<Self, String> {
        if let Some(kind) = entry.get("type").filter(|&kind| kind != "function") {
            return Err(format!("a tool must be a function, not {kind}"));
        }
        let function = entry.remove("function").unwrap_or(entry.into());
        if function.get("input_schema").is_some() || function.get("inputSchema").is_some() {
            return Err("a function's schema is called `parameters`".into());
        }
        let Function { name, description, parameters, strict } =
            serde_json::from_value(function).map_err(|error| error.to_string())?;
        let mut tool = Tool::new(name, description.unwrap_or_default(), parameters);
        tool.strict = strict == Some(true);
        Ok(Self(tool))
    }
}

impl TryFrom<Call> for OpenAiCall {
    type Error = String;

    fn try_from(Call { id, function: Called { name, arguments } }: Call) -> Result<Self, String> {
        let arguments: serde_json::Result<Option<_>> = match arguments {
            Value::String(json) if json.trim().is_empty() => Ok(None),
            Value::String(json) => serde_json::from_str(&json),
            other => serde_json::from_value(other),
        };
        let arguments = arguments.map_err(|_| format!("the arguments of {name} are not a JSON object"))?;
        Ok(Self(ToolCall::new(id.unwrap_or_default(), name, arguments.unwrap_or_default())))
    }
}
