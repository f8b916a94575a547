//! OpenAI's chat API, for other programs on this machine.

mod answer;
mod body;
mod content;
mod extras;
mod failure;
mod guard;
mod json_size;
mod question;
mod reply;
mod routes;
mod service;
#[cfg(test)]
mod tests;
mod tools;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use bezel_engine::{Cancel, Engine};
use tokio::sync::oneshot;

use crate::error::{Error, ErrorCode, Result};
use crate::models::LoadedModel;
use guard::Guard;
pub(crate) use service::LocalApi;

/// The port that is used unless another is chosen.
pub const DEFAULT_PORT: u16 = 8642;

/// Gives the model that answers now, whichever a request names, or says why there is none.
type Source = dyn Fn() -> Result<Arc<LoadedModel>> + Send + Sync;

/// A port that is held, but not answered yet. Binding first finds a mistake before a model is loaded.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    guard: Guard,
}

impl Listener {
    /// With a `key`, every request must carry it. Any address but loopback needs one.
    pub fn bind(address: SocketAddr, key: Option<&str>) -> Result<Self> {
        let guard = Guard::new(address.ip(), key)?;
        let bind = || {
            let socket = TcpListener::bind(address)?;
            socket.set_nonblocking(true)?;
            Ok(Self { address: socket.local_addr()?, socket, guard })
        };
        bind().map_err(cannot_listen(address))
    }

    /// Answers in the background with `engine`, which callers are told is called `name`.
    pub fn serve(self, name: &str, engine: Engine) -> Result<Server> {
        let (model, _) = LoadedModel::new(name.to_owned(), engine, Cancel::new());
        self.serve_from(Box::new(move || Ok(model.clone())))
    }

    fn serve_from(self, source: Box<Source>) -> Result<Server> {
        let Self { socket, address, guard } = self;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(cannot_listen(address))?;
        let socket = runtime.block_on(async { tokio::net::TcpListener::from_std(socket) });
        let socket = socket.map_err(cannot_listen(address))?;
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || {
            runtime.spawn(routes::serve(socket, guard, source));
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
