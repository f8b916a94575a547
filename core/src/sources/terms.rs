//! The terms by which a word search finds a text. SQLite then stems those that are English.

use unicode_normalization::char::is_combining_mark;

use crate::fold::{fold, is_unspaced};

/// A word is also a term by its first letters, which stand in for its stem in any language.
const STEM_LETTERS: usize = 5;

/// Of a question that holds a whole pasted text, only the start is searched for.
const MOST_QUERY_TERMS: usize = 96;

/// It keeps those letters apart from a whole word, and from SQLite's stemmer.
const STEM_MARK: char = '∼';
/// Two words are forms of one if no more than this follows what they have in common.
const MOST_LETTERS_OF_AN_ENDING: usize = 3;

/// In a small folder these are too rare for their counts to show that they mean nothing.
const STOP_WORDS: &str = "a about an and any are as at be been but by can could d did didn do does doesn don for \
    from had has have he her him his how i if in into is isn it its ll m me my of on or our please re s she should so t \
    tell than that the their them then there these they this those to ve was we were what when where which who whom \
    whose why will with would you your";

/// With a space after each.
pub(super) fn of_text(text: &str) -> String {
    let mut terms = String::with_capacity(2 * text.len());
    for word in words(&fold(text)) {
        each_term(word, |term| terms.extend([term, " "]));
    }
    terms
}

/// Each once.
pub(super) fn of_query(query: &str) -> Vec<String> {
    let query = fold(query);
    let has_subject = words(&query).any(|word| !is_stop_word(word));
    let mut terms = Vec::new();
    for word in words(&query).filter(|word| !has_subject || !is_stop_word(word)) {
        each_term(word, |term| {
            if terms.len() < MOST_QUERY_TERMS && terms.iter().all(|known| known != term) {
                terms.push(term.to_owned());
            }
        });
    }
    terms
}

/// How many words, other than numbers, say what a question is about. Where there are no spaces, two characters count as one.
pub(super) fn count_subject_words(query: &str) -> usize {
    let count = |word: &str| if word.starts_with(is_unspaced) { word.chars().count().div_ceil(2) } else { 1 };
    words(&fold(query))
        .filter(|word| !is_stop_word(word) && !word.starts_with(char::is_numeric))
        .map(count)
        .sum()
}

pub(super) fn is_start_of_a_word(term: &str) -> bool {
    term.ends_with(STEM_MARK)
}

/// Whether a word of each text is another form of the other, or its start, as in a compound.
pub(super) fn share_a_word(query: &str, text: &str) -> bool {
    let (query, text) = (fold(query), fold(text));
    let are_akin = |one: &str, other: &str| {
        let shared = one.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
        let endings = [one, other].map(|word| word.chars().count() - shared);
        shared >= STEM_LETTERS
            && (endings.contains(&0) || endings.iter().all(|&it| it <= MOST_LETTERS_OF_AN_ENDING))
    };
    let asked: Vec<_> = words(&query).filter(|word| !is_stop_word(word)).collect();
    words(&text).any(|word| asked.iter().any(|other| are_akin(word, other)))
}

fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.split(' ').any(|stop_word| stop_word == word)
}

/// A run of a script that has no spaces is one.
fn words(folded: &str) -> impl Iterator<Item = &str> {
    let is_letter = |character: char| character.is_alphanumeric() || is_combining_mark(character);
    let mut rest = folded;
    std::iter::from_fn(move || {
        rest = &rest[rest.find(is_letter)?..];
        let in_run = rest.starts_with(is_unspaced);
        let end = rest.find(|next| !is_letter(next) || is_unspaced(next) != in_run).unwrap_or(rest.len());
        let word;
        (word, rest) = rest.split_at(end);
        Some(word)
    })
}

fn each_term(word: &str, mut take: impl FnMut(&str)) {
    if word.starts_with(is_unspaced) {
        // Nothing marks where its words end, so each character and each pair is a term.
        let mut previous = None;
        for (start, character) in word.char_indices() {
            let end = start + character.len_utf8();
            take(&word[start..end]);
            if let Some(previous) = previous.replace(start) {
                take(&word[previous..end]);
            }
        }
        return;
    }
    take(word);
    if let Some((at, last)) = word.char_indices().nth(STEM_LETTERS - 1)
        && !word.contains(char::is_numeric)
    {
        take(&format!("{}{STEM_MARK}", &word[..at + last.len_utf8()]));
    }
}
