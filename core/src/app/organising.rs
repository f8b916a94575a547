//! Presets, projects and temporary chats, where a command needs more than one service.

use super::services::Services;
use super::session::Session;
use crate::chats::{ChatId, ProjectId};
use crate::error::Result;
use crate::presets::NamedPreset;

impl Services {
    pub fn save_preset(&self, preset: NamedPreset, replaces: Option<&str>) -> Result<()> {
        let mut accepted = Ok(());
        let saved = self.settings.update(|saved| accepted = saved.presets.save(preset, replaces));
        accepted.and(saved)
    }

    /// An answer that is being written ends where it is, and can be continued.
    pub fn keep_chat(&self, chat: ChatId) -> Result<ChatId> {
        self.queue.stop(chat)?;
        let kept = self.chats.keep(chat)?;
        self.folders.sync().map(|()| kept)
    }

    pub fn delete_project(&self, project: ProjectId) -> Result<Vec<ChatId>> {
        self.drafts.stop_attaching_to(project);
        self.chats.store()?.delete_project(project)
    }
}

impl Session {
    /// Gives the chat to open.
    pub fn new_chat_in(&self, project: ProjectId) -> Result<ChatId> {
        let taken = self.services.windows.blank_chats_of_others(&self.window);
        self.services.chats.store()?.blank_chat_in(project, &taken)
    }

    /// Gives the chat to open.
    pub fn new_temporary_chat(&self) -> Result<ChatId> {
        self.services.chats.new_temporary(&self.services.windows.blank_chats_of_others(&self.window))
    }

    /// A visible chat whose preset names a model takes this one, or its next answer would undo the choice.
    pub fn choose_model(&self, name: String) -> Result<()> {
        let Services { chats, models, .. } = &*self.services;
        if let Some(chat) = self.window.visible_chat()
            && let Ok(setup) = chats.setup(chat)
            && let Some(preset) = setup.preset_in_use()
            && preset.model().is_some_and(|its_own| its_own != name)
        {
            models.find(&name)?;
            chats.set_preset(chat, Some(&NamedPreset { model: Some(name.clone()), ..preset.clone() }))?;
        }
        models.choose(&name)
    }
}
