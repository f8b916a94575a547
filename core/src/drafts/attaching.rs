//! Files on their way into a draft.

use std::collections::HashMap;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use bezel_engine::{Attachment, Cancel, Message};

use super::Drafts;
use super::incoming::{Pending, refusal};
use crate::ask::Detail;
use crate::chats::{ChatId, StoredFile};
use crate::error::{Error, Result};
use crate::events::Event;
use crate::host::Incoming;
use crate::windows::Window;

/// How long the other files of a drop wait for a recording that comes before them. So short ones keep their order.
const WAIT_FOR_A_RECORDING: Duration = Duration::from_secs(2);

/// The files that are on their way, by the ticket that the page knows each by.
#[derive(Default)]
pub(super) struct Tickets {
    next: u32,
    open: HashMap<u32, (ChatId, Cancel)>,
}

struct Arrival {
    ticket: u32,
    name: String,
    cancel: Cancel,
    file: Result<Pending>,
}

impl Drafts {
    /// Returns once each file is in the draft or has been refused, which `window` is told by events.
    pub fn attach(&self, window: &Window, chat: ChatId, incoming: Vec<Incoming>) -> Result<()> {
        let incoming: Vec<_> = incoming.into_iter().flat_map(Incoming::expand).collect();
        if incoming.is_empty() {
            return Err(refusal("That is not a file. Save it first, or copy it and paste it here."));
        }
        let tickets = self.issue_tickets(chat, incoming.len())?;
        // Copying comes before decoding, since their source may soon be gone.
        let mut arrivals = Vec::new();
        for (one, (ticket, cancel)) in incoming.into_iter().zip(tickets) {
            let name = one.name();
            window.emit(Event::Attaching { chat, ticket, name: name.clone() });
            let file = Pending::new(one, self.attachments.files_of(chat), &cancel);
            arrivals.push(Arrival { ticket, name, cancel, file });
        }
        thread::scope(|scope| {
            let (recordings, queue) = mpsc::channel::<(Arrival, Sender<()>)>();
            scope.spawn(move || {
                for (arrival, done) in queue {
                    self.finish(window, chat, arrival);
                    drop(done);
                }
            });
            let mut is_waiting = true;
            for arrival in arrivals {
                if arrival.file.as_ref().is_ok_and(Pending::is_recording) {
                    let (done, ended) = mpsc::channel();
                    recordings.send((arrival, done)).ok();
                    is_waiting = is_waiting
                        && ended.recv_timeout(WAIT_FOR_A_RECORDING) != Err(mpsc::RecvTimeoutError::Timeout);
                } else {
                    self.finish(window, chat, arrival);
                }
            }
        });
        self.read_ahead(window);
        Ok(())
    }

    pub fn stop_attaching(&self, ticket: u32) {
        if let Some((_, cancel)) = self.tickets.lock().open.get(&ticket) {
            cancel.cancel();
        }
    }

    pub fn stop_attaching_to(&self, chat: ChatId) {
        for (its_chat, cancel) in self.tickets.lock().open.values() {
            if *its_chat == chat {
                cancel.cancel();
            }
        }
    }

    /// The files that are still on their way count towards the limit.
    fn issue_tickets(&self, chat: ChatId, count: usize) -> Result<Vec<(u32, Cancel)>> {
        let mut tickets = self.tickets.lock();
        let on_their_way = tickets.open.values().filter(|(its_chat, _)| *its_chat == chat).count();
        let total = self.chats.draft(chat)?.attachments.len() + on_their_way + count;
        if total > Message::MOST_FILES {
            let most = Message::MOST_FILES;
            return Err(refusal(format!("That makes {total} files, and a message takes at most {most}.")));
        }
        let mut issued = Vec::new();
        for _ in 0..count {
            let (ticket, cancel) = (tickets.next, Cancel::new());
            tickets.next = ticket.wrapping_add(1);
            tickets.open.insert(ticket, (chat, cancel.clone()));
            issued.push((ticket, cancel));
        }
        Ok(issued)
    }

    fn finish(&self, window: &Window, chat: ChatId, Arrival { ticket, name, cancel, file }: Arrival) {
        let refusal = file.and_then(|file| self.add_to_draft(chat, &name, file, &cancel)).err();
        self.tickets.lock().open.remove(&ticket);
        window.emit(Event::Attached { chat, ticket, refusal });
    }

    fn add_to_draft(&self, chat: ChatId, name: &str, file: Pending, cancel: &Cancel) -> Result<()> {
        let (attachment, staged) = file.decode(name, self.attachments.files_of(chat), cancel)?;
        if let Ok(model) = self.models.loaded() {
            model.engine.accepts(&attachment)?;
        }
        if cancel.is_cancelled() {
            return Err(Error::cancelled());
        }
        let hash = staged.hash.clone();
        let detail = Detail::suggested_tokens(&attachment);
        self.chats.store_of(chat)?.attach(chat, name, detail, describe(&attachment, &hash), staged)?;
        self.attachments.adopt(&hash, attachment)
    }
}

fn describe(attachment: &Attachment, hash: &str) -> StoredFile {
    let (width, height) = attachment.dimensions().unzip();
    StoredFile {
        hash: hash.into(),
        mime: attachment.mime().into(),
        width,
        height,
        seconds: attachment.duration().map(|duration| duration.as_secs_f64()),
        pieces: Some(attachment.pieces().len() as u32).filter(|&pieces| pieces > 0),
        pages: attachment.pages().map(|pages| pages as u32),
    }
}
