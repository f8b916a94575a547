//! The client for the Hugging Face hub: what a repo holds, and the bytes of its files.

mod failures;
mod http;
mod listing;
mod token;
mod variants;

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub(super) use http::{Client, Response};
pub(super) use listing::{Listing, RemoteFile};
pub use token::TokenSource;
pub(super) use token::Tokens;
pub(super) use variants::Variant;

use crate::home::path_variable;

/// How often a wait looks up to see whether it was cancelled.
pub(super) const TICK: Duration = Duration::from_millis(50);

/// How the hub is reached.
#[derive(Clone)]
pub(super) struct Network {
    /// With no trailing slash.
    pub endpoint: String,
    pub offline: bool,
    pub proxy: Option<ureq::Proxy>,
    /// A PEM file that stands in for the system's trust store.
    pub certificates: Option<PathBuf>,
    /// How long a connection may be silent.
    pub stall: Duration,
    /// The pause before the first retry. It doubles with each further one.
    pub back_off: Duration,
}

impl Network {
    pub fn from_env() -> Self {
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let stall = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
        let is_true = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
        Self {
            offline: variable("HF_HUB_OFFLINE").is_some_and(is_true),
            proxy: ureq::Proxy::try_from_env().filter(|_| !http::is_loopback(&endpoint)),
            certificates: path_variable("SSL_CERT_FILE"),
            stall: Duration::from_secs(stall.unwrap_or(20).clamp(1, 3600)),
            back_off: Duration::from_secs(1),
            endpoint: endpoint.trim_end_matches('/').to_owned(),
        }
    }

    /// The pause after so many failures in a row.
    pub fn pause_after(&self, failures: u32) -> Duration {
        self.back_off * (1 << failures.saturating_sub(1).min(5))
    }

    pub fn file_url(&self, repo: &str, commit: &str, path: &str) -> String {
        let path: Vec<_> = path.split('/').map(escape).collect();
        format!("{}/{repo}/resolve/{commit}/{}", self.endpoint, path.join("/"))
    }
}

fn escape(segment: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(segment, RESERVED).to_string()
}

/// Empty counts as unset.
fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
