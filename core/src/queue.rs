//! Sending a message as soon as it can go: once the answer before it has ended, its files have been read and the
//! model has loaded. Until then it is in the chat's queue, on disk, whichever chat is visible.

use std::collections::HashSet;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use crate::answers::Answers;
use crate::chats::{ChatId, Chats, UnsentId};
use crate::drafts::Drafts;
use crate::error::{Error, ErrorCode, Result};
use crate::events::Event;
use crate::models::{ModelState, Models};
use crate::windows::Windows;

const TRY_EVERY: Duration = Duration::from_millis(50);

pub(crate) struct Queue {
    pub chats: Arc<Chats>,
    pub drafts: Arc<Drafts>,
    pub answers: Arc<Answers>,
    pub models: Arc<Models>,
    pub windows: Arc<Windows>,
    /// The chats that have a thread working through their queue.
    pub served: Mutex<HashSet<ChatId>>,
}

impl Queue {
    /// Sends the draft with this text, or queues it. If it is refused at once, the draft stays.
    pub fn submit(self: &Arc<Self>, chat: ChatId, text: String, each: bool) -> Result<()> {
        let unsent = self.drafts.unsent(chat)?;
        let has_all_files = unsent.draft.arriving.is_empty();
        if has_all_files && unsent.draft.attachments.is_empty() && text.trim().is_empty() {
            return Err(Error::new(ErrorCode::Invalid, "The message is empty."));
        }
        let is_first = unsent.queue.iter().all(|queued| queued.held.is_some());
        if has_all_files && is_first && !self.answers.is_answering(chat) && !self.waits_for_a_model(chat) {
            let send = if each { Answers::ask_each } else { Answers::send };
            match send(&self.answers, chat, text.clone()) {
                Err(Error { code: ErrorCode::Busy, .. }) => {}
                outcome => return outcome,
            }
        }
        self.drafts.enqueue(chat, &text, each)?;
        self.serve(chat);
        Ok(())
    }

    /// Lets a message that was held go after all.
    pub fn release(self: &Arc<Self>, chat: ChatId, queued: UnsentId) -> Result<()> {
        self.chats.store_of(chat)?.release(queued)?;
        self.serve(chat);
        Ok(())
    }

    /// Stops the answer, and holds what was to follow it.
    pub fn stop(&self, chat: ChatId) -> Result<()> {
        let held = self.hold_all(chat);
        self.answers.stop(chat);
        held
    }

    fn hold_all(&self, chat: ChatId) -> Result<()> {
        if !self.chats.store_of(chat)?.waiting(chat)?.is_empty() {
            self.chats.store_of(chat)?.hold_queue(chat, "You stopped before this was sent.")?;
            self.windows.emit(Event::QueueChanged { chat });
        }
        Ok(())
    }

    fn serve(self: &Arc<Self>, chat: ChatId) {
        let is_idle = matches!(self.model_state(), Some(ModelState::Unloaded | ModelState::Failed { .. }));
        if is_idle && self.own_model(chat).is_none() {
            self.models.load_chosen();
        }
        self.windows.emit(Event::QueueChanged { chat });
        if self.served.lock().insert(chat) {
            let queue = Arc::downgrade(self);
            thread::spawn(move || work_through(&queue, chat));
        }
    }

    /// Asked under the lock, so that a message that is queued meanwhile gets a new thread.
    fn is_done(&self, chat: ChatId) -> bool {
        let mut served = self.served.lock();
        let waiting = self.chats.store_of(chat).and_then(|store| store.waiting(chat));
        waiting.unwrap_or_default().is_empty() && served.remove(&chat)
    }

    /// Sends the first message that waits, if its time has come, or holds it with the reason that it cannot go.
    fn try_next(&self, chat: ChatId) -> Result<()> {
        if self.is_model_coming() || self.answers.is_answering(chat) {
            return Ok(());
        }
        let next = self.drafts.unsent(chat)?.queue.into_iter().find(|queued| queued.held.is_none());
        let Some(next) = next.filter(|next| next.files.arriving.is_empty()) else { return Ok(()) };
        let id = next.id;
        match self.answers.send_queued(chat, next) {
            Ok(()) => self.windows.emit(Event::ChatsChanged),
            // Something came between. If that was a stop, the message is held already.
            Err(Error { code: ErrorCode::Busy | ErrorCode::Cancelled, .. }) => return Ok(()),
            Err(Error { code: ErrorCode::NoModel, .. }) if self.is_model_coming() => return Ok(()),
            Err(failure) => self.chats.store_of(chat)?.hold_from(id, &failure.message)?,
        }
        self.windows.emit(Event::QueueChanged { chat });
        Ok(())
    }

    /// Not if there is none to wait for, which sending then says.
    fn waits_for_a_model(&self, chat: ChatId) -> bool {
        let is_loaded = self.models.loaded().is_ok();
        match self.own_model(chat) {
            Some(name) => {
                self.models.find(&name).is_ok_and(|own| !(is_loaded && self.models.is_current(&own.path)))
            }
            None => !is_loaded && self.models.current().is_some(),
        }
    }

    /// The one that the chat's preset names. Sending loads it.
    fn own_model(&self, chat: ChatId) -> Option<String> {
        Some(self.chats.setup(chat).ok()?.preset_in_use()?.model()?.to_owned())
    }

    fn is_model_coming(&self) -> bool {
        matches!(self.model_state(), Some(ModelState::Loading { .. } | ModelState::Downloading { .. }))
    }

    fn model_state(&self) -> Option<ModelState> {
        self.models.current().map(|model| model.state)
    }
}

fn work_through(queue: &Weak<Queue>, chat: ChatId) {
    loop {
        thread::sleep(TRY_EVERY);
        let Some(queue) = queue.upgrade().filter(|queue| !queue.is_done(chat)) else { return };
        if let Err(failure) = queue.try_next(chat) {
            queue.served.lock().remove(&chat);
            return queue.windows.emit(Event::Failed { failure });
        }
    }
}
