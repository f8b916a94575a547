//! How the hub is reached: what the environment says, and else what the user has chosen.

use std::path::PathBuf;
use std::time::Duration;

use ureq::Proxy;

use super::{escape, http, switch, variable};
use crate::home::path_variable;
use crate::library::error::{LibraryError, Result};
use crate::library::ledger::Records;

const HUB: &str = "https://huggingface.co";
const PROXY_VARIABLES: [&str; 6] =
    ["ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
const STALL: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub(in crate::library) struct Network {
    /// With no trailing slash.
    pub endpoint: String,
    pub endpoint_is_from_environment: bool,
    pub proxy: Option<Proxy>,
    /// False for Windows' own proxy setting, which gives way to Bezel's.
    pub proxy_is_from_environment: bool,
    /// The variable that forbids requests.
    pub offline: Option<&'static str>,
    /// A PEM file that stands in for the system's trust store.
    pub certificates: Option<PathBuf>,
    /// How long a connection may be silent.
    pub stall: Duration,
    /// The same for what comes before a download: listings, searches and headers.
    pub listing_stall: Duration,
    /// The pause before the first retry. It doubles with each further one.
    pub back_off: Duration,
}

impl Network {
    pub fn from_env() -> Self {
        let seconds = |name| Some(Duration::from_secs(variable(name)?.parse::<u64>().ok()?.clamp(1, 3600)));
        let endpoint = variable("HF_ENDPOINT");
        let stall = seconds("HF_HUB_DOWNLOAD_TIMEOUT").unwrap_or(STALL);
        Self {
            endpoint: endpoint.as_deref().unwrap_or(HUB).trim_end_matches('/').to_owned(),
            endpoint_is_from_environment: endpoint.is_some(),
            proxy: Proxy::try_from_env(),
            proxy_is_from_environment: PROXY_VARIABLES.into_iter().any(|name| variable(name).is_some()),
            offline: ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"].into_iter().find(|name| switch(name)),
            certificates: path_variable("SSL_CERT_FILE"),
            stall,
            listing_stall: seconds("HF_HUB_ETAG_TIMEOUT").unwrap_or(stall),
            back_off: Duration::from_secs(1),
        }
    }

    /// With the user's mirror and proxy, where the environment names none.
    pub fn with_choices(&self, records: &Records) -> Result<Self> {
        let mut network = self.clone();
        if let Some(mirror) = records.mirror.as_deref().filter(|_| !self.endpoint_is_from_environment) {
            network.endpoint = parse_mirror(mirror)?;
        }
        if let Some(proxy) = records.proxy.as_deref().filter(|_| !self.proxy_is_from_environment) {
            network.proxy = Some(parse_proxy(proxy)?);
        }
        if http::is_loopback(&network.endpoint) {
            network.proxy = None;
        }
        Ok(network)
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

/// The endpoint that a typed address stands for.
pub(in crate::library) fn parse_mirror(text: &str) -> Result<String> {
    let address = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
    if text.contains(['?', '#', '@']) || http::origin(&address).is_none() {
        return Err(LibraryError::invalid("A mirror is a web address, such as https://mirror.example."));
    }
    Ok(address.trim_end_matches('/').to_owned())
}

/// The message does not repeat `text`, which may hold a password.
pub(in crate::library) fn parse_proxy(text: &str) -> Result<Proxy> {
    // An address with a path is a script that chooses proxies, and none itself.
    let is_plain = |proxy: &Proxy| proxy.uri().path() == "/" && !proxy.host().is_empty();
    Proxy::new(text).ok().filter(is_plain).ok_or_else(|| {
        LibraryError::invalid(
            "A proxy is a host and a port, such as http://proxy.example:8080 or socks5h://localhost:1080.",
        )
    })
}
