//! Which of a page's words are those of a passage.

use crate::decoders::{Area, PlacedWord};

/// A shorter run of words may be in the passage by chance.
const LEAST_LETTERS: usize = 24;

/// An area for each line of the passage.
pub(crate) fn areas_of(passage: &str, words: &[PlacedWord]) -> Vec<Area> {
    let passage = letters(passage);
    let spellings: Vec<_> = words.iter().map(|word| letters(&word.text)).collect();
    let mut is_marked = vec![false; words.len()];
    // Writing that runs from the right is often drawn from the left.
    let (forwards, backwards): (Vec<_>, Vec<_>) =
        ((0..words.len()).collect(), (0..words.len()).rev().collect());
    for order in [forwards, backwards] {
        let mut start = 0;
        while start < order.len() {
            let (mut run, mut end) = (String::new(), start);
            while end < order.len() && passage.contains(&(run.clone() + &spellings[order[end]])) {
                run += &spellings[order[end]];
                end += 1;
            }
            if !run.is_empty() && run.len() >= LEAST_LETTERS.min(passage.len()) {
                for &word in &order[start..end] {
                    is_marked[word] = true;
                }
                start = end;
            } else {
                start += 1;
            }
        }
    }

    let mut lines: Vec<Area> = Vec::new();
    for (word, _) in words.iter().zip(is_marked).filter(|(_, is_marked)| *is_marked) {
        let [left, top, right, bottom] = word.area;
        let (middle, reach) = (f32::midpoint(top, bottom), 3.0 * (bottom - top));
        match lines.last_mut() {
            Some(line)
                if (line[1]..line[3]).contains(&middle)
                    && left < line[2] + reach
                    && right > line[0] - reach =>
            {
                *line = [line[0].min(left), line[1].min(top), line[2].max(right), line[3].max(bottom)];
            }
            _ => lines.push(word.area),
        }
    }
    lines
}

/// Spaces, hyphens and Markdown's signs differ between a page and its text.
fn letters(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).collect()
}
