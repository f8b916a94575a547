//! Listing, opening and organising chats.

use parking_lot::{MappedMutexGuard, MutexGuard};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::App;
use crate::chats::{Chat, ChatId, Draft, Hit, MessageId, Page, Store, title};
use crate::error::{Error, ErrorCode, Result};

/// Enough to fill a window. The page asks for more as the reader scrolls.
const FIRST_MESSAGES: usize = 8;

#[derive(Debug, Serialize, TS)]
pub(crate) struct OpenChat {
    chat: Chat,
    draft: Draft,
    page: Page,
}

/// Which chat to open.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Place {
    New,
    /// Where the user left off.
    Latest,
    Chat(ChatId),
    /// The chat that holds this message, turned to the message's branch.
    Message(MessageId),
}

impl App {
    /// Opens the store on first use, and tries again for as long as that fails.
    pub(super) fn store(&self) -> Result<MappedMutexGuard<'_, Store>> {
        let store = MutexGuard::try_map(self.store.lock(), Option::as_mut);
        store.or_else(|empty| {
            let store = Store::open(&self.home)?;
            Ok(MutexGuard::map(empty, |slot| slot.insert(store)))
        })
    }

    /// Keeps a database that cannot be opened, under another name, and starts an empty one.
    pub(super) fn set_database_aside(&self) -> Result<String> {
        let store = self.store.lock();
        if store.is_some() {
            return Err(Error::new(ErrorCode::Invalid, "The chats are in use."));
        }
        Ok(Store::set_aside(&self.home)?.display().to_string())
    }

    /// Dropped files go to the chat that was opened last.
    pub(super) fn open_chat(&self, place: Place) -> Result<OpenChat> {
        let store = self.store()?;
        let chat = match place {
            Place::New => store.blank_chat(&[])?,
            Place::Latest => store.latest_chat(&[])?,
            Place::Chat(chat) => chat,
            Place::Message(id) => {
                let message = store.message(id)?;
                store.show(&message)?;
                message.chat
            }
        };
        let branch = store.branch(chat)?;
        let wanted = branch.iter().position(|&id| matches!(place, Place::Message(wanted) if wanted == id));
        let end = wanted.map_or(branch.len(), |index| branch.len().min(index + FIRST_MESSAGES / 2));
        let page = store.page(&branch, end.saturating_sub(FIRST_MESSAGES)..end)?;
        *self.open.lock() = Some(chat);
        self.favour(chat);
        Ok(OpenChat { chat: store.chat(chat)?, draft: store.draft(chat)?, page })
    }

    /// The messages from `start` up to `end` on the branch on show.
    pub(super) fn messages(&self, chat: ChatId, start: usize, end: usize) -> Result<Page> {
        let store = self.store()?;
        store.page(&store.branch(chat)?, start..end)
    }

    pub(super) fn show_version(&self, message: MessageId) -> Result<()> {
        let store = self.store()?;
        store.show(&store.message(message)?)
    }

    pub(super) fn chats(&self, limit: u32) -> Result<Vec<Chat>> {
        self.store()?.chats(limit)
    }

    pub(super) fn search(&self, query: String) -> Result<Vec<Hit>> {
        self.store()?.search(&query)
    }

    pub(super) fn rename_chat(&self, chat: ChatId, title: String) -> Result<Chat> {
        let store = self.store()?;
        // A title would put the blank chat on the list.
        if let (Some(title), Some(_)) = (title::tidy(&title), store.chat(chat)?.title) {
            store.rename(chat, &title)?;
        }
        store.chat(chat)
    }

    pub(super) fn pin_chat(&self, chat: ChatId, pinned: bool) -> Result<Chat> {
        let store = self.store()?;
        store.set_pinned(chat, pinned)?;
        store.chat(chat)
    }

    /// Only hides the chat. It is erased by `purge_chat`, or at the next start.
    pub(super) fn delete_chat(&self, chat: ChatId) -> Result<()> {
        self.stop(chat)?;
        self.store()?.set_deleted(chat, true)
    }

    pub(super) fn restore_chat(&self, chat: ChatId) -> Result<()> {
        self.store()?.set_deleted(chat, false)
    }

    pub(super) fn purge_chat(&self, chat: ChatId) -> Result<()> {
        let purged = self.store()?.purge(chat)?;
        if let (Some(uid), Ok(model)) = (purged, self.ready()) {
            model.engine.forget(&uid);
        }
        Ok(())
    }

    pub(super) fn save_draft(&self, chat: ChatId, text: String) -> Result<()> {
        self.store()?.save_draft(chat, &text)
    }

    pub(super) fn draft(&self, chat: ChatId) -> Result<Draft> {
        self.store()?.draft(chat)
    }
}
