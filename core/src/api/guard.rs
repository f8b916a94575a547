//! Who may call: no web page from elsewhere, and nobody without the key if there is one.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use sha2::{Digest, Sha256};

use super::failure::{Failure, Result};
use crate::error::{Error, ErrorCode};

pub(super) struct Guard {
    on_loopback: bool,
    /// Comparing hashes takes no longer for a guess that is nearly right.
    key_hash: Option<[u8; 32]>,
}

impl Guard {
    pub fn new(ip: IpAddr, key: Option<&str>) -> std::result::Result<Self, Error> {
        let refusal = match key {
            None if !ip.is_loopback() => format!("Other machines could reach {ip}, so it needs an API key."),
            Some(key) if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
                "The API key must be one word of ASCII characters.".to_owned()
            }
            _ => return Ok(Self { on_loopback: ip.is_loopback(), key_hash: key.map(hash) }),
        };
        Err(Error::new(ErrorCode::Invalid, refusal))
    }

    pub fn check_sender(&self, headers: &HeaderMap) -> Result<()> {
        // A page can point its own name at 127.0.0.1, but that name then shows in Host.
        if self.on_loopback && !text(headers, header::HOST).is_some_and(is_local) {
            let message = "The Host header must be localhost or a loopback address.";
            return Err(Failure::new(StatusCode::FORBIDDEN, "forbidden_host", message));
        }
        let is_local_page = |origin: &str| {
            ["http://", "https://"].iter().any(|scheme| origin.strip_prefix(scheme).is_some_and(is_local))
        };
        if headers.contains_key(header::ORIGIN) && !text(headers, header::ORIGIN).is_some_and(is_local_page) {
            let message = "Only pages served from localhost may call Bezel.";
            return Err(Failure::new(StatusCode::FORBIDDEN, "forbidden_origin", message));
        }
        Ok(())
    }

    pub fn check_key(&self, headers: &HeaderMap) -> Result<()> {
        let given = text(headers, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
        let given = given
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, key)| hash(key.trim()));
        if self.key_hash.is_some() && given != self.key_hash {
            let message = "The API key is missing or wrong. Send it as `Authorization: Bearer KEY`.";
            return Err(Failure::new(StatusCode::UNAUTHORIZED, "invalid_api_key", message));
        }
        Ok(())
    }
}

fn hash(key: &str) -> [u8; 32] {
    Sha256::digest(key).into()
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// Whether `host[:port]` is this machine.
fn is_local(authority: &str) -> bool {
    let is_loopback = |host: &str| {
        host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    !authority.contains('@') && authority.parse().is_ok_and(|parsed: Authority| is_loopback(parsed.host()))
}
