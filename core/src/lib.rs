//! Bezel's chats, settings, model library and downloads.

mod home;

pub use home::Home;
