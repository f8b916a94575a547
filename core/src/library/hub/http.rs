//! GET requests that can be abandoned at any moment.

use std::fs;
use std::io::Read;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;

use bezel_engine::Cancel;
use ureq::http::{self, HeaderMap, Uri};
use ureq::tls::{self, PemItem, RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::{Network, RemoteFile, TICK, failures};
use crate::library::error::{At, LibraryError, Reason, Result};

const MAX_REDIRECTS: usize = 10;
const CHUNK_BYTES: usize = 128 * 1024;
const CHUNKS_AHEAD: usize = 64;

#[derive(Clone)]
pub(in crate::library) struct Client {
    pub network: Network,
    token: Option<String>,
    /// Set once the hub has refused the token and answered without it. Clones share it.
    token_is_dead: Arc<AtomicBool>,
    agent: Agent,
}

/// A successful answer whose body is still arriving.
pub(in crate::library) struct Response {
    head: http::response::Parts,
    chunks: Receiver<Result<Vec<u8>>>,
}

impl Client {
    pub fn new(network: &Network, token: Option<String>) -> Result<Self> {
        if let Some(variable) = network.offline {
            return Err(LibraryError::invalid(format!("{variable} is set, so Bezel makes no request.")));
        }
        if origin(&network.endpoint).is_none() {
            let endpoint = &network.endpoint;
            return Err(LibraryError::invalid(format!(
                "HF_ENDPOINT is not an http or https address: {endpoint}"
            )));
        }
        let roots =
            network.certificates.as_deref().map_or(Ok(RootCerts::PlatformVerifier), read_certificates)?;
        #[allow(
            deprecated,
            reason = "its successor needs a large C build, for key exchanges that few servers ask for"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let agent = Agent::config_builder()
            .tls_config(
                TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(provider).build(),
            )
            .proxy(network.proxy.clone())
            .user_agent(concat!("bezel/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_resolve(Some(network.stall))
            .timeout_connect(Some(network.stall))
            .timeout_per_read(Some(network.stall))
            .build()
            .new_agent();
        Ok(Self { network: network.clone(), token, token_is_dead: Arc::default(), agent })
    }

    /// Why a repo that hides its files does so.
    pub(super) fn gated(&self) -> LibraryError {
        match self.token_is_dead.load(Ordering::Relaxed) {
            true => failures::dead_token(),
            false => failures::gated(self.token.is_some()),
        }
    }

    /// Asks for `url` from byte `offset` on, or for only `length` bytes from there.
    ///
    /// A blocked read cannot be interrupted, so it happens on a thread that is left to time out if the caller
    /// goes away. That also keeps the connection busy while the caller hashes and writes.
    pub fn get(&self, url: &str, offset: u64, length: Option<u64>, cancel: &Cancel) -> Result<Response> {
        let (send_head, heads) = mpsc::sync_channel(1);
        let (send_chunk, chunks) = mpsc::sync_channel(CHUNKS_AHEAD);
        let (client, url) = (self.clone(), url.to_owned());
        let range = match length {
            Some(length) => Some(format!("bytes={offset}-{}", offset + length - 1)),
            None => (offset > 0).then(|| format!("bytes={offset}-")),
        };
        thread::spawn(move || match client.ask(&url, range.as_deref()) {
            Ok((url, response)) => {
                let (head, body) = response.into_parts();
                if send_head.send(Ok(head)).is_ok() {
                    client.relay(&url, body, &send_chunk);
                }
            }
            Err(error) => drop(send_head.send(Err(error))),
        });
        loop {
            match heads.recv_timeout(TICK) {
                _ if cancel.is_cancelled() => return Err(LibraryError::cancelled()),
                Ok(head) => return Ok(Response { head: head?, chunks }),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(failures::garbled("no answer")),
            }
        }
    }

    /// The hub refuses an expired token even where it needs none, so it is then asked without.
    fn ask(&self, url: &str, range: Option<&str>) -> Result<(String, http::Response<Body>)> {
        let Some(token) = &self.token else { return self.follow(url, range, None) };
        if !self.token_is_dead.load(Ordering::Relaxed) {
            match self.follow(url, range, Some(token)) {
                Err(error) if error == failures::dead_token() => {}
                outcome => return outcome,
            }
        }
        let outcome = self.follow(url, range, None);
        if outcome.as_ref().is_err_and(|error| error.reason == Reason::Refused) {
            self.token_is_dead.store(false, Ordering::Relaxed);
            return Err(failures::dead_token());
        }
        self.token_is_dead.fetch_or(outcome.is_ok(), Ordering::Relaxed);
        outcome
    }

    /// Follows redirects by hand, so that the token goes to the endpoint's own scheme, host and port alone.
    fn follow(
        &self,
        url: &str,
        range: Option<&str>,
        token: Option<&str>,
    ) -> Result<(String, http::Response<Body>)> {
        let mut url = url.to_owned();
        for _ in 0..=MAX_REDIRECTS {
            let on_hub = origin(&url) == origin(&self.network.endpoint);
            let mut request = self.agent.get(&url);
            if let Some(token) = token.filter(|_| on_hub) {
                request = request.header("authorization", format!("Bearer {token}"));
            }
            if let Some(range) = range {
                request = request.header("range", range);
            }
            let response =
                request.call().map_err(|error| failures::connecting(error, &host(&url), &self.network))?;
            let status = response.status();
            match header(response.headers(), "location") {
                Some(location) if status.is_redirection() => url = join(&url, location),
                // The caller learns from a 416 that ranges are of no use here.
                _ if status.is_success() || status == 416 => return Ok((url, response)),
                _ if on_hub => return Err(failures::from_hub(&response, token.is_some())),
                _ => return Err(failures::from_server(&response, &host(&url))),
            }
        }
        Err(failures::garbled("endless redirects"))
    }

    fn relay(&self, url: &str, body: Body, chunks: &SyncSender<Result<Vec<u8>>>) {
        let mut reader = body.into_reader();
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            let chunk = match reader.read(&mut buffer) {
                Ok(0) => return,
                Ok(count) => Ok(buffer[..count].to_vec()),
                Err(error) => Err(failures::reading(error.into(), &host(url), &self.network)),
            };
            let failed = chunk.is_err();
            if chunks.send(chunk).is_err() || failed {
                return;
            }
        }
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.head.headers, name)
    }

    /// How many bytes at the start of the body come before byte `wanted` of `file`. `None` if the body starts
    /// after that, or is no file.
    pub fn overlap(&self, wanted: u64, file: &RemoteFile) -> Result<Option<u64>> {
        match self.span() {
            // A network's sign-in page looks like this too, so it is tried again.
            Some((_, Some(size))) if size != file.size => {
                let message = format!("The server offers {size} bytes where the hub lists {}.", file.size);
                Err(LibraryError::new(Reason::Interrupted, message))
            }
            span => Ok(span.and_then(|(start, _)| wanted.checked_sub(start))),
        }
    }

    /// The byte at which the body starts, and the whole file's size if that is told. `None` if it is no file.
    fn span(&self) -> Option<(u64, Option<u64>)> {
        match self.head.status.as_u16() {
            200 => Some((0, self.header("content-length").and_then(|length| length.parse().ok()))),
            206 => {
                let (range, size) = self.header("content-range")?.strip_prefix("bytes ")?.split_once('/')?;
                Some((range.split_once('-')?.0.parse().ok()?, size.parse().ok()))
            }
            _ => None,
        }
    }

    /// The body's next bytes: none while the connection is idle, and `None` at the end.
    pub fn next_chunk(&self, cancel: &Cancel) -> Result<Option<Vec<u8>>> {
        if cancel.is_cancelled() {
            return Err(LibraryError::cancelled());
        }
        match self.chunks.recv_timeout(TICK) {
            Ok(chunk) => chunk.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(Some(Vec::new())),
            Err(RecvTimeoutError::Disconnected) => Ok(None),
        }
    }
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Resolves `location` as a link on the page at `base`.
pub(super) fn join(base: &str, location: &str) -> String {
    let (scheme, rest) = base.split_once("://").unwrap_or_default();
    let page = rest.split('?').next().unwrap_or_default();
    if origin(location).is_some() {
        location.to_owned()
    } else if location.starts_with("//") {
        format!("{scheme}:{location}")
    } else if location.starts_with('/') {
        format!("{scheme}://{}{location}", page.split_once('/').map_or(page, |(authority, _)| authority))
    } else {
        format!("{scheme}://{}/{location}", page.rsplit_once('/').map_or(page, |(folder, _)| folder))
    }
}

/// A proxy could not reach a hub on this machine.
pub(super) fn is_loopback(url: &str) -> bool {
    let host = host(url);
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// Whether the address is https, its host and its port.
pub(super) fn origin(url: &str) -> Option<(bool, String, u16)> {
    let uri: Uri = url.parse().ok()?;
    let (secure, usual_port) = match uri.scheme_str()? {
        "https" => (true, 443),
        "http" => (false, 80),
        _ => return None,
    };
    Some((secure, uri.host()?.to_lowercase(), uri.port_u16().unwrap_or(usual_port)))
}

fn host(url: &str) -> String {
    origin(url).map_or_else(|| "the hub".to_owned(), |(_, host, _)| host)
}

fn read_certificates(path: &Path) -> Result<RootCerts> {
    let pem = fs::read(path).at(path).map_err(|error| error.about("SSL_CERT_FILE is wrong"))?;
    let certificates: Vec<_> = tls::parse_pem(&pem)
        .filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        })
        .collect();
    if certificates.is_empty() {
        let message = format!("SSL_CERT_FILE names {}, which holds no PEM certificate.", path.display());
        return Err(LibraryError::new(Reason::Certificate, message));
    }
    Ok(RootCerts::new_with_certs(&certificates))
}

#[cfg(test)]
mod tests {
    use super::join;

    #[test]
    fn locations_are_resolved_like_links() {
        for (location, url) in [
            ("http://cdn.example/x?y", "http://cdn.example/x?y"),
            ("//cdn.example/x", "https://cdn.example/x"),
            ("/x?from=https://a/b", "https://hub.example:8/x?from=https://a/b"),
            ("x", "https://hub.example:8/a/x"),
        ] {
            assert_eq!(join("https://hub.example:8/a/b?c=/d", location), url);
        }
    }
}
