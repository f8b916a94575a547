//! Exporting and importing. Each asks the user for the path, and gives `None` if they decline.

use std::path::PathBuf;

use bezel_engine::Cancel;

use super::services::Services;
use super::session::Session;
use crate::chats::archive::{self, Archive, Imported};
use crate::chats::{ChatId, markdown, title};
use crate::error::Result;
use crate::events::Event;
use crate::import::{Export, Importer};
use crate::{code_files, files};

impl Session {
    pub fn export_chat(&self, chat: ChatId) -> Result<Option<PathBuf>> {
        let chats = &self.services.chats;
        let title = chats.store_of(chat)?.chat(chat)?.title.unwrap_or_default();
        let Some(path) = self.window.host.pick_destination("Export Chat", &title::file_name(&title, "md"))
        else {
            return Ok(None);
        };
        let page = chats.messages(chat, 0, usize::MAX)?;
        files::replace(&path, markdown::document(&title, &page.messages).as_bytes())?;
        Ok(Some(path))
    }

    /// `caption` is what followed the block's opening fence.
    pub fn save_code(&self, text: &str, caption: &str) -> Result<Option<PathBuf>> {
        let name = code_files::name(caption);
        let Some(path) = self.window.host.pick_destination("Save Code", &name) else { return Ok(None) };
        files::replace(&path, format!("{text}\n").as_bytes())?;
        Ok(Some(path))
    }

    pub fn export_archive(&self) -> Result<Option<PathBuf>> {
        let Services { chats, settings, .. } = &*self.services;
        let presets = settings.get().all_presets();
        self.export("Export All Chats", || Ok(Archive { presets, ..chats.store()?.archive()? }))
    }

    pub fn export_chats(&self, chats: &[ChatId]) -> Result<Option<PathBuf>> {
        self.export("Export Chats", || self.services.chats.store()?.archive_of(chats))
    }

    fn export(&self, title: &str, gather: impl FnOnce() -> Result<Archive>) -> Result<Option<PathBuf>> {
        let Some(path) = self.window.host.pick_destination(title, "Bezel chats.zip") else { return Ok(None) };
        let cancel = self.begin_transfer();
        let names = archive::write(&path, &gather()?, &self.services.attachments.files, &cancel)?;
        if !names.is_empty() {
            self.window.emit(Event::FilesLeftOut { names });
        }
        Ok(Some(path))
    }

    pub fn import_archive(&self) -> Result<Option<Imported>> {
        let Services { chats, attachments, settings, windows, .. } = &*self.services;
        let Some(path) = self.window.host.pick_file("Import Chats") else { return Ok(None) };
        let cancel = self.begin_transfer();
        // Opening the store clears the folder that the archive is unpacked into.
        drop(chats.store()?);
        if let Some(export) = Export::open(&path)? {
            let on_progress = &|| windows.emit(Event::ChatsChanged);
            let importer = Importer { chats, files: &attachments.files, cancel: &cancel, on_progress };
            return importer.import(&export).map(Some);
        }
        let unpacked = archive::read(&path, &attachments.files, &cancel)?;
        let presets = unpacked.archive.presets.clone();
        let imported = chats.store()?.import(unpacked, &cancel)?;
        settings.update(|saved| saved.import_presets(&presets))?;
        Ok(Some(imported))
    }

    pub fn stop_transfer(&self) {
        self.transfer.lock().cancel();
    }

    fn begin_transfer(&self) -> Cancel {
        let cancel = Cancel::new();
        *self.transfer.lock() = cancel.clone();
        self.window.emit(Event::TransferBegan);
        cancel
    }
}
