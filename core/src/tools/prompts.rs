//! What answers are waiting to hear from the user. Only a command from the page can reply, so nothing that a model,
//! a file or a tool writes can approve a call.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Sender};

use bezel_engine::Cancel;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use super::mcp::TICK;
use crate::chats::ChatId;

#[derive(Clone, Debug, Serialize, TS)]
pub(crate) struct Prompt {
    /// Never used twice, so that a second click cannot answer the next prompt.
    id: u32,
    chat: ChatId,
    server: String,
    asks: Asks,
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum Asks {
    /// May this call run? Each argument has its name, and its value as a text or as JSON.
    Approval {
        tool: String,
        arguments: Vec<(String, String)>,
        /// The host that they would be sent to.
        host: Option<String>,
    },
    /// A running tool wants these values, which MCP calls elicitation.
    Form {
        message: String,
        #[ts(type = "unknown")]
        schema: Value,
    },
}

#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Reply {
    Once,
    Always,
    /// Not this time.
    Decline,
    Never,
    Filled(#[ts(type = "Record<string, unknown>")] Map<String, Value>),
}

pub(super) struct Prompts {
    waiting: Mutex<Vec<(Prompt, Sender<Reply>)>>,
    last_id: AtomicU32,
    on_change: Arc<dyn Fn() + Send + Sync>,
}

impl Prompt {
    /// The server and the tool, if it asks for approval.
    fn tool(&self) -> Option<(&str, &str)> {
        match &self.asks {
            Asks::Approval { tool, .. } => Some((&self.server, tool)),
            Asks::Form { .. } => None,
        }
    }
}

impl Prompts {
    pub fn new(on_change: Arc<dyn Fn() + Send + Sync>) -> Self {
        Self { waiting: Mutex::default(), last_id: AtomicU32::new(0), on_change }
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<Prompt> {
        self.waiting.lock().iter().map(|(prompt, _)| prompt.clone()).collect()
    }

    /// Blocks until the user replies. `None` if the answer is stopped first.
    pub fn ask(&self, chat: ChatId, server: &str, asks: Asks, cancel: &Cancel) -> Option<Reply> {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let (sender, replies) = mpsc::channel();
        self.waiting.lock().push((Prompt { id, chat, server: server.into(), asks }, sender));
        (self.on_change)();
        let mut reply = None;
        while reply.is_none() && !cancel.is_cancelled() {
            reply = replies.recv_timeout(TICK).ok();
        }
        self.waiting.lock().retain(|(prompt, _)| prompt.id != id);
        (self.on_change)();
        reply.filter(|_| !cancel.is_cancelled())
    }

    /// A reply to a prompt that has gone does nothing. Always and never also answer the tool's other prompts.
    pub fn reply(&self, id: u32, reply: Reply) {
        let mut waiting = self.waiting.lock();
        let Some((answered, _)) = waiting.iter().find(|(prompt, _)| prompt.id == id).cloned() else { return };
        let lasting = answered.tool().filter(|_| matches!(reply, Reply::Always | Reply::Never));
        let is_answered = |prompt: &Prompt| prompt.id == id || lasting.is_some() && prompt.tool() == lasting;
        for (_, sender) in waiting.extract_if(.., |(prompt, _)| is_answered(prompt)) {
            sender.send(reply.clone()).ok();
        }
    }
}
