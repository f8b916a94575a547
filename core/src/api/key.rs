//! The key that the window has set. Nothing that holds it is `Debug`, so that no log can.

use std::sync::Arc;

use keyring_core::Entry;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use super::guard::check_form_of_key;
use crate::error::{Error, ErrorCode, Result};
use crate::settings::SettingsFile;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum KeyState {
    None,
    Keychain,
    /// Held until Bezel quits, for want of a keychain.
    Memory,
    /// One was set, and cannot be read. The API stays off rather than open.
    Lost,
}

type Keychain = dyn Fn() -> keyring_core::Result<Entry> + Send + Sync;

pub(super) struct Key {
    settings: Arc<SettingsFile>,
    keychain: Box<Keychain>,
    /// Once it has been set or read, with where it is kept.
    known: Mutex<Option<(String, KeyState)>>,
}

impl Key {
    pub fn new(settings: Arc<SettingsFile>, keychain: Box<Keychain>) -> Self {
        Self { settings, keychain, known: Mutex::default() }
    }

    pub fn is_set(&self) -> bool {
        self.settings.get().api_has_key
    }

    pub fn state(&self) -> KeyState {
        self.read().map_or(KeyState::Lost, |key| key.map_or(KeyState::None, |(_, state)| state))
    }

    pub fn get(&self) -> Result<Option<String>> {
        Ok(self.read()?.map(|(key, _)| key))
    }

    pub fn set(&self, key: Option<&str>) -> Result<()> {
        let key = key.map(str::trim);
        key.map(check_form_of_key).transpose()?;
        let mut known = self.known.lock();
        let is_kept = key.is_some_and(|key| (self.keychain)().and_then(|it| it.set_password(key)).is_ok());
        if !is_kept && self.is_set() {
            // An earlier key must not come back at the next start.
            (self.keychain)().and_then(|entry| entry.delete_credential()).ok();
        }
        *known = key.map(|key| (key.into(), if is_kept { KeyState::Keychain } else { KeyState::Memory }));
        self.settings.update(|saved| saved.api_has_key = key.is_some())
    }

    fn read(&self) -> Result<Option<(String, KeyState)>> {
        let mut known = self.known.lock();
        if known.is_none() && self.is_set() {
            let key = (self.keychain)().and_then(|entry| entry.get_password()).map_err(|_| {
                Error::new(
                    ErrorCode::NotFound,
                    "The API is off, since its key could not be read from the keychain.",
                )
            })?;
            *known = Some((key, KeyState::Keychain));
        }
        Ok(known.clone())
    }
}

#[cfg(test)]
mod tests {
    use keyring_core::api::CredentialStoreApi;

    use super::*;

    #[test]
    fn a_key_outlasts_a_restart_in_the_keychain_and_in_no_file() {
        let (folder, store) = (tempfile::tempdir().unwrap(), keyring_core::mock::Store::new().unwrap());
        let start = || {
            let store = store.clone();
            Key::new(
                SettingsFile::open(folder.path()).into(),
                Box::new(move || store.build("Bezel", "api", None)),
            )
        };
        assert!(start().set(Some("two words")).is_err());
        start().set(Some(" sesame\n")).unwrap();
        assert_eq!(
            (start().get().unwrap().as_deref(), start().state()),
            (Some("sesame"), KeyState::Keychain)
        );
        assert!(!std::fs::read_to_string(folder.path().join("settings.json")).unwrap().contains("sesame"));

        start().set(None).unwrap();
        assert_eq!((start().get().unwrap(), start().state()), (None, KeyState::None));
        assert!(store.build("Bezel", "api", None).unwrap().get_password().is_err());
    }

    #[test]
    fn without_a_keychain_it_lasts_one_run_and_is_then_missed() {
        let folder = tempfile::tempdir().unwrap();
        let start = || {
            Key::new(
                SettingsFile::open(folder.path()).into(),
                Box::new(|| Err(keyring_core::Error::NoDefaultStore)),
            )
        };
        let key = start();
        key.set(Some("sesame")).unwrap();
        assert_eq!((key.get().unwrap().as_deref(), key.state()), (Some("sesame"), KeyState::Memory));
        assert_eq!((start().get().is_err(), start().state()), (true, KeyState::Lost));
    }
}
