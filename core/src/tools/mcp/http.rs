//! A server at an address, over MCP's Streamable HTTP.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, Url};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};

use crate::tool_servers::Secrets;

const MOST_REDIRECTS: usize = 5;
const PATIENCE_TO_CONNECT: Duration = Duration::from_secs(20);

pub(super) fn open(
    address: &str,
    headers: &Secrets,
) -> Result<StreamableHttpClientTransport<Client>, Box<dyn Error>> {
    #[allow(deprecated, reason = "as for the hub, its successor needs a large C build")]
    rustls::crypto::ring::default_provider().install_default().ok();

    let url = Url::parse(address)?;
    let origin = url.origin();
    // The headers and the calls go only where the user was told that they would.
    let redirects = Policy::custom(move |attempt| {
        let is_allowed = attempt.url().origin() == origin && attempt.previous().len() <= MOST_REDIRECTS;
        if is_allowed { attempt.follow() } else { attempt.error("it redirects to another address") }
    });
    let mut client = Client::builder()
        .user_agent(concat!("bezel/", env!("CARGO_PKG_VERSION")))
        .redirect(redirects)
        .connect_timeout(PATIENCE_TO_CONNECT);
    let host = url.host_str().unwrap_or_default();
    if host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback()) {
        client = client.no_proxy();
    }

    let mut config = StreamableHttpClientTransportConfig::with_uri(address);
    for (name, value) in headers {
        let mut value = HeaderValue::try_from(value)?;
        value.set_sensitive(true);
        config.custom_headers.insert(HeaderName::try_from(name)?, value);
    }
    Ok(StreamableHttpClientTransport::with_client(client.build()?, config))
}

/// `None` for an error of another transport. It leaves out the address, which may hold a key.
pub(super) fn explain(error: &(dyn Error + 'static)) -> Option<String> {
    Some(match error.downcast_ref::<StreamableHttpError<reqwest::Error>>()? {
        StreamableHttpError::AuthRequired(_) | StreamableHttpError::InsufficientScope(_) => {
            "The server refused access. Bezel cannot sign in with OAuth: give it a key in an Authorization header.".into()
        }
        StreamableHttpError::Client(error) => match (error.status(), std::iter::successors(error.source(), |&it| it.source()).last()) {
            (Some(status), _) => format!("The server answered {status}."),
            (None, Some(cause)) => format!("Could not reach the server: {cause}."),
            (None, None) => "Could not reach the server.".into(),
        },
        other => format!("The server did not answer as an MCP server does: {other}"),
    })
}
