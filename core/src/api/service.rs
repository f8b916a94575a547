//! The API of the app, which answers with the window's model while the settings have it switched on.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;

use super::allowed::Allowed;
use super::key::{Key, KeyState};
use super::models::WindowModels;
use super::{Listener, Server};
use crate::answers::Answers;
use crate::embedders::Embedders;
use crate::error::Result;
use crate::keychain;
use crate::library::Library;
use crate::models::Models;
use crate::settings::{Settings, SettingsFile};

pub(crate) struct LocalApi {
    settings: Arc<SettingsFile>,
    models: Arc<WindowModels>,
    embedders: Arc<Embedders>,
    key: Key,
    /// The server, or why it could not start.
    server: Mutex<Option<Result<Server>>>,
}

impl LocalApi {
    pub fn new(
        settings: Arc<SettingsFile>,
        models: Arc<Models>,
        library: Library,
        answers: Arc<Answers>,
        embedders: Arc<Embedders>,
    ) -> Self {
        Self {
            models: WindowModels { settings: settings.clone(), models, library, answers }.into(),
            key: Key::new(settings.clone(), Box::new(|| keychain::entry("api"))),
            settings,
            embedders,
            server: Mutex::default(),
        }
    }

    pub fn validate(settings: &Settings) -> Result<()> {
        Allowed::new(&settings.api_origins, &settings.api_hosts).map(drop)
    }

    /// Returns at once, though a keychain may wait to be unlocked.
    pub fn start(self: &Arc<Self>) {
        if self.key.is_set() {
            let api = self.clone();
            thread::spawn(move || api.restart());
        } else {
            self.restart();
        }
    }

    /// Starts, moves or stops it, as the settings say.
    pub fn restart(&self) {
        let mut server = self.server.lock();
        // First, since the new one may want the same port.
        *server = None;
        let settings = self.settings.get().settings;
        *server = settings.api_port.map(|port| self.listen(port, &settings));
    }

    /// `None` while it is switched off.
    pub fn url(&self) -> Result<Option<String>> {
        match &*self.server.lock() {
            Some(Ok(server)) => Ok(Some(server.url())),
            Some(Err(error)) => Err(error.clone()),
            None => Ok(None),
        }
    }

    pub fn key_state(&self) -> KeyState {
        self.key.state()
    }

    /// A key whose setting cannot be saved applies all the same.
    pub fn set_key(&self, key: Option<&str>) -> Result<()> {
        let saved = self.key.set(key);
        self.restart();
        saved
    }

    fn listen(&self, port: u16, settings: &Settings) -> Result<Server> {
        let listener = Listener::bind((Ipv4Addr::LOCALHOST, port).into(), self.key.get()?.as_deref())?;
        Listener { embedders: self.embedders.clone(), ..listener }
            .allowing(&settings.api_origins, &settings.api_hosts)?
            .serve_from(self.models.clone())
    }
}
