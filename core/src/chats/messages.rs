//! The tree of messages. Nothing is ever replaced: an edit or a new answer is a new branch.

use std::ops::Range;

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Row, ToSql, params};
use serde::Serialize;
use serde_json::json;

use super::{
    Answer, Attached, ChatId, Ending, Form, Message, MessageId, Page, Part, Parts, RowFacts, Store, new_uid,
    now, title,
};
use crate::error::Result;
use crate::files;

impl Store {
    pub fn message(&self, id: MessageId) -> Result<Message> {
        let mut message = self.message_alone(id)?;
        message.versions = self.column(
            "SELECT id FROM messages WHERE parent IS ? AND chat = ? ORDER BY id",
            params![message.parent, message.chat],
        )?;
        Ok(message)
    }

    /// Without its versions, of which a table's row may have thousands.
    pub fn message_alone(&self, id: MessageId) -> Result<Message> {
        let sql = "SELECT * FROM messages LEFT JOIN answers ON message = id WHERE id = ?";
        let mut message = self.one(sql, [id], read_message)?;
        message.attachments = self.attachments(message.chat, Some(id))?;
        let Some(answer) = message.answer.take() else { return Ok(message) };
        if let Some((parts, answer)) = self.pending.borrow().answers.get(&id) {
            return Ok(message.with_answer(parts.clone(), answer.clone()));
        }
        let sql = "SELECT content FROM parts WHERE message = ? ORDER BY position";
        let parts: Vec<Part> = self.all(sql, [id], |row| row.get(0))?;
        Ok(message.with_answer(parts.into(), answer))
    }

    /// The visible branch, from its first message to its last.
    pub fn branch(&self, chat: ChatId) -> Result<Vec<MessageId>> {
        if self.is_pending(chat) {
            return Ok(Vec::new());
        }
        let saved =
            self.one("SELECT leaf FROM chats WHERE id = ? AND NOT deleted", [chat], |row| row.get(0))?;
        self.path_to(self.pending.borrow().leaves.get(&chat).copied().or(saved))
    }

    /// A message and all that led to it, first to last.
    pub fn path_to(&self, last: Option<MessageId>) -> Result<Vec<MessageId>> {
        let sql = "WITH RECURSIVE path (id) AS (
                       SELECT ? UNION ALL SELECT parent FROM messages JOIN path USING (id)
                   ) SELECT id FROM path WHERE id IS NOT NULL";
        let mut path = self.column(sql, [last])?;
        path.reverse();
        Ok(path)
    }

    /// The part of `range` that `branch` has.
    pub fn page(&self, branch: &[MessageId], range: Range<usize>) -> Result<Page> {
        let end = range.end.min(branch.len());
        let start = range.start.min(end);
        let messages = branch[start..end].iter().map(|&id| self.message(id)).collect::<Result<_>>()?;
        Ok(Page { messages, start, total: branch.len() })
    }

    /// The end of the branch through a message that was visible last, or if none has been, of the latest.
    /// `None` if the message is on the visible branch.
    pub fn other_leaf(&self, message: &Message) -> Result<Option<MessageId>> {
        if self.branch(message.chat)?.contains(&message.id) {
            return Ok(None);
        }
        // The saved leaf is among them only while the disk refuses the turn away from it.
        let sql = "WITH RECURSIVE later (message) AS (
                       SELECT ? UNION ALL SELECT id FROM messages JOIN later ON parent = message
                   ) SELECT message FROM later LEFT JOIN left_branches ON leaf = message
                   WHERE NOT EXISTS (SELECT 1 FROM messages WHERE parent = message)
                   ORDER BY message IS (SELECT leaf FROM chats WHERE id = ?) DESC, id DESC, message DESC LIMIT 1";
        self.one(sql, [message.id, message.chat], |row| row.get(0))
    }

    /// Turns to a message, with what followed it when it was last visible.
    pub fn show(&self, message: &Message) -> Result<()> {
        let Some(leaf) = self.other_leaf(message)? else { return Ok(()) };
        let can_wait = !self.is_in_transaction();
        match self.run("UPDATE chats SET leaf = ? WHERE id = ?", [leaf, message.chat]) {
            Err(error) if can_wait && files::is_unwritable(&error) => {
                self.pending.borrow_mut().leaves.insert(message.chat, leaf);
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Adds the user's message under `parent` and turns to it. A chat's first message gives it its title.
    pub fn add_question(
        &self,
        chat: ChatId,
        parent: Option<MessageId>,
        text: &str,
        attachments: &[Attached],
    ) -> Result<MessageId> {
        self.atomically(|| {
            if self.chat(chat)?.title.is_none() {
                self.rename(chat, &title::from_first_message(text, attachments))?;
                self.run("UPDATE chats SET created = ? WHERE id = ?", [now(), chat])?;
            }
            let id = self.append(chat, parent, text)?;
            for attached in attachments {
                self.link(
                    chat,
                    Some(id),
                    &attached.name,
                    &attached.file.hash,
                    attached.detail,
                    attached.way,
                )?;
            }
            self.index_message(id, text, attachments.iter().map(|attached| attached.name.as_str()))?;
            Ok(id)
        })
    }

    pub fn set_form(&self, question: MessageId, form: Option<&Form>) -> Result<()> {
        self.run(
            "UPDATE messages SET form = ? WHERE id = ?",
            (form.map(|form| json!(form).to_string()), question),
        )
    }

    /// Adds an empty, unfinished answer to `question` and turns to it.
    pub fn add_answer(&self, chat: ChatId, question: MessageId, model: &str) -> Result<MessageId> {
        self.atomically(|| {
            let id = self.append(chat, Some(question), "")?;
            self.save_answer(
                id,
                &Parts::default(),
                &Answer { model: model.to_owned(), ..Answer::default() },
            )?;
            Ok(id)
        })
    }

    /// Saves an answer as far as it has come, writing only the parts that have changed. It can be searched for
    /// once it has ended.
    pub fn save_answer(&self, id: MessageId, parts: &Parts, answer: &Answer) -> Result<()> {
        let Answer { model, ending, error, error_code, tokens, speed, thought_ms, thought: _ } = answer;
        let error_code = error_code.map(variant_name).transpose()?;
        self.atomically(|| {
            // REPLACE would delete the row, and its parts with it.
            self.run(
                "INSERT INTO answers (message, model, ending, error, error_code, tokens, speed, thought_ms)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE
                 SET (model, ending, error, error_code, tokens, speed, thought_ms) = (?2, ?3, ?4, ?5, ?6, ?7, ?8)",
                params![id, model, ending, error, error_code, tokens, speed, thought_ms],
            )?;
            for (position, part) in parts.iter().enumerate() {
                self.run(
                    "INSERT INTO parts (message, position, content) VALUES (?1, ?2, ?3)
                     ON CONFLICT DO UPDATE SET content = ?3 WHERE content != ?3",
                    params![id, position as i64, part],
                )?;
            }
            self.run("DELETE FROM parts WHERE message = ? AND position >= ?", [id, parts.len() as i64])?;
            if ending.is_some() { self.index(id, &parts.searchable_text()) } else { Ok(()) }
        })
    }

    /// A file that has arrived since `sent` was read stays.
    pub fn clear_draft(&self, chat: ChatId, sent: &[Attached]) -> Result<()> {
        self.atomically(|| {
            for attached in sent {
                self.run("DELETE FROM attachments WHERE id = ? AND message IS NULL", [attached.id])?;
            }
            self.write_draft(chat, "")
        })
    }

    pub(super) fn end_interrupted_answers(&self) -> Result<()> {
        let unfinished =
            self.column("SELECT message FROM answers WHERE ending IS NULL ORDER BY message", [])?;
        if !unfinished.is_empty() {
            self.end_answers(&unfinished, Ending::Interrupted)?;
        }
        self.interrupted.replace(unfinished);
        Ok(())
    }

    /// In one transaction, since a table may have a thousand.
    pub fn end_answers(&self, ids: &[MessageId], ending: Ending) -> Result<()> {
        self.atomically(|| {
            for &id in ids {
                let Message { parts, answer, .. } = self.message_alone(id)?;
                self.save_answer(id, &parts, &Answer { ending: Some(ending), ..answer.unwrap_or_default() })?;
            }
            Ok(())
        })
    }

    fn append(&self, chat: ChatId, parent: Option<MessageId>, text: &str) -> Result<MessageId> {
        let now = now();
        let id = self.insert_message(&new_uid(), chat, parent, now, text)?;
        self.run("UPDATE chats SET leaf = ?, updated = ? WHERE id = ?", [id, now, chat])?;
        Ok(id)
    }

    pub(super) fn insert_message(
        &self,
        uid: &str,
        chat: ChatId,
        parent: Option<MessageId>,
        created: i64,
        text: &str,
    ) -> Result<MessageId> {
        let sql = "INSERT INTO messages (uid, chat, parent, created, text) VALUES (?, ?, ?, ?, ?)";
        self.insert(sql, params![uid, chat, parent, created, text])
    }
}

fn read_message(row: &Row) -> rusqlite::Result<Message> {
    let answer = match row.get("model")? {
        Some(model) => Some(Answer {
            model,
            ending: row.get("ending")?,
            error: row.get("error")?,
            error_code: row
                .get::<_, Option<String>>("error_code")?
                .and_then(|name| serde_json::from_value(name.into()).ok()),
            tokens: row.get("tokens")?,
            speed: row.get("speed")?,
            thought_ms: row.get("thought_ms")?,
            thought: String::new(),
        }),
        None => None,
    };
    Ok(Message {
        id: row.get("id")?,
        chat: row.get("chat")?,
        parent: row.get("parent")?,
        created: row.get("created")?,
        text: row.get("text")?,
        parts: Parts::default(),
        attachments: Vec::new(),
        answer,
        each: row.get("is_row")?,
        row: RowFacts {
            table_version: row.get("table_version")?,
            file_name: row.get("file_name")?,
            file_path: row.get("file_path")?,
        },
        form: row.get::<_, Option<String>>("form")?.and_then(|form| serde_json::from_str(&form).ok()),
        versions: Vec::new(),
    })
}

/// The database spells an enum's variant as the archive does.
fn variant_name(variant: impl Serialize) -> rusqlite::Result<ToSqlOutput<'static>> {
    let name = serde_json::to_value(variant).map_err(unwritable_value)?;
    Ok(name.as_str().unwrap_or_default().to_owned().into())
}

fn unwritable_value(cause: serde_json::Error) -> rusqlite::Error {
    rusqlite::Error::ToSqlConversionFailure(cause.into())
}

impl ToSql for Ending {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        variant_name(self)
    }
}

impl FromSql for Ending {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_value(value.as_str()?.into()).map_err(FromSqlError::other)
    }
}

impl ToSql for Part {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(serde_json::to_string(self).map_err(unwritable_value)?.into())
    }
}

impl FromSql for Part {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map_err(FromSqlError::other)
    }
}
