//! The client for the Hugging Face hub: what a repo holds, and the bytes of its files.

mod checksum;
mod failures;
mod http;
mod listing;
mod network;
mod reading;
mod search;
mod token;
mod variants;
mod vetting;

use std::env;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub(super) use checksum::Checksum;
pub(super) use failures::{too_little, wrong_part};
pub(super) use http::Client;
pub(super) use listing::{Listing, MAX_FILE_BYTES, RemoteFile, is_hash, is_portable};
pub(super) use network::{Network, parse_mirror, parse_proxy};
pub use search::Repo;
pub use token::TokenSource;
pub(super) use token::Tokens;
pub(super) use variants::Variant;

/// How often a wait looks up to see whether it was cancelled.
pub(super) const TICK: Duration = Duration::from_millis(50);

fn escape(segment: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(segment, RESERVED).to_string()
}

/// Empty counts as unset.
fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Whether a variable is on, in the words that huggingface_hub takes.
pub(super) fn switch(name: &str) -> bool {
    variable(name).is_some_and(|value| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str()))
}
