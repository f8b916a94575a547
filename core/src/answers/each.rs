//! "Ask each": one question about each of many files. A file that fails costs only its own row.
//!
//! The rows are ordinary versions of one message, so they are saved, searched and archived like any other,
//! and the chat can go on from whichever is visible.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bezel_engine::{Attachment, Finish};
use serde::Serialize;
use ts_rs::TS;

use super::rounds::Rounds;
use super::{Answers, Asked, Job};
use crate::ask::{self, Conversation, Detail};
use crate::chats::{Attached, ChatId, Draft, Ending, Form, Message, MessageId, RowFacts, Store, StoredFile};
use crate::context::Question;
use crate::drafts::take_in;
use crate::error::{Error, ErrorCode, Result};
use crate::events::Wait;
use crate::incoming::Incoming;
use crate::tables::{self, Column, Proposal};

#[derive(Debug, Serialize, TS)]
pub(crate) struct Row {
    pub question: Message,
    pub answer: Message,
}

/// What a table is about.
pub(crate) enum Files {
    Draft,
    /// Each is copied and decoded only when its turn comes.
    OnDisk(Vec<PathBuf>),
    /// Those of the table that this question is a row of. The new table is a version of that one.
    Table(MessageId),
}

/// A row's file: attached already, or where it is to be read.
type RowFile = (Option<Attached>, RowFacts);

impl Answers {
    /// Like `send`, it saves all the questions or none.
    pub fn ask_each(&self, chat: ChatId, text: String) -> Result<()> {
        self.fill_table(chat, text, Vec::new(), &Files::Draft)
    }

    /// Without columns, each row is an answer in words.
    pub fn fill_table(&self, chat: ChatId, text: String, columns: Vec<Column>, files: &Files) -> Result<()> {
        tables::check_columns(&columns)?;
        let job = self.begin(chat)?;
        let (after, rows) = self.row_files(chat, files)?;
        let sent: Vec<_> = rows.iter().filter_map(|(attached, _)| attached.clone()).collect();
        let form = (!columns.is_empty()).then_some(Form::Cells { columns });
        let question =
            Question { form, ..Question::new(chat, after, Draft { text, attachments: Vec::new() }) };
        self.ask_rows(job, &question, rows, |store| match files {
            Files::Draft | Files::OnDisk(_) => store.clear_draft(chat, &sent),
            Files::Table(_) => Ok(()),
        })
    }

    pub(super) fn ask_about_each_attachment(
        &self,
        job: Job,
        question: Question,
        clear: impl FnOnce(&Store) -> Result<()>,
    ) -> Result<()> {
        self.ask_rows(job, &question, attached_rows(&question.content.attachments), clear)
    }

    /// It blocks while the model looks at the first file, and the chat's Stop ends it.
    pub fn propose_columns(&self, chat: ChatId, text: &str, files: &Files) -> Result<Vec<Column>> {
        let job = self.begin(chat)?;
        let (engine, cancel) = (&job.model.engine, &job.guard.cancel);
        let (_, rows) = self.row_files(chat, files)?;
        tables::check_row_count(rows.len())?;
        let file = match &rows[0] {
            (Some(attached), _) => self.context.open(engine, attached, cancel)?,
            (None, facts) => {
                let (name, path) = name_and_path(facts)?;
                Attachment::open_in_place(name, path, cancel)?
            }
        };
        let question = bezel_engine::Message::user(Proposal::prompt(text), [file]);
        let request = ask::request(&Conversation::new(vec![question]), &Proposal::preset(), engine)?;
        let answer = job.generate(request).finish()?;
        if answer.finish == Finish::Cancelled {
            return Err(Error::cancelled());
        }
        let columns = serde_json::from_str(&answer.text).map(Proposal::columns).unwrap_or_default();
        if columns.is_empty() {
            return Err(Error::new(ErrorCode::Model, "The model could not propose any columns."));
        }
        Ok(columns)
    }

    /// The table that this question is a row of, with each row's visible answer.
    pub fn rows(&self, question: MessageId) -> Result<Vec<Row>> {
        let store = self.chats.store_of(question)?;
        let asked = store.message(question)?;
        let mut rows = read_rows(&store, &asked)?;
        for row in &mut rows {
            row.question.versions.clone_from(&asked.versions);
        }
        Ok(rows)
    }

    /// Goes on with every row that has not come to its end.
    pub fn resume_each(&self, question: MessageId) -> Result<()> {
        let asked = self.chats.store_of(question)?.message_alone(question)?;
        let job = self.begin(asked.chat)?;
        let mut rows = read_rows(&*self.chats.store_of(question)?, &asked)?;
        rows.retain(|row| !row.is_done());
        self.resume_rows(job, rows.iter().map(|row| row.answer.id))
    }

    /// Goes on with the tables that were being filled when Bezel closed, if the same model is in use.
    pub fn resume_tables(&self) -> Result<()> {
        let model = self.models.loaded()?;
        let mut rows = self.chats.store()?.interrupted_rows()?;
        rows.retain(|row| {
            row.answer
                .as_ref()
                .is_some_and(|it| it.ending == Some(Ending::Interrupted) && it.model.ends_with(&model.name))
        });
        for chat in rows.iter().map(|row| row.chat).collect::<HashSet<_>>() {
            // Its table says that it was interrupted, and offers to continue.
            let Ok(job) = self.begin(chat) else { continue };
            self.resume_rows(job, rows.iter().filter(|row| row.chat == chat).map(|row| row.id))?;
        }
        Ok(())
    }

    fn resume_rows(&self, job: Job, answers: impl Iterator<Item = MessageId>) -> Result<()> {
        let (mut waiting, mut reopened) = (Vec::new(), Vec::new());
        for id in answers {
            let (parts, answer, question) = self.reopened(id, &job.model.name)?;
            waiting.push((id, Asked { question, request: Ok(None) }));
            reopened.push((id, parts, answer));
        }
        let store = self.chats.store_of(job.guard.chat)?;
        store.atomically(|| {
            reopened.iter().try_for_each(|(id, parts, answer)| store.save_answer(*id, parts, answer))
        })?;
        drop(store);
        self.start(job, waiting)
    }

    /// With the answer that the table follows.
    fn row_files(&self, chat: ChatId, files: &Files) -> Result<(Option<MessageId>, Vec<RowFile>)> {
        let store = self.chats.store_of(chat)?;
        let after = store.branch(chat)?.pop();
        match files {
            Files::Draft => Ok((after, attached_rows(&store.draft(chat)?.attachments))),
            Files::OnDisk(paths) => Ok((after, paths.iter().map(|path| (None, unread(path))).collect())),
            &Files::Table(question) => {
                let asked = store.message_alone(question)?;
                if asked.chat != chat {
                    return Err(Error::new(ErrorCode::NotFound, "There is no such table in this chat."));
                }
                let rows = read_rows(&store, &asked)?.into_iter().map(|row| row.question);
                Ok((asked.parent, rows.map(|mut row| (row.attachments.pop(), row.row)).collect()))
            }
        }
    }

    fn ask_rows(
        &self,
        job: Job,
        question: &Question,
        files: Vec<RowFile>,
        clear: impl FnOnce(&Store) -> Result<()>,
    ) -> Result<()> {
        tables::check_row_count(files.len())?;
        let Question { chat, after, content: Draft { text, .. }, form, .. } = question;
        let mut rows = Vec::new();
        for (attached, facts) in files {
            let is_new =
                attached.as_ref().is_some_and(|attached| attached.way.is_none()) && facts.file_name.is_none();
            let content = Draft { text: text.clone(), attachments: attached.into_iter().collect() };
            let row = Question { content, each: true, ..question.clone() };
            rows.push((if is_new { self.with_ways(&job, row)? } else { row }, facts));
        }
        if job.guard.cancel.is_cancelled() {
            return Err(Error::cancelled());
        }

        let store = self.chats.store_of(*chat)?;
        let answers = store.atomically(|| {
            if store.chat(*chat)?.title.is_none() && text.trim().is_empty() && rows[0].1.file_name.is_some() {
                store.rename(*chat, &format!("A table of {} files", rows.len()))?;
            }
            let table_version = store.table_versions(*chat, *after)?.len() as u32;
            let mut answers = Vec::new();
            for (row, facts) in &rows {
                let asked = store.add_question(*chat, *after, text, &row.content.attachments)?;
                store.mark_as_row(asked, &RowFacts { table_version, ..facts.clone() })?;
                store.set_form(asked, form.as_ref())?;
                answers.push(store.add_answer(*chat, asked, &job.model.name)?);
            }
            store.show(&store.message(answers[0])?)?;
            clear(&store)?;
            Ok(answers)
        })?;
        drop(store);
        let waiting = rows.into_iter().map(|(question, _)| Asked { question, request: Ok(None) });
        self.start(job, answers.into_iter().zip(waiting).collect())
    }
}

impl Row {
    pub fn is_done(&self) -> bool {
        matches!(
            self.answer.answer.as_ref().and_then(|it| it.ending),
            Some(Ending::Finished | Ending::Edited)
        )
    }

    pub fn file_name(&self) -> &str {
        let attached = self.question.attachments.first().map(|attached| &attached.name);
        attached.or(self.question.row.file_name.as_ref()).map_or("", String::as_str)
    }
}

impl Rounds {
    /// Attaches the file of a row that has none yet.
    pub(super) fn read_row_file(&mut self) -> Result<()> {
        if !self.question.each || !self.question.content.attachments.is_empty() {
            return Ok(());
        }
        self.check_for_stop()?;
        self.stream.wait_for(Wait::Encoding);
        let (engine, cancel, chat) = (&self.job.model.engine, &self.job.guard.cancel, self.question.chat);
        let (chats, attachments) = (&self.context.chats, &self.context.attachments);
        let asked = chats.store_of(chat)?.message_alone(self.stream.question())?;
        let (name, path) = name_and_path(&asked.row)?;
        let (opened, staged) =
            take_in(name, Incoming::Path(path.into()), attachments.files_of(chat), cancel)?;
        let (detail, file) = (Detail::suggested_tokens(&opened), StoredFile::of(&opened, &staged.hash));
        let attached = chats.store_of(chat)?.attach_to(chat, Some(asked.id), name, detail, file, staged)?;
        attachments.adopt(&attached.file.hash, opened)?;
        self.question.content.attachments.push(attached);
        self.context.choose_ways(engine, &mut self.question, &mut chats.setup(chat)?.project_files, cancel);
        chats.store_of(chat)?.settle_row_file(&asked, &self.question.content.attachments[0])
    }
}

/// The questions have no versions.
pub(super) fn read_rows(store: &Store, one: &Message) -> Result<Vec<Row>> {
    store.rows_beside(one)?.into_iter().map(|id| read_row(store, id)).collect()
}

pub(super) fn read_row(store: &Store, question: MessageId) -> Result<Row> {
    let question = store.message_alone(question)?;
    Ok(Row { answer: store.answer_of_row(&question)?, question })
}

fn attached_rows(files: &[Attached]) -> Vec<RowFile> {
    files.iter().map(|attached| (Some(attached.clone()), RowFacts::default())).collect()
}

fn unread(path: &Path) -> RowFacts {
    let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    RowFacts { table_version: 0, file_name: Some(name.into()), file_path: path.to_str().map(str::to_owned) }
}

fn name_and_path(RowFacts { file_name, file_path, .. }: &RowFacts) -> Result<(&str, &str)> {
    let name = file_name.as_deref().unwrap_or("The file");
    let cause = "its path is not Unicode, or the chat was imported before it had been read";
    let lost = || Error::new(ErrorCode::Attachment, format!("{name} cannot be found: {cause}."));
    Ok((name, file_path.as_deref().ok_or_else(lost)?))
}
