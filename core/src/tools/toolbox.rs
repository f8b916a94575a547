//! The tools that the model is told of in one chat, under names that it can write and tell apart.

use bezel_engine::Tool;
use serde_json::Value;

use super::calculator;

const LONGEST_NAME: usize = 100;

/// What a declared name stands for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Target {
    Calculator,
    Mcp { server_id: String, server: String, tool: String },
}

impl Target {
    pub fn server(&self) -> Option<&str> {
        match self {
            Self::Calculator => None,
            Self::Mcp { server, .. } => Some(server),
        }
    }
}

#[derive(Default)]
pub(crate) struct Toolbox {
    tools: Vec<(Tool, Target)>,
    /// Some server has yet to say what its tools are.
    pub is_starting: bool,
}

impl Toolbox {
    pub fn declarations(&self) -> Vec<Tool> {
        self.tools.iter().map(|(tool, _)| tool.clone()).collect()
    }

    pub fn target(&self, name: &str) -> Option<&Target> {
        self.tools.iter().find(|(tool, _)| tool.name == name).map(|(_, target)| target)
    }

    pub(super) fn add_calculator(&mut self) {
        self.tools.push((calculator::declaration(), Target::Calculator));
    }

    /// A tool has its own name, unless an earlier one has that. Then its server's name comes first.
    pub(super) fn add(&mut self, server_id: &str, server: &str, listed: &rmcp::model::Tool) {
        let prefixed = writable(&format!("{server}_{}", listed.name));
        let numbered = (2..).map(|number| format!("{prefixed}_{number}"));
        let mut names = [writable(&listed.name), prefixed.clone()].into_iter().chain(numbered);
        let name = names.find(|name| !name.is_empty() && self.target(name).is_none()).unwrap_or_default();

        let mut parameters = (*listed.input_schema).clone();
        parameters.insert("type".into(), "object".into());
        let tool =
            Tool::new(name, listed.description.as_deref().unwrap_or_default(), Value::Object(parameters));
        let target =
            Target::Mcp { server_id: server_id.into(), server: server.into(), tool: listed.name.to_string() };
        self.tools.push((tool, target));
    }
}

/// In the characters that MCP allows a name, which the engine takes too.
fn writable(name: &str) -> String {
    let is_fit = |character: char| character.is_ascii_alphanumeric() || "_-.".contains(character);
    name.chars().take(LONGEST_NAME).map(|character| if is_fit(character) { character } else { '_' }).collect()
}

#[test]
fn names_are_prefixed_only_where_they_clash() {
    let mut toolbox = Toolbox::default();
    toolbox.add_calculator();
    for (server, tool) in
        [("a", "echo"), ("b c", "echo"), ("b_c", "echo"), ("a", "calculate"), ("a", "f{x} "), ("a", "")]
    {
        toolbox.add("id", server, &rmcp::model::Tool::new(tool, "", serde_json::Map::new()));
    }
    let names: Vec<_> = toolbox.declarations().into_iter().map(|tool| tool.name).collect();
    assert_eq!(names, ["calculate", "echo", "b_c_echo", "b_c_echo_2", "a_calculate", "f_x__", "a_"]);
    assert_eq!(toolbox.target("b_c_echo").unwrap().server(), Some("b c"));
}
