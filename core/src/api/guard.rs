//! Who may call: no web page from elsewhere unless it is allowed, and nobody without the key if there is one.

use std::net::IpAddr;

use axum::http::header::{self, AsHeaderName};
use axum::http::{HeaderMap, StatusCode};
use sha2::{Digest, Sha256};

use super::allowed::Allowed;
use super::failure::{Failure, Result};
use crate::error::{self, Error, ErrorCode};

pub(super) struct Guard {
    on_loopback: bool,
    /// Comparing hashes takes no longer for a guess that is nearly right.
    key_hash: Option<[u8; 32]>,
    pub allowed: Allowed,
}

impl Guard {
    pub fn new(ip: IpAddr, key: Option<&str>) -> error::Result<Self> {
        if key.is_none() && !ip.is_loopback() {
            let refusal = format!("Other machines could reach {ip}, so it needs an API key.");
            return Err(Error::new(ErrorCode::Invalid, refusal));
        }
        key.map(check_form_of_key).transpose()?;
        Ok(Self { on_loopback: ip.is_loopback(), key_hash: key.map(hash), allowed: Allowed::default() })
    }

    pub fn check_sender(&self, headers: &HeaderMap) -> Result<()> {
        // A page can point its own name at 127.0.0.1, but that name then shows in Host.
        if self.on_loopback && !text(headers, header::HOST).is_some_and(|host| self.allowed.has_host(host)) {
            let message =
                "The Host header must be localhost, a loopback address or one of the allowed hosts.";
            return Err(Failure::new(StatusCode::FORBIDDEN, "forbidden_host", message));
        }
        let is_allowed = text(headers, header::ORIGIN).is_some_and(|origin| self.allowed.has_origin(origin));
        if headers.contains_key(header::ORIGIN) && !is_allowed {
            let message = "Only pages from localhost or from one of the allowed origins may call Bezel.";
            return Err(Failure::new(StatusCode::FORBIDDEN, "forbidden_origin", message));
        }
        Ok(())
    }

    /// Either header will do, since some clients fill the other with whatever they find.
    pub fn check_key(&self, headers: &HeaderMap) -> Result<()> {
        let bearer = text(headers, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
        let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, key)| key);
        let given = [bearer, text(headers, "x-api-key")].map(|key| key.map(|key| hash(key.trim())));
        if self.key_hash.is_some() && !given.contains(&self.key_hash) {
            let message = "The API key is missing or wrong. Send it as `Authorization: Bearer KEY` or `x-api-key: KEY`.";
            return Err(Failure::new(StatusCode::UNAUTHORIZED, "invalid_api_key", message));
        }
        Ok(())
    }
}

pub(super) fn check_form_of_key(key: &str) -> error::Result<()> {
    if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::new(ErrorCode::Invalid, "The API key must be one word of ASCII characters."));
    }
    Ok(())
}

fn hash(key: &str) -> [u8; 32] {
    Sha256::digest(key).into()
}

fn text(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}
