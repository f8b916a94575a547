//! The threads that write a chat's answers: one, or for a table a few that take its rows in order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use parking_lot::Mutex;

use super::rounds::{Asked, Rounds};
use super::stream::Stream;
use super::{Answers, Job};
use crate::chats::{Ending, Form, Message, MessageId};
use crate::context::Context;
use crate::error::Result;
use crate::events::Event;
use crate::tables::{ROWS_AT_ONCE, ROWS_OF_CELLS_AT_ONCE};
use crate::windows::Windows;

/// An answer that has yet to begin. Each holds a share of the job, so that the last one to end frees the chat.
struct Waiting {
    job: Arc<Job>,
    message: Message,
    asked: Asked,
}

struct Workers {
    context: Context,
    windows: Arc<Windows>,
    waiting: Mutex<VecDeque<Waiting>>,
    total: usize,
    done: Mutex<usize>,
    began: Instant,
}

impl Answers {
    pub(super) fn start(&self, job: Job, answers: Vec<(MessageId, Asked)>) -> Result<()> {
        let chat = job.guard.chat;
        let store = self.chats.store_of(chat)?;
        let messages = answers.iter().map(|(id, _)| store.message(*id)).collect::<Result<Vec<_>>>()?;
        drop(store);
        self.windows.emit(Event::AnswersBegan { chat, messages: messages.clone() });

        let has_cells =
            answers.iter().any(|(_, asked)| matches!(asked.question.form, Some(Form::Cells { .. })));
        let (total, job) = (answers.len(), Arc::new(job));
        let waiting = messages.into_iter().zip(answers);
        let waiting = waiting.map(move |(message, (_, asked))| Waiting { job: job.clone(), message, asked });
        let workers = Arc::new(Workers {
            context: self.context.clone(),
            windows: self.windows.clone(),
            waiting: Mutex::new(waiting.collect()),
            total,
            done: Mutex::new(0),
            began: Instant::now(),
        });
        for _ in 0..total.min(if has_cells { ROWS_OF_CELLS_AT_ONCE } else { ROWS_AT_ONCE }) {
            let workers = workers.clone();
            thread::spawn(move || workers.work());
        }
        Ok(())
    }
}

impl Workers {
    fn work(&self) {
        while let Some(Waiting { job, message, asked: Asked { question, request } }) = self.next() {
            let cancel = job.guard.cancel.clone();
            let first = request.map(|request| request.map(|request| job.generate(request)));
            let stream = Stream::new(&self.context, self.windows.clone(), message);
            // This lets go of the job: the chat must be free before the page hears of the end.
            let message = Rounds { context: self.context.clone(), job, question, stream }.run(first);
            if cancel.is_cancelled() {
                self.stop_the_rest();
            } else {
                self.tell_the_time_left(&message);
            }
            self.windows.emit(Event::AnswerEnded { message });
        }
    }

    fn next(&self) -> Option<Waiting> {
        self.waiting.lock().pop_front()
    }

    fn stop_the_rest(&self) {
        let rest = std::mem::take(&mut *self.waiting.lock());
        let ids: Vec<_> = rest.iter().map(|waiting| waiting.message.id).collect();
        if let Some(&first) = ids.first() {
            // If the disk refuses, the next start ends them.
            self.context
                .chats
                .store_of(first)
                .and_then(|store| store.end_answers(&ids, Ending::Stopped))
                .ok();
        }
        let messages: Vec<_> = rest.into_iter().map(|waiting| waiting.message).collect();
        for mut message in messages {
            message.answer.get_or_insert_default().ending = Some(Ending::Stopped);
            self.windows.emit(Event::AnswerEnded { message });
        }
    }

    fn tell_the_time_left(&self, ended: &Message) {
        let mut done = self.done.lock();
        *done += 1;
        // The first rows end together, so the pace is not known before all of those have.
        if (ROWS_AT_ONCE..self.total).contains(&*done) {
            let seconds = self.began.elapsed().as_secs_f64() * (self.total - *done) as f64 / *done as f64;
            self.windows.emit(Event::TableTimeLeft { chat: ended.chat, seconds: seconds as u32 });
        }
    }
}
