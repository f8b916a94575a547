//! A long paste as a file of the draft, and back as text.

use super::Drafts;
use super::incoming::refusal;
use super::tickets::Ticket;
use crate::chats::ChatId;
use crate::error::{Error, ErrorCode, Result};
use crate::incoming::Incoming;
use crate::windows::Window;

/// The page knows a paste by this name.
const NAME: &str = "Pasted text.txt";

impl Drafts {
    /// It tells `window` nothing, since a text that is refused is simply typed.
    pub fn attach_text(&self, window: &Window, chat: ChatId, text: String) -> Result<()> {
        let pasted = Incoming::Bytes { name: NAME.into(), bytes: text.into_bytes() };
        let ticket = self.issue_tickets(chat, None, vec![pasted.arrival()])?.remove(0);
        let added = self.add_as_it_is(&ticket, pasted);
        let cleared = self.clear_up(&ticket.arrival, added.as_ref().err());
        self.return_ticket(&ticket);
        self.read_ahead(window);
        added.and(cleared)
    }

    /// As a file, the source of a drawing or of a web page would not reach the model as it was pasted.
    fn add_as_it_is(&self, ticket: &Ticket, pasted: Incoming) -> Result<()> {
        let (attachment, staged) = self.decode(ticket, self.copy(pasted, ticket)?)?;
        if attachment.mime() != "text/plain" {
            return Err(refusal("That would not be read as plain text."));
        }
        self.add(ticket, (attachment, staged))
    }

    /// Exactly as it was pasted.
    pub fn pasted_text(&self, chat: ChatId, attachment: i64) -> Result<String> {
        let attached = self.chats.store_of(chat)?.attachment(chat, attachment)?;
        let bytes = self.attachments.read(&format!("{}.original", attached.file.hash))?;
        String::from_utf8(bytes)
            .map_err(|_| Error::new(ErrorCode::Invalid, format!("{} is not text.", attached.name)))
    }
}
