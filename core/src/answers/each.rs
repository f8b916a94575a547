//! "Ask each": one question about each of the draft's files. A file that fails costs only its own row.
//!
//! The rows are ordinary versions of one message, so they are saved, searched and archived like any other,
//! and the chat can go on from whichever is visible.

use serde::Serialize;
use ts_rs::TS;

use super::{Answers, Asked, Job};
use crate::chats::{ChatId, Draft, Ending, Message, MessageId, Store};
use crate::context::{Begun, Question};
use crate::error::{Error, ErrorCode, Result};

#[derive(Debug, Serialize, TS)]
pub(crate) struct Row {
    pub question: Message,
    pub answer: Message,
}

impl Answers {
    /// Like `send`, it saves all the questions or none.
    pub fn ask_each(&self, chat: ChatId, text: String) -> Result<()> {
        let job = self.begin(chat)?;
        let question = self.context.drafted(chat, text)?;
        let files = question.content.attachments.clone();
        self.ask_rows(job, question, |store| store.clear_draft(chat, &files))
    }

    pub(super) fn ask_rows(
        &self,
        job: Job,
        question: Question,
        clear: impl FnOnce(&Store) -> Result<()>,
    ) -> Result<()> {
        let Question { chat, after, content: Draft { text, attachments }, .. } = question;
        if attachments.is_empty() {
            return Err(Error::new(ErrorCode::Invalid, "Attach some files first."));
        }
        let mut requests = Vec::new();
        for file in &attachments {
            let content = Draft { text: text.clone(), attachments: vec![file.clone()] };
            let row = Question { chat, after, content, begun: Begun::default(), each: true };
            requests.push(self.row_request(&job, self.with_ways(&job, row)?)?);
        }

        let store = self.chats.store_of(chat)?;
        let answers = store.atomically(|| {
            let mut answers = Vec::new();
            for Asked { question, .. } in &requests {
                let asked = store.add_question(chat, after, &text, &question.content.attachments)?;
                store.mark_as_row(asked)?;
                answers.push(store.add_answer(chat, asked, &job.model.name)?);
            }
            store.show(&store.message(answers[0])?)?;
            clear(&store)?;
            Ok(answers)
        })?;
        drop(store);
        self.start(job, answers.into_iter().zip(requests).collect())
    }

    /// The table that this question is a row of, with each row's latest answer.
    pub fn rows(&self, question: MessageId) -> Result<Vec<Row>> {
        let store = self.chats.store_of(question)?;
        let mut rows = Vec::new();
        for id in store.message(question)?.versions {
            let question = store.message(id)?;
            if question.each {
                rows.push(Row { answer: store.latest_answer(id)?, question });
            }
        }
        Ok(rows)
    }

    /// Goes on with every row that has not come to its end.
    pub fn resume_each(&self, question: MessageId) -> Result<()> {
        let chat = self.chats.store_of(question)?.message(question)?.chat;
        let job = self.begin(chat)?;
        let (mut requests, mut reopened) = (Vec::new(), Vec::new());
        for Row { answer: Message { id, answer, .. }, .. } in self.rows(question)? {
            if answer.is_some_and(|answer| answer.ending != Some(Ending::Finished)) {
                let (parts, answer, question) = self.reopened(id, &job.model.name)?;
                requests.push((id, self.row_request(&job, question)?));
                reopened.push((id, parts, answer));
            }
        }
        let store = self.chats.store_of(chat)?;
        store.atomically(|| {
            reopened.iter().try_for_each(|(id, parts, answer)| store.save_answer(*id, parts, answer))
        })?;
        drop(store);
        self.start(job, requests)
    }

    /// The request's error is the row's own. Only a stop fails the whole table.
    fn row_request(&self, job: &Job, question: Question) -> Result<Asked> {
        let request = self.request(job, &question);
        if job.guard.cancel.is_cancelled() {
            Err(Error::cancelled())
        } else {
            Ok(Asked { question, request })
        }
    }
}
