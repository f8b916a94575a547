//! Full-text search, over [folded](crate::fold) text.
//!
//! SQLite splits words at spaces, which Chinese, Japanese and Thai do without. Each of their characters is
//! indexed as a word, and a query becomes a phrase, so any run of them is found, however short.

mod excerpt;
mod find;

use rusqlite::{Connection, params};

pub(crate) use self::find::Matches;
use super::{CHAT_COLUMNS, Hit, MessageId, Store, read_chat};
use crate::error::Result;
use crate::fold::{fold, is_unspaced};

/// A zero-width space, which splits words.
const GAP: char = '\u{200B}';

const MOST_TITLES: u32 = 20;
const MOST_MESSAGES: u32 = 60;

impl Store {
    /// Titles and then messages, newest first, that hold every word of `query` or a word that begins with it.
    pub fn search(&self, query: &str) -> Result<Vec<Hit>> {
        let phrases =
            query.split_whitespace().map(|word| format!("\"{}\"*", segment(&fold(word)).replace('"', " ")));
        let phrases = phrases.collect::<Vec<_>>().join(" ");
        if phrases.is_empty() {
            return Ok(Vec::new());
        }
        let find = |joins: &str, rows: &str, limit: u32| {
            let sql = format!(
                "SELECT {CHAT_COLUMNS}, search.rowid FROM search {joins}
                 WHERE search MATCH ? AND NOT chats.deleted AND {rows} LIMIT ?"
            );
            self.all(&sql, params![phrases, limit], |row| {
                let message = Some(row.get(4)?).filter(|&id| id > 0);
                Ok(Hit { chat: read_chat(row)?, message, excerpt: Vec::new() })
            })
        };
        let mut hits = find(
            "CROSS JOIN chats ON chats.id = -search.rowid",
            "search.rowid < 0 ORDER BY search.rowid",
            MOST_TITLES,
        )?;
        hits.extend(find(
            "CROSS JOIN messages ON messages.id = search.rowid CROSS JOIN chats ON chats.id = messages.chat",
            "search.rowid > 0 ORDER BY search.rowid DESC",
            MOST_MESSAGES,
        )?);
        for hit in &mut hits {
            hit.excerpt = excerpt::of(&self.written_text(hit)?, query);
        }
        Ok(hits)
    }

    /// What was indexed, before it was folded.
    fn written_text(&self, hit: &Hit) -> Result<String> {
        let Some(id) = hit.message else { return Ok(hit.chat.title.clone().unwrap_or_default()) };
        let message = self.message(id)?;
        Ok(match message.answer {
            Some(_) => message.parts.searchable_text(),
            None => with_names(&message.text, message.attachments.iter().map(|file| file.name.as_str())),
        })
    }

    pub(super) fn index_message<'a>(
        &self,
        id: MessageId,
        text: &'a str,
        file_names: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        self.index(id, &with_names(text, file_names))
    }

    pub(super) fn index(&self, row: i64, text: &str) -> Result<()> {
        self.run("REPLACE INTO search (rowid, text) VALUES (?, ?)", params![row, segment(&fold(text))])
    }
}

/// Folds the rows of an earlier Bezel, if a schema step has asked for that by making the table `refolded`. It is one
/// transaction, which drops the table, so after a kill it is done at the next start.
pub(super) fn refold(db: &mut Connection) -> rusqlite::Result<()> {
    if !db.table_exists(None, "refolded")? {
        return Ok(());
    }
    let transaction = db.transaction()?;
    let mut insert = transaction.prepare("INSERT INTO refolded VALUES (?, ?)")?;
    let mut select = transaction.prepare("SELECT rowid, text FROM search")?;
    for row in select.query_map([], |row| <(i64, String)>::try_from(row))? {
        let (id, text) = row?;
        let text = text.replace(&String::from_iter([GAP, GAP]), "");
        let folded = fold(&text);
        // SQLite has folded the case itself, which is all that most English needs.
        if folded != text.to_lowercase() {
            insert.execute(params![id, segment(&folded)])?;
        }
    }
    drop((insert, select));
    // Erasing each old word in place is slow. Writing the index anew leaves as little behind.
    transaction.execute_batch(
        "INSERT INTO search (search, rank) VALUES ('secure-delete', 0);
         REPLACE INTO search (rowid, text) SELECT id, text FROM refolded;
         INSERT INTO search (search) VALUES ('optimize');
         INSERT INTO search (search, rank) VALUES ('secure-delete', 1);
         DROP TABLE refolded",
    )?;
    transaction.commit()
}

fn with_names<'a>(text: &'a str, file_names: impl Iterator<Item = &'a str>) -> String {
    [text].into_iter().chain(file_names).collect::<Vec<_>>().join(" ")
}

fn segment(text: &str) -> String {
    let mut segmented = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            _ if character.is_control() => segmented.push(' '),
            _ if is_unspaced(character) => segmented.extend([GAP, character, GAP]),
            _ => segmented.push(character),
        }
    }
    segmented
}
