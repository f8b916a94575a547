//! The tools that the window can run: those of the user's MCP servers, and a calculator.

mod calculator;
mod managing;
mod mcp;
mod output;
mod prompts;
mod secrets;
mod server;
#[cfg(all(test, unix))]
pub(crate) mod tests;
mod toolbox;

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use bezel_engine::Cancel;
use parking_lot::Mutex;
use serde_json::{Map, Value};

pub(crate) use self::managing::ToolsOverview;
pub(crate) use self::output::Output;
pub(crate) use self::prompts::Reply;
use self::prompts::{Asks, Prompts};
use self::secrets::{Keychain, SecretStore};
use self::server::{Server, ServerState};
pub(crate) use self::toolbox::{Target, Toolbox};
use crate::chats::ChatId;
use crate::keychain;
use crate::settings::SettingsFile;
use crate::tool_servers::{CALCULATOR, Permission, SavedServer, Transport};

pub(crate) const NOT_RUN: &str = "The user stopped the answer, and the call was not run.";
const DECLINED: &str = "The user did not allow this call.";

pub(crate) struct Tools {
    settings: Arc<SettingsFile>,
    shared: Arc<Shared>,
    /// By id.
    servers: Mutex<HashMap<String, Arc<Server>>>,
    prompts: Prompts,
    /// Held while the list of servers is changed.
    changing: Mutex<()>,
}

/// What every server needs.
struct Shared {
    secrets: SecretStore,
    on_change: Arc<dyn Fn() + Send + Sync>,
    start_limit: Duration,
    call_limit: Duration,
}

impl Tools {
    /// `on_change` is called when the [overview](Tools::overview) has other tools or prompts.
    pub fn new(settings: Arc<SettingsFile>, on_change: impl Fn() + Send + Sync + 'static) -> Self {
        let keychain: Keychain = Box::new(keychain::entry);
        let shared = Shared {
            secrets: SecretStore::new(keychain),
            on_change: Arc::new(on_change),
            start_limit: mcp::START_LIMIT,
            call_limit: mcp::CALL_LIMIT,
        };
        Self::with(settings, shared)
    }

    fn with(settings: Arc<SettingsFile>, shared: Shared) -> Self {
        let prompts = Prompts::new(shared.on_change.clone());
        Self {
            settings,
            shared: Arc::new(shared),
            servers: Mutex::default(),
            prompts,
            changing: Mutex::default(),
        }
    }

    /// The tools of the `chosen` servers, as far as they are known. It starts those that have never run, and does
    /// not wait for them.
    pub fn toolbox(&self, chosen: &[String]) -> Toolbox {
        let mut toolbox = Toolbox::default();
        if chosen.iter().any(|name| name == CALCULATOR) {
            toolbox.add_calculator();
        }
        for saved in self.saved().iter().filter(|saved| chosen.contains(&saved.name)) {
            let server = self.server(saved);
            server.discover();
            toolbox.is_starting |= server.state() == ServerState::Starting;
            for tool in server.tools().iter().filter(|tool| saved.permission(&tool.name) != Permission::Never)
            {
                toolbox.add(&saved.id, &saved.name, tool);
            }
        }
        toolbox
    }

    /// Returns once each of the `chosen` servers has started or failed to, or at a stop.
    pub fn wait_for(&self, chosen: &[String], cancel: &Cancel) {
        while self.toolbox(chosen).is_starting && !cancel.is_cancelled() {
            thread::sleep(mcp::TICK);
        }
    }

    /// Runs a call if the user allows it, and blocks until then. `on_start` is called once it is allowed.
    pub fn run(
        &self,
        chat: ChatId,
        target: &Target,
        arguments: Map<String, Value>,
        cancel: &Cancel,
        on_start: impl FnOnce(),
    ) -> Output {
        let Target::Mcp { server_id, tool, .. } = target else {
            on_start();
            let outcome = calculator::run(&arguments, cancel);
            return outcome.map_or_else(Output::error, |text| Output { text, ..Output::default() });
        };
        let saved = match self.approve(chat, server_id, tool, &arguments, cancel) {
            Ok(saved) => saved,
            Err(cause) => return Output::error(cause),
        };
        on_start();
        let elicit = |message, schema: &Value| match self.prompts.ask(
            chat,
            &saved.name,
            Asks::Form { message, schema: schema.clone() },
            cancel,
        ) {
            Some(Reply::Filled(values)) => Some(values),
            _ => None,
        };
        self.server(&saved).call(tool, arguments, cancel, &elicit).map_or_else(Output::error, Output::from)
    }

    pub fn reply(&self, prompt: u32, reply: Reply) {
        self.prompts.reply(prompt, reply);
    }

    /// Gives the server if the call may run, or else what the model is told.
    fn approve(
        &self,
        chat: ChatId,
        server_id: &str,
        tool: &str,
        arguments: &Map<String, Value>,
        cancel: &Cancel,
    ) -> Result<SavedServer, String> {
        let saved = self.saved().into_iter().find(|saved| saved.id == server_id);
        let saved = saved.ok_or("The tool’s server was changed or removed.")?;
        match saved.permission(tool) {
            Permission::Always => return Ok(saved),
            Permission::Never => return Err(DECLINED.into()),
            Permission::Ask => {}
        }
        let host = match &saved.transport {
            Transport::Http { url } => {
                reqwest::Url::parse(url).ok().and_then(|url| url.host_str().map(Into::into))
            }
            Transport::Stdio { .. } => None,
        };
        let shown = |value: &Value| value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned);
        let arguments = arguments.iter().map(|(name, value)| (name.clone(), shown(value))).collect();
        let asks = Asks::Approval { tool: tool.into(), arguments, host };
        let reply = self.prompts.ask(chat, &saved.name, asks, cancel).ok_or(NOT_RUN)?;
        // A choice that cannot be saved holds all the same, and is saved once the disk allows.
        match reply {
            Reply::Always => drop(self.permit(server_id, tool, Permission::Always)),
            Reply::Never => drop(self.permit(server_id, tool, Permission::Never)),
            _ => {}
        }
        if matches!(reply, Reply::Once | Reply::Always) { Ok(saved) } else { Err(DECLINED.into()) }
    }

    fn saved(&self) -> Vec<SavedServer> {
        self.settings.get().tool_servers
    }

    fn server(&self, saved: &SavedServer) -> Arc<Server> {
        let mut servers = self.servers.lock();
        servers
            .entry(saved.id.clone())
            .or_insert_with(|| Server::new(saved.clone(), self.shared.clone()))
            .clone()
    }
}
