//! The local API, which answers with the window's model while the settings have it switched on.

use std::net::Ipv4Addr;
use std::sync::Arc;

use parking_lot::Mutex;

use super::App;
use crate::api::{Listener, Server};
use crate::error::{Error, ErrorCode, Result};

/// The server, or why it could not start.
pub(super) type ApiSlot = Mutex<Option<Result<Server>>>;

impl App {
    /// Starts, stops or moves the API, as the settings now say.
    pub(super) fn apply_api_port(self: &Arc<Self>) {
        let mut slot = self.api.lock();
        *slot = None;
        let app = Arc::downgrade(self);
        let source = move || {
            app.upgrade().ok_or_else(|| Error::new(ErrorCode::NoModel, "Bezel is closing."))?.served()
        };
        let start =
            |port| Listener::bind((Ipv4Addr::LOCALHOST, port).into(), None)?.serve_from(Box::new(source));
        *slot = self.settings.get().settings.api_port.map(start);
    }

    /// `None` while it is switched off.
    pub(super) fn api_url(&self) -> Result<Option<String>> {
        self.api
            .lock()
            .as_ref()
            .map(|server| server.as_ref().map(Server::url).map_err(Error::clone))
            .transpose()
    }
}
