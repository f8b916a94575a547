//! A sentence for each way in which a request fails.

use std::fmt::Display;
use std::io::ErrorKind;
use std::time::{Duration, SystemTime};

use ureq::http::Response;
use ureq::{Body, Timeout};

use super::Network;
use super::http::header;
use crate::library::error::{LibraryError, Reason};

const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(3600);

pub(super) fn connecting(error: ureq::Error, host: &str, network: &Network) -> LibraryError {
    let tls = match &error {
        ureq::Error::Rustls(tls) => Some(tls),
        ureq::Error::Io(io) => io.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()),
        _ => None,
    };
    if let Some(rustls::Error::InvalidCertificate(cause)) = tls {
        let advice =
            "Behind a company proxy, add its certificate to the system's trust store or to SSL_CERT_FILE.";
        let message = format!("The certificate of {host} is not trusted ({cause}). {advice}");
        return LibraryError::new(Reason::Certificate, message);
    }
    let cause = match &error {
        ureq::Error::HostNotFound => "its address was not found".to_owned(),
        ureq::Error::Timeout(Timeout::Resolve | Timeout::Connect) => "it did not answer".to_owned(),
        ureq::Error::ConnectProxyFailed(cause) => cause.clone(),
        ureq::Error::Io(io) if !broke(io.kind()) => {
            io.to_string().split(" (os error").next().unwrap_or_default().to_lowercase()
        }
        _ => return reading(error, host, network),
    };
    let message = match &network.proxy {
        Some(proxy) => format!("{host} cannot be reached through the proxy {}: {cause}.", proxy.host()),
        None => format!("{host} cannot be reached: {cause}. Check your internet connection."),
    };
    LibraryError::new(Reason::Unreachable, message)
}

fn broke(kind: ErrorKind) -> bool {
    use ErrorKind::*;
    matches!(kind, UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe)
}

pub(super) fn reading(error: ureq::Error, host: &str, network: &Network) -> LibraryError {
    let message = match error {
        ureq::Error::Timeout(_) => {
            format!("The connection timed out: {host} sent nothing for {} s.", network.stall.as_secs_f32())
        }
        ureq::Error::Io(io) if broke(io.kind()) => format!("The connection to {host} was cut."),
        error => format!("The connection to {host} failed ({error})."),
    };
    LibraryError::new(Reason::Interrupted, message)
}

pub(super) fn garbled(cause: impl Display) -> LibraryError {
    let advice = "If this network has a sign-in page, sign in first.";
    LibraryError::new(Reason::Interrupted, format!("The hub's answer made no sense ({cause}). {advice}"))
}

pub(super) fn gated(has_token: bool) -> LibraryError {
    let message = match has_token {
        true => {
            "It is gated: accept its terms on its page on the hub, with the account that owns your token."
        }
        false => "It is gated: accept its terms on its page on the hub, then give Bezel an access token.",
    };
    LibraryError::new(Reason::Refused, message)
}

pub(super) fn dead_token() -> LibraryError {
    LibraryError::new(Reason::Refused, "The hub did not accept your access token (401). It may have expired.")
}

pub(in crate::library) fn wrong_part() -> LibraryError {
    LibraryError::new(Reason::Interrupted, "The server sent the wrong part of the file.")
}

pub(in crate::library) fn too_little() -> LibraryError {
    LibraryError::new(Reason::Interrupted, "The server sent less than the hub lists.")
}

pub(super) fn from_hub(response: &Response<Body>, has_token: bool) -> LibraryError {
    let (reason, message) = match (response.status().as_u16(), header(response.headers(), "x-error-code")) {
        (401, _) if has_token => return dead_token(),
        (401 | 403, Some("GatedRepo")) => return gated(has_token),
        // Without a token the hub does not tell a private repo from a missing one.
        (401, _) => (
            Reason::Refused,
            "The hub asks for an access token (401): the repo is gated or private, or its name is misspelt.",
        ),
        (403, _) => (
            Reason::Refused,
            "The hub refused access (403): the model's terms may need accepting, or this network may block it.",
        ),
        (404, _) => (Reason::NotFound, "The hub does not have it (404): it is misspelt, or was removed."),
        _ => return from_server(response, "The hub"),
    };
    LibraryError::new(reason, message)
}

/// Also for the servers that the hub redirects to, whose refusal means only that a signed address has expired.
pub(super) fn from_server(response: &Response<Body>, server: &str) -> LibraryError {
    let message = match response.status().as_u16() {
        429 => format!("{server} is limiting requests from this address (429)."),
        _ => format!("{server} answered {}.", response.status()),
    };
    let retry_after = header(response.headers(), "retry-after").and_then(|value| match value.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok(),
    });
    let reset = header(response.headers(), "ratelimit").and_then(time_to_reset);
    let retry_after = retry_after.max(reset).map(|wait| wait.min(LONGEST_RETRY_AFTER));
    LibraryError { retry_after, ..LibraryError::new(Reason::HubBusy, message) }
}

/// Reads `"api";r=0;t=55`: no request remains for 55 s. The hub sends it with every answer, spent or not.
fn time_to_reset(limits: &str) -> Option<Duration> {
    let wait = |limit: &str| {
        let number = |name: &str| {
            let mut parameters = limit.split(';').filter_map(|parameter| parameter.split_once('='));
            parameters.find(|(key, _)| key.trim() == name)?.1.trim().parse::<u64>().ok()
        };
        (number("r")? == 0).then_some(Duration::from_secs(number("t")?))
    };
    limits.split(',').filter_map(wait).max()
}
