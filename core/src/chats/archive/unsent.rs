//! A chat's queued messages and edits in an archive.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Content, NamedFile};
use crate::chats::{ChatId, MessageId, Store};
use crate::error::Result;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ArchivedUnsent {
    /// The uid of the message that it changes. Without one it is queued.
    edit_of: Option<String>,
    #[serde(flatten)]
    pub(super) content: Content,
    #[serde(default)]
    each: bool,
    held: Option<String>,
}

impl Store {
    pub(super) fn export_unsent(
        &self,
        chat: ChatId,
        uid_of: impl Fn(MessageId) -> String,
    ) -> Result<Vec<ArchivedUnsent>> {
        let unsent = self.unsent(chat, |_| None)?;
        let queue = unsent.queue.into_iter().map(|queued| ArchivedUnsent {
            edit_of: None,
            content: Content::new(queued.text, queued.files.attachments),
            each: queued.each,
            held: queued.held,
        });
        let edits = unsent.edits.into_iter().map(|edit| ArchivedUnsent {
            edit_of: Some(uid_of(edit.message)),
            content: Content::new(edit.text, edit.files.attachments),
            each: false,
            held: None,
        });
        Ok(queue.chain(edits).collect())
    }

    /// Nothing that is imported goes by itself. An edit that has no message of its own is held in the queue.
    pub(super) fn import_unsent(
        &self,
        chat: ChatId,
        unsent: &[ArchivedUnsent],
        mut unedited: HashMap<String, MessageId>,
    ) -> Result<()> {
        for ArchivedUnsent { edit_of, content, each, held } in unsent {
            let edit_of = edit_of.as_ref().and_then(|uid| unedited.remove(uid));
            let editor = edit_of.map(|_| "closed");
            let held = edit_of.is_none().then(|| held.as_deref().unwrap_or("This had not been sent."));
            let sql =
                "INSERT INTO unsent (chat, text, edit_of, editor, is_each, held) VALUES (?, ?, ?, ?, ?, ?)";
            let id = self.insert(sql, (chat, &content.text, edit_of, editor, each, held))?;
            for NamedFile { name, detail, way, file } in &content.attachments {
                self.give_file(self.link(chat, None, name, &file.hash, *detail, *way)?, Some(id))?;
            }
        }
        Ok(())
    }
}
