//! How closely the model looks at a picture, or at the pages of a PDF.

use bezel_engine::{Attachment, Message, Request};
use serde::Serialize;
use ts_rs::TS;

use super::App;
use crate::chats::ChatId;
use crate::error::{Error, ErrorCode, Result};

/// The budgets, in tokens, that Gemma 4 was trained with.
const BUDGETS: [u32; 5] = [70, 140, 280, 560, 1120];
const FOR_SMALL_TEXT: u32 = 560;

#[derive(Debug, Serialize, TS)]
pub(crate) struct DetailCost {
    /// As in [`Attached::detail`](crate::chats::Attached::detail).
    detail: Option<u32>,
    /// What this file then takes of the context.
    tokens: usize,
}

pub(super) fn default_for(file: &Attachment) -> Option<u32> {
    // Screenshots are the wide pictures that are not compressed like a photo.
    let is_screenshot =
        file.mime() == "image/png" && file.dimensions().is_some_and(|(width, _)| width > 1000);
    let is_scan = file.pages().is_some() && !file.has_text();
    (is_screenshot || is_scan).then_some(FOR_SMALL_TEXT)
}

pub(super) fn applied(file: Attachment, detail: Option<u32>) -> Attachment {
    match detail {
        Some(tokens) => file.with_pages_as_pictures().with_image_tokens(tokens as usize),
        None if file.pages().is_some() => file.with_image_tokens(FOR_SMALL_TEXT as usize),
        None => file,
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

    /// The choices for a picture or a PDF in the draft.
    pub(super) fn detail_costs(&self, chat: ChatId, attachment: i64) -> Result<Vec<DetailCost>> {
        let engine = self.ready()?.engine;
        let attached = self.draft(chat)?.attachments.into_iter().find(|attached| attached.id == attachment);
        let attached =
            attached.ok_or_else(|| Error::new(ErrorCode::NotFound, "There is no such attachment."))?;
        let file = self.decode(&attached.name, &attached.file.hash)?;
        let count =
            |files: Option<Attachment>| engine.count_tokens(&Request::new(vec![Message::user("?", files)]));
        let bare = count(None)?;
        let cost = |detail| {
            let tokens = count(Some(applied(file.clone(), detail))).ok()?.saturating_sub(bare);
            Some(DetailCost { detail, tokens })
        };
        Ok([None].into_iter().chain(BUDGETS.map(Some)).filter_map(cost).collect())
    }
}
