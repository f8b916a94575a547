//! Bezel's chats, settings, model library and downloads.

mod answers;
pub mod api;
mod app;
pub mod ask;
mod attachments;
/// For `bezel-cli`, and no part of what this crate keeps from one release to the next.
#[doc(hidden)]
pub mod boxes;
mod chat_caches;
mod chats;
mod citations;
mod code_files;
mod context;
pub mod csv;
mod drafts;
mod embedders;
mod error;
mod events;
mod files;
mod fold;
mod folders;
mod home;
mod host;
mod import;
mod incoming;
mod keychain;
pub mod library;
mod log;
mod menu;
mod model_manager;
mod models;
mod pictures;
mod presets;
mod queue;
mod quick_ask;
mod readings;
mod salvage;
mod settings;
/// For `bezel-cli`, and no part of what this crate keeps from one release to the next.
#[doc(hidden)]
pub mod sources;
mod speeds;
/// For `bezel-cli`, and no part of what this crate keeps from one release to the next.
#[doc(hidden)]
pub mod tables;
mod tool_servers;
mod tools;
mod windows;

pub use app::App;
pub use bezel_engine::run_decoder_if_asked;
pub use chat_caches::{CLI_CHAT, expire_cli_chat};
pub use error::{Error, ErrorCode};
pub use home::Home;
pub use host::{Host, OnSamples};
pub use incoming::Incoming;
pub use log::{start_log, start_terminal_log};
pub use menu::{MENUS, Menu, MenuItem};
pub use presets::NamedPreset;
#[doc(hidden)]
pub use quick_ask::QuickAskSettings;
pub use settings::{Theme, WindowSize, find_preset};
