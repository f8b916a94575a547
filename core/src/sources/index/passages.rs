//! The passages' rows, and the search by their words.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{OptionalExtension, Transaction};
use serde_json::json;

use super::{FileId, Index, PassageId};
use crate::error::Result;
use crate::sources::{Passage, terms};

/// What FTS5 gives a term that half of the passages have.
const LEAST_IDF: f64 = 1e-6;
/// BM25's k1 + 1. It seems to be more only if the index has changed since the term was counted.
const MOST_FOR_A_TERM: f64 = 2.2;

pub(super) fn add(
    db: &Transaction,
    file: FileId,
    name: &str,
    passages: &[Passage],
) -> rusqlite::Result<Vec<PassageId>> {
    let (name, mut ids) = (terms_of_name(name), Vec::new());
    for passage in passages {
        let sql = "INSERT INTO passages (file, content) VALUES (?, ?)";
        let id = db.prepare_cached(sql)?.insert((file, json!(passage).to_string()))?;
        let sql = "INSERT INTO words (rowid, name, text) VALUES (?, ?, ?)";
        db.prepare_cached(sql)?.execute((id, &name, terms::of_text(&passage.searchable())))?;
        ids.push(id);
    }
    Ok(ids)
}

/// A passage that an edit has left as it was keeps its vectors.
pub(super) fn replace(
    db: &Transaction,
    file: FileId,
    name: &str,
    passages: &[Passage],
) -> rusqlite::Result<()> {
    let mut select = db.prepare_cached("SELECT id, content FROM passages WHERE file = ?")?;
    let old: Vec<(PassageId, Passage)> =
        select.query_map([file], |row| row.try_into())?.collect::<Result<_, _>>()?;
    let ids = add(db, file, name, passages)?;
    let by_text: HashMap<_, _> = old.iter().map(|(id, passage)| (passage.searchable(), id)).collect();
    for (id, passage) in ids.iter().zip(passages) {
        if let Some(same) = by_text.get(&passage.searchable()) {
            let sql = "INSERT INTO vectors SELECT ?, embedder, vector FROM vectors WHERE passage = ?";
            db.prepare_cached(sql)?.execute((id, same))?;
        }
    }
    for (id, _) in &old {
        db.prepare_cached("DELETE FROM passages WHERE id = ?")?.execute([id])?;
    }
    Ok(())
}

pub(super) fn rename(db: &Transaction, file: FileId, name: &str) -> rusqlite::Result<()> {
    let sql = "UPDATE words SET name = ? WHERE rowid IN (SELECT id FROM passages WHERE file = ?)";
    db.prepare_cached(sql)?.execute((terms_of_name(name), file)).map(drop)
}

fn terms_of_name(name: &str) -> String {
    terms::of_text(&Path::new(name).with_extension("").to_string_lossy())
}

impl Index {
    pub(in crate::sources) fn passage(&self, id: PassageId) -> Result<Option<Passage>> {
        let sql =
            "SELECT content, name, hash FROM passages JOIN files ON files.id = file WHERE passages.id = ?";
        let row = self.read(|db| db.prepare_cached(sql)?.query_row([id], |row| row.try_into()).optional())?;
        Ok(row.map(|(passage, name, hash): (Passage, String, _)| {
            let path = name.split('/').fold(self.folder.clone(), |path, step| path.join(step));
            let path = path.is_absolute().then(|| path.to_string_lossy().into_owned());
            Passage { name, path, hash, ..passage }
        }))
    }

    pub(in crate::sources) fn count_passages(&self) -> Result<u32> {
        self.read(|db| db.query_row("SELECT count(*) FROM passages", [], |row| row.get(0)))
    }

    pub(in crate::sources) fn count_having(&self, term: &str) -> Result<u32> {
        let sql = "SELECT count(*) FROM words WHERE words MATCH ?";
        self.read(|db| db.prepare_cached(sql)?.query_row([phrase(term)], |row| row.get(0)))
    }

    /// For each passage that has a term, which `having` of `all` do, its BM25 without the IDF.
    pub(in crate::sources) fn score_term(
        &self,
        term: &str,
        having: u32,
        all: u32,
    ) -> Result<Vec<(PassageId, f32)>> {
        let (having, all) = (f64::from(having), f64::from(all));
        let idf_of_fts5 = ((all - having + 0.5) / (having + 0.5)).ln().max(LEAST_IDF);
        let sql = "SELECT rowid, min(-bm25(words) / ?, ?) FROM words WHERE words MATCH ?";
        self.read(|db| {
            let values = (idf_of_fts5, MOST_FOR_A_TERM, phrase(term));
            db.prepare_cached(sql)?.query_map(values, |row| row.try_into())?.collect()
        })
    }
}

/// A term holds no quotation mark, and between two it is never taken for an operator.
fn phrase(term: &str) -> String {
    format!("\"{term}\"")
}

impl FromSql for Passage {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map_err(FromSqlError::other)
    }
}
