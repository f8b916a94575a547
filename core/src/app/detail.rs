//! How closely the model looks at a picture.

use bezel_engine::{Attachment, Message, Request};
use serde::Serialize;
use ts_rs::TS;

use super::App;
use crate::chats::{ChatId, StoredFile};
use crate::error::{Error, ErrorCode, Result};

/// The budgets, in tokens, that Gemma 4 was trained with.
const BUDGETS: [u32; 5] = [70, 140, 280, 560, 1120];
const FOR_SCREENSHOTS: u32 = 560;

#[derive(Debug, Serialize, TS)]
pub(crate) struct DetailCost {
    /// `None` is the model's own budget.
    detail: Option<u32>,
    /// What this picture then takes of the context.
    tokens: usize,
}

/// Screenshots are the wide pictures that are not compressed like a photo, and their text is small.
pub(super) fn default_for(file: &StoredFile) -> Option<u32> {
    (file.mime == "image/png" && file.width > Some(1000)).then_some(FOR_SCREENSHOTS)
}

pub(super) fn applied(attachment: Attachment, detail: Option<u32>) -> Attachment {
    match detail {
        Some(tokens) => attachment.with_image_tokens(tokens as usize),
        None => attachment,
    }
}

impl App {
    pub(super) fn set_detail(&self, attachment: i64, detail: Option<u32>) -> Result<()> {
        if detail.is_some_and(|tokens| !BUDGETS.contains(&tokens)) {
            return Err(Error::new(ErrorCode::Invalid, format!("The detail must be one of {BUDGETS:?}.")));
        }
        self.store()?.set_detail(attachment, detail)?;
        self.read_draft_ahead();
        Ok(())
    }

    /// The choices for a picture in the draft.
    pub(super) fn detail_costs(&self, chat: ChatId, attachment: i64) -> Result<Vec<DetailCost>> {
        let engine = self.ready()?.engine;
        let attached = self.draft(chat)?.attachments.into_iter().find(|attached| attached.id == attachment);
        let attached =
            attached.ok_or_else(|| Error::new(ErrorCode::NotFound, "There is no such attachment."))?;
        let picture = self.decode(&attached.name, &attached.file.hash)?;
        let count =
            |files: Option<Attachment>| engine.count_tokens(&Request::new(vec![Message::user("?", files)]));
        let bare = count(None)?;
        let cost = |detail| {
            let tokens = count(Some(applied(picture.clone(), detail))).ok()?.saturating_sub(bare);
            Some(DetailCost { detail, tokens })
        };
        Ok([None].into_iter().chain(BUDGETS.map(Some)).filter_map(cost).collect())
    }
}
