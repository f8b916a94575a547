//! The user's mirror and proxy. An app that is started from the desktop has no shell's variables.

use serde::Serialize;
use ts_rs::TS;

use super::Library;
use super::error::Result;
use super::hub::{parse_mirror, parse_proxy};

/// How the user has chosen to reach the hub.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Connection {
    pub mirror: Option<String>,
    /// `HF_ENDPOINT` is set, and wins.
    pub mirror_is_overridden: bool,
    pub proxy: Option<String>,
    /// `HTTPS_PROXY` or its like is set, and wins.
    pub proxy_is_overridden: bool,
}

impl Library {
    pub fn connection(&self) -> Result<Connection> {
        let (records, network) = (self.context.ledger.read()?, &self.context.network);
        Ok(Connection {
            mirror: records.mirror,
            mirror_is_overridden: network.endpoint_is_from_environment,
            proxy: records.proxy,
            proxy_is_overridden: network.proxy_is_from_environment,
        })
    }

    /// A server to ask in place of the hub. It is given the access token too.
    pub fn set_mirror(&self, address: Option<&str>) -> Result<()> {
        let mirror = filled(address).map(parse_mirror).transpose()?;
        self.change_downloads(|records| records.mirror = mirror)
    }

    /// An HTTP or SOCKS proxy, such as `http://user:password@host:8080`.
    pub fn set_proxy(&self, address: Option<&str>) -> Result<()> {
        let proxy = filled(address);
        proxy.map(parse_proxy).transpose()?;
        self.change_downloads(|records| records.proxy = proxy.map(str::to_owned))
    }
}

fn filled(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}
