//! Chats on their way from the database into an archive, and back.

use std::collections::{BTreeMap, HashMap};

use bezel_engine::Cancel;
use rusqlite::params;

use super::{ArchivedChat, ArchivedMessage, Content, Imported, NamedFile, Unpacked, check};
use crate::chats::{Answer, ChatId, Ending, MessageId, RowFacts, Store};
use crate::error::Result;

impl Store {
    pub fn export(&self) -> Result<Vec<ArchivedChat>> {
        let chats =
            self.column("SELECT id FROM chats WHERE title IS NOT NULL AND NOT deleted ORDER BY id", [])?;
        chats.into_iter().map(|chat| self.export_chat(chat)).collect()
    }

    pub(in crate::chats) fn export_chat(&self, chat: ChatId) -> Result<ArchivedChat> {
        let sql = "SELECT uid, title, pinned, created, updated, leaf FROM chats WHERE id = ?";
        let (uid, title, pinned, created, updated, leaf) = self.one(sql, [chat], |row| row.try_into())?;
        let uids: BTreeMap<_, _> = self.message_uids(chat)?.into_iter().map(|(uid, id)| (id, uid)).collect();
        let uid_of = |id: MessageId| uids.get(&id).cloned().unwrap_or_default();
        let archived = |&id| {
            let message = self.message_alone(id)?;
            Ok(ArchivedMessage {
                uid: uid_of(id),
                parent: message.parent.map(uid_of),
                created: message.created,
                content: Content::new(message.text, message.attachments),
                parts: message.answer.is_some().then_some(message.parts),
                answer: message.answer,
                each: message.each,
                row: Some(message.row).filter(|row| *row != RowFacts::default()),
                form: message.form,
            })
        };
        let messages = uids.keys().map(archived).collect::<Result<_>>()?;
        let draft = self.draft(chat)?;
        let draft = Content::new(draft.text, draft.attachments);
        let (preset, project) = self.preset_and_project(chat)?;
        let project = project.map(|project| self.uid(project)).transpose()?;
        Ok(ArchivedChat {
            uid,
            title,
            pinned,
            created,
            updated,
            leaf: uid_of(leaf),
            draft,
            unsent: self.export_unsent(chat, uid_of)?,
            project,
            preset,
            messages,
        })
    }

    /// Adds what is missing here and removes nothing, so importing twice changes nothing.
    pub fn import(
        &self,
        Unpacked { archive, files, missing_files }: Unpacked,
        cancel: &Cancel,
    ) -> Result<Imported> {
        let import_all = || {
            for (file, staged) in files {
                match staged {
                    Some(staged) => self.keep(&file, staged)?,
                    None => self.register(&file)?,
                }
            }
            self.atomically(|| {
                let mut imported = Imported { missing_files, ..Imported::default() };
                archive.projects.iter().try_for_each(|project| self.import_project(project))?;
                for chat in &archive.chats {
                    check(cancel)?;
                    self.import_chat(chat, &mut imported)?;
                }
                Ok(imported)
            })
        };
        let imported = import_all();
        self.release_unused_files()?;
        imported
    }

    fn import_chat(&self, archived: &ArchivedChat, imported: &mut Imported) -> Result<()> {
        let ArchivedChat {
            uid,
            title,
            pinned,
            created,
            updated,
            leaf,
            draft,
            unsent,
            project,
            preset,
            messages,
        } = archived;
        self.run("DELETE FROM chats WHERE uid = ? AND deleted", [uid])?;
        let known = self.column("SELECT id FROM chats WHERE uid = ?", [uid])?.pop();
        let chat = match known {
            Some(chat) => chat,
            None => {
                let sql = "INSERT INTO chats (uid, pinned, created, updated, draft) VALUES (?, ?, ?, ?, ?)";
                let chat = self.insert(sql, params![uid, pinned, created, updated, draft.text])?;
                self.rename(chat, title)?;
                self.set_preset(chat, preset.as_ref())?;
                let sql = "UPDATE chats SET project = (SELECT id FROM chats WHERE uid = ?) WHERE id = ?";
                self.run(sql, params![project, chat])?;
                self.link_all(chat, None, &draft.attachments)?;
                chat
            }
        };

        let mut ids: HashMap<_, _> = self.message_uids(chat)?.into_iter().collect();
        let mut changed = false;
        for message in messages {
            match ids.get(&message.uid) {
                Some(&id) => changed |= self.extend_answer(id, message)?,
                None => {
                    let parent = message.parent.as_ref().and_then(|uid| ids.get(uid).copied());
                    ids.insert(message.uid.clone(), self.import_message(chat, parent, message)?);
                    changed = true;
                }
            }
        }
        let sql = "UPDATE chats SET leaf = ?1, updated = ?2 WHERE id = ?3 AND (leaf IS NULL OR updated < ?2)";
        self.run(sql, params![ids.get(leaf), updated, chat])?;
        if known.is_none() {
            self.import_unsent(chat, unsent, ids)?;
        }
        match (known, changed) {
            (None, _) => imported.added += 1,
            (Some(_), true) => imported.updated += 1,
            (Some(_), false) => imported.unchanged += 1,
        }
        Ok(())
    }

    fn import_message(
        &self,
        chat: ChatId,
        parent: Option<MessageId>,
        message: &ArchivedMessage,
    ) -> Result<MessageId> {
        let Content { text, attachments } = &message.content;
        let own_text = if message.answer.is_some() { "" } else { text };
        let id = self.insert_message(&message.uid, chat, parent, message.created, own_text)?;
        self.link_all(chat, Some(id), attachments)?;
        if message.each {
            self.mark_as_row(id, &message.row.clone().unwrap_or_default())?;
        }
        if message.form.is_some() {
            self.set_form(id, message.form.as_ref())?;
        }
        match &message.answer {
            Some(answer) => self.save_answer(id, &message.parts(answer), &ended(answer))?,
            None => self.index_message(id, text, attachments.iter().map(|named| named.name.as_str()))?,
        }
        Ok(id)
    }

    /// Takes the archive's copy of an answer that was continued there. Says whether it did.
    fn extend_answer(&self, id: MessageId, theirs: &ArchivedMessage) -> Result<bool> {
        let ours = self.message(id)?;
        let (Some(_), Some(answer)) = (&ours.answer, &theirs.answer) else { return Ok(false) };
        let parts = theirs.parts(answer);
        if !parts.continues(&ours.parts) {
            return Ok(false);
        }
        self.save_answer(id, &parts, &ended(answer))?;
        let later_files = theirs.content.attachments.get(ours.attachments.len()..).unwrap_or_default();
        self.link_all(ours.chat, Some(id), later_files)?;
        Ok(true)
    }

    fn link_all(&self, chat: ChatId, message: Option<MessageId>, files: &[NamedFile]) -> Result<()> {
        for NamedFile { name, detail, way, file } in files {
            self.link(chat, message, name, &file.hash, *detail, *way)?;
        }
        Ok(())
    }

    fn message_uids(&self, chat: ChatId) -> Result<Vec<(String, MessageId)>> {
        self.all("SELECT uid, id FROM messages WHERE chat = ?", [chat], |row| row.try_into())
    }
}

/// An answer that was being written during the export goes no further here.
fn ended(answer: &Answer) -> Answer {
    Answer { ending: answer.ending.or(Some(Ending::Interrupted)), ..answer.clone() }
}
