//! A response's tools. Gemma knows only functions, so the other kinds that a caller runs are declared as such.

use std::collections::HashMap;

use bezel_engine::{Tool, ToolCall};
use serde_json::{Map, Value, json};

use crate::api::failure::{Failure, Result};
use crate::api::fields::Fields;
use crate::api::openai;
use crate::ask::Preset;

/// The one parameter of a custom tool, which takes a text.
const INPUT: &str = "input";

/// What the caller knows each tool as, by the name that the model sees.
pub(super) struct Tools(HashMap<String, Known>);

struct Known {
    name: String,
    namespace: Option<String>,
    is_custom: bool,
}

impl Tools {
    pub fn take(body: &mut Fields, preset: &mut Preset) -> Result<Self> {
        let mut declared = Vec::new();
        for mut entry in body.list("tools")? {
            if entry.peek("type") != "namespace" {
                declared.push(declare(entry, None)?);
                continue;
            }
            let namespace: String = entry.require("name")?;
            for member in entry.list("tools")? {
                declared.push(declare(member, Some(&namespace))?);
            }
        }
        let mut namesakes = HashMap::<_, usize>::new();
        for (tool, _) in &declared {
            *namesakes.entry(tool.name.clone()).or_default() += 1;
        }
        let mut tools = HashMap::new();
        for (mut tool, known) in declared {
            if namesakes[&tool.name] > 1 {
                tool.name = qualified(known.namespace.as_deref(), &known.name);
            }
            tools.insert(tool.name.clone(), known);
            preset.tools.push(tool);
        }
        openai::take_tool_choice(body, preset)?;
        Ok(Self(tools))
    }

    /// From an item `function_call` or `custom_tool_call`.
    pub fn read_call(&self, item: &mut Fields, is_custom: bool) -> Result<ToolCall> {
        let name: String = item.require("name")?;
        let in_full = qualified(item.take::<String>("namespace")?.as_deref(), &name);
        let arguments = if is_custom {
            Map::from_iter([(INPUT.into(), item.require::<String>(INPUT)?.into())])
        } else {
            match item.require::<String>("arguments")?.trim() {
                "" => Map::new(),
                json => serde_json::from_str(json)
                    .map_err(|_| Failure::invalid(&item.param("arguments"), "it must hold a JSON object"))?,
            }
        };
        let name = if self.0.contains_key(&in_full) { in_full } else { name };
        Ok(ToolCall::new(item.require::<String>("call_id")?, name, arguments))
    }

    /// The item for a call, less its id and status, and which of its fields has what the model wrote.
    pub fn write_call(&self, call: &ToolCall) -> (Value, &'static str) {
        let known = self.0.get(&call.name);
        let mut item = json!({ "call_id": call.id, "name": known.map_or(&call.name, |known| &known.name) });
        if let Some(namespace) = known.and_then(|known| known.namespace.as_deref()) {
            item["namespace"] = namespace.into();
        }
        let arguments = json!(call.arguments);
        let (kind, field, written) = match known {
            Some(Known { is_custom: true, .. }) => {
                ("custom_tool_call", INPUT, arguments[INPUT].as_str().unwrap_or_default().to_owned())
            }
            _ => ("function_call", "arguments", arguments.to_string()),
        };
        (item["type"], item[field]) = (kind.into(), written.into());
        (item, field)
    }
}

fn declare(mut entry: Fields, namespace: Option<&str>) -> Result<(Tool, Known)> {
    let kind: String = entry.require("type")?;
    let is_custom = match &*kind {
        "function" => false,
        "custom" => true,
        _ => {
            let cause = format_args!("Bezel runs no tool itself, so leave out {kind:?}");
            return Err(Failure::unsupported(entry.place(), cause));
        }
    };
    let name: String = entry.require("name")?;
    let description: String = entry.take("description")?.unwrap_or_default();
    let parameters =
        if is_custom { text_parameter(&entry.value("format")) } else { entry.value("parameters") };
    let mut tool = Tool::new(&name, description, parameters);
    tool.strict = entry.flag("strict")? || is_custom;
    entry.finish()?;
    Ok((tool, Known { name, namespace: namespace.map(Into::into), is_custom }))
}

/// The model is shown a grammar, and not held to it.
fn text_parameter(format: &Value) -> Value {
    let description = match format["definition"].as_str() {
        Some(grammar) => format!("Plain text that follows this grammar:\n{grammar}"),
        None => "Plain text.".into(),
    };
    let input = json!({ "type": "string", "description": description });
    json!({ "type": "object", "properties": { INPUT: input }, "required": [INPUT] })
}

fn qualified(namespace: Option<&str>, name: &str) -> String {
    namespace.map_or_else(|| name.into(), |namespace| format!("{namespace}.{name}"))
}
