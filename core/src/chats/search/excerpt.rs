//! The few words around a match, as they were written. SQLite could give them only folded.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use super::is_unspaced;
use crate::fold::{Letter, letters};

const WORDS: usize = 18;
const WORDS_BEFORE_THE_MATCH: usize = 6;

/// Plain and matching text in turn, plain first. It shows the first match of the query's rarest word.
pub(super) fn of(text: &str, query: &str) -> Vec<String> {
    let letters = letters(text);
    let words = words(&letters);
    let by_term: Vec<_> = query.split_whitespace().map(|term| matches(&words, term)).collect();
    let rarest = by_term.iter().filter(|matches| !matches.is_empty()).min_by_key(|matches| matches.len());
    let focus = rarest.map_or(0..0, |matches| matches[0].clone());
    let first = focus.start.saturating_sub(WORDS_BEFORE_THE_MATCH).min(words.len().saturating_sub(WORDS));
    let end = (first + WORDS).max(focus.end).min(words.len());

    let bytes = |run: &Range<usize>| {
        let last = words[run.end - 1];
        words[run.start][0].source.start..last[last.len() - 1].source.end
    };
    let mut shown: Vec<_> =
        by_term.iter().flatten().filter(|run| first <= run.start && run.end <= end).map(bytes).collect();
    shown.sort_by_key(|range| range.start);

    let plain = |range: Range<usize>| text[range].replace(char::is_control, " ");
    let mut at = if first == 0 { 0 } else { words[first][0].source.start };
    let mut pieces: Vec<String> = Vec::new();
    for range in shown {
        match pieces.last_mut() {
            Some(marked) if range.start <= at => marked.push_str(&plain(at..range.end.max(at))),
            _ => pieces.extend([plain(at..range.start), plain(range.clone())]),
        }
        at = at.max(range.end);
    }
    pieces.push(if end == words.len() {
        plain(at..text.len())
    } else {
        plain(at..bytes(&(first..end)).end) + "…"
    });
    if first > 0 {
        pieces[0].insert(0, '…');
    }
    pieces
}

/// As the index splits them.
fn words(letters: &[Letter]) -> Vec<&[Letter]> {
    let is_in_word = |letter: &Letter| letter.folded.is_alphanumeric() || is_combining_mark(letter.folded);
    let joins = |letter: &Letter| is_in_word(letter) && !is_unspaced(letter.folded);
    letters.chunk_by(|a, b| joins(a) && joins(b)).filter(|run| is_in_word(&run[0])).collect()
}

/// The runs of `text`'s words that are those of `term`, of which the last need only begin a word.
fn matches(text: &[&[Letter]], term: &str) -> Vec<Range<usize>> {
    let letters = letters(term);
    let phrase = words(&letters);
    if phrase.is_empty() {
        return Vec::new();
    }
    let is_match = |run: &[&[Letter]]| {
        run.iter().zip(&phrase).enumerate().all(|(index, (word, wanted))| {
            (word.len() == wanted.len() || (word.len() > wanted.len() && index + 1 == phrase.len()))
                && word.iter().zip(*wanted).all(|(a, b)| a.folded == b.folded)
        })
    };
    let runs = text.windows(phrase.len()).enumerate();
    runs.filter(|(_, run)| is_match(run)).map(|(start, _)| start..start + phrase.len()).collect()
}
