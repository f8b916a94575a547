//! Arabic and Hebrew are drawn as they look, from left to right, and read from the other end.

use unicode_bidi::{BidiClass, BidiDataSource, Level, ParagraphBidiInfo, bidi_class};

/// Has no glyph, and makes the numbers after it behave as they do among Arabic words.
const ARABIC_LETTER_MARK: char = '\u{61c}';

/// Unicode's classes, except that a vowel has its script's. Reversed, it comes before its letter.
struct Classes;

impl BidiDataSource for Classes {
    fn bidi_class(&self, character: char) -> BidiClass {
        match (bidi_class(character), character) {
            (BidiClass::NSM, '\u{590}'..='\u{5ff}') => BidiClass::R,
            (BidiClass::NSM, '\u{600}'..='\u{8ff}') => BidiClass::AL,
            (class, _) => class,
        }
    }
}

fn is_right_to_left(character: char) -> bool {
    character >= '\u{590}' && matches!(Classes.bidi_class(character), BidiClass::R | BidiClass::AL)
}

pub(in crate::decoders::pdf) fn is_mostly_right_to_left<'a>(texts: impl Iterator<Item = &'a str>) -> bool {
    let letters = texts.flat_map(str::chars).filter(|character| character.is_alphabetic());
    letters.map(|letter| if is_right_to_left(letter) { 1 } else { -1 }).sum::<i64>() > 0
}

pub(in crate::decoders::pdf) fn visual_order(text: &str) -> String {
    if !text.contains(is_right_to_left) {
        return text.into();
    }
    let ends_in_latin = text.ends_with(|character: char| character.is_ascii_alphabetic());
    reordered(text, if ends_in_latin { Level::ltr() } else { Level::rtl() })
}

/// Reordering a line a second time undoes the first, wherever its look tells its order at all.
pub(in crate::decoders::pdf) fn logical_order(line: String, is_page_right_to_left: bool) -> String {
    if !line.contains(is_right_to_left) {
        return line;
    }
    if !is_page_right_to_left && !is_mostly_right_to_left([line.as_str()].into_iter()) {
        return reordered(&line, Level::ltr());
    }
    let is_arabic = line.contains(|character| bidi_class(character) == BidiClass::AL);
    let marked: String = is_arabic.then_some(ARABIC_LETTER_MARK).into_iter().chain(line.chars()).collect();
    let line = reordered(&marked, Level::rtl()).replace(ARABIC_LETTER_MARK, "");
    [['(', ')'], ['[', ']'], ['«', '»']].into_iter().fold(line, opening_first)
}

fn reordered(text: &str, level: Level) -> String {
    ParagraphBidiInfo::new_with_data_source(&Classes, text, Some(level)).reorder_line(0..text.len()).into()
}

/// Brackets are mirrored among such words, and some programs name their shape and not their meaning.
fn opening_first(line: String, pair @ [open, close]: [char; 2]) -> String {
    let brackets = || line.chars().filter(|character| pair.contains(character));
    if brackets().next() != Some(close) || brackets().next_back() != Some(open) {
        return line;
    }
    let mirrored =
        |character| pair.iter().position(|&it| it == character).map_or(character, |at| pair[1 - at]);
    line.chars().map(mirrored).collect()
}
