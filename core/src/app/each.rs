//! "Ask each": one question about each of the draft's files.
//!
//! The rows are ordinary versions of one message, so they are saved, searched and archived like any other,
//! and the chat can go on from whichever is on show.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use ts_rs::TS;

use super::App;
use super::context::Question;
use crate::chats::{ChatId, Draft, Ending, Message, MessageId, title};
use crate::csv;
use crate::error::{Error, ErrorCode, Result};
use crate::files;

#[derive(Debug, Serialize, TS)]
pub(crate) struct Row {
    question: Message,
    answer: Message,
}

impl App {
    /// Like `send`, it saves all the questions or none.
    pub(super) fn ask_each(self: &Arc<Self>, chat: ChatId, text: String) -> Result<()> {
        let (claim, model) = (self.claim(chat)?, self.ready()?);
        let Question { after, content, .. } = self.drafted(chat, text)?;
        let Draft { text, attachments } = content;
        let request = |attached: &_| {
            let content = Draft { text: text.clone(), attachments: vec![Clone::clone(attached)] };
            self.request(&model.engine, &Question { chat, after, content, resume: None, each: true })
        };
        let requests = attachments.iter().map(request).collect::<Result<Vec<_>>>()?;

        let store = self.store()?;
        let answers = store.atomically(|| {
            let add = |file| {
                let asked = store.add_question(chat, after, &text, file)?;
                store.mark_as_row(asked)?;
                store.add_answer(chat, asked, &model.name)
            };
            let answers = attachments.chunks(1).map(add).collect::<Result<Vec<_>>>()?;
            let first =
                answers.first().ok_or_else(|| Error::new(ErrorCode::Invalid, "Attach some files first."))?;
            store.show(&store.message(*first)?)?;
            store.clear_draft(chat, &attachments).map(|()| answers)
        })?;
        drop(store);
        self.stop_reading_ahead();
        self.write(claim, model, answers.into_iter().zip(requests).collect())
    }

    /// The table that this question is a row of, with each row's latest answer.
    pub(super) fn rows(&self, question: MessageId) -> Result<Vec<Row>> {
        let store = self.store()?;
        let questions = store.message(question)?.versions.into_iter().map(|id| store.message(id));
        let questions = questions.collect::<Result<Vec<_>>>()?.into_iter().filter(|question| question.each);
        questions.map(|question| Ok(Row { answer: store.latest_answer(question.id)?, question })).collect()
    }

    /// Goes on with every row that has not come to its end.
    pub(super) fn resume_each(self: &Arc<Self>, question: MessageId) -> Result<()> {
        let chat = self.store()?.message(question)?.chat;
        let answers = self.rows(question)?.into_iter().map(|row| row.answer);
        let is_cut = |it: &Message| it.answer.as_ref().is_some_and(|it| it.ending != Some(Ending::Finished));
        self.resume_all(chat, answers.filter(is_cut).map(|answer| answer.id))
    }

    pub(super) fn export_rows(&self, question: MessageId) -> Result<Option<PathBuf>> {
        let name = title::file_name(&self.store()?.message(question)?.text, "csv");
        let Some(path) = self.host.pick_destination("Export Table", &name) else { return Ok(None) };
        let rows = self.rows(question)?;
        files::replace(&path, csv::table(rows.iter().map(|row| (&row.question, &row.answer))).as_bytes())?;
        Ok(Some(path))
    }
}
