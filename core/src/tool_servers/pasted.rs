//! The JSON that a server's README gives for other apps.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Secrets, ServerForm, Transport, invalid};
use crate::error::Result;

const MOST_BYTES: usize = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object with a command or a url")]
struct Entry {
    #[serde(rename = "type")]
    kind: String,
    command: Option<String>,
    args: Vec<String>,
    cwd: Option<String>,
    env: Map<String, Value>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    headers: Map<String, Value>,
}

/// Takes `mcpServers`, VS Code's `servers`, or just their entries, with or without the outer braces.
pub(crate) fn read_pasted(text: &str) -> Result<Vec<ServerForm>> {
    if text.len() > MOST_BYTES {
        return Err(invalid("That text is over 1 MB, and too long to be a list of servers."));
    }
    let text = text.trim().trim_end_matches(',');
    let braced = if text.starts_with('"') { &format!("{{{text}}}") } else { text };
    let json: Value =
        serde_json::from_str(braced).map_err(|cause| invalid(format!("That is not valid JSON: {cause}.")))?;
    let list = ["/mcpServers", "/servers", "/mcp/servers"].into_iter().find_map(|path| json.pointer(path));
    let entries = list.unwrap_or(&json).as_object();
    let entries = entries.filter(|entries| !entries.is_empty() && entries.values().all(Value::is_object));
    let entries = entries.ok_or_else(|| {
        invalid(r#"That names no server. It should look like {"mcpServers": {"name": {"command": …}}}."#)
    })?;
    entries.iter().map(|(name, entry)| read_entry(name, entry)).collect()
}

fn read_entry(name: &str, entry: &Value) -> Result<ServerForm> {
    let entry: Entry =
        serde_path_to_error::deserialize(entry).map_err(|cause| invalid(format!("In “{name}”, {cause}.")))?;
    let (transport, secrets) = match (entry.command, entry.url) {
        (Some(command), None) => (Transport::Stdio { command, args: entry.args, cwd: entry.cwd }, entry.env),
        (None, Some(_)) if entry.kind == "sse" => {
            return Err(invalid(format!(
                "“{name}” uses MCP’s old SSE transport. Give its Streamable HTTP address, which often ends in /mcp."
            )));
        }
        (None, Some(url)) => (Transport::Http { url }, entry.headers),
        _ => return Err(invalid(format!("“{name}” needs either a command or a url."))),
    };
    let as_text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let secrets: Secrets = secrets.into_iter().map(|(key, value)| (key, as_text(value))).collect();
    let form = ServerForm { name: name.to_owned(), transport, secrets };
    form.validate()?;
    Ok(form)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_forms_that_readmes_give_are_read() {
        let entry =
            r#""files": {"command": "npx", "args": ["-y", "a b"], "env": {"PORT": 1}, "disabled": false}"#;
        for text in [
            format!(r#"{{"mcpServers": {{{entry}}}}}"#),
            format!(r#""mcpServers": {{{entry}}}"#),
            format!(r#"{{"inputs": [], "servers": {{{entry}}}}}"#),
            format!("{{{entry}}}"),
            format!(" {entry},\n"),
        ] {
            let [form] = &read_pasted(&text).unwrap()[..] else { panic!("{text}") };
            let args = vec!["-y".into(), "a b".into()];
            assert_eq!(form.transport, Transport::Stdio { command: "npx".into(), args, cwd: None });
            assert_eq!((form.name.as_str(), form.secrets["PORT"].as_str()), ("files", "1"));
        }
    }

    #[test]
    fn a_refusal_names_the_cause_and_no_secret() {
        for (text, cause) in [
            ("{", "not valid JSON"),
            ("[]", "names no server"),
            (r#"{"command": "npx"}"#, "names no server"),
            (r#"{"a": {}}"#, "either a command or a url"),
            (r#"{"a": {"command": " "}}"#, "needs a command"),
            (r#"{"a": {"command": "x", "args": [1]}}"#, "args[0]"),
            (r#"{"a": {"url": "file:///hunter2"}}"#, "http or https"),
            (r#"{"a": {"url": "https://me:hunter2@a.example"}}"#, "in a header"),
            (r#"{"a": {"url": "https://a.example", "type": "sse"}}"#, "old SSE"),
            (r#"{"a": {"url": "https://a.example", "headers": {"Key": "hunter2\nHost: b"}}}"#, "not allowed"),
            (r#"{"calculator": {"command": "x"}}"#, "built-in"),
        ] {
            let message = read_pasted(text).err().unwrap().message;
            assert!(message.contains(cause) && !message.contains("hunter2"), "{text}: {message}");
        }
    }
}
