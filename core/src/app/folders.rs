//! Choosing and dropping folders.

use std::path::PathBuf;

use bezel_engine::Message;
use serde::Deserialize;
use ts_rs::TS;

use super::session::Session;
use crate::chats::ChatId;
use crate::error::Result;
use crate::events::Event;
use crate::incoming::Incoming;

/// What becomes of a folder that was dropped.
#[derive(Clone, Copy, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum FolderUse {
    /// It becomes a source.
    Search,
    /// The files directly in it are attached.
    Attach,
}

impl Session {
    pub fn pick_folder(&self, chat: ChatId) -> Result<()> {
        let Some(folder) = self.window.host.pick_folder("Choose a folder to ask about") else {
            return Ok(());
        };
        self.services.folders.add(chat, &folder)
    }

    /// From now on a dropped folder waits for the user's choice. Otherwise its files are attached.
    pub fn ask_about_dropped_folders(&self) {
        self.dropped_folders.lock().get_or_insert_default();
    }

    /// Gives back what is to be attached now. `None` is nothing but what waits for a choice.
    pub fn hold_folders(&self, chat: ChatId, mut incoming: Vec<Incoming>) -> Option<Vec<Incoming>> {
        let folder_of = |one: &Incoming| match one {
            Incoming::Path(path) if path.is_absolute() && path.is_dir() => Some(path.clone()),
            _ => None,
        };
        let folders: Vec<PathBuf> = incoming.iter().filter_map(folder_of).collect();
        let mut dropped = self.dropped_folders.lock();
        let Some(waiting) = dropped.as_mut() else { return Some(incoming) };
        if folders.is_empty()
            && incoming.len() > Message::MOST_FILES
            && self.window.visible_chat() == Some(chat)
        {
            let path_of = |one| if let Incoming::Path(path) = one { Some(path) } else { None };
            *waiting = incoming.into_iter().filter_map(path_of).collect();
            self.window.emit(Event::ManyFiles { chat, files: waiting.len() });
            return None;
        }
        if folders.is_empty() {
            return Some(incoming);
        }
        let name =
            |folder: &PathBuf| folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy().into();
        let files = folders.iter().flat_map(|folder| Incoming::Path(folder.clone()).expand());
        let files = files.filter(|one| folder_of(one).is_none()).count();
        self.window.emit(Event::FoldersDropped { chat, names: folders.iter().map(name).collect(), files });
        *waiting = folders;
        incoming.retain(|one| folder_of(one).is_none());
        Some(incoming).filter(|rest| !rest.is_empty())
    }

    pub fn take_dropped_folders(&self, chat: ChatId, choice: FolderUse) -> Result<()> {
        let folders = self.dropped_folders.lock().as_mut().map(std::mem::take).unwrap_or_default();
        match choice {
            FolderUse::Attach if !folders.is_empty() => self.services.drafts.attach(
                &self.window,
                chat,
                folders.into_iter().map(Incoming::Path).collect(),
            ),
            _ => folders.iter().try_for_each(|folder| self.services.folders.add(chat, folder)),
        }
    }
}
