//! The passages' vectors, and the search by their meaning, which compares the query with every one.

use bezel_engine::Cancel;

use super::{Index, PassageId};
use crate::error::Result;
use crate::sources::{Passage, PassageEmbedder};

/// About a second's work on a slow machine.
const PASSAGES_AT_ONCE: u32 = 16;

impl Index {
    /// Says whether any passage lacked a vector.
    pub fn embed_some(&self, embedder: &PassageEmbedder, cancel: &Cancel) -> Result<bool> {
        let fingerprint = &embedder.model.info().fingerprint;
        // Passages get their vectors in the order of their ids, so none before this lacks one.
        let done_to = self.fact(fingerprint)?.unwrap_or(0);
        let sql = "SELECT id, content FROM passages WHERE id > ?
                   AND NOT EXISTS (SELECT 1 FROM vectors WHERE passage = id AND embedder = ?) ORDER BY id LIMIT ?";
        let waiting: Vec<(PassageId, Passage)> = self.read(|db| {
            db.prepare_cached(sql)?
                .query_map((done_to, fingerprint, PASSAGES_AT_ONCE), |row| row.try_into())?
                .collect()
        })?;
        let Some((last, _)) = waiting.last() else { return Ok(false) };
        let texts: Vec<_> = waiting.iter().map(|(_, passage)| passage.searchable()).collect();
        let vectors = embedder.embed(&texts, cancel)?;
        self.write(|db| {
            let sql = "INSERT OR IGNORE INTO vectors SELECT id, ?, ? FROM passages WHERE id = ?";
            for ((id, _), vector) in waiting.iter().zip(&vectors) {
                db.prepare_cached(sql)?.execute((fingerprint, quantize(vector), id))?;
            }
            db.execute("REPLACE INTO facts VALUES (?, ?)", (fingerprint, last))
        })?;
        Ok(true)
    }

    /// The [likeness](PassageEmbedder::likeness) of each passage that has a vector.
    pub(in crate::sources) fn score_meaning(
        &self,
        embedder: &PassageEmbedder,
        query: &[f32],
    ) -> Result<Vec<(PassageId, f32)>> {
        // Sums of integers can be taken in any order, so the compiler vectorises them.
        let query: Vec<_> = query.iter().map(|value| (value * f32::from(i16::MAX)) as i16).collect();
        self.read(|db| {
            let mut select = db.prepare_cached("SELECT passage, vector FROM vectors WHERE embedder = ?")?;
            let scores = select.query_map([&embedder.model.info().fingerprint], |row| {
                let (scale, levels) =
                    row.get_ref(1)?.as_blob()?.split_first_chunk().unwrap_or((&[0; 4], &[]));
                let sum: i32 =
                    levels.iter().zip(&query).map(|(&a, &b)| i32::from(a as i8) * i32::from(b)).sum();
                Ok((
                    row.get(0)?,
                    embedder.likeness(sum as f32 * f32::from_le_bytes(*scale) / f32::from(i16::MAX)),
                ))
            })?;
            scores.collect()
        })
    }
}

fn quantize(vector: &[f32]) -> Vec<u8> {
    let scale = vector.iter().fold(0.0, |largest, value| value.abs().max(largest)) / f32::from(i8::MAX);
    let levels = vector.iter().map(|value| (value / scale).round() as i8 as u8);
    scale.to_le_bytes().into_iter().chain(levels).collect()
}
