//! "Find…": asks where something is in one picture. The draft's text and its other files stay.

use bezel_engine::Cancel;

use super::Answers;
use crate::boxes::BUDGET_FOR_FINDING;
use crate::chats::{Attached, ChatId, Draft, Form, StoredFile};
use crate::context::Question;
use crate::drafts::take_in;
use crate::error::{Error, ErrorCode, Result};
use crate::incoming::Incoming;
use crate::pictures::{Pictures, ViewRef};

impl Answers {
    pub fn find(&self, chat: ChatId, view: &ViewRef, what: &str, pictures: &Pictures) -> Result<()> {
        if what.trim().is_empty() {
            return Err(Error::new(ErrorCode::Invalid, "Say what to find."));
        }
        let job = self.begin(chat)?;
        let mut picture = self.chats.store_of(chat)?.attachment_with(chat, &view.file.hash)?;
        if pictures.views(&view.file)?.len() > 1 || !picture.file.mime.starts_with("image/") {
            picture = self.attach_page(chat, pictures.cut(view, None)?, &job.guard.cancel)?;
        }
        let detail = picture.detail.max(Some(BUDGET_FOR_FINDING));
        let picture = Attached { detail, way: None, ..picture };
        self.context.open(&job.model.engine, &picture, &job.guard.cancel)?;

        let hash = picture.file.hash.clone();
        // The word that Gemma 4 was trained to answer with boxes.
        let content = Draft { text: format!("Detect {}", what.trim()), attachments: vec![picture] };
        let question =
            Question { content, form: Some(Form::Boxes), ..self.context.drafted(chat, String::new())? };
        self.ask(job, &question, |store| store.unlink_from_draft(chat, &hash))
    }

    /// One page of a document becomes a picture of its own, in the draft.
    fn attach_page(
        &self,
        chat: ChatId,
        (name, bytes): (String, Vec<u8>),
        cancel: &Cancel,
    ) -> Result<Attached> {
        let attachments = &self.context.attachments;
        let incoming = Incoming::Bytes { name: name.clone(), bytes };
        let (page, staged) = take_in(&name, incoming, attachments.files_of(chat), cancel)?;
        let file = StoredFile::of(&page, &staged.hash);
        let attached = self.chats.store_of(chat)?.attach(chat, &name, None, file, staged)?;
        attachments.adopt(&attached.file.hash, page)?;
        Ok(attached)
    }
}
