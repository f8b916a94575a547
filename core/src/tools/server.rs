//! One server's life. It starts when it is first needed, and again for the next call if it has ended since.

use std::sync::{Arc, Weak};
use std::thread;

use bezel_engine::Cancel;
use parking_lot::Mutex;
use rmcp::model::{CallToolResult, Tool};
use serde::Serialize;
use serde_json::{Map, Value};
use tokio::task::{self, AbortHandle};
use ts_rs::TS;

use super::Shared;
use super::mcp::{Connection, Elicit, RUNTIME, Status, TICK};
use crate::tool_servers::SavedServer;

const NOT_STARTED: &str = "The call was stopped before it began.";

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(crate) enum ServerState {
    /// It starts when it is needed. `cause` says why it ended, if it has run.
    Idle {
        cause: Option<String>,
    },
    Starting,
    Running,
    /// It did not start, and is left alone until the user tries again.
    Failed {
        cause: String,
    },
}

enum Phase {
    Unstarted,
    Starting(AbortHandle),
    Running(Arc<Connection>),
    /// Its tools are still known.
    Ended,
    Failed(String),
}

pub(super) struct Server {
    /// As it was at first: the settings have its permissions.
    saved: SavedServer,
    shared: Arc<Shared>,
    phase: Mutex<Phase>,
    /// Of its latest run.
    status: Mutex<Arc<Status>>,
    /// Held for the length of a call.
    turn: Mutex<()>,
}

impl Server {
    pub fn new(saved: SavedServer, shared: Arc<Shared>) -> Arc<Self> {
        let status = Status::new(shared.on_change.clone()).into();
        Arc::new(Self { saved, shared, phase: Phase::Unstarted.into(), status, turn: Mutex::default() })
    }

    pub fn state(&self) -> ServerState {
        match &*self.settled_phase() {
            Phase::Unstarted => ServerState::Idle { cause: None },
            Phase::Starting(_) => ServerState::Starting,
            Phase::Running(_) => ServerState::Running,
            Phase::Ended => ServerState::Idle { cause: self.status.lock().ended.get().cloned() },
            Phase::Failed(cause) => ServerState::Failed { cause: cause.clone() },
        }
    }

    pub fn tools(&self) -> Vec<Tool> {
        if matches!(*self.phase.lock(), Phase::Failed(_)) {
            Vec::new()
        } else {
            self.status.lock().tools.lock().clone()
        }
    }

    pub fn error_output(&self) -> String {
        String::from_utf8_lossy(&self.status.lock().error_output.lock()).into_owned()
    }

    /// Starts it if its tools are not known yet, and returns at once.
    pub fn discover(self: &Arc<Self>) {
        self.start_if(|phase| matches!(phase, Phase::Unstarted));
    }

    pub fn restart(self: &Arc<Self>) {
        self.start_if(|_| true);
    }

    /// For good. A call that is under way ends with an error.
    pub fn shut_down(&self) {
        replace(&mut self.phase.lock(), Phase::Failed("The server was changed or removed.".into()));
    }

    pub fn call(
        self: &Arc<Self>,
        tool: &str,
        arguments: Map<String, Value>,
        cancel: &Cancel,
        elicit: Elicit,
    ) -> Result<CallToolResult, String> {
        let _turn = loop {
            match self.turn.try_lock_for(TICK) {
                _ if cancel.is_cancelled() => return Err(NOT_STARTED.into()),
                Some(turn) => break turn,
                None => {}
            }
        };
        let outcome = self.connection(cancel)?.call(tool, arguments, self.shared.call_limit, cancel, elicit);
        drop(self.settled_phase());
        outcome
    }

    fn connection(self: &Arc<Self>, cancel: &Cancel) -> Result<Arc<Connection>, String> {
        self.start_if(|phase| matches!(phase, Phase::Unstarted | Phase::Ended));
        while !cancel.is_cancelled() {
            match &*self.phase.lock() {
                Phase::Running(connection) => return Ok(connection.clone()),
                Phase::Failed(cause) => return Err(cause.clone()),
                Phase::Unstarted | Phase::Ended => {
                    return Err("The server ended as soon as it had started.".into());
                }
                Phase::Starting(_) => {}
            }
            thread::sleep(TICK);
        }
        Err(NOT_STARTED.into())
    }

    /// Lets go of a connection that has ended, and so of whatever its program left running.
    fn settled_phase(&self) -> parking_lot::MutexGuard<'_, Phase> {
        let mut phase = self.phase.lock();
        if matches!(&*phase, Phase::Running(connection) if connection.has_ended()) {
            *phase = Phase::Ended;
        }
        phase
    }

    fn start_if(self: &Arc<Self>, is_due: impl FnOnce(&Phase) -> bool) {
        let mut phase = self.settled_phase();
        if is_due(&phase) {
            let starting =
                RUNTIME.spawn(start(Arc::downgrade(self), self.saved.clone(), self.shared.clone()));
            replace(&mut phase, Phase::Starting(starting.abort_handle()));
            drop(phase);
            (self.shared.on_change)();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shut_down();
    }
}

fn replace(phase: &mut Phase, next: Phase) {
    match std::mem::replace(phase, next) {
        Phase::Starting(task) => task.abort(),
        Phase::Running(connection) => connection.close(),
        _ => {}
    }
}

async fn start(server: Weak<Server>, saved: SavedServer, shared: Arc<Shared>) {
    let new_status = || {
        let status = Status::new(shared.on_change.clone());
        if let Some(server) = server.upgrade() {
            let mut latest = server.status.lock();
            // The model keeps its declarations while the server starts again.
            status.tools.lock().clone_from(&latest.tools.lock());
            *latest = status.clone();
        }
        status
    };
    let opened = match task::block_in_place(|| shared.secrets.read(&saved)) {
        Ok(secrets) => Connection::open(&saved.transport, &secrets, shared.start_limit, new_status).await,
        Err(cause) => Err(cause),
    };
    let Some(server) = server.upgrade() else { return };
    let mut phase = server.phase.lock();
    if matches!(&*phase, Phase::Starting(latest) if latest.id() == task::id()) {
        *phase = opened.map_or_else(Phase::Failed, |connection| Phase::Running(Arc::new(connection)));
    }
    drop(phase);
    (shared.on_change)();
}
