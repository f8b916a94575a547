//! Names for what is kept in the cache folder.

use sha2::{Digest, Sha256};

const NAME_BYTES: usize = 12;

/// A short name that stands for `identity`, and that any file system takes.
pub(crate) fn name_for(identity: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(identity)[..NAME_BYTES])
}
