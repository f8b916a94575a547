//! A checkpoint's chat template, rendered as transformers sets up Jinja2 to render it.

use std::path::PathBuf;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, Value};
use minijinja::{AutoEscape, Environment, ErrorKind};
use serde_json::json;

use super::vocabulary::THOUGHT_MARKERS;
use crate::checkpoint::TemplateSource;
use crate::error::{Error, Result};

const NAME: &str = "chat template";

/// Ends a template that loops for ever.
const MAX_INSTRUCTIONS: u64 = 2_000_000_000;

pub(super) struct Template {
    file: PathBuf,
    environment: Environment<'static>,
}

impl Template {
    pub fn new(TemplateSource { file, text }: &TemplateSource) -> Result<Self> {
        let compile = || {
            let mut environment = Environment::new();
            environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
            environment.set_auto_escape_callback(|_| AutoEscape::None);
            environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
            environment.set_fuel(Some(MAX_INSTRUCTIONS));
            environment.add_filter("trim", trim);
            environment.add_function("raise_exception", raise_exception);
            environment.add_template_owned(NAME, text.clone())?;
            Ok(environment)
        };
        let environment = compile().map_err(|error: minijinja::Error| Error::checkpoint(file, error))?;
        Ok(Self { file: file.clone(), environment })
    }

    pub fn render(&self, variables: &serde_json::Value) -> Result<String> {
        let template = self.environment.get_template(NAME);
        template.and_then(|template| template.render(Serde(variables))).map_err(|error| self.error(error))
    }

    /// Whether it reads a message of this role as a list of parts. One that expects a string prints the list's syntax,
    /// as Google's of April 2026 does for a system message.
    pub fn reads_parts(&self, role: &str, variables: &serde_json::Value) -> bool {
        const UNREAD: &str = "a key that no template reads";
        let in_parts =
            json!({ "role": role, "content": [{ "type": "text", "text": "Hello", UNREAD: true }] });
        let question = json!({ "role": "user", "content": "Hello" });
        let mut variables = variables.clone();
        variables["messages"] = match role {
            "system" => json!([in_parts, question]),
            "user" => json!([in_parts]),
            _ => json!([question, in_parts, question]),
        };
        self.render(&variables).is_ok_and(|prompt| !prompt.contains(UNREAD))
    }

    /// Whether, with thinking off, it starts an answer with an empty thought, as those of the larger sizes do.
    pub fn opens_with_empty_thought(&self, variables: &serde_json::Value) -> bool {
        let mut variables = variables.clone();
        variables["messages"] = json!([{ "role": "user", "content": "Hello" }]);
        variables["add_generation_prompt"] = true.into();
        variables["enable_thinking"] = false.into();
        self.render(&variables).is_ok_and(|prompt| prompt.ends_with(THOUGHT_MARKERS[1]))
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::checkpoint(&self.file, cause)
    }
}

/// Python also counts the four information separators as white space.
pub(super) fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

fn trim(value: &Value, characters: Option<&str>) -> String {
    value
        .to_string()
        .trim_matches(|c| characters.map_or_else(|| is_space(c), |set| set.contains(c)))
        .to_owned()
}

fn raise_exception(message: String) -> Result<Value, minijinja::Error> {
    Err(minijinja::Error::new(ErrorKind::InvalidOperation, message))
}
