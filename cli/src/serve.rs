//! `bezel-cli serve`

use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr};
use std::path::Path;
use std::thread;

use anyhow::Result;
use bezel_core::Home;
use bezel_core::api::{DEFAULT_PORT, Listener};
use bezel_core::library::{Library, is_embedder};

use crate::folders::EmbedderFlag;
use crate::load::Load;

#[derive(clap::Args)]
pub struct Serve {
    /// 0 takes any free port
    #[arg(long, value_name = "P", default_value_t = DEFAULT_PORT)]
    port: u16,
    /// Any address but loopback needs a key
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = address)]
    host: IpAddr,
    /// What callers must send as their bearer token, or as x-api-key
    #[arg(long, value_name = "KEY", env = "BEZEL_API_KEY", hide_env_values = true)]
    api_key: Option<String>,
    /// Let in the pages of this origin, such as https://example.com or moz-extension://*
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    allow_origin: Vec<String>,
    /// On loopback, answer under this name too, such as host.docker.internal
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow_host: Vec<String>,
    /// Load whichever model on disk a request names, in place of the one in memory
    #[arg(long)]
    load_on_request: bool,
    #[command(flatten)]
    embedder: EmbedderFlag,
    #[command(flatten)]
    load: Load,
}

impl Serve {
    /// Prints the base URL once it answers, and goes on until the process is ended.
    pub fn run(self) -> Result<()> {
        bezel_core::start_terminal_log();
        let listener = Listener::bind((self.host, self.port).into(), self.api_key.as_deref())?
            .allowing(&self.allow_origin, &self.allow_host)?;
        let (options, path) = (self.load.options()?, self.load.path()?);
        let library = Home::from_env().ok().map(|home| Library::open(&home));
        let (server, name) = if is_embedder(&path) {
            (listener.embedding_with(library, Some(path), options).serve_embeddings()?, "embeddings".into())
        } else {
            let listener =
                listener.embedding_with(library.clone(), self.embedder.path()?, self.load.embedder_options());
            let (engine, _) = self.load.engine_at(&path, &options)?;
            // Callers have no business knowing the folders of this machine.
            let named = self.load.model.filter(|model| !Path::new(model).exists());
            let name = named.unwrap_or_else(|| engine.info().name);
            let server = match library {
                Some(library) => listener.serve_library(
                    &name,
                    &path,
                    engine,
                    library,
                    self.load_on_request.then_some(options),
                )?,
                // An account with no home folder has no other models.
                None => listener.serve(&name, engine)?,
            };
            (server, name)
        };
        writeln!(io::stdout(), "{}", server.url())?;
        eprintln!("Serving {name}. Press Ctrl+C to stop.");
        loop {
            thread::park();
        }
    }
}

fn address(text: &str) -> Result<IpAddr, std::net::AddrParseError> {
    if text == "localhost" { Ok(Ipv4Addr::LOCALHOST.into()) } else { text.parse() }
}
