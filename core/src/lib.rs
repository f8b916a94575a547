//! Bezel's chats, settings, model library and downloads.
