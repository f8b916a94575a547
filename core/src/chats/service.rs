//! The [`Store`]s that all windows share: listing, opening and organising chats.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    Answer, Bookmark, Chat, ChatId, Draft, FileStore, MessageId, Page, Parts, Setup, Store, is_temporary,
    title,
};
use crate::error::{Error, ErrorCode, Result};
use crate::files;
use crate::home::Home;
use crate::presets::NamedPreset;

/// Enough to fill a window. The page asks for more as the reader scrolls.
const FIRST_MESSAGES: usize = 8;
/// Enough to fill a window from its top, however short they are.
const MESSAGES_FROM_A_BOOKMARK: usize = 24;

#[derive(Debug, Serialize, TS)]
pub(crate) struct OpenChat {
    pub chat: Chat,
    draft: Draft,
    page: Page,
    /// Where the reader was, unless at the end.
    bookmark: Option<Bookmark>,
    /// The last message of the branch that `page` is from, if that is not the chat's visible one.
    detour: Option<MessageId>,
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
    /// The same, but the chat's visible branch stays what it is.
    Glance(MessageId),
}

pub(crate) struct Chats {
    home: Home,
    store: Mutex<Option<Store>>,
    /// Where both are locked, this one is first.
    temporary_store: Mutex<Option<Store>>,
    pub temporary_files: FileStore,
    /// Whether a thread is trying to save what the disk refused. It changes only under the lock on `store`.
    is_retrying: AtomicBool,
}

impl Chats {
    pub fn new(home: Home) -> Self {
        Self {
            home,
            store: Mutex::default(),
            temporary_store: Mutex::default(),
            temporary_files: FileStore::in_memory(),
            is_retrying: AtomicBool::new(false),
        }
    }

    /// The store that has the chat, message or attachment with this id.
    pub fn store_of(&self, id: i64) -> Result<MappedMutexGuard<'_, Store>> {
        if is_temporary(id) { self.temporary_store() } else { self.store() }
    }

    /// The store on disk, which knows no temporary chat. For whatever has an id, use [`Chats::store_of`].
    pub fn store(&self) -> Result<MappedMutexGuard<'_, Store>> {
        lock_or_open(&self.store, || Store::open(&self.home))
    }

    pub(super) fn temporary_store(&self) -> Result<MappedMutexGuard<'_, Store>> {
        lock_or_open(&self.temporary_store, || Store::open_temporary(self.temporary_files.clone()))
    }

    /// Keeps a database that cannot be opened, under another name, and starts an empty one.
    pub fn set_aside(&self) -> Result<String> {
        let store = self.store.lock();
        if store.is_some() {
            return Err(Error::new(ErrorCode::Invalid, "The chats are in use."));
        }
        Ok(Store::set_aside(&self.home)?.display().to_string())
    }

    /// Leaves everything in `chats.db` itself. The chats can still be used afterwards.
    pub fn close(&self) {
        if let Some(store) = &*self.store.lock()
            && let Err(error) = store.close()
        {
            tracing::warn!("the chats were not all saved at the close: {:?}", error.code);
        }
    }

    /// `taken` gives the blank chats of other windows. It is called, and then `on_open`, under the store's lock,
    /// so that two windows never take the same one.
    pub fn open(
        &self,
        place: Place,
        taken: impl FnOnce() -> Vec<ChatId>,
        on_open: impl FnOnce(&Chat),
    ) -> Result<OpenChat> {
        let store = match place {
            Place::Chat(id) | Place::Message(id) | Place::Glance(id) => self.store_of(id)?,
            Place::New | Place::Latest => self.store()?,
        };
        let (mut wanted, mut detour) = (None, None);
        let chat = match place {
            Place::New => store.blank_chat(&taken())?,
            Place::Latest => store.latest_chat(&taken())?,
            Place::Chat(chat) => chat,
            Place::Message(id) | Place::Glance(id) => {
                let message = store.message(id)?;
                if matches!(place, Place::Message(_)) {
                    store.show(&message)?;
                }
                (wanted, detour) = (Some(id), store.other_leaf(&message)?);
                message.chat
            }
        };
        let branch = if detour.is_some() { store.path_to(detour)? } else { store.branch(chat)? };
        let index_of = |message| branch.iter().position(|&id| id == message);
        let bookmark = store.bookmark(chat)?;
        let range =
            match bookmark.filter(|_| wanted.is_none()).and_then(|bookmark| index_of(bookmark.message)) {
                Some(index) => index.saturating_sub(2)..index + MESSAGES_FROM_A_BOOKMARK,
                None => {
                    let end =
                        wanted.and_then(index_of).map_or(branch.len(), |index| index + FIRST_MESSAGES / 2);
                    end.min(branch.len()).saturating_sub(FIRST_MESSAGES)..end
                }
            };
        let page = store.page(&branch, range)?;
        let opened = OpenChat { chat: store.chat(chat)?, draft: store.draft(chat)?, page, bookmark, detour };
        on_open(&opened.chat);
        Ok(opened)
    }

    /// The messages from `start` up to `end` on the visible branch.
    pub fn messages(&self, chat: ChatId, start: usize, end: usize) -> Result<Page> {
        let store = self.store_of(chat)?;
        store.page(&store.branch(chat)?, start..end)
    }

    /// The same on the branch that ends with `leaf`.
    pub fn messages_to(&self, leaf: MessageId, start: usize, end: usize) -> Result<Page> {
        let store = self.store_of(leaf)?;
        store.page(&store.path_to(Some(leaf))?, start..end)
    }

    pub fn show_version(&self, message: MessageId) -> Result<()> {
        let store = self.store_of(message)?;
        store.show(&store.message(message)?)
    }

    pub fn rename(&self, chat: ChatId, title: &str) -> Result<Chat> {
        let store = self.store_of(chat)?;
        // A title would put a blank chat on the list.
        let is_listed = store.chat(chat)?.title.is_some();
        if is_listed && let Some(title) = title::tidy(title) {
            store.rename(chat, &title)?;
        }
        store.chat(chat)
    }

    pub fn pin(&self, chat: ChatId, pinned: bool) -> Result<Chat> {
        let store = self.store_of(chat)?;
        store.set_pinned(chat, pinned)?;
        store.chat(chat)
    }

    pub fn restore(&self, chat: ChatId) -> Result<()> {
        self.store_of(chat)?.set_deleted(chat, false)
    }

    pub fn draft(&self, chat: ChatId) -> Result<Draft> {
        self.store_of(chat)?.draft(chat)
    }

    pub fn setup(&self, chat: ChatId) -> Result<Setup> {
        self.store_of(chat)?.setup(chat)
    }

    pub fn set_preset(&self, chat: ChatId, preset: Option<&NamedPreset>) -> Result<()> {
        self.store_of(chat)?.set_preset(chat, preset)
    }

    /// If this fails, the text is held, and saved as soon as the disk allows.
    pub fn save_draft(self: &Arc<Self>, chat: ChatId, text: &str) -> Result<()> {
        let store = self.store_of(chat)?;
        store.save_draft(chat, text).inspect_err(|_| self.keep_trying())
    }

    /// If this fails, the text is held, and saved as soon as the disk allows.
    pub fn save_edit(self: &Arc<Self>, message: MessageId, text: &str) -> Result<()> {
        let store = self.store_of(message)?;
        store.save_edit(message, text).inspect_err(|_| self.keep_trying())
    }

    /// If this fails, the answer is held, and saved as soon as the disk allows.
    pub fn save_answer(self: &Arc<Self>, id: MessageId, parts: &Parts, answer: &Answer) -> Result<()> {
        let store = self.store_of(id)?;
        store.save_or_hold_answer(id, parts, answer).inspect_err(|_| self.keep_trying())
    }

    fn keep_trying(self: &Arc<Self>) {
        if !self.is_retrying.swap(true, Ordering::Relaxed) {
            files::retry_until(self, |chats| {
                let Ok(store) = chats.store() else { return false };
                let is_saved = store.save_pending().is_ok();
                chats.is_retrying.store(!is_saved, Ordering::Relaxed);
                is_saved
            });
        }
    }
}

/// Opens a store on first use, and tries again for as long as that fails.
fn lock_or_open(
    slot: &Mutex<Option<Store>>,
    open: impl FnOnce() -> Result<Store>,
) -> Result<MappedMutexGuard<'_, Store>> {
    match MutexGuard::try_map(slot.lock(), Option::as_mut) {
        Ok(store) => Ok(store),
        Err(empty) => {
            let store = open()?;
            Ok(MutexGuard::map(empty, |slot| slot.insert(store)))
        }
    }
}

#[cfg(test)]
impl Chats {
    /// Sets one of SQLite's limits, which stands in for a disk that refuses.
    pub fn pragma(&self, setting: &str) {
        self.store().unwrap().db.borrow().execute_batch(&format!("PRAGMA {setting}")).unwrap();
    }
}
