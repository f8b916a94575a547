//! Mends glyphs that are drawn twice, apart from their letters, or apart from their words.

use super::characters::{combining_accent, is_floating_mark, is_mark};
use super::{Glyph, Place, SPACE};

/// Mock bold, outlines and shadows draw each glyph again, a hair's breadth away.
pub(super) fn drop_overprints(glyphs: &mut Vec<Glyph>) {
    let is_copy = copies(glyphs);
    if !is_copy.contains(&true) {
        return;
    }
    let are_one_word = |&last: &usize, &next: &usize| {
        let Glyph { place, follows_space, begins_string, .. } = &glyphs[next];
        let touches = (place.left - glyphs[last].place.right).abs() < SPACE * place.size;
        touches && !follows_space && (!begins_string || is_copy[last] == is_copy[next])
    };
    // A word that is printed over another keeps the letters that they happen to share.
    let mut is_dropped = Vec::new();
    for word in (0..glyphs.len()).collect::<Vec<_>>().chunk_by(are_one_word) {
        let is_all_copied = word.iter().all(|&index| is_copy[index]);
        let stutters = |index: usize| index == word[0] && glyphs[index - 1].text == glyphs[index].text;
        is_dropped.extend(word.iter().map(|&index| is_copy[index] && (is_all_copied || stutters(index))));
    }
    let mut is_dropped = is_dropped.into_iter();
    glyphs.retain(|_| is_dropped.next() == Some(false));
}

/// Whether each is where the same glyph was drawn before.
fn copies(glyphs: &[Glyph]) -> Vec<bool> {
    // Sorted like this, a glyph's copies are just after it.
    let key = |(index, glyph): (usize, &Glyph)| {
        (glyph.text.chars().next(), (glyph.place.left * 64.0) as i64, index)
    };
    let mut sorted: Vec<_> = glyphs.iter().enumerate().map(key).collect();
    sorted.sort_unstable();
    let mut is_copy = vec![false; glyphs.len()];
    for (rank, &(character, _, index)) in sorted.iter().enumerate() {
        let Glyph { text, place, .. } = &glyphs[index];
        if is_copy[index] {
            continue;
        }
        let reach = (0.4 * place.width()).min(0.2 * place.size).max(0.05 * place.size);
        let near = sorted[rank + 1..].iter().take_while(|&&(other_character, _, other)| {
            other_character == character && glyphs[other].place.left - place.left < reach
        });
        for &(.., other) in near {
            let twin = &glyphs[other];
            if (twin.place.baseline - place.baseline).abs() < 0.2 * place.size
                && (twin.place.size - place.size).abs() < 0.1 * place.size
                && (twin.place.angle, &twin.text) == (place.angle, text)
            {
                is_copy[index.max(other)] = true;
                if other < index {
                    break;
                }
            }
        }
    }
    is_copy
}

pub(super) fn attach_marks(glyphs: &mut Vec<Glyph>) {
    for index in 0..glyphs.len() {
        let Glyph { text, place, follows_space, .. } = &glyphs[index];
        let (accent, place, follows_space) = (combining_accent(text), *place, *follows_space);
        let base = if accent.is_some() || is_floating_mark(text) {
            letter_under(glyphs, index, if accent.is_some() { 0.0 } else { 0.3 * place.size })
        } else if is_mark(text) && !follows_space {
            // The vowels of Thai and of India's scripts stay in the order in which they are drawn.
            let before = (index.saturating_sub(4)..index).rfind(|&base| !glyphs[base].text.is_empty());
            before.filter(|&base| distance(&glyphs[base].place, place.left, &place) < 0.15 * place.size)
        } else {
            None
        };
        let Some(base) = base else { continue };
        let mark = std::mem::take(&mut glyphs[index].text);
        let letter = &mut glyphs[base];
        letter.follows_space |= follows_space && base > index;
        if let Some(accent) = accent {
            letter.text = format!("{}{accent}", letter.text.replace('ı', "i"));
        } else {
            letter.text += &mark;
            if place.width() > 0.0 {
                letter.place.right = letter.place.right.max(place.right);
            }
        }
    }
    glyphs.retain(|glyph| !glyph.text.is_empty());
}

/// The nearer of the letters that are drawn just before and just after a mark.
fn letter_under(glyphs: &[Glyph], mark: usize, reach: f64) -> Option<usize> {
    let is_letter = |&index: &usize| {
        let text = &glyphs[index].text;
        !text.is_empty() && !is_mark(text) && combining_accent(text).is_none()
    };
    let before = (mark.saturating_sub(4)..mark).rfind(is_letter);
    let after = (mark + 1..glyphs.len()).take(4).find(is_letter);
    let place = &glyphs[mark].place;
    let distance = |&letter: &usize| distance(&glyphs[letter].place, place.middle(), place);
    let nearest = before.into_iter().chain(after).min_by(|a, b| distance(a).total_cmp(&distance(b)));
    nearest.filter(|letter| distance(letter) <= reach)
}

/// How far to the side of a letter a mark is that stands at `x`.
fn distance(letter: &Place, x: f64, mark: &Place) -> f64 {
    if letter.angle != mark.angle || (letter.baseline - mark.baseline).abs() > 0.9 * letter.size {
        return f64::INFINITY;
    }
    (letter.left - x).max(x - letter.right).max(0.0)
}

/// A paragraph's large first letter hangs down beside several lines, and belongs to the first.
pub(super) fn shrink_drop_caps(glyphs: &mut [Glyph]) {
    for index in 1..glyphs.len() {
        let (cap, next) = (glyphs[index - 1].place, glyphs[index].place);
        if cap.size > 1.9 * next.size
            && (0.8 * next.size..0.8 * cap.size).contains(&(cap.baseline - next.baseline))
            && (next.left - cap.right).abs() < next.size
            && (index < 2 || glyphs[index - 2].place.size < 0.9 * cap.size)
            && glyphs[index - 1].text.chars().all(char::is_uppercase)
            && glyphs[index].text.chars().all(char::is_alphabetic)
        {
            glyphs[index - 1].place = Place { left: cap.left, right: next.left, ..next };
        }
    }
}
