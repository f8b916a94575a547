//! Bezel's chats, settings, model library and downloads.

mod answers;
pub mod api;
mod app;
pub mod ask;
mod attachments;
mod chat_caches;
mod chats;
mod context;
pub mod csv;
mod drafts;
mod error;
mod events;
mod files;
mod home;
mod host;
pub mod library;
mod log;
mod menu;
mod model_manager;
mod models;
mod presets;
mod queue;
mod salvage;
mod settings;
mod windows;

pub use app::App;
pub use bezel_engine::run_decoder_if_asked;
pub use chat_caches::{CLI_CHAT, expire_cli_chat};
pub use error::{Error, ErrorCode};
pub use home::Home;
pub use host::{Host, Incoming, OnSamples};
pub use log::start_log;
pub use menu::{MENUS, Menu, MenuItem};
pub use presets::NamedPreset;
pub use settings::{Theme, WindowSize, find_preset};
