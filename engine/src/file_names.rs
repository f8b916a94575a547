//! Names for what is kept in the cache folder.

use sha2::{Digest, Sha256};

/// A short name that stands for `identity`, and that any file system takes.
pub(crate) fn name_for(identity: impl AsRef<[u8]>) -> String {
    Sha256::digest(identity)[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}
