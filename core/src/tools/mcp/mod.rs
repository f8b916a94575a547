//! An MCP client, for the revision of 2026-07-28 and for those with a handshake before it. Its errors are
//! sentences, since they go to the settings or become a tool's result.

mod call;
mod family;
mod handler;
mod http;
mod stdio;

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, LazyLock, OnceLock, mpsc};

use parking_lot::Mutex;
use rmcp::model::{ErrorCode, ProtocolVersion, Tool};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::runtime::{Builder, Runtime};
use tokio::time::{Duration, Instant, sleep, timeout};

use self::call::Step;
pub(super) use self::call::{CALL_LIMIT, Elicit};
use self::family::Family;
use self::handler::Handler;
use crate::tool_servers::{Secrets, Transport};

/// `npx` may have to download the server first.
pub(super) const START_LIMIT: Duration = Duration::from_secs(120);
const MOST_TOOLS: usize = 500;
const MOST_PAGES: usize = 50;
/// How long after its pipes have closed a program's exit is waited for, which says more.
const PATIENCE_FOR_AN_EXIT: Duration = Duration::from_secs(2);
pub(super) const TICK: Duration = Duration::from_millis(25);

/// Started by the first server, so that Bezel pays nothing for tools that it does not use.
pub(super) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(2).enable_all().build().expect("threads can be started")
});

/// What is known of one run of a server. It outlasts the connection.
pub(super) struct Status {
    pub tools: Mutex<Vec<Tool>>,
    /// The end of a program's standard error.
    pub error_output: Mutex<Vec<u8>>,
    /// Why it ended.
    pub ended: OnceLock<String>,
    /// Held while the tools are listed, so that an older list never replaces a newer.
    listing: tokio::sync::Mutex<()>,
    /// Where the call that is under way listens.
    steps: Mutex<Option<mpsc::Sender<Step>>>,
    received_bytes: AtomicUsize,
    on_change: Arc<dyn Fn() + Send + Sync>,
}

/// Dropping it ends the server's program.
pub(super) struct Connection {
    service: Arc<RunningService<RoleClient, Handler>>,
    status: Arc<Status>,
    family: Option<Family>,
}

impl Status {
    pub fn new(on_change: Arc<dyn Fn() + Send + Sync>) -> Arc<Self> {
        Arc::new(Self {
            tools: Mutex::default(),
            error_output: Mutex::default(),
            ended: OnceLock::new(),
            listing: Default::default(),
            steps: Mutex::default(),
            received_bytes: AtomicUsize::new(0),
            on_change,
        })
    }

    /// The first cause is the one that is kept.
    fn end(&self, cause: String) {
        self.ended.set(cause).ok();
    }

    async fn list_tools(&self, peer: &Peer<RoleClient>) -> Result<(), String> {
        let _turn = self.listing.lock().await;
        let tools = match peer.list_all_tools_with_max_pages(MOST_PAGES).await {
            Ok(list) => list.items,
            Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => Vec::new(),
            Err(error) => return Err(self.explain(error).await),
        };
        if tools.len() > MOST_TOOLS {
            return Err(format!(
                "The server has {} tools, and Bezel takes at most {MOST_TOOLS}.",
                tools.len()
            ));
        }
        if std::mem::replace(&mut *self.tools.lock(), tools.clone()) != tools {
            (self.on_change)();
        }
        Ok(())
    }

    async fn explain(&self, error: ServiceError) -> String {
        match error {
            ServiceError::McpError(error) => error.message.into_owned(),
            ServiceError::ResponseTooLarge { max_line_length } => {
                format!("The server’s answer is over {} MB.", max_line_length >> 20)
            }
            ServiceError::TransportSend(failure) => match http::explain(&*failure.error) {
                Some(cause) => cause,
                None => self.why_it_ended().await,
            },
            ServiceError::TransportClosed => self.why_it_ended().await,
            other => format!("The server’s answer is of no use: {other}."),
        }
    }

    async fn explain_start(&self, error: ClientInitializeError) -> String {
        match error {
            ClientInitializeError::TransportError { error, .. } => {
                self.explain(ServiceError::TransportSend(error)).await
            }
            ClientInitializeError::ConnectionClosed(_) => self.why_it_ended().await,
            other => format!("The server did not start as an MCP server does: {other}."),
        }
    }

    async fn why_it_ended(&self) -> String {
        let deadline = Instant::now() + PATIENCE_FOR_AN_EXIT;
        while self.ended.get().is_none() && Instant::now() < deadline {
            sleep(TICK).await;
        }
        self.ended.get_or_init(|| "The server closed the connection.".into()).clone()
    }
}

impl Connection {
    /// Starts a server and lists its tools. `new_status` is called for each try.
    pub async fn open(
        transport: &Transport,
        secrets: &Secrets,
        limit: Duration,
        new_status: impl Fn() -> Arc<Status>,
    ) -> Result<Self, String> {
        let open = async {
            let either = ClientLifecycleMode::Auto {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
                legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
            };
            let connection = match Self::connect(transport, secrets, either, new_status()).await {
                Ok(connection) => connection,
                // Some older servers end, or answer nonsense, if anything comes before the handshake.
                Err(_) => {
                    Self::connect(transport, secrets, ClientLifecycleMode::Initialize, new_status()).await?
                }
            };
            connection.status.list_tools(connection.service.peer()).await?;
            Ok(connection)
        };
        let too_slow = |_| Err(format!("The server did not start within {} seconds.", limit.as_secs()));
        timeout(limit, open).await.unwrap_or_else(too_slow)
    }

    async fn connect(
        transport: &Transport,
        secrets: &Secrets,
        lifecycle: ClientLifecycleMode,
        status: Arc<Status>,
    ) -> Result<Self, String> {
        let handler = Handler(status.clone());
        let (started, family) = match transport {
            Transport::Stdio { command, args, cwd } => {
                let (pipes, family) = stdio::start(command, args, cwd.as_deref(), secrets, &status).await?;
                (handler.serve_with_lifecycle(pipes, lifecycle).await, Some(family))
            }
            Transport::Http { url } => {
                let client =
                    http::open(url, secrets).map_err(|cause| format!("Could not connect: {cause}."))?;
                (handler.serve_with_lifecycle(client, lifecycle).await, None)
            }
        };
        match started {
            Ok(service) => Ok(Self { service: Arc::new(service), status, family }),
            Err(error) => Err(status.explain_start(error).await),
        }
    }

    /// Has a call that is under way give up, and so let go of the connection.
    pub fn close(&self) {
        self.status.end("The user restarted, changed or removed the server.".into());
    }

    pub fn has_ended(&self) -> bool {
        self.status.ended.get().is_some() || self.service.is_transport_closed()
    }
}
