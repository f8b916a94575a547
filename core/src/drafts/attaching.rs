//! Files on their way into a draft or an edit.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use bezel_engine::Attachment;

use super::Drafts;
use super::incoming::{Pending, refusal};
use super::tickets::Ticket;
use crate::ask::Detail;
use crate::chats::{Arrival, ChatId, FileStore, Staged, StoredFile};
use crate::error::{Error, ErrorCode, Result};
use crate::events::Event;
use crate::incoming::Incoming;
use crate::windows::Window;

/// How long the other files of a drop wait for a recording that comes before them. So short ones keep their order.
const WAIT_FOR_A_RECORDING: Duration = Duration::from_secs(2);

impl Drafts {
    /// Returns once each file is attached or has been refused, which `window` is told by events.
    pub fn attach(&self, window: &Window, chat: ChatId, incoming: Vec<Incoming>) -> Result<()> {
        let incoming: Vec<_> = incoming.into_iter().flat_map(Incoming::expand).collect();
        if incoming.is_empty() {
            return Err(refusal("That is not a file. Save it first, or copy it and paste it here."));
        }
        let arrivals = incoming.iter().map(Incoming::arrival).collect();
        let tickets = self.issue_tickets(chat, window.edited_in(chat), arrivals)?;
        // Copying comes before decoding, since their source may soon be gone.
        let mut files = Vec::new();
        for (one, ticket) in incoming.into_iter().zip(tickets) {
            announce(window, &ticket);
            let file = self.copy(one, &ticket);
            files.push((ticket, file));
        }
        self.finish_all(window, files);
        Ok(())
    }

    /// Goes on, in the background, with the files that were on their way into a chat when Bezel closed.
    pub fn resume_attaching(self: &Arc<Self>, window: &Arc<Window>, chat: ChatId) -> Result<()> {
        let tickets = self.issue_tickets_again(chat)?;
        if !tickets.is_empty() {
            let (drafts, window) = (self.clone(), window.clone());
            thread::spawn(move || drafts.attach_staged(&window, tickets));
        }
        Ok(())
    }

    pub(super) fn attach_staged(&self, window: &Window, tickets: Vec<Ticket>) {
        let mut files = Vec::new();
        for ticket in tickets {
            announce(window, &ticket);
            let store = self.attachments.files_of(ticket.arrival.chat);
            let file =
                find(&ticket.arrival, store).and_then(|found| Pending::new(found, store, &ticket.cancel));
            files.push((ticket, file));
        }
        self.finish_all(window, files);
    }

    pub(super) fn copy(&self, incoming: Incoming, ticket: &Ticket) -> Result<Pending> {
        let Arrival { id, chat, .. } = ticket.arrival;
        let file = Pending::new(incoming, self.attachments.files_of(chat), &ticket.cancel)?;
        if let Pending::Copied(staged) = &file
            && let Some(copy) = staged.name()
        {
            self.chats.store_of(chat)?.note_copy(id, &copy)?;
        }
        Ok(file)
    }

    fn finish_all(&self, window: &Window, files: Vec<(Ticket, Result<Pending>)>) {
        thread::scope(|scope| {
            let (recordings, queue) = mpsc::channel::<(Ticket, Result<Pending>, Sender<()>)>();
            scope.spawn(move || {
                for (ticket, file, done) in queue {
                    self.finish(window, &ticket, file);
                    drop(done);
                }
            });
            let mut is_waiting = true;
            for (ticket, file) in files {
                if file.as_ref().is_ok_and(Pending::is_recording) {
                    let (done, ended) = mpsc::channel();
                    recordings.send((ticket, file, done)).ok();
                    is_waiting = is_waiting
                        && ended.recv_timeout(WAIT_FOR_A_RECORDING) != Err(mpsc::RecvTimeoutError::Timeout);
                } else {
                    self.finish(window, &ticket, file);
                }
            }
        });
        self.read_ahead(window);
    }

    fn finish(&self, window: &Window, ticket: &Ticket, file: Result<Pending>) {
        let refusal = file.and_then(|file| self.add(ticket, self.decode(ticket, file)?)).err();
        if let Err(failure) = self.clear_up(&ticket.arrival, refusal.as_ref()) {
            window.report(failure);
        }
        self.return_ticket(ticket);
        window.emit(Event::Attached { chat: ticket.arrival.chat, ticket: ticket.number, refusal });
    }

    pub(super) fn decode(&self, ticket: &Ticket, file: Pending) -> Result<(Attachment, Staged)> {
        file.decode(&ticket.arrival.name, self.attachments.files_of(ticket.arrival.chat), &ticket.cancel)
    }

    pub(super) fn add(&self, ticket: &Ticket, (attachment, staged): (Attachment, Staged)) -> Result<()> {
        let Ticket { arrival, cancel, .. } = ticket;
        // A recording waits in the draft for a model that hears.
        if !arrival.is_recording
            && let Ok(model) = self.models.loaded()
        {
            model.engine.accepts(&attachment)?;
        }
        if cancel.is_cancelled() {
            return Err(Error::cancelled());
        }
        let hash = staged.hash.clone();
        let detail = Detail::suggested_tokens(&attachment);
        let file = StoredFile::of(&attachment, &hash);
        self.chats.store_of(arrival.chat)?.arrive(arrival, detail, file, staged)?;
        self.attachments.adopt(&hash, attachment)
    }

    pub(super) fn clear_up(&self, arrival: &Arrival, refusal: Option<&Error>) -> Result<()> {
        if let Some(Error { code, message }) = refusal {
            let store = self.chats.store_of(arrival.chat)?;
            let reason = match code {
                ErrorCode::Cancelled => &format!("You stopped the reading of {}.", arrival.name),
                _ => message,
            };
            store.hold_for_lack_of(arrival.id, reason)?;
            // With nothing wrong in the sound itself, it is tried again when the chat is next opened.
            if arrival.is_recording && !matches!(code, ErrorCode::Attachment | ErrorCode::Cancelled) {
                return Ok(());
            }
            store.forget_arrival(arrival.id)?;
        }
        arrival
            .copy
            .as_ref()
            .map_or(Ok(()), |copy| self.attachments.files_of(arrival.chat).remove_staged(copy))
    }
}

/// Its copy, or failing that, where it came from.
fn find(Arrival { name, source, copy, .. }: &Arrival, store: &FileStore) -> Result<Incoming> {
    if let Some(bytes) = copy.as_ref().and_then(|copy| store.bytes(copy)) {
        return Ok(Incoming::Bytes { name: name.clone(), bytes: bytes.to_vec() });
    }
    let paths = [copy.as_ref().and_then(|copy| store.staged_path(copy)), source.as_ref().map(PathBuf::from)];
    let found = paths.into_iter().flatten().find(|path| path.is_file()).map(Incoming::Path);
    found.ok_or_else(|| refusal(format!("Bezel closed before it had copied {name}. Attach it again.")))
}

fn announce(window: &Window, Ticket { number, arrival, .. }: &Ticket) {
    window.emit(Event::Attaching { chat: arrival.chat, ticket: *number, name: arrival.name.clone() });
}
