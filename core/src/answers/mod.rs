//! The four ways to get an answer: send, edit, regenerate and continue.

mod calls;
mod each;
mod finding;
mod forms;
mod rounds;
mod running;
mod sources;
mod stream;
mod table;
mod workers;

use std::sync::Arc;

use bezel_engine::{Cancel, Generation, Request};

pub(crate) use each::{Files, Row};
use rounds::Asked;
use running::{ChatGuard, Running};
pub(crate) use table::{Table, TableRow};

use crate::chats::{
    Answer, Attached, ChatId, Chats, Draft, Ending, Form, Message, MessageId, Parts, Queued, Store,
};
use crate::context::{Begun, Context, Question};
use crate::error::{Error, ErrorCode, Result};
use crate::folders::RightOfWay;
use crate::models::{LoadedModel, Models};
use crate::windows::Windows;

pub(crate) struct Answers {
    chats: Arc<Chats>,
    models: Arc<Models>,
    windows: Arc<Windows>,
    context: Context,
    running: Arc<Running>,
}

/// What answering in one chat holds. The fields drop in order: the model must be let go before a stop returns.
struct Job {
    model: Arc<LoadedModel>,
    _right_of_way: RightOfWay,
    guard: ChatGuard,
}

impl Job {
    fn generate(&self, mut request: Request) -> Generation {
        request.priority = self.guard.priority.clone();
        self.model.engine.generate(request, &self.guard.cancel)
    }
}

impl Answers {
    pub fn new(context: Context, windows: Arc<Windows>) -> Self {
        Self {
            chats: context.chats.clone(),
            models: context.models.clone(),
            windows,
            context,
            running: Arc::default(),
        }
    }

    /// Sends the draft with this text. Once this returns the message is on disk. If it fails, the draft stays.
    pub fn send(&self, chat: ChatId, text: String) -> Result<()> {
        let question = self.context.drafted(chat, text)?;
        check_not_empty(&question.content)?;
        let job = self.begin(chat)?;
        // An answer may have ended, or a file arrived, before the chat was ours.
        let question = self.context.drafted(chat, question.content.text)?;
        self.ask(job, &question, |store| store.clear_draft(chat, &question.content.attachments))
    }

    /// Sends a message of the queue, which it leaves in the same transaction.
    pub fn send_queued(&self, chat: ChatId, Queued { id, text, files, each, .. }: Queued) -> Result<()> {
        let content = Draft { text, attachments: files.attachments };
        check_not_empty(&content)?;
        let job = self.begin(chat)?;
        let question = Question { content, ..self.context.drafted(chat, String::new())? };
        let dequeue = |store: &Store| store.dequeue(id);
        if each {
            self.ask_about_each_attachment(job, question, dequeue)
        } else {
            self.ask(job, &question, dequeue)
        }
    }

    /// Adds a version of a message with other words, and with the files of its edit in progress if it has one. A
    /// question is then answered anew.
    pub fn edit(&self, message: MessageId, text: String) -> Result<()> {
        let old = self.chats.store_of(message)?.message(message)?;
        if let (Some(Answer { model, .. }), Some(question)) = (&old.answer, old.parent) {
            let _guard = self.running.lock_chat(old.chat, Cancel::new())?;
            let store = self.chats.store_of(message)?;
            return store.atomically(|| {
                let id = store.add_answer(old.chat, question, model)?;
                let edited =
                    Answer { model: model.clone(), ending: Some(Ending::Edited), ..Answer::default() };
                store.end_edit(&old, &[])?;
                store.save_answer(id, &Parts::from_thought_and_text("", &text), &edited)
            });
        }
        let content = Draft { text, attachments: self.edited_files(&old)? };
        check_not_empty(&content)?;
        // The new version of a row is no row.
        let form = old.form.clone().filter(|_| !old.each);
        let question = Question { form, ..Question::new(old.chat, old.parent, content) };
        self.ask(self.begin(old.chat)?, &question, |store| {
            store.end_edit(&old, &question.content.attachments)
        })
    }

    pub fn regenerate(&self, message: MessageId) -> Result<()> {
        let (old, asked, question) = self.with_its_question(message)?;
        let job = self.begin(old.chat)?;
        let request = self.request(&job, &question)?;
        let store = self.chats.store_of(message)?;
        let add = || store.add_answer(old.chat, asked, &job.model.name);
        let id =
            if question.each { store.beside_the_branch(&store.message_alone(asked)?, add)? } else { add()? };
        drop(store);
        self.start(job, vec![(id, Asked { question, request: Ok(request) })])
    }

    /// Goes on with an answer that was cut short.
    pub fn resume(&self, message: MessageId) -> Result<()> {
        let chat = self.chats.store_of(message)?.message(message)?.chat;
        let job = self.begin(chat)?;
        let (parts, answer, question) = self.reopened(message, &job.model.name)?;
        let request = self.request(&job, &question)?;
        self.chats.store_of(message)?.save_answer(message, &parts, &answer)?;
        self.start(job, vec![(message, Asked { question, request: Ok(request) })])
    }

    /// Returns once the answer has ended and is saved.
    pub fn stop(&self, chat: ChatId) {
        self.running.stop(chat);
    }

    pub fn is_answering(&self, chat: ChatId) -> bool {
        self.running.has(chat)
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// The answers in visible chats come before the others.
    pub fn update_priorities(&self) {
        self.running.set_priorities(|chat| self.windows.is_visible(chat));
    }

    fn begin(&self, chat: ChatId) -> Result<Job> {
        if let Some(name) = self.context.preset(chat)?.model() {
            self.models.switch_to(name)?;
        }
        let model = self.models.loaded()?;
        let guard = self.running.lock_chat(chat, model.retired.child())?;
        Ok(Job { model, _right_of_way: self.context.folders.give_way(), guard })
    }

    /// `None` if it is sound so far, and must be made again once its servers have started or its sources
    /// have been gathered. A question with a form makes its own, and a row's file may have yet to be read.
    fn request(&self, job: &Job, question: &Question) -> Result<Option<Request>> {
        if question.form.is_some() || (question.each && question.content.attachments.is_empty()) {
            return Ok(None);
        }
        let is_starting = self.context.toolbox(question.chat)?.is_starting;
        let (engine, cancel) = (&job.model.engine, &job.guard.cancel);
        let request = self.context.request(engine, question, cancel)?;
        Ok((!is_starting && !self.context.needs_sources(engine, question, cancel)?).then_some(request))
    }

    /// A long file's way is saved with its question, so that later turns treat the file alike.
    fn with_ways(&self, job: &Job, mut question: Question) -> Result<Question> {
        let mut project_files = self.chats.setup(question.chat)?.project_files;
        self.context.choose_ways(&job.model.engine, &mut question, &mut project_files, &job.guard.cancel);
        Ok(question)
    }

    fn edited_files(&self, question: &Message) -> Result<Vec<Attached>> {
        let store = self.chats.store_of(question.id)?;
        let Some(edit) = store.edit_of(question.id)? else { return Ok(question.attachments.clone()) };
        if store.arrivals(question.chat)?.iter().any(|arrival| arrival.unsent == Some(edit)) {
            return Err(Error::new(ErrorCode::Busy, "Wait until the files have been read."));
        }
        store.unsent_files(question.chat, Some(edit))
    }

    /// Saves a question and its empty answer, and clears the place that it came from: all or none.
    fn ask(&self, job: Job, question: &Question, clear: impl FnOnce(&Store) -> Result<()>) -> Result<()> {
        let question = &self.with_ways(&job, question.clone())?;
        let request = self.request(&job, question)?;
        let Question { chat, after, content: Draft { text, attachments }, .. } = question;
        let store = self.chats.store_of(*chat)?;
        let id = store.atomically(|| {
            let asked = store.add_question(*chat, *after, text, attachments)?;
            store.set_form(asked, question.form.as_ref())?;
            clear(&store)?;
            store.add_answer(*chat, asked, &job.model.name)
        })?;
        drop(store);
        self.start(job, vec![(id, Asked { question: question.clone(), request: Ok(request) })])
    }

    /// An answer, and the id and content of its question.
    fn with_its_question(&self, id: MessageId) -> Result<(Message, MessageId, Question)> {
        let store = self.chats.store_of(id)?;
        let answer = store.message(id)?;
        let (Some(_), Some(asked)) = (&answer.answer, answer.parent) else {
            return Err(Error::new(ErrorCode::Invalid, "That message is not an answer."));
        };
        let Message { chat, parent, text, attachments, each, form, .. } = store.message_alone(asked)?;
        let question = Question { each, form, ..Question::new(chat, parent, Draft { text, attachments }) };
        Ok((answer, asked, question))
    }

    /// An answer as it is to be saved while `model` goes on with it, and the question that does so.
    fn reopened(&self, id: MessageId, model: &str) -> Result<(Parts, Answer, Question)> {
        let (mut old, _, mut question) = self.with_its_question(id)?;
        let mut answer =
            Answer { ending: None, error: None, error_code: None, ..old.answer.unwrap_or_default() };
        if question.form == Some(Form::Boxes) {
            old.parts.drop_words();
        }
        if old.parts.is_empty() {
            answer.model = model.to_owned();
        }
        old.parts.drop_checks();
        old.parts.fail_open_calls("Bezel closed before this call had a result. It may or may not have run.");
        question.begun = Begun { parts: old.parts.clone(), files: old.attachments };
        if !answer.model.ends_with(model) {
            answer.model = format!("{}, then {model}", answer.model);
        }
        Ok((old.parts, answer, question))
    }
}

fn check_not_empty(draft: &Draft) -> Result<()> {
    if draft.text.trim().is_empty() && draft.attachments.is_empty() {
        return Err(Error::new(ErrorCode::Invalid, "The message is empty."));
    }
    Ok(())
}
