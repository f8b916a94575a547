//! The fields of a request for a message.

use bezel_engine::{Request, Tool, ToolChoice};
use serde_json::Value;

use super::blocks;
use crate::api::failure::{Failure, Result};
use crate::api::fields::Fields;
use crate::api::question::{Asker, take_preset};
use crate::ask::Preset;

pub(super) fn read(mut body: Fields, asker: &mut Asker) -> Result<Request> {
    let turns = asker.reader.turns(&mut body, "messages")?;
    let system = blocks::take_system(&mut body, &mut asker.reader)?;
    let mut preset = take_preset(&mut body)?;
    preset.tools = body.list("tools")?.into_iter().map(tool).collect::<Result<_>>()?;
    take_tool_choice(&mut body, &mut preset)?;
    take_thinking(&mut body, &mut preset, asker)?;
    let mut output = body.object("output_config")?;
    // The second is the beta's.
    preset.schema = take_schema(&mut output, "format")?.or(take_schema(&mut body, "output_format")?);
    output.finish()?;
    asker.request(body, &preset, |reader| blocks::read(system, turns, reader))
}

fn tool(mut entry: Fields) -> Result<Tool> {
    if let Some(kind) = entry.take::<String>("type")?.filter(|kind| kind != "custom") {
        let cause = format_args!("Bezel knows only tools that have an input_schema, so leave out {kind:?}");
        return Err(Failure::unsupported(entry.place(), cause));
    }
    let name: String = entry.require("name")?;
    let description: String = entry.take("description")?.unwrap_or_default();
    let mut tool = Tool::new(name, description, entry.require("input_schema")?);
    tool.strict = entry.flag("strict")?;
    entry.finish().map(|()| tool)
}

fn take_tool_choice(body: &mut Fields, preset: &mut Preset) -> Result<()> {
    let mut choice = body.object("tool_choice")?;
    preset.tool_choice = match choice.take::<String>("type")?.as_deref() {
        Some("auto") | None => ToolChoice::Auto,
        Some("none") => ToolChoice::None,
        Some("any") => ToolChoice::Required,
        Some("tool") => ToolChoice::Named(choice.require("name")?),
        Some(other) => return Err(choice.wrong_type(other, "auto, none, any or tool")),
    };
    preset.single_tool_call = choice.flag("disable_parallel_tool_use")?;
    choice.finish()
}

fn take_thinking(body: &mut Fields, preset: &mut Preset, asker: &Asker) -> Result<()> {
    let mut thinking = body.object("thinking")?;
    let wish = match thinking.take::<String>("type")?.as_deref() {
        None => None,
        Some("disabled") => Some(false),
        Some("enabled") => Some(true),
        // These leave it to the model.
        Some("adaptive" | "between_tools") => Some(asker.model.thinks),
        Some(other) => return Err(thinking.wrong_type(other, "enabled, adaptive or disabled")),
    };
    thinking.finish()?;
    asker.think(preset, wish, "thinking")
}

fn take_schema(owner: &mut Fields, name: &str) -> Result<Option<Value>> {
    if owner.peek(name).is_null() {
        return Ok(None);
    }
    let mut format = owner.object(name)?;
    match &*format.require::<String>("type")? {
        "json_schema" => format.require("schema").map(Some),
        other => Err(format.wrong_type(other, "json_schema")),
    }
}
