//! The open windows: where events go, and which chat each shows.

use std::sync::{Arc, Weak};

use bezel_engine::Cancel;
use parking_lot::Mutex;

use crate::chats::{ChatId, MessageId, ProjectId, is_temporary};
use crate::error::Error;
use crate::events::Event;
use crate::host::Host;

pub(crate) struct Window {
    pub host: Arc<dyn Host>,
    visible_chat: Mutex<Option<ChatId>>,
    /// The chat with no messages that holds this window's draft of a new one.
    blank_chat: Mutex<Option<ChatId>>,
    /// The message in whose editor the user is, so that files go there.
    edited: Mutex<Option<(ChatId, MessageId)>>,
    /// The project whose dialog is open.
    open_project: Mutex<Option<ProjectId>>,
    read_ahead: Mutex<Cancel>,
}

#[derive(Default)]
pub(crate) struct Windows {
    open: Mutex<Vec<Weak<Window>>>,
}

impl Window {
    pub fn emit(&self, event: Event) {
        send(&event, [self]);
    }

    /// For a failure that no command is waiting for.
    pub fn report(&self, failure: Error) {
        let event = Event::Failed { failure };
        if !self.shows_a_temporary_chat() {
            self.emit(event);
        } else if let Ok(unlogged) = serde_json::to_value(event) {
            self.host.send(unlogged);
        }
    }

    pub fn shows_a_temporary_chat(&self) -> bool {
        self.visible_chat().is_some_and(is_temporary)
    }

    pub fn visible_chat(&self) -> Option<ChatId> {
        *self.visible_chat.lock()
    }

    pub fn show(&self, chat: ChatId, is_blank: bool) {
        *self.visible_chat.lock() = Some(chat);
        self.attach_to(chat, None);
        if is_blank {
            *self.blank_chat.lock() = Some(chat);
        }
    }

    /// Files go to the edit of this message from now on, or with `None` to the draft.
    pub fn attach_to(&self, chat: ChatId, edited: Option<MessageId>) {
        *self.edited.lock() = edited.map(|message| (chat, message));
    }

    pub fn show_project(&self, project: Option<ProjectId>) {
        *self.open_project.lock() = project;
    }

    /// What takes the files that are dropped on the window.
    pub fn drop_target(&self) -> Option<ChatId> {
        self.open_project.lock().or_else(|| self.visible_chat())
    }

    pub fn edited_in(&self, chat: ChatId) -> Option<MessageId> {
        self.edited.lock().and_then(|(its_chat, message)| (its_chat == chat).then_some(message))
    }

    /// Stops the reading ahead of this window's draft, and gives the flag for the next.
    pub fn restart_read_ahead(&self) -> Cancel {
        let next = Cancel::new();
        std::mem::replace(&mut *self.read_ahead.lock(), next.clone()).cancel();
        next
    }
}

impl Windows {
    pub fn add(&self, host: Arc<dyn Host>) -> Arc<Window> {
        let window = Arc::new(Window {
            host,
            visible_chat: Mutex::default(),
            blank_chat: Mutex::default(),
            edited: Mutex::default(),
            open_project: Mutex::default(),
            read_ahead: Mutex::default(),
        });
        self.open.lock().push(Arc::downgrade(&window));
        window
    }

    pub fn remove(&self, window: &Window) {
        self.open.lock().retain(|other| !std::ptr::eq(other.as_ptr(), window));
        window.restart_read_ahead();
    }

    pub fn all(&self) -> Vec<Arc<Window>> {
        self.open.lock().iter().filter_map(Weak::upgrade).collect()
    }

    pub fn emit(&self, event: Event) {
        send(&event, self.all().iter().map(Arc::as_ref));
    }

    pub fn emit_to_others(&self, window: &Window, event: Event) {
        send(&event, self.others(window).iter().map(Arc::as_ref));
    }

    pub fn is_visible(&self, chat: ChatId) -> bool {
        self.all().iter().any(|window| window.visible_chat() == Some(chat))
    }

    pub fn blank_chats_of_others(&self, window: &Window) -> Vec<ChatId> {
        self.others(window).iter().filter_map(|other| *other.blank_chat.lock()).collect()
    }

    fn others(&self, window: &Window) -> Vec<Arc<Window>> {
        self.all().into_iter().filter(|other| !std::ptr::eq(other.as_ref(), window)).collect()
    }
}

fn send<'a>(event: &Event, windows: impl IntoIterator<Item = &'a Window>) {
    match event.publish() {
        Ok(event) => {
            for window in windows {
                window.host.send(event.clone());
            }
        }
        Err(error) => tracing::error!("an event could not be sent: {error}"),
    }
}
