//! The tree of messages. Nothing is ever replaced: an edit or a new answer is a new branch.

use std::ops::Range;

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Row, ToSql, params};

use super::{Answer, Attached, ChatId, Ending, Message, MessageId, Page, Store, new_uid, now, title};
use crate::error::Result;

impl Store {
    pub fn message(&self, id: MessageId) -> Result<Message> {
        let sql = "SELECT * FROM messages LEFT JOIN answers ON message = id WHERE id = ?";
        let mut message = self.one(sql, [id], read_message)?;
        message.attachments = self.attachments(message.chat, Some(id))?;
        message.versions = self.column(
            "SELECT id FROM messages WHERE parent IS ? AND chat = ? ORDER BY id",
            params![message.parent, message.chat],
        )?;
        Ok(message)
    }

    /// The branch on show, from its first message to its last.
    pub fn branch(&self, chat: ChatId) -> Result<Vec<MessageId>> {
        self.path_to(
            self.one("SELECT leaf FROM chats WHERE id = ? AND NOT deleted", [chat], |row| row.get(0))?,
        )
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

    /// Puts a message on show, with the latest of all that followed it, unless it is on show already.
    pub fn show(&self, message: &Message) -> Result<()> {
        if self.branch(message.chat)?.contains(&message.id) {
            return Ok(());
        }
        let sql = "WITH RECURSIVE later (id) AS (
                       SELECT ?1 UNION ALL SELECT messages.id FROM messages JOIN later ON parent = later.id
                   ) UPDATE chats SET leaf = (SELECT max(id) FROM later) WHERE id = ?2";
        self.run(sql, [message.id, message.chat])
    }

    /// Adds the user's message under `parent` and puts it on show. A chat's first message gives it its title.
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
                self.link(chat, Some(id), &attached.name, &attached.file.hash, attached.detail)?;
            }
            self.index_message(id, text, attachments.iter().map(|attached| attached.name.as_str()))?;
            Ok(id)
        })
    }

    pub fn mark_as_row(&self, question: MessageId) -> Result<()> {
        self.run("UPDATE messages SET is_row = 1 WHERE id = ?", [question])
    }

    pub fn latest_answer(&self, question: MessageId) -> Result<Message> {
        self.message(self.one("SELECT max(id) FROM messages WHERE parent = ?", [question], |row| row.get(0))?)
    }

    /// Adds an empty, unfinished answer to `question` and puts it on show.
    pub fn add_answer(&self, chat: ChatId, question: MessageId, model: &str) -> Result<MessageId> {
        self.atomically(|| {
            let id = self.append(chat, Some(question), "")?;
            self.save_answer(id, "", &Answer { model: model.to_owned(), ..Answer::default() })?;
            Ok(id)
        })
    }

    /// Saves an answer as far as it has come. It can be searched for once it has ended.
    pub fn save_answer(&self, id: MessageId, text: &str, answer: &Answer) -> Result<()> {
        let Answer { model, ending, error, tokens, speed, thought_ms, thought } = answer;
        self.atomically(|| {
            self.run("UPDATE messages SET text = ?1 WHERE id = ?2 AND text != ?1", params![text, id])?;
            self.run(
                "REPLACE INTO answers (message, model, ending, error, tokens, speed, thought_ms, thought)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                params![id, model, ending, error, tokens, speed, thought_ms, thought],
            )?;
            if ending.is_some() { self.index(id, text) } else { Ok(()) }
        })
    }

    /// A file that has arrived since `sent` was read stays.
    pub fn clear_draft(&self, chat: ChatId, sent: &[Attached]) -> Result<()> {
        self.atomically(|| {
            sent.iter().try_for_each(|it| {
                self.run("DELETE FROM attachments WHERE id = ? AND message IS NULL", [it.id])
            })?;
            self.save_draft(chat, "")
        })
    }

    pub(super) fn end_interrupted_answers(&self) -> Result<()> {
        for id in self.column("SELECT message FROM answers WHERE ending IS NULL", [])? {
            let Message { text, answer, .. } = self.message(id)?;
            self.save_answer(
                id,
                &text,
                &Answer { ending: Some(Ending::Interrupted), ..answer.unwrap_or_default() },
            )?;
        }
        Ok(())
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
        self.run(sql, params![uid, chat, parent, created, text])?;
        Ok(self.db.last_insert_rowid())
    }
}

fn read_message(row: &Row) -> rusqlite::Result<Message> {
    let answer = match row.get("model")? {
        Some(model) => Some(Answer {
            model,
            ending: row.get("ending")?,
            error: row.get("error")?,
            tokens: row.get("tokens")?,
            speed: row.get("speed")?,
            thought_ms: row.get("thought_ms")?,
            thought: row.get("thought")?,
        }),
        None => None,
    };
    Ok(Message {
        id: row.get("id")?,
        chat: row.get("chat")?,
        parent: row.get("parent")?,
        created: row.get("created")?,
        text: row.get("text")?,
        attachments: Vec::new(),
        answer,
        each: row.get("is_row")?,
        versions: Vec::new(),
    })
}

/// The database spells an ending as the archive does.
impl ToSql for Ending {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let name = serde_json::to_value(self)
            .map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))?;
        Ok(name.as_str().unwrap_or_default().to_owned().into())
    }
}

impl FromSql for Ending {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_value(value.as_str()?.into()).map_err(|cause| FromSqlError::Other(cause.into()))
    }
}
