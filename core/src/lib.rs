//! Bezel's chats, settings, model library and downloads.

pub mod api;
mod app;
mod chat_caches;
mod chats;
pub mod csv;
mod data_url;
mod error;
mod files;
mod home;
pub mod library;
mod log;
mod salvage;
mod settings;

pub use app::{App, Host, Incoming, MENUS, Menu, MenuItem, OnSamples};
pub use bezel_engine::run_decoder_if_asked;
pub use chat_caches::{CLI_CHAT, expire_cli_chat};
pub use error::{Error, ErrorCode};
pub use home::Home;
pub use log::start_log;
pub use settings::{Theme, WindowSize};
