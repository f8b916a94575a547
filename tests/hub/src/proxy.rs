//! A company's proxy, which opens every tunnel and answers with a certificate of its own.

use std::io::Write;
use std::sync::Arc;

use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::{Hub, listen, serve};

pub struct Proxy {
    pub address: String,
    /// Where the hub is, for whoever goes through the proxy. The name resolves nowhere.
    pub endpoint: &'static str,
    pub certificate_pem: String,
}

impl Hub {
    pub fn behind_proxy(&self) -> Proxy {
        let own = rcgen::generate_simple_self_signed(["hub.invalid".to_owned()]).unwrap();
        let key = PrivateKeyDer::Pkcs8(own.signing_key.serialize_der().into());
        #[allow(deprecated, reason = "the client uses the same provider")]
        let config = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .with_safe_default_protocol_versions()
            .and_then(|builder| {
                builder.with_no_client_auth().with_single_cert(vec![own.cert.der().clone()], key)
            });
        let (config, state) = (Arc::new(config.unwrap()), self.state.clone());
        let address = listen(move |mut stream| {
            serve::read_request(&mut stream)?;
            stream.write_all(b"HTTP/1.1 200 Connected\r\n\r\n")?;
            serve::answer(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream), &state)
        });
        Proxy { address, endpoint: "https://hub.invalid", certificate_pem: own.cert.pem() }
    }
}
