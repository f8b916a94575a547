//! The quick-ask window. Its chat begins as a temporary one, so a snip that is put away never touches the disk.

use std::thread;
use std::time::Duration;

use serde::Serialize;
use ts_rs::TS;

use super::session::Session;
use crate::chats::{ChatId, is_temporary};
use crate::error::Result;
use crate::events::Event;
use crate::incoming::Incoming;
use crate::quick_ask::QuickAskSettings;

const LOOK_AT_ARRIVALS_EVERY: Duration = Duration::from_millis(10);
/// In characters.
const LONGEST_EXCERPT: usize = 80;

/// What is on the clipboard.
#[derive(Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum Copied {
    Files { names: Vec<String> },
    Picture,
    Text { excerpt: String },
}

impl Session {
    /// Gives what could not be put into effect. They are saved all the same, since a clash may pass.
    pub fn set_up_quick_ask(&self, settings: Option<QuickAskSettings>) -> Result<Vec<String>> {
        if settings.is_some() {
            self.services.settings.update(|saved| saved.quick_ask = settings)?;
        }
        Ok(self.window.host.set_up_quick_ask(&self.services.settings.get().quick_ask.unwrap_or_default()))
    }

    pub fn copied(&self) -> Option<Copied> {
        let mut names = Vec::new();
        for incoming in self.window.host.clipboard() {
            let Incoming::Path(path) = incoming else { return Some(Copied::Picture) };
            names.push(path.file_name().unwrap_or_default().to_string_lossy().into_owned());
        }
        if !names.is_empty() {
            return Some(Copied::Files { names });
        }
        let text = self.window.host.clipboard_text().filter(|text| !text.trim().is_empty())?;
        Some(Copied::Text { excerpt: text.trim().chars().take(LONGEST_EXCERPT).collect() })
    }

    /// Sends a temporary chat's draft as the first message of a saved one, which is given. If it is refused,
    /// the draft stays where it is.
    pub fn submit_saved(&self, chat: ChatId, text: String, each: bool) -> Result<ChatId> {
        self.move_draft(chat, |saved| self.submit(saved, text, each))
    }

    /// Has the other windows show a chat. With `saves`, a temporary one that is only a draft goes to the disk first.
    pub fn hand_over(&self, mut chat: ChatId, saves: bool) -> Result<()> {
        if saves && is_temporary(chat) && self.services.chats.store_of(chat)?.chat(chat)?.title.is_none() {
            chat = self.move_draft(chat, |_| Ok(()))?;
        }
        self.services.windows.emit_to_others(&self.window, Event::ShowChat { chat });
        Ok(())
    }

    fn move_draft(&self, chat: ChatId, then: impl FnOnce(ChatId) -> Result<()>) -> Result<ChatId> {
        let services = &self.services;
        while !services.drafts.unsent(chat)?.draft.arriving.is_empty() {
            thread::sleep(LOOK_AT_ARRIVALS_EVERY);
        }
        let saved = services.chats.copy_draft_to_disk(chat)?;
        if let Err(refusal) = services.folders.sync().and_then(|()| then(saved)) {
            services.delete_chat(saved).and_then(|()| services.purge_chat(saved))?;
            return Err(refusal);
        }
        let memory = services.chats.store_of(chat)?;
        memory.clear_draft(chat, &memory.draft(chat)?.attachments)?;
        Ok(saved)
    }
}
