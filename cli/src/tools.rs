//! The flags of `ask` that give an answer a schema or tools.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use bezel_core::ask::{OpenAiTool, Preset};
use bezel_engine::{Error, ToolCall, ToolChoice};
use clap::Args;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::conversation::read_text;

#[derive(Args)]
#[command(next_help_heading = "Schemas and tools")]
pub struct Structure {
    /// Answer in JSON that fits this JSON Schema; with --each, a column for each of its properties
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// A JSON array of functions as OpenAI declares them; calls are printed, not run
    #[arg(long, value_name = "FILE", conflicts_with = "each")]
    tools: Option<PathBuf>,
    /// auto, none, required, or the name of the tool to call
    #[arg(long, value_name = "CHOICE", default_value = "auto")]
    tool_choice: String,
    /// Show the model the thoughts before its calls even after the user has spoken again
    #[arg(long)]
    keep_thoughts: bool,
}

impl Structure {
    pub fn add_to(&self, preset: &mut Preset) -> Result<()> {
        preset.schema = self.schema.as_deref().map(read_json).transpose()?;
        let tools: Option<Vec<OpenAiTool>> = self.tools.as_deref().map(read_json).transpose()?;
        preset.tools = tools.into_iter().flatten().map(|OpenAiTool(tool)| tool).collect();
        preset.tool_choice = match self.tool_choice.as_str() {
            "auto" => ToolChoice::Auto,
            "none" => ToolChoice::None,
            "required" => ToolChoice::Required,
            name => ToolChoice::Named(name.into()),
        };
        preset.keep_thoughts = self.keep_thoughts;
        Ok(())
    }

    /// Adds the name of the file, to an error that is about one of them.
    pub fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        let file = match error.downcast_ref() {
            Some(Error::Schema(_)) => &self.schema,
            Some(Error::Tools(_)) => &self.tools,
            _ => &None,
        };
        match file {
            Some(file) => anyhow!("{}: {error}", file.display()),
            None => error,
        }
    }
}

pub fn call_json(call: &ToolCall) -> Value {
    json!({ "id": call.id, "name": call.name, "arguments": call.arguments })
}

fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let read = || Ok(serde_json::from_str(&read_text(File::open(file)?)?)?);
    read().map_err(|error: anyhow::Error| anyhow!("{}: {error}", file.display()))
}
