//! Files that come as base64, from the API or in a drag from a browser.

use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use base64::{DecodeError, Engine as _};

/// The base64 in a `data:` URL.
pub(crate) fn base64(url: &str) -> Option<&str> {
    let (kind, data) = url.strip_prefix("data:")?.split_once(',')?;
    kind.ends_with(";base64").then_some(data)
}

pub(crate) fn decode(base64: &str) -> Result<Vec<u8>, DecodeError> {
    // The `base64` command breaks its lines.
    BASE64.decode(base64.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>())
}

pub(crate) fn bytes(url: &str) -> Option<Vec<u8>> {
    decode(base64(url)?).ok()
}
