//! Getting and finding models.
//!
//! Only [`Library::look_up`] and a download make a request. Every method blocks, and all are safe to call
//! from several threads and processes at once.

mod catalogue;
mod discovery;
mod downloads;
mod error;
mod files;
mod gguf_name;
mod hub;
mod ledger;
mod locate;
mod machine;
mod offer;
mod reference;
mod storage;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

pub use catalogue::{CatalogueEntry, Drafter};
pub use discovery::{Model, Source};
pub use downloads::{Download, DownloadState};
pub use error::{LibraryError, Reason};
pub use files::spell_size;
pub use hub::TokenSource;
pub use machine::Fit;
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
    network: Network,
    tokens: Tokens,
    free_bytes: Box<FreeBytes>,
}

type FreeBytes = dyn Fn(&Path) -> Option<u64> + Send + Sync;

impl Library {
    /// Honours `HF_ENDPOINT`, `HF_TOKEN`, `SSL_CERT_FILE` and the proxy variables. Touches no file yet.
    pub fn open(home: &Home) -> Self {
        let context = Context {
            ledger: Ledger::new(home.data()),
            network: Network::from_env(),
            tokens: Tokens::from_env(),
            free_bytes: Box::new(files::free_bytes),
        };
        Self::in_context(home, context)
    }

    fn in_context(home: &Home, context: Context) -> Self {
        Self {
            home: home.clone(),
            machine: Machine::detect(),
            context: Arc::new(context),
            queue: Arc::default(),
        }
    }

    /// The starter and the five sizes of Gemma 4, smallest first.
    pub fn catalogue(&self) -> Vec<CatalogueEntry> {
        catalogue::entries(&self.machine)
    }
}

impl Context {
    fn client(&self) -> error::Result<Client> {
        Client::new(&self.network, self.tokens.current(&self.ledger.read()?)?)
    }
}
