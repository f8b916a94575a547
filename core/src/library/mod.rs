//! Getting and finding models.
//!
//! Only a download and the methods that take a `Cancel` make a request. Every method blocks, and all are safe
//! to call from several threads and processes at once.

mod candidate;
mod catalogue;
mod connection;
mod discovery;
mod downloads;
mod drafters;
mod embedders;
mod error;
mod files;
mod gguf_name;
mod hub;
mod last_used;
mod ledger;
mod locate;
mod machine;
mod model;
mod offer;
mod other_apps;
mod recommendation;
mod reference;
mod storage;
#[cfg(test)]
mod tests;
mod titles;
mod walk;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use catalogue::{CatalogueEntry, Drafter};
pub use connection::Connection;
pub(crate) use downloads::Goal;
pub use downloads::{Download, DownloadState, Update};
pub use embedders::{EmbedderEntry, is_embedder};
pub use error::{LibraryError, Reason};
pub use files::spell_size;
pub use hub::{Repo, TokenSource};
pub use machine::{CardFit, Fit};
pub use model::{Condition, Model, Source};
pub use offer::{Choice, Offer};
pub use storage::Storage;

use crate::Home;
use downloads::Queue;
use hub::{Client, Network, Tokens};
use ledger::Ledger;
use machine::Machine;

/// The models on this machine and on the hub. Clones share one download queue.
#[derive(Clone)]
pub struct Library {
    home: Home,
    machine: Machine,
    context: Arc<Context>,
    queue: Arc<Queue>,
}

/// The world outside, as a download needs it.
struct Context {
    ledger: Ledger,
    /// The Hugging Face cache, which is the one folder for downloads that is made when it is absent.
    cache: PathBuf,
    makes_symlinks: bool,
    network: Network,
    tokens: Tokens,
    free_bytes: Box<FreeBytes>,
}

type FreeBytes = dyn Fn(&Path) -> Option<u64> + Send + Sync;

impl Library {
    /// Honours huggingface_hub's variables, `SSL_CERT_FILE` and the proxy variables. Touches no file yet.
    pub fn open(home: &Home) -> Self {
        let context = Context {
            ledger: Ledger::new(home.data()),
            cache: home.models().to_owned(),
            makes_symlinks: !hub::switch("HF_HUB_DISABLE_SYMLINKS"),
            network: Network::from_env(),
            tokens: Tokens::from_env(),
            free_bytes: Box::new(files::free_bytes),
        };
        Self::in_context(home, context)
    }

    fn in_context(home: &Home, context: Context) -> Self {
        Self {
            home: home.clone(),
            machine: Machine::detect(home),
            context: Arc::new(context),
            queue: Arc::default(),
        }
    }

    /// The starter and the five sizes of Gemma 4, smallest first.
    pub fn catalogue(&self) -> Vec<CatalogueEntry> {
        catalogue::entries(&self.machine)
    }

    /// What was wrong with `models.json`, if this library had to mend it. It is told once.
    pub fn take_notice(&self) -> Option<String> {
        self.context.ledger.take_notice()
    }
}

impl Context {
    fn client(&self) -> error::Result<Client> {
        self.client_with(&self.network)
    }

    fn listing_client(&self) -> error::Result<Client> {
        self.client_with(&Network { stall: self.network.listing_stall, ..self.network.clone() })
    }

    fn client_with(&self, network: &Network) -> error::Result<Client> {
        let records = self.ledger.read()?;
        Client::new(&network.with_choices(&records)?, self.tokens.current(&records)?)
    }

    /// The hub's address, or its mirror's.
    fn endpoint(&self) -> error::Result<String> {
        Ok(self.network.with_choices(&self.ledger.read()?)?.endpoint)
    }
}
