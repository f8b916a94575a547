//! Exporting and importing. Each asks the user for the path, and gives `None` if they decline.

use std::path::PathBuf;

use bezel_engine::Cancel;

use super::App;
use super::event::Event;
use crate::chats::archive::{self, Imported};
use crate::chats::{ChatId, markdown, title};
use crate::error::{Error, Result};
use crate::files;

impl App {
    pub(super) fn export_chat(&self, chat: ChatId) -> Result<Option<PathBuf>> {
        let name = self.store()?.chat(chat)?.title.unwrap_or_default();
        let Some(path) = self.host.pick_destination("Export Chat", &title::file_name(&name, "md")) else {
            return Ok(None);
        };
        let page = self.messages(chat, 0, usize::MAX)?;
        files::replace(&path, markdown::document(&name, &page.messages).as_bytes())?;
        Ok(Some(path))
    }

    pub(super) fn export_archive(&self) -> Result<Option<PathBuf>> {
        let export = |path: PathBuf| {
            let cancel = self.begin_transfer();
            let chats = self.store()?.export()?;
            let names = archive::write(&path, &chats, &self.shelf, &cancel)?;
            if !names.is_empty() {
                self.emit(Event::FilesLeftOut { names });
            }
            Ok(path)
        };
        self.host.pick_destination("Export All Chats", "Bezel chats.zip").map(export).transpose()
    }

    pub(super) fn import_archive(&self) -> Result<Option<Imported>> {
        let import = |path: PathBuf| {
            let cancel = self.begin_transfer();
            // Opening the store clears the folder that the archive is unpacked into.
            drop(self.store()?);
            let unpacked = archive::read(&path, &self.shelf, &cancel)?;
            self.store()?.import(unpacked, &cancel)
        };
        self.host.pick_file("Import Chats").map(import).transpose()
    }

    pub(super) fn stop_transfer(&self) -> Result<()> {
        self.transfer.lock().cancel();
        Ok(())
    }

    pub(super) fn show_data_folder(&self) -> Result<()> {
        self.host.open_path(self.home.data()).map_err(Error::file("open", self.home.data()))
    }

    fn begin_transfer(&self) -> Cancel {
        let cancel = Cancel::new();
        *self.transfer.lock() = cancel.clone();
        self.emit(Event::TransferBegan);
        cancel
    }
}
