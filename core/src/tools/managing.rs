//! The list of servers, as the settings show and change it.

use serde::Serialize;
use ts_rs::TS;

use super::Tools;
use super::prompts::Prompt;
use super::server::ServerState;
use crate::error::{Error, ErrorCode, Result};
use crate::tool_servers::{Permission, SavedServer, ServerForm, Transport};

#[derive(Debug, Serialize, TS)]
pub(crate) struct ToolsOverview {
    servers: Vec<ServerInfo>,
    prompts: Vec<Prompt>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct ServerInfo {
    name: String,
    transport: Transport,
    secret_names: Vec<String>,
    /// The keychain did not take them, so they are lost when Bezel quits.
    secrets_are_unsaved: bool,
    state: ServerState,
    tools: Vec<ToolInfo>,
    error_output: String,
}

#[derive(Debug, Serialize, TS)]
struct ToolInfo {
    name: String,
    description: String,
    permission: Permission,
}

impl Tools {
    /// It starts no server.
    pub fn overview(&self) -> ToolsOverview {
        let describe = |saved: SavedServer| {
            let server = self.server(&saved);
            let describe_tool = |tool: rmcp::model::Tool| ToolInfo {
                permission: saved.permission(&tool.name),
                name: tool.name.into(),
                description: tool.description.unwrap_or_default().into(),
            };
            ServerInfo {
                state: server.state(),
                tools: server.tools().into_iter().map(describe_tool).collect(),
                error_output: server.error_output(),
                secrets_are_unsaved: self.shared.secrets.is_only_in_memory(&saved),
                name: saved.name,
                transport: saved.transport,
                secret_names: saved.secret_names,
            }
        };
        ToolsOverview {
            servers: self.saved().into_iter().map(describe).collect(),
            prompts: self.prompts.all(),
        }
    }

    /// Adds all of them or none, and starts them.
    pub fn add_servers(&self, forms: Vec<ServerForm>) -> Result<()> {
        let _changing = self.changing.lock();
        let mut taken: Vec<_> = self.saved().into_iter().map(|server| server.name).collect();
        for form in &forms {
            form.validate()?;
            let name = form.name.trim().to_owned();
            if taken.contains(&name) {
                return Err(Error::new(
                    ErrorCode::Invalid,
                    format!("There is a server named “{name}” already."),
                ));
            }
            taken.push(name);
        }
        let added: Vec<_> = forms.into_iter().map(|form| self.put_secrets_away(form)).collect();
        let saved = self.settings.update(|saved| saved.tool_servers.extend(added.clone()));
        for server in &added {
            self.server(server).discover();
        }
        saved
    }

    /// It keeps its name, by which presets know it. What was always allowed of another program or address is asked
    /// about again.
    pub fn change_server(&self, mut form: ServerForm) -> Result<()> {
        let _changing = self.changing.lock();
        form.validate()?;
        let old = self.named(form.name.trim())?;
        for (name, value) in &mut form.secrets {
            if value.is_empty() && old.secret_names.contains(name) {
                let secrets = self.shared.secrets.read(&old);
                *value = secrets
                    .map_err(|cause| Error::new(ErrorCode::Invalid, cause))?
                    .remove(name)
                    .unwrap_or_default();
            }
        }
        let mut new = SavedServer { permissions: old.permissions.clone(), ..self.put_secrets_away(form) };
        if new.transport != old.transport {
            new.permissions.retain(|_, permission| *permission == Permission::Never);
        }
        let saved = self.update(&old.id, |server| *server = new.clone());
        self.discard(&old);
        self.server(&new).discover();
        saved
    }

    pub fn remove_server(&self, name: &str) -> Result<()> {
        let _changing = self.changing.lock();
        let old = self.named(name)?;
        let saved = self.settings.update(|saved| saved.tool_servers.retain(|server| server.id != old.id));
        self.discard(&old);
        saved
    }

    pub fn restart_server(&self, name: &str) -> Result<()> {
        self.server(&self.named(name)?).restart();
        Ok(())
    }

    pub fn set_permission(&self, server: &str, tool: &str, permission: Permission) -> Result<()> {
        self.permit(&self.named(server)?.id, tool, permission)
    }

    pub(super) fn permit(&self, server_id: &str, tool: &str, permission: Permission) -> Result<()> {
        self.update(server_id, |server| {
            server.permissions.insert(tool.into(), permission);
            server.permissions.retain(|_, permission| *permission != Permission::Ask);
        })
    }

    fn update(&self, id: &str, change: impl FnOnce(&mut SavedServer)) -> Result<()> {
        let saved = self.settings.update(|saved| {
            if let Some(server) = saved.tool_servers.iter_mut().find(|server| server.id == id) {
                change(server);
            }
        });
        (self.shared.on_change)();
        saved
    }

    fn named(&self, name: &str) -> Result<SavedServer> {
        let found = self.saved().into_iter().find(|server| server.name == name);
        found.ok_or_else(|| Error::new(ErrorCode::NotFound, format!("There is no server named “{name}”.")))
    }

    fn put_secrets_away(&self, ServerForm { name, transport, secrets }: ServerForm) -> SavedServer {
        let server = SavedServer {
            id: uuid::Uuid::new_v4().to_string(),
            name: name.trim().into(),
            transport,
            secret_names: secrets.keys().cloned().collect(),
            permissions: Default::default(),
        };
        self.shared.secrets.save(&server, secrets);
        server
    }

    fn discard(&self, old: &SavedServer) {
        // It stays in the map, so that a call that is just beginning cannot start it anew.
        self.server(old).shut_down();
        self.shared.secrets.forget(old);
        (self.shared.on_change)();
    }
}
