//! Joins glyphs that are drawn one after the other, and stand side by side, into words.

use super::{Glyph, Word, visual_order};

/// Kerning stays below this, and the tightest space between words above it.
pub(in crate::decoders::pdf) const SPACE: f64 = 0.15;

/// No ordinary space between words is narrower, so an even gap below this is one between letters.
const NARROW_TRACKING: f64 = 0.21;

pub(super) fn join(glyphs: &[Glyph]) -> Vec<Word> {
    let draws_spaces = draws_spaces(glyphs);
    let mut words = Vec::new();
    for run in glyphs.chunk_by(are_one_run) {
        let of_the_run = tracking(run);
        for phrase in run.chunk_by(|_, next| !next.follows_space) {
            let tracking = of_the_run.or_else(|| tracking(phrase)).unwrap_or(0.0);
            for letters in phrase.chunk_by(|last, next| gap(last, next) < tracking + SPACE) {
                let Glyph { mut place, follows_space, begins_string, .. } = letters[0];
                place.right = letters.iter().map(|glyph| glyph.place.right).fold(place.right, f64::max);
                place.right += tracking * place.size;
                let stands_apart = draws_spaces && begins_string && !follows_space;
                let (text, order) = (spelled(letters), words.len());
                words.push(Word { text, place, follows_space, stands_apart, order, is_field: false });
            }
        }
    }
    words
}

/// Whether words are parted by spaces, and not by gaps within a string as TeX parts them.
fn draws_spaces(glyphs: &[Glyph]) -> bool {
    let spaces = glyphs.iter().filter(|glyph| glyph.follows_space).count();
    let is_gap =
        |pair: &&[Glyph]| !pair[1].follows_space && !pair[1].begins_string && gap(&pair[0], &pair[1]) > SPACE;
    spaces > glyphs.len() / 100 && spaces > glyphs.windows(2).filter(is_gap).count()
}

fn spelled(letters: &[Glyph]) -> String {
    let mut text = String::with_capacity(letters.len());
    for Glyph { text: letter, .. } in letters {
        if letter.len() <= 2 { text += letter } else { text += &visual_order(letter) }
    }
    text
}

fn gap(last: &Glyph, next: &Glyph) -> f64 {
    (next.place.left - last.place.right) / last.place.size
}

fn are_one_run(last: &Glyph, next: &Glyph) -> bool {
    let (from, to) = (&last.place, &next.place);
    (from.angle, last.element) == (to.angle, next.element)
        && (to.baseline - from.baseline).abs() < 0.12 * from.size
        && (to.size - from.size).abs() < 0.1 * from.size
        && to.left > from.left - 0.02 * from.size
        && gap(last, next) < if next.follows_space { 2.5 } else { 1.1 }
}

/// The gap that is added after every letter, if these are letter-spaced.
fn tracking(glyphs: &[Glyph]) -> Option<f64> {
    let gaps = || glyphs.windows(2).filter(|pair| !pair[1].follows_space).map(|pair| gap(&pair[0], &pair[1]));
    let count = gaps().count();
    if count < 2 || 10 * gaps().filter(|&gap| gap > 0.05).count() < 8 * count {
        return None;
    }
    let mut sorted: Vec<_> = gaps().collect();
    sorted.sort_by(f64::total_cmp);
    let usual = sorted[(count - 1) / 2];
    // A formula, or a row of digits or of a table's ticks, has single characters that are words.
    let letters = glyphs.iter().filter(|glyph| glyph.text.starts_with(char::is_alphabetic)).count();
    let is_writing = 10 * letters >= 7 * glyphs.len() && (usual < 0.6 || count > 3);
    (usual < NARROW_TRACKING || is_writing).then_some(usual)
}
