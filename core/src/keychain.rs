//! The system's store for passwords.

use keyring_core::Entry;
use keyring_core::api::CredentialStoreApi;

/// Bezel's entry of this name.
pub(crate) fn entry(name: &str) -> keyring_core::Result<Entry> {
    #[cfg(target_os = "macos")]
    use apple_native_keyring_store::keychain::Store;
    #[cfg(all(unix, not(target_os = "macos")))]
    use dbus_secret_service_keyring_store::Store;
    #[cfg(windows)]
    use windows_native_keyring_store::Store;

    Store::new()?.build("Bezel", name, None)
}
