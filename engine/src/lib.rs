//! Bezel's inference engine: attachments to prompt to model to tokens.
//!
//! [`Engine::load`] puts a checkpoint on a device, on a thread of its own. [`Engine::generate`] takes a
//! whole conversation and streams back [`Event`]s. The engine knows no window, database or network.
//!
//! ```no_run
//! use bezel_engine::{Attachment, Cancel, Engine, Event, LoadOptions, Message, Request};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let engine = Engine::load("gemma-4-E2B-it", &LoadOptions::default())?;
//! let question = Message::user("What is this?", vec![Attachment::open("photo.jpg")?]);
//! for event in engine.generate(Request::new(vec![question]), &Cancel::new()) {
//!     match event {
//!         Event::Text(text) => print!("{text}"),
//!         Event::Error(error) => return Err(error.into()),
//!         _ => {}
//!     }
//! }
//! # Ok(())
//! # }
//! ```

mod cache;
mod cancel;
mod checkpoint;
mod device;
mod engine;
mod error;
mod event;
mod file_names;
mod footprint;
mod generation;
mod media;
mod models;
mod options;
mod output;
mod prompt;
mod request;
mod runtime;
mod sampler;
mod summary;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;

pub use cache::forget_chat;
pub use cancel::Cancel;
pub use device::{Device, devices};
pub use engine::{Engine, ModelInfo};
pub use error::Error;
pub use event::{Completion, Drafts, Event, Finish, Stage, Timings};
pub use generation::Generation;
pub use media::{Attachment, AttachmentKind, MediaError};
pub use options::{BackendChoice, Draft, LoadOptions, Quantize};
pub use request::{Message, Part, Partial, Priority, Request, Role};
pub use runtime::{Speed, Workload};
pub use sampler::Sampling;
pub use summary::{ModelSummary, inspect};
