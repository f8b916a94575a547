//! The four ways to get an answer: send, edit, regenerate and continue.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;

use bezel_engine::{Cancel, Partial, Priority, Request};
use parking_lot::{Condvar, Mutex};

use super::App;
use super::context::Question;
use super::event::Event;
use super::model::Ready;
use crate::chats::{Answer, ChatId, Draft, Ending, Message, MessageId, Parts, Store};
use crate::error::{Error, ErrorCode, Result};

/// The chats in which an answer is being written: at most one in each.
#[derive(Default)]
pub(super) struct Answering {
    chats: Mutex<HashMap<ChatId, Controls>>,
    ended: Condvar,
}

#[derive(Clone, Default)]
struct Controls {
    cancel: Cancel,
    priority: Priority,
}

/// A chat's place in [`Answering`], until it is dropped.
pub(super) struct Claim {
    app: Arc<App>,
    chat: ChatId,
    controls: Controls,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.app.answering.chats.lock().remove(&self.chat);
        self.app.answering.ended.notify_all();
    }
}

impl App {
    /// Sends the draft with this text. Once this returns the message is on disk. If it fails, the draft stays.
    pub(super) fn send(self: &Arc<Self>, chat: ChatId, text: String) -> Result<()> {
        let claim = self.claim(chat)?;
        let question = self.drafted(chat, text)?;
        self.ask(claim, &question, |store| store.clear_draft(chat, &question.content.attachments))
    }

    /// Adds a version of a message with other words. A question is then answered anew.
    pub(super) fn edit(self: &Arc<Self>, message: MessageId, text: String) -> Result<()> {
        let old = self.store()?.message(message)?;
        let claim = self.claim(old.chat)?;
        match (old.answer, old.parent) {
            (Some(Answer { model, .. }), Some(question)) => {
                let store = self.store()?;
                store.atomically(|| {
                    let id = store.add_answer(old.chat, question, &model)?;
                    store.save_answer(
                        id,
                        &Parts::from_thought_and_text("", &text),
                        &Answer { model, ending: Some(Ending::Edited), ..Answer::default() },
                    )
                })
            }
            (_, after) => {
                let content = Draft { text, attachments: old.attachments };
                self.ask(
                    claim,
                    &Question { chat: old.chat, after, content, resume: None, each: false },
                    |_| Ok(()),
                )
            }
        }
    }

    pub(super) fn regenerate(self: &Arc<Self>, message: MessageId) -> Result<()> {
        let (old, asked, question) = self.answered(message)?;
        let (claim, model) = (self.claim(old.chat)?, self.ready()?);
        let request = self.request(&model.engine, &question)?;
        let id = self.store()?.add_answer(old.chat, asked, &model.name)?;
        self.write(claim, model, vec![(id, request)])
    }

    /// Goes on with an answer that was cut short.
    pub(super) fn resume(self: &Arc<Self>, message: MessageId) -> Result<()> {
        let chat = self.store()?.message(message)?.chat;
        self.resume_all(chat, [message].into_iter())
    }

    pub(super) fn resume_all(
        self: &Arc<Self>,
        chat: ChatId,
        answers: impl Iterator<Item = MessageId>,
    ) -> Result<()> {
        let (claim, model) = (self.claim(chat)?, self.ready()?);
        let (mut requests, mut reopened) = (Vec::new(), Vec::new());
        for id in answers {
            let (old, _, mut question) = self.answered(id)?;
            let mut answer =
                Answer { ending: None, error: None, error_code: None, ..old.answer.unwrap_or_default() };
            if old.text.is_empty() && answer.thought.is_empty() {
                answer.model.clone_from(&model.name);
            } else {
                question.resume = Some(Partial { thought: answer.thought.clone(), text: old.text.clone() });
            }
            if !answer.model.ends_with(&model.name) {
                answer.model = format!("{}, then {}", answer.model, model.name);
            }
            requests.push((id, self.request(&model.engine, &question)?));
            reopened.push((id, old.parts, answer));
        }
        let store = self.store()?;
        store.atomically(|| {
            reopened.iter().try_for_each(|(id, parts, answer)| store.save_answer(*id, parts, answer))
        })?;
        drop(store);
        self.write(claim, model, requests)
    }

    /// Returns once the answer has ended and is saved.
    pub(super) fn stop(&self, chat: ChatId) -> Result<()> {
        self.stop_where(|other| other == chat);
        Ok(())
    }

    pub(super) fn stop_all(&self) {
        self.stop_where(|_| true);
    }

    /// The answer on show comes before those in other chats.
    pub(super) fn favour(&self, visible: ChatId) {
        for (&chat, controls) in &*self.answering.chats.lock() {
            controls.priority.set_visible(chat == visible);
        }
    }

    fn stop_where(&self, is_meant: impl Fn(ChatId) -> bool) {
        let mut chats = self.answering.chats.lock();
        while chats.iter().filter(|(chat, _)| is_meant(**chat)).map(|(_, it)| it.cancel.cancel()).count() > 0
        {
            self.answering.ended.wait(&mut chats);
        }
    }

    pub(super) fn claim(self: &Arc<Self>, chat: ChatId) -> Result<Claim> {
        let mut chats = self.answering.chats.lock();
        if chats.contains_key(&chat) {
            return Err(Error::new(ErrorCode::Busy, "Wait for the answer, or stop it."));
        }
        Ok(Claim { app: self.clone(), chat, controls: chats.entry(chat).or_default().clone() })
    }

    /// Saves a question, its empty answer and whatever `also` changes, all or none.
    fn ask(&self, claim: Claim, question: &Question, also: impl FnOnce(&Store) -> Result<()>) -> Result<()> {
        let Draft { text, attachments } = &question.content;
        if text.trim().is_empty() && attachments.is_empty() {
            return Err(Error::new(ErrorCode::Invalid, "The message is empty."));
        }
        let model = self.ready()?;
        let request = self.request(&model.engine, question)?;
        let store = self.store()?;
        let id = store.atomically(|| {
            let asked = store.add_question(claim.chat, question.after, text, attachments)?;
            also(&store)?;
            store.add_answer(claim.chat, asked, &model.name)
        })?;
        drop(store);
        self.write(claim, model, vec![(id, request)])
    }

    /// An answer, and the id and content of its question.
    fn answered(&self, id: MessageId) -> Result<(Message, MessageId, Question)> {
        let store = self.store()?;
        let answer = store.message(id)?;
        let (Some(_), Some(asked)) = (&answer.answer, answer.parent) else {
            return Err(Error::new(ErrorCode::Invalid, "That message is not an answer."));
        };
        let Message { chat, parent: after, text, attachments, each, .. } = store.message(asked)?;
        Ok((
            answer,
            asked,
            Question { chat, after, content: Draft { text, attachments }, resume: None, each },
        ))
    }

    /// Starts each answer, in order. The chat is free again when the last has ended.
    pub(super) fn write(&self, claim: Claim, model: Ready, answers: Vec<(MessageId, Request)>) -> Result<()> {
        let messages =
            answers.iter().map(|(id, _)| self.store()?.message(*id)).collect::<Result<Vec<_>>>()?;
        self.emit(Event::AnswersBegan { chat: claim.chat, messages: messages.clone() });
        let shares = std::iter::repeat_n((model, Arc::new(claim)), answers.len());
        for ((message, (_, mut request)), (model, claim)) in messages.into_iter().zip(answers).zip(shares) {
            request.priority = claim.controls.priority.clone();
            let generation = model.engine.generate(request, &claim.controls.cancel);
            thread::spawn(move || {
                let app = claim.app.clone();
                let message = app.stream(&model.engine, generation, &claim.controls.cancel, message);
                // The model must be gone before a stop returns, and the chat free before the page hears of it.
                drop(model);
                drop(claim);
                app.emit(Event::AnswerEnded { message });
            });
        }
        Ok(())
    }
}
