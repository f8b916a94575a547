//! The access token for gated and private repos. Nothing here is `Debug`, so that no log can hold it.

use std::fs;
use std::path::PathBuf;

use keyring_core::Entry;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use super::{switch, variable};
use crate::home::{hugging_face_home, path_variable};
use crate::keychain;
use crate::library::error::{LibraryError, Reason, Result};
use crate::library::ledger::{Ledger, Records};

/// Where the token in use comes from. An earlier one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum TokenSource {
    /// `HF_TOKEN`.
    Environment,
    /// Held until Bezel quits, for want of a keychain.
    Memory,
    Keychain,
    /// The file that `hf auth login` writes.
    Login,
}

pub(in crate::library) struct Tokens {
    pub environment: Option<String>,
    pub memory: Mutex<Option<String>>,
    pub keychain: Box<dyn Fn() -> keyring_core::Result<Entry> + Send + Sync>,
    pub login: Option<PathBuf>,
}

impl Tokens {
    pub fn from_env() -> Self {
        let environment = variable("HF_TOKEN").or_else(|| variable("HUGGING_FACE_HUB_TOKEN"));
        let login = path_variable("HF_TOKEN_PATH").or_else(|| Some(hugging_face_home()?.join("token")));
        // A token that was given to Bezel itself is not implicit.
        let takes_implicit = !switch("HF_HUB_DISABLE_IMPLICIT_TOKEN");
        Self {
            environment: environment.filter(|_| takes_implicit),
            memory: Mutex::default(),
            keychain: Box::new(|| keychain::entry("huggingface")),
            login: login.filter(|_| takes_implicit),
        }
    }

    /// Does not open the keychain.
    pub fn source(&self, records: &Records) -> Option<TokenSource> {
        let sources = [
            (TokenSource::Environment, self.environment.is_some()),
            (TokenSource::Memory, self.memory.lock().is_some()),
            (TokenSource::Keychain, records.token_in_keychain),
            (TokenSource::Login, self.logged_in().is_some()),
        ];
        sources.into_iter().find_map(|(source, has_one)| has_one.then_some(source))
    }

    /// A locked or missing keychain counts as empty: most models need no token.
    pub fn current(&self, records: &Records) -> Result<Option<String>> {
        let token = (self.environment.clone())
            .or_else(|| self.memory.lock().clone())
            .or_else(|| records.token_in_keychain.then(|| (self.keychain)().ok()?.get_password().ok())?)
            .or_else(|| self.logged_in());
        token.map(|token| check(&token).map(str::to_owned)).transpose()
    }

    pub fn save(&self, token: &str, ledger: &Ledger) -> Result<()> {
        let token = check(token)?;
        let in_keychain = (self.keychain)().and_then(|entry| entry.set_password(token)).is_ok();
        *self.memory.lock() = (!in_keychain).then(|| token.to_owned());
        note(in_keychain, ledger)
    }

    pub fn forget(&self, ledger: &Ledger) -> Result<()> {
        *self.memory.lock() = None;
        if ledger.read()?.token_in_keychain {
            match (self.keychain)().and_then(|entry| entry.delete_credential()) {
                Ok(()) | Err(keyring_core::Error::NoEntry) => {}
                Err(error) => {
                    let message = format!("The token could not be removed from the keychain: {error}.");
                    return Err(LibraryError::new(Reason::Storage, message));
                }
            }
        }
        note(false, ledger)
    }

    fn logged_in(&self) -> Option<String> {
        let text = fs::read_to_string(self.login.as_ref()?).ok()?;
        Some(text.trim_start_matches('\u{feff}').trim().to_owned()).filter(|token| !token.is_empty())
    }
}

fn note(in_keychain: bool, ledger: &Ledger) -> Result<()> {
    ledger.update(|records| {
        records.token_in_keychain = in_keychain;
        Ok(())
    })
}

fn check(token: &str) -> Result<&str> {
    let token = token.trim();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(LibraryError::invalid(
            "The access token is malformed. One looks like hf_ and some thirty letters.",
        ));
    }
    Ok(token)
}
