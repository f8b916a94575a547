//! OpenAI's and Anthropic's APIs, for other programs on this machine.
//!
//! Each dialect has a folder, and says only how its body is read and its answer written. The files beside them are
//! what they share, in the order of a request: `routes`, `guard`, `body`, `payload`, `fields`, `content`, `question`,
//! `answer` and `reply`.

mod allowed;
mod answer;
mod body;
mod chat;
mod completions;
mod content;
mod dialect;
mod embeddings;
mod extras;
mod failure;
mod fields;
mod guard;
mod json_size;
mod key;
mod messages;
mod models;
mod openai;
mod payload;
mod question;
mod reply;
mod responses;
mod routes;
mod service;
#[cfg(test)]
mod tests;
mod transcriptions;

use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use bezel_engine::{Cancel, Engine, LoadOptions};
use tokio::sync::oneshot;

use crate::embedders::Embedders;
use crate::error::{Error, ErrorCode, Result};
use crate::library::Library;
use crate::models::LoadedModel;
use allowed::Allowed;
use guard::Guard;
pub(crate) use key::KeyState;
use models::{NoModel, Source, Standalone};
pub(crate) use service::LocalApi;

/// The port that is used unless another is chosen.
pub const DEFAULT_PORT: u16 = 8642;

/// A port that is held, but not answered yet. Binding first finds a mistake before a model is loaded.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    guard: Guard,
    embedders: Arc<Embedders>,
}

impl Listener {
    /// With a `key`, every request must carry it. Any address but loopback needs one.
    pub fn bind(address: SocketAddr, key: Option<&str>) -> Result<Self> {
        let guard = Guard::new(address.ip(), key)?;
        let bind = || {
            let socket = TcpListener::bind(address)?;
            socket.set_nonblocking(true)?;
            let embedders = Embedders::new(None, None, LoadOptions::default()).into();
            Ok(Self { address: socket.local_addr()?, socket, guard, embedders })
        };
        bind().map_err(cannot_listen(address))
    }

    /// Lets in the pages and browser extensions of these `origins`, and requests that call this machine by the
    /// name of one of these `hosts`. An origin such as `moz-extension://*` stands for all of its scheme.
    pub fn allowing(mut self, origins: &[String], hosts: &[String]) -> Result<Self> {
        self.guard.allowed = Allowed::new(origins, hosts)?;
        Ok(self)
    }

    /// Has `/v1/embeddings` answered by the embedder of `library` that a request names, or else by the one at
    /// `default`, or else by the catalogue's. Each is loaded when it is first asked for.
    pub fn embedding_with(
        self,
        library: Option<Library>,
        default: Option<PathBuf>,
        options: LoadOptions,
    ) -> Self {
        Self { embedders: Embedders::new(library, default, options).into(), ..self }
    }

    /// Answers only `/v1/embeddings`, in the background.
    pub fn serve_embeddings(self) -> Result<Server> {
        self.embedders.for_search()?;
        self.serve_from(Arc::new(NoModel))
    }

    /// Answers in the background with `engine`, which callers are told is called `name`.
    pub fn serve(self, name: &str, engine: Engine) -> Result<Server> {
        let (model, _) = LoadedModel::new(name.to_owned(), engine, Cancel::new());
        self.serve_from(Arc::new(model))
    }

    /// Like [`Listener::serve`] with the model that was loaded from `path`, and lists those of `library` after it.
    /// With `load_others`, a request that names one of them has it loaded in that way.
    pub fn serve_library(
        self,
        name: &str,
        path: &Path,
        engine: Engine,
        library: Library,
        load_others: Option<LoadOptions>,
    ) -> Result<Server> {
        self.serve_from(Arc::new(Standalone::new(name, path, engine, library, load_others)))
    }

    fn serve_from(self, source: Arc<dyn Source>) -> Result<Server> {
        let Self { socket, address, guard, embedders } = self;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(cannot_listen(address))?;
        let socket = runtime.block_on(async { tokio::net::TcpListener::from_std(socket) });
        let socket = socket.map_err(cannot_listen(address))?;
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || {
            runtime.spawn(routes::serve(socket, guard, source, embedders));
            let _ = runtime.block_on(stopped);
            // This closes the port and every connection, and so cancels the answers.
            runtime.shutdown_background();
        });
        Ok(Server { address, running: Some((stop, thread)) })
    }
}

fn cannot_listen(address: SocketAddr) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error::new(ErrorCode::Network, format!("Could not listen on {address}: {cause}."))
}

/// The API at work. Dropping it frees the port and cancels the answers under way.
pub struct Server {
    address: SocketAddr,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    /// What a client takes as its base URL.
    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
