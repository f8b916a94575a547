//! MCP servers as the user describes them, and as the settings keep them.

mod pasted;

use std::collections::BTreeMap;

use reqwest::Url;
use reqwest::header::{HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub(crate) use self::pasted::read_pasted;
use crate::error::{Error, ErrorCode, Result};

/// What a preset calls the built-in calculator. No server may have this name.
pub(crate) const CALCULATOR: &str = "Calculator";
const LONGEST_NAME: usize = 64;

/// A program's environment variables, or the headers for an address, by name.
pub(crate) type Secrets = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum Transport {
    Stdio { command: String, args: Vec<String>, cwd: Option<String> },
    Http { url: String },
}

/// A server as the form or pasted JSON gives it. It is not `Debug`, so that no log can hold its secrets.
#[derive(Clone, Serialize, Deserialize, TS)]
pub(crate) struct ServerForm {
    pub name: String,
    pub transport: Transport,
    /// When a server is changed, an empty value keeps the old one.
    #[ts(type = "Record<string, string>")]
    pub secrets: Secrets,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SavedServer {
    /// Names its entry in the keychain. It is new each time that the server is changed.
    pub id: String,
    pub name: String,
    pub transport: Transport,
    #[serde(default)]
    pub secret_names: Vec<String>,
    /// By the server's own names for its tools. Any other is asked about.
    #[serde(default)]
    pub permissions: BTreeMap<String, Permission>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Permission {
    #[default]
    Ask,
    Always,
    /// The model is not told of the tool either.
    Never,
}

impl SavedServer {
    pub fn permission(&self, tool: &str) -> Permission {
        self.permissions.get(tool).copied().unwrap_or_default()
    }
}

impl ServerForm {
    /// No message repeats a secret or an address, which may hold one.
    pub fn validate(&self) -> Result<()> {
        let Self { name, transport, secrets } = self;
        if !(1..=LONGEST_NAME).contains(&name.trim().chars().count()) || name.contains(char::is_control) {
            return Err(invalid(format!("A server needs a name, of up to {LONGEST_NAME} characters.")));
        }
        if name.trim().eq_ignore_ascii_case(CALCULATOR) {
            return Err(invalid(format!("“{name}” is the built-in tool’s name. Choose another.")));
        }
        let has_unfit_secret = match transport {
            Transport::Stdio { command, .. } if command.trim().is_empty() => {
                return Err(invalid(format!("“{name}” needs a command.")));
            }
            Transport::Stdio { .. } => secrets
                .iter()
                .any(|(key, value)| key.is_empty() || key.contains(['=', '\0']) || value.contains('\0')),
            Transport::Http { url } => {
                let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
                let url = url.ok_or_else(|| invalid(format!("“{name}” needs an http or https address.")))?;
                if url.password().is_some() {
                    return Err(invalid(format!(
                        "Give the password of “{name}” in a header, not in its address."
                    )));
                }
                secrets.iter().any(|(key, value)| {
                    HeaderName::try_from(key).is_err() || HeaderValue::try_from(value).is_err()
                })
            }
        };
        if has_unfit_secret {
            return Err(invalid(format!(
                "A variable or header of “{name}” has no name, or a character that is not allowed there."
            )));
        }
        Ok(())
    }
}

fn invalid(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::Invalid, message)
}
