//! How the rankings by words and by meaning, of any number of indexes, become one.

use std::collections::HashMap;

use bezel_engine::Cancel;

use super::index::PassageId;
use super::{Index, Passage, PassageEmbedder, Query, terms};
use crate::error::Result;

/// Both scores run from about 0 to 1, and are added. The words get this share.
const SHARE_OF_WORDS: f32 = 0.3;
/// A passage that has none of the words must be at least this alike.
const LEAST_LIKENESS: f32 = 0.3;

/// Of what the chat has established, against the question itself.
const WEIGHT_BEFORE_A_FOLLOW_UP: f32 = 1.0;
const WEIGHT_BEFORE_ANY_OTHER: f32 = 0.25;

/// A term that more passages have, and over a third of all, says too little for the time that they take to score.
const MOST_PASSAGES_OF_A_COMMON_TERM: u32 = 2000;
/// Of the passages that share only the start of a word with the question, so many are looked at.
const MOST_LOOKED_AT: usize = 200;
/// An embedder takes long over more, and makes little of it.
const MOST_EMBEDDED_BYTES: usize = 4000;

/// By an index's place in the list, and a passage's id there.
type Scores = HashMap<(usize, PassageId), Score>;

#[derive(Default)]
struct Score {
    value: f32,
    is_match: bool,
    /// It has a word that begins as one of the question's does.
    may_match: bool,
}

/// The `top` best passages of these indexes, best first.
pub fn search(
    indexes: &[&Index],
    query: &Query,
    embedder: Option<&PassageEmbedder>,
    top: usize,
    cancel: &Cancel,
) -> Result<Vec<Passage>> {
    let hits = ranked(indexes, query, embedder, top, cancel)?;
    Ok(hits.into_iter().map(|(passage, _)| passage).collect())
}

/// As [`search`], with their scores.
pub(super) fn ranked(
    indexes: &[&Index],
    query: &Query,
    embedder: Option<&PassageEmbedder>,
    top: usize,
    cancel: &Cancel,
) -> Result<Vec<(Passage, f32)>> {
    let is_follow_up = query.is_follow_up();
    let weight_before = if is_follow_up { WEIGHT_BEFORE_A_FOLLOW_UP } else { WEIGHT_BEFORE_ANY_OTHER };
    let mut scores = fused(indexes, &query.question, embedder, cancel)?;
    for (key, earlier) in fused(indexes, &query.earlier, embedder, cancel)? {
        let score = scores.entry(key).or_default();
        score.value += weight_before * earlier.value;
        score.is_match |= is_follow_up && earlier.is_match;
    }
    let mut candidates: Vec<_> = scores.into_iter().filter(|(_, it)| it.is_match || it.may_match).collect();
    candidates.sort_by(|a, b| b.1.value.total_cmp(&a.1.value).then(a.0.cmp(&b.0)));

    let (mut hits, mut looked_at) = (Vec::new(), 0);
    for ((place, id), score) in candidates {
        looked_at += usize::from(!score.is_match);
        if hits.len() == top {
            break;
        }
        // It may have been replaced since it was scored.
        if (score.is_match || looked_at <= MOST_LOOKED_AT)
            && let Some(passage) = indexes[place].passage(id)?
            && (score.is_match || terms::share_a_word(&query.question, &passage.searchable()))
        {
            hits.push((passage, score.value));
        }
    }
    Ok(hits)
}

/// A passage that has no vector yet goes by its words alone.
fn fused(
    indexes: &[&Index],
    text: &str,
    embedder: Option<&PassageEmbedder>,
    cancel: &Cancel,
) -> Result<Scores> {
    let mut scores = by_words(indexes, text)?;
    let Some(embedder) = embedder.filter(|_| !text.trim().is_empty()) else { return Ok(scores) };
    let vector = embedder.embed(&[&text[..text.floor_char_boundary(MOST_EMBEDDED_BYTES)]], cancel)?.remove(0);
    for (place, index) in indexes.iter().enumerate() {
        for (id, likeness) in index.score_meaning(embedder, &vector)? {
            let score = scores.entry((place, id)).or_default();
            score.value = SHARE_OF_WORDS * score.value + (1.0 - SHARE_OF_WORDS) * likeness;
            score.is_match |= likeness >= LEAST_LIKENESS;
        }
    }
    Ok(scores)
}

/// BM25, scaled so that a passage of average length which has each term once scores 1.
///
/// The IDF is Lucene's, over all the indexes. FTS5's own is 0 for a term that half of a small folder has.
fn by_words(indexes: &[&Index], text: &str) -> Result<Scores> {
    let sizes = indexes.iter().map(|index| index.count_passages()).collect::<Result<Vec<_>>>()?;
    let all: u32 = sizes.iter().sum();
    let mut counted = Vec::new();
    for term in terms::of_query(text) {
        let counts = indexes.iter().map(|index| index.count_having(&term)).collect::<Result<Vec<_>>>()?;
        counted.push((counts.iter().sum::<u32>(), counts, term));
    }
    let is_common = |having: u32| having > MOST_PASSAGES_OF_A_COMMON_TERM.max(all / 3);
    if counted.iter().any(|(having, ..)| *having > 0 && !is_common(*having)) {
        counted.retain(|(having, ..)| !is_common(*having));
    }
    let idf = |having: u32| ((all as f32 + 1.0) / (having as f32 + 0.5)).ln();
    let full_score: f32 = counted.iter().map(|(having, ..)| idf(*having)).sum();

    let mut scores = Scores::new();
    for (having, counts, term) in &counted {
        for (place, index) in indexes.iter().enumerate() {
            for (id, frequency) in index.score_term(term, counts[place], sizes[place])? {
                let score = scores.entry((place, id)).or_default();
                score.value += frequency * idf(*having) / full_score;
                score.is_match |= !terms::is_start_of_a_word(term);
                score.may_match = true;
            }
        }
    }
    Ok(scores)
}
