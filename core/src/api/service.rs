//! The API of the app, which answers with the window's model while the settings have it switched on.

use std::net::Ipv4Addr;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Listener, Server};
use crate::error::Result;
use crate::models::Models;

pub(crate) struct LocalApi {
    models: Arc<Models>,
    /// The server, or why it could not start.
    server: Mutex<Option<Result<Server>>>,
}

impl LocalApi {
    pub fn new(models: Arc<Models>) -> Self {
        Self { models, server: Mutex::default() }
    }

    /// Starts or moves it, or with `None` stops it.
    pub fn listen_on(&self, port: Option<u16>) {
        let mut server = self.server.lock();
        // First, since the new one may want the same port.
        *server = None;
        *server = port.map(|port| self.start(port));
    }

    /// `None` while it is switched off.
    pub fn url(&self) -> Result<Option<String>> {
        match &*self.server.lock() {
            Some(Ok(server)) => Ok(Some(server.url())),
            Some(Err(error)) => Err(error.clone()),
            None => Ok(None),
        }
    }

    fn start(&self, port: u16) -> Result<Server> {
        let models = self.models.clone();
        Listener::bind((Ipv4Addr::LOCALHOST, port).into(), None)?
            .serve_from(Box::new(move || models.loaded()))
    }
}
