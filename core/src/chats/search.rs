//! Full-text search.
//!
//! SQLite splits words at spaces, which Chinese, Japanese and Thai do without. Each of their characters is
//! indexed as a word, and a query becomes a phrase, so any run of them is found, however short.

use rusqlite::params;

use super::{CHAT_COLUMNS, Hit, MessageId, Store, read_chat};
use crate::error::Result;

/// A zero-width space: it splits words, and can be taken out of an excerpt again.
const GAP: char = '\u{200B}';
/// Stands on both sides of a match in an excerpt.
const MARK: char = '\u{1}';

const MOST_TITLES: u32 = 20;
const MOST_MESSAGES: u32 = 60;

impl Store {
    /// Titles and then messages, newest first, that hold every word of `query` or a word that begins with it.
    pub fn search(&self, query: &str) -> Result<Vec<Hit>> {
        let phrases =
            query.split_whitespace().map(|word| format!("\"{}\"*", segment(word).replace('"', " ")));
        let query = phrases.collect::<Vec<_>>().join(" ");
        if query.is_empty() {
            return Ok(Vec::new());
        }
        let find = |joins: &str, rows: &str, limit: u32| {
            let sql = format!(
                "SELECT {CHAT_COLUMNS}, search.rowid, snippet(search, 0, ?1, ?1, '…', 18) FROM search {joins}
                 WHERE search MATCH ?2 AND NOT chats.deleted AND {rows} LIMIT ?3"
            );
            self.all(&sql, params![MARK.to_string(), query, limit], |row| {
                let excerpt =
                    row.get::<_, String>(5)?.split(MARK).map(|part| part.replace(GAP, "")).collect();
                Ok(Hit { chat: read_chat(row)?, message: Some(row.get(4)?).filter(|&id| id > 0), excerpt })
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
        Ok(hits)
    }

    pub(super) fn index_message<'a>(
        &self,
        id: MessageId,
        text: &'a str,
        file_names: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        self.index(id, &[text].into_iter().chain(file_names).collect::<Vec<_>>().join(" "))
    }

    pub(super) fn index(&self, row: i64, text: &str) -> Result<()> {
        self.run("REPLACE INTO search (rowid, text) VALUES (?, ?)", params![row, segment(text)])
    }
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

/// Korean has spaces, but its particles and compounds join words just the same.
fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{0E00}'..='\u{0EFF}' // Thai, Lao
        | '\u{1000}'..='\u{109F}' // Burmese
        | '\u{1780}'..='\u{17FF}' // Khmer
        | '\u{2E80}'..='\u{9FFF}' // kana, Han
        | '\u{AC00}'..='\u{D7AF}' // Hangul
        | '\u{F900}'..='\u{FAFF}' // compatibility Han
        | '\u{FF66}'..='\u{FF9F}' // half-width kana
        | '\u{20000}'..='\u{3FFFF}' // rare Han
    )
}
