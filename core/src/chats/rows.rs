//! The tables of "Ask each". Their rows are versions of one message, each a question with its own answers.

use rusqlite::params;

use super::{Attached, ChatId, Message, MessageId, RowFacts, Store};
use crate::error::Result;

impl Store {
    pub fn mark_as_row(&self, question: MessageId, facts: &RowFacts) -> Result<()> {
        let RowFacts { table_version, file_name, file_path } = facts;
        let sql =
            "UPDATE messages SET (is_row, table_version, file_name, file_path) = (1, ?, ?, ?) WHERE id = ?";
        self.run(sql, params![table_version, file_name, file_path, question])
    }

    /// The questions of the table that this one is a row of.
    pub fn rows_beside(&self, row: &Message) -> Result<Vec<MessageId>> {
        let sql = "SELECT id FROM messages WHERE parent IS ? AND chat = ? AND is_row AND table_version = ? ORDER BY id";
        self.column(sql, params![row.parent, row.chat, row.row.table_version])
    }

    /// For each table under `parent`, oldest first: the row that was followed up last, or else its first.
    pub fn table_versions(&self, chat: ChatId, parent: Option<MessageId>) -> Result<Vec<MessageId>> {
        let sql = "SELECT id FROM (
                       SELECT id, table_version, row_number() OVER (PARTITION BY table_version ORDER BY (
                           SELECT max(next.id) FROM messages answer JOIN messages next ON next.parent = answer.id
                           WHERE answer.parent = question.id
                       ) DESC, id) AS place FROM messages question WHERE parent IS ? AND chat = ? AND is_row
                   ) WHERE place = 1 ORDER BY table_version";
        self.column(sql, params![parent, chat])
    }

    /// The one that was visible last, and that a follow-up would go under.
    pub fn answer_of_row(&self, question: &Message) -> Result<Message> {
        let answers = self.column("SELECT id FROM messages WHERE parent = ? ORDER BY id", [question.id])?;
        let mut chosen = answers.last().copied();
        if answers.len() > 1 {
            let path = match self.other_leaf(question)? {
                Some(leaf) => self.path_to(Some(leaf))?,
                None => self.branch(question.chat)?,
            };
            chosen = path.into_iter().find(|id| answers.contains(id)).or(chosen);
        }
        self.message(chosen.unwrap_or_default())
    }

    /// Runs a `change` that turns the chat to this row, and then turns back, unless it was there already.
    pub fn beside_the_branch<T>(&self, row: &Message, change: impl FnOnce() -> Result<T>) -> Result<T> {
        self.atomically(|| {
            let branch = self.branch(row.chat)?;
            let outcome = change()?;
            if !branch.contains(&row.id) {
                self.run("UPDATE chats SET leaf = ? WHERE id = ?", (branch.last(), row.chat))?;
            }
            Ok(outcome)
        })
    }

    /// Once a row's file has been attached to its question.
    pub fn settle_row_file(&self, question: &Message, attached: &Attached) -> Result<()> {
        self.atomically(|| {
            self.run("UPDATE attachments SET way = ? WHERE id = ?", (attached.way, attached.id))?;
            self.run("UPDATE messages SET file_path = NULL WHERE id = ?", [question.id])?;
            self.index_message(question.id, &question.text, [attached.name.as_str()].into_iter())
        })
    }

    /// The answers of rows that were being written when Bezel last closed.
    pub fn interrupted_rows(&self) -> Result<Vec<Message>> {
        let mut rows = Vec::new();
        // A chat may have been erased since.
        for answer in self.interrupted.borrow().iter().filter_map(|&id| self.message_alone(id).ok()) {
            if self.message_alone(answer.parent.unwrap_or_default())?.each {
                rows.push(answer);
            }
        }
        Ok(rows)
    }
}
