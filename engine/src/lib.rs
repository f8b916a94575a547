//! Bezel's inference engine: attachments to prompt to model to tokens.
//!
//! [`Engine::load`] puts a checkpoint on a device, on a thread of its own. [`Engine::generate`] takes a
//! whole conversation and streams back [`Event`]s. The engine knows no window, database or network.
//!
//! ```no_run
#![doc = include_str!("../examples/ask_about_a_picture.rs")]
//! ```

mod benchmark;
mod cache;
mod checkpoint;
mod constraint;
mod detokenizer;
mod device;
mod disk;
mod embedder;
mod engine;
mod error;
mod event;
mod file_names;
mod footprint;
mod generation;
mod memory;
mod models;
mod options;
mod placement;
mod profile;
mod prompt;
mod reading;
mod request;
mod runtime;
mod sampler;
mod schema;
mod summary;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod tools;
mod transcript;
mod worker;

pub use benchmark::{Speed, Workload};
pub use bezel_media::{Attachment, AttachmentKind, Cancel, MediaError, MediaErrorKind, run_decoder_if_asked};
pub use cache::{expire_chat, forget_chat, sweep_chats};
pub use device::{Device, Hardware, devices};
pub use embedder::{Embedder, EmbedderInfo};
pub use engine::{Engine, ModelInfo};
pub use error::Error;
pub use event::{Completion, Drafts, Event, Finish, Stage, Timings};
pub use generation::Generation;
pub use memory::release_memory;
pub use options::{BackendChoice, Draft, LoadOptions, Quantize};
pub use placement::Placement;
pub use profile::{KernelTime, Profile, profile};
pub use reading::{Reading, Section};
pub use request::{Message, Part, Partial, Priority, Request, Role};
pub use sampler::{Penalties, Sampling};
pub use summary::{ModelSummary, check_config, check_gguf_header, inspect};
pub use tools::{MalformedCall, Tool, ToolCall, ToolChoice};
pub use transcript::SpeechPiece;
