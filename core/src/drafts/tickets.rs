//! The files that this run is reading or recording, by the ticket that the page knows each by.

use std::collections::HashMap;

use bezel_engine::{Cancel, Message};

use super::Drafts;
use super::incoming::refusal;
use crate::chats::{Arrival, ArrivalId, ChatId, MessageId, Store, Unsent, UnsentId};
use crate::error::Result;

/// Lock it before the store.
#[derive(Default)]
pub(super) struct Tickets {
    next: u32,
    open: HashMap<u32, Ticket>,
}

#[derive(Clone)]
pub(super) struct Ticket {
    pub number: u32,
    pub arrival: Arrival,
    pub cancel: Cancel,
    /// The microphone is still on. The page shows that in its own way.
    is_listening: bool,
}

impl Tickets {
    fn issue(&mut self, arrival: Arrival, is_listening: bool) -> Ticket {
        let ticket = Ticket { number: self.next, arrival, cancel: Cancel::new(), is_listening };
        self.next = self.next.wrapping_add(1);
        self.open.insert(ticket.number, ticket.clone());
        ticket
    }

    fn of(&self, chat: ChatId, arrival: ArrivalId) -> Option<&Ticket> {
        self.open.values().find(|ticket| (ticket.arrival.chat, ticket.arrival.id) == (chat, arrival))
    }
}

impl Drafts {
    pub fn unsent(&self, chat: ChatId) -> Result<Unsent> {
        let tickets = self.tickets.lock();
        let number = |arrival| tickets.of(chat, arrival).filter(|it| !it.is_listening).map(|it| it.number);
        self.chats.store_of(chat)?.unsent(chat, number)
    }

    /// Moves the draft to the end of the queue. The files that are being read follow it there.
    pub fn enqueue(&self, chat: ChatId, text: &str, each: bool) -> Result<()> {
        let tickets = self.tickets.lock();
        let ongoing = tickets.open.values().filter(|it| it.is_listening && it.arrival.chat == chat);
        self.chats.store_of(chat)?.enqueue(
            chat,
            text,
            each,
            &ongoing.map(|it| it.arrival.id).collect::<Vec<_>>(),
        )
    }

    pub fn stop_attaching(&self, ticket: u32) {
        if let Some(ticket) = self.tickets.lock().open.get(&ticket) {
            ticket.cancel.cancel();
        }
    }

    /// A recording is left to end, since it could not be attached again.
    pub fn stop_attaching_to(&self, chat: ChatId) {
        for Ticket { arrival, cancel, .. } in self.tickets.lock().open.values() {
            if arrival.chat == chat && !arrival.is_recording {
                cancel.cancel();
            }
        }
    }

    /// The files are for the edit of a message if it has one, and otherwise for the draft.
    pub(super) fn issue_tickets(
        &self,
        chat: ChatId,
        edited: Option<MessageId>,
        mut arrivals: Vec<Arrival>,
    ) -> Result<Vec<Ticket>> {
        let mut tickets = self.tickets.lock();
        let store = self.chats.store_of(chat)?;
        let unsent = edited.map(|message| store.edit_of(message)).transpose()?.flatten();
        check_room(&store, chat, unsent, arrivals.len())?;
        for arrival in &mut arrivals {
            (arrival.chat, arrival.unsent) = (chat, unsent);
        }
        store.expect(&mut arrivals)?;
        Ok(arrivals.into_iter().map(|arrival| tickets.issue(arrival, false)).collect())
    }

    /// A recording is taken even by a full draft, which then says that it has a file too many.
    pub(super) fn issue_ticket_to_record(&self, mut arrival: Arrival) -> Result<Ticket> {
        let mut tickets = self.tickets.lock();
        self.chats.store_of(arrival.chat)?.expect(std::slice::from_mut(&mut arrival))?;
        Ok(tickets.issue(arrival, true))
    }

    pub(super) fn stop_listening(&self, ticket: &Ticket) {
        if let Some(ticket) = self.tickets.lock().open.get_mut(&ticket.number) {
            ticket.is_listening = false;
        }
    }

    /// For the chat's files that nothing is reading, since the run that was has ended.
    pub(super) fn issue_tickets_again(&self, chat: ChatId) -> Result<Vec<Ticket>> {
        let mut tickets = self.tickets.lock();
        let mut arrivals = self.chats.store_of(chat)?.arrivals(chat)?;
        arrivals.retain(|arrival| tickets.of(chat, arrival.id).is_none());
        Ok(arrivals.into_iter().map(|arrival| tickets.issue(arrival, false)).collect())
    }

    pub(super) fn return_ticket(&self, ticket: &Ticket) {
        self.tickets.lock().open.remove(&ticket.number);
    }
}

/// The files that are still on their way count towards the limit.
pub(super) fn check_room(store: &Store, chat: ChatId, unsent: Option<UnsentId>, more: usize) -> Result<()> {
    let on_their_way = store.arrivals(chat)?.iter().filter(|arrival| arrival.unsent == unsent).count();
    let (total, most) = (store.unsent_files(chat, unsent)?.len() + on_their_way + more, Message::MOST_FILES);
    if total > most {
        return Err(refusal(format!("That makes {total} files, and a message takes at most {most}.")));
    }
    Ok(())
}
