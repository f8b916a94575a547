//! The message that is being written in each chat: its files, their detail, and what it would take of the context.

mod attaching;
mod counter;
mod incoming;
mod pasted;
mod reading_time;
mod recorder;
mod take;
mod tickets;

use std::sync::Arc;

use bezel_engine::{Attachment, Message, Request};
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

pub(crate) use incoming::take_in;
pub(crate) use recorder::Recorder;
#[cfg(test)]
pub(crate) use take::wav;

use self::counter::Counter;
use crate::ask::{Detail, IMAGE_BUDGETS, MARKUP};
use crate::attachments::Attachments;
use crate::chats::{Attached, ChatId, Chats};
use crate::context::{Context, Usage};
use crate::error::{Error, ErrorCode, Result};
use crate::models::Models;
use crate::sources::Way;
use crate::windows::Window;

#[derive(Debug, Serialize, TS)]
pub(crate) struct DetailCost {
    /// As in [`Attached::detail`].
    detail: Option<u32>,
    /// What this file then takes of the context.
    tokens: usize,
}

pub(crate) struct Drafts {
    chats: Arc<Chats>,
    attachments: Arc<Attachments>,
    models: Arc<Models>,
    context: Context,
    tickets: Mutex<tickets::Tickets>,
    counter: Counter,
}

impl Drafts {
    pub fn new(context: Context) -> Self {
        let (chats, attachments, models) =
            (context.chats.clone(), context.attachments.clone(), context.models.clone());
        Self { chats, attachments, models, context, tickets: Mutex::default(), counter: Counter::start() }
    }

    /// Adds a file of an earlier message to the draft.
    pub fn attach_again(&self, window: &Window, chat: ChatId, attachment: i64) -> Result<()> {
        let store = self.chats.store_of(chat)?;
        tickets::check_room(&store, chat, None, 1)?;
        store.attach_again(chat, None, &store.attachment(chat, attachment)?)?;
        drop(store);
        self.read_ahead(window);
        Ok(())
    }

    pub fn detach(&self, window: &Window, attachment: i64) -> Result<()> {
        self.chats.store_of(attachment)?.detach(attachment)?;
        self.attachments.forget_deleted();
        self.read_ahead(window);
        Ok(())
    }

    pub fn set_detail(&self, window: &Window, attachment: i64, detail: Option<u32>) -> Result<()> {
        if detail.is_some_and(|tokens| tokens != MARKUP && !IMAGE_BUDGETS.contains(&tokens)) {
            return Err(Error::new(
                ErrorCode::Invalid,
                format!("The detail must be one of {IMAGE_BUDGETS:?}."),
            ));
        }
        self.chats.store_of(attachment)?.set_detail(attachment, detail)?;
        self.read_ahead(window);
        Ok(())
    }

    pub fn set_way(&self, window: &Window, attachment: i64, way: Way) -> Result<()> {
        self.chats.store_of(attachment)?.set_way(attachment, way)?;
        self.read_ahead(window);
        Ok(())
    }

    /// The choices for a picture, a PDF or a web page that has yet to be sent.
    pub fn detail_costs(&self, chat: ChatId, attachment: i64) -> Result<Vec<DetailCost>> {
        let model = self.models.loaded()?;
        let attached = self.chats.store_of(chat)?.attachment(chat, attachment)?;
        let file = self.attachments.open(&attached.name, &attached.file.hash, &model.retired)?;
        let count = |file: Option<Attachment>| {
            model.engine.count_tokens(&Request::new(vec![Message::user("?", file)]))
        };
        let bare = count(None)?;
        let mut costs = Vec::new();
        let choices: &[u32] = if file.has_markup() { &[MARKUP] } else { &IMAGE_BUDGETS };
        for detail in [None].into_iter().chain(choices.iter().copied().map(Some)) {
            // A budget that this model does not have is no choice.
            if let Ok(tokens) = count(Some(Detail::of_chip(detail).apply(file.clone()))) {
                costs.push(DetailCost { detail, tokens: tokens.saturating_sub(bare) });
            }
        }
        Ok(costs)
    }

    /// For the meter: the context as it would be if the draft were sent with this text.
    pub fn measure(&self, chat: ChatId, text: String) -> Result<Usage> {
        let model = self.models.loaded()?;
        let question = self.context.drafted(chat, text)?;
        // Files are opened first, so that no other chat's count waits for a long recording.
        let loaded = self.context.load(&model.engine, &question, &model.retired);
        let context = self.context.clone();
        self.counter.run(move || context.usage(&model.engine, &question, loaded))
    }

    /// Has the engine read the files of the window's draft while the question is still being typed.
    pub fn read_ahead(&self, window: &Window) {
        let cancel = window.restart_read_ahead();
        let (Ok(model), Some(chat)) = (self.models.loaded(), window.visible_chat()) else { return };
        self.measure_speed_for(&model, chat);
        let Ok(draft) = self.chats.draft(chat) else { return };
        // Whatever is wrong with the draft is told by the meter, and again when it is sent.
        if draft.attachments.iter().any(Attached::is_read_whole)
            && let Ok(question) = self.context.drafted(chat, draft.text)
            && let Ok(request) = self.context.request(&model.engine, &question, &model.retired)
        {
            model.engine.read_ahead(request, &cancel);
        }
    }
}
