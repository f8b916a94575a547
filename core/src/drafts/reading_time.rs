//! How long the model will take over a file in a draft.

use bezel_engine::{AttachmentKind, Message, Request};

use super::Drafts;
use crate::chats::{Attached, ChatId, is_temporary};
use crate::error::Result;
use crate::models::LoadedModel;
use crate::speeds::Work;

/// A file with fewer is read sooner than the model's speed is tried.
const TOKENS_WORTH_A_TRIAL: f64 = 1500.0;

impl Drafts {
    /// In seconds. `None` if the file has gone or cannot fit, or the model's speed is unknown.
    pub fn reading_time(&self, chat: ChatId, attachment: i64) -> Result<Option<u32>> {
        let model = self.models.loaded()?;
        let Some(attached) = self.chats.draft(chat)?.attachments.into_iter().find(|it| it.id == attachment)
        else {
            return Ok(None);
        };
        let work = self.work_on(&model, &attached)?;
        self.try_speed_if_large(&model, chat, &work);
        let speed = self.models.speeds.of(&model.name, &model.engine);
        let seconds: Option<f64> = work.iter().map(|&(work, amount)| speed.seconds_for(work, amount)).sum();
        let context = model.engine.info().context as f64;
        let fits = work.iter().all(|&(work, amount)| work == Work::Transcribing || amount < context);
        Ok(seconds.filter(|_| fits).map(|seconds| seconds.round() as u32))
    }

    /// A trial must come before the draft is read ahead, or it would wait for the very work that it is to foretell.
    pub(super) fn measure_speed_for(&self, model: &LoadedModel, chat: ChatId) {
        if self.models.speeds.has_tried(&model.name, &model.engine) {
            return;
        }
        for attached in self.chats.draft(chat).unwrap_or_default().attachments {
            self.try_speed_if_large(model, chat, &self.work_on(model, &attached).unwrap_or_default());
        }
    }

    /// A trial's result is saved, so a temporary chat starts none.
    fn try_speed_if_large(&self, model: &LoadedModel, chat: ChatId, work: &[(Work, f64)]) {
        let is_large =
            |&(work, amount): &(Work, f64)| work == Work::Transcribing || amount >= TOKENS_WORTH_A_TRIAL;
        if work.iter().any(is_large) && !is_temporary(chat) {
            self.models.speeds.try_once(&model.name, &model.engine, &model.retired);
        }
    }

    fn work_on(&self, model: &LoadedModel, attached: &Attached) -> Result<Vec<(Work, f64)>> {
        let engine = &model.engine;
        let file = self.context.open(engine, attached, &model.retired)?;
        let is_text = file.kind() == AttachmentKind::Document && file.has_text() && attached.detail.is_none();
        let seconds = file.duration().unwrap_or_default().as_secs_f64();
        let request = Request::new(vec![Message::user("?", [file])]);
        let tokens = engine.count_tokens(&request)?;
        Ok(if engine.transcribed(&request)?.is_empty() {
            vec![(if is_text { Work::Text } else { Work::Media }, tokens as f64)]
        } else {
            vec![(Work::Transcribing, seconds), (Work::Text, tokens as f64)]
        })
    }
}
