//! The chats in which an answer is being written: at most one in each.

use std::collections::HashMap;
use std::sync::Arc;

use bezel_engine::{Cancel, Priority};
use parking_lot::{Condvar, Mutex};

use crate::chats::ChatId;
use crate::error::{Error, ErrorCode, Result};

#[derive(Default)]
pub(super) struct Running {
    chats: Mutex<HashMap<ChatId, (Cancel, Priority)>>,
    ended: Condvar,
}

/// Keeps a chat busy until it is dropped.
pub(super) struct ChatGuard {
    running: Arc<Running>,
    pub chat: ChatId,
    pub cancel: Cancel,
    pub priority: Priority,
}

impl Running {
    pub fn lock_chat(self: &Arc<Self>, chat: ChatId, cancel: Cancel) -> Result<ChatGuard> {
        let mut chats = self.chats.lock();
        if chats.contains_key(&chat) {
            return Err(Error::new(ErrorCode::Busy, "Wait for the answer, or stop it."));
        }
        let priority = Priority::default();
        chats.insert(chat, (cancel.clone(), priority.clone()));
        Ok(ChatGuard { running: self.clone(), chat, cancel, priority })
    }

    pub fn has(&self, chat: ChatId) -> bool {
        self.chats.lock().contains_key(&chat)
    }

    pub fn is_empty(&self) -> bool {
        self.chats.lock().is_empty()
    }

    /// Returns once the chat is free.
    pub fn stop(&self, chat: ChatId) {
        let mut chats = self.chats.lock();
        while let Some((cancel, _)) = chats.get(&chat) {
            cancel.cancel();
            self.ended.wait(&mut chats);
        }
    }

    pub fn set_priorities(&self, is_visible: impl Fn(ChatId) -> bool) {
        for (&chat, (_, priority)) in self.chats.lock().iter() {
            priority.set_visible(is_visible(chat));
        }
    }
}

impl Drop for ChatGuard {
    fn drop(&mut self) {
        self.running.chats.lock().remove(&self.chat);
        self.running.ended.notify_all();
    }
}
