//! The values of servers' variables and headers. Nothing here is `Debug`, so that no log can hold one.

use std::collections::HashMap;

use keyring_core::Entry;
use parking_lot::Mutex;

use crate::tool_servers::{SavedServer, Secrets};

pub(super) type Keychain = Box<dyn Fn(&str) -> keyring_core::Result<Entry> + Send + Sync>;

pub(super) struct SecretStore {
    keychain: Keychain,
    /// By server id: what the keychain did not take, until Bezel quits.
    memory: Mutex<HashMap<String, Secrets>>,
}

impl SecretStore {
    pub fn new(keychain: Keychain) -> Self {
        Self { keychain, memory: Mutex::default() }
    }

    pub fn save(&self, server: &SavedServer, secrets: Secrets) {
        if secrets.is_empty() {
            return;
        }
        let json = serde_json::json!(secrets).to_string();
        if self.entry(server).and_then(|entry| entry.set_secret(json.as_bytes())).is_err() {
            self.memory.lock().insert(server.id.clone(), secrets);
        }
    }

    pub fn is_only_in_memory(&self, server: &SavedServer) -> bool {
        self.memory.lock().contains_key(&server.id)
    }

    /// It may wait for the user to unlock the keychain.
    pub fn read(&self, server: &SavedServer) -> Result<Secrets, String> {
        if server.secret_names.is_empty() {
            return Ok(Secrets::new());
        }
        if let Some(held) = self.memory.lock().get(&server.id) {
            return Ok(held.clone());
        }
        let json = self.entry(server).and_then(|entry| entry.get_secret()).ok();
        json.and_then(|json| serde_json::from_slice(&json).ok()).ok_or_else(|| {
            let names = server.secret_names.join(", ");
            format!("The keychain did not give {names}. Unlock it, or edit the server and enter that again.")
        })
    }

    pub fn forget(&self, server: &SavedServer) {
        let was_in_memory = self.memory.lock().remove(&server.id).is_some();
        if !was_in_memory
            && !server.secret_names.is_empty()
            && self.entry(server).and_then(|entry| entry.delete_credential()).is_err()
        {
            tracing::warn!("a server's secrets were not removed from the keychain");
        }
    }

    fn entry(&self, server: &SavedServer) -> keyring_core::Result<Entry> {
        (self.keychain)(&format!("mcp-{}", server.id))
    }
}
