//! The origins and hosts that the user has let in, besides this machine's own.

use axum::http::uri::Authority;

use crate::error::{Error, ErrorCode, Result};

/// Each is in lower case, as a browser sends it.
#[derive(Default)]
pub(super) struct Allowed {
    origins: Vec<String>,
    hosts: Vec<String>,
}

impl Allowed {
    pub fn new(origins: &[String], hosts: &[String]) -> Result<Self> {
        let refusal = |given: &str, what| Error::new(ErrorCode::Invalid, format!("“{given}” is not {what}."));
        let origins = origins.iter().map(|given| {
            let what = "an origin, such as https://example.com or chrome-extension://ID";
            origin(given).ok_or_else(|| refusal(given, what))
        });
        let hosts = hosts.iter().map(|given| {
            host(given)
                .ok_or_else(|| refusal(given, "a host name with no port, such as host.docker.internal"))
        });
        Ok(Self { origins: origins.collect::<Result<_>>()?, hosts: hosts.collect::<Result<_>>()? })
    }

    /// Of an `Origin` header.
    pub fn has_origin(&self, origin: &str) -> bool {
        let Some((scheme, authority)) = origin.split_once("://") else { return false };
        let is_listed = |origin: &str| self.origins.iter().any(|it| it.eq_ignore_ascii_case(origin));
        is_web(scheme) && host_of(authority).is_some_and(|host| is_local(&host))
            || is_listed(origin)
            || is_listed(&format!("{scheme}://*"))
    }

    /// Of a `Host` header.
    pub fn has_host(&self, authority: &str) -> bool {
        host_of(authority).is_some_and(|host| is_local(&host) || self.hosts.contains(&host))
    }
}

fn origin(given: &str) -> Option<String> {
    let given = given.trim().to_ascii_lowercase();
    let (scheme, authority) = given.split_once("://")?;
    let authority = authority.trim_end_matches('/');
    let is_scheme =
        !scheme.is_empty() && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    // Firefox gives an extension another id on each machine. Every web page is never meant.
    let is_every_extension = authority == "*" && !is_web(scheme);
    let usual_port = match scheme {
        "http" => ":80",
        "https" => ":443",
        _ => "",
    };
    (is_scheme && (is_every_extension || host_of(authority).is_some()))
        .then(|| format!("{scheme}://{}", authority.strip_suffix(usual_port).unwrap_or(authority)))
}

fn host(given: &str) -> Option<String> {
    host_of(given.trim()).filter(|host| host.eq_ignore_ascii_case(given.trim()))
}

/// Of `host[:port]`.
fn host_of(authority: &str) -> Option<String> {
    let parsed: Authority = authority.parse().ok()?;
    let is_plain = !authority.contains(['@', '*', ',']) && !parsed.host().is_empty();
    is_plain.then(|| parsed.host().to_ascii_lowercase())
}

fn is_web(scheme: &str) -> bool {
    matches!(scheme, "http" | "https")
}

fn is_local(host: &str) -> bool {
    host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
}
