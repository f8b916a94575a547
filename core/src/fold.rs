//! Text as a search compares it: in lower case, and without the accents and vowel marks that people leave out.
//!
//! The search index holds folded text, so a change here needs a schema step that has it folded again.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// One character of a folded text.
pub(crate) struct Letter {
    pub folded: char,
    /// The bytes of the character that it came from, with that one's marks.
    pub source: Range<usize>,
}

pub(crate) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    letters(text).iter().map(|letter| letter.folded).collect()
}

pub(crate) fn letters(text: &str) -> Vec<Letter> {
    let mut letters = Vec::with_capacity(text.len());
    let mut characters = text.char_indices().peekable();
    while let Some((start, base)) = characters.next() {
        while characters.next_if(|&(_, next)| joins_the_one_before(next)).is_some() {}
        let source = start..characters.peek().map_or(text.len(), |&(end, _)| end);
        let cluster = &text[source.clone()];
        let mut push = |folded| letters.push(Letter { folded, source: source.clone() });
        if cluster.len() == 1 {
            push(base.to_ascii_lowercase());
        } else if base.is_alphanumeric() {
            without_marks(cluster).nfc().for_each(push);
        } else {
            // Decomposing a sign such as ™ would make it part of the word before it.
            cluster.chars().filter(|&character| !is_optional(character)).for_each(push);
        }
    }
    letters
}

/// Whether its script does without spaces. Korean has them, but its particles and compounds join words just the same.
pub(crate) fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{0E00}'..='\u{0EFF}' // Thai, Lao
        | '\u{1000}'..='\u{109F}' // Burmese
        | '\u{1100}'..='\u{11FF}' // Hangul's letters
        | '\u{1780}'..='\u{17FF}' // Khmer
        | '\u{2E80}'..='\u{9FFF}' // kana, Han
        | '\u{AC00}'..='\u{D7AF}' // Hangul
        | '\u{F900}'..='\u{FAFF}' // compatibility Han
        | '\u{FF66}'..='\u{FF9F}' // half-width kana
        | '\u{20000}'..='\u{3FFFF}' // rare Han
    )
}

fn joins_the_one_before(character: char) -> bool {
    // The later parts of a Hangul syllable, and the voicing of half-width kana.
    !character.is_ascii()
        && (is_combining_mark(character) || matches!(character, '\u{1160}'..='\u{11FF}' | 'ﾞ' | 'ﾟ'))
}

fn without_marks(cluster: &str) -> impl Iterator<Item = char> {
    let mut base = ' ';
    let kept = cluster.nfkd().flat_map(char::to_lowercase).filter(move |&character| {
        // Й, ў and ї are letters of their own, which nobody types without the mark.
        let is_needed = matches!((base, character), ('и' | 'у', '\u{306}') | ('і', '\u{308}'));
        base = character;
        is_needed || !is_optional(character)
    });
    kept.flat_map(plain_spelling).flatten()
}

/// The vowel signs of Indic scripts and Thai, and the voicing of kana, are never left out.
fn is_optional(character: char) -> bool {
    match character {
        // A soft hyphen, Arabic's stretching stroke, and joiners.
        '\u{AD}' | '\u{640}' | '\u{200D}' | '\u{2060}' => true,
        '\u{300}'..='\u{8FF}' // Latin, Greek, Cyrillic, Hebrew, Arabic, Syriac
        | '\u{93C}' // Devanagari's nukta
        | '\u{1AB0}'..='\u{1AFF}' | '\u{1DC0}'..='\u{1DFF}' | '\u{20D0}'..='\u{20FF}' // rarer accents
        | '\u{FB1E}' | '\u{FE00}'..='\u{FE2F}' | '\u{E0100}'..='\u{E01EF}' // variants
        => is_combining_mark(character),
        _ => false,
    }
}

/// For the letters that Unicode does not decompose.
fn plain_spelling(letter: char) -> [Option<char>; 2] {
    let one = match letter {
        'ß' => return [Some('s'), Some('s')],
        'æ' => return [Some('a'), Some('e')],
        'œ' => return [Some('o'), Some('e')],
        'þ' => return [Some('t'), Some('h')],
        'đ' | 'ð' => 'd',
        'ə' => 'e',
        'ħ' => 'h',
        'ı' => 'i',
        'ł' => 'l',
        'ŋ' => 'n',
        'ø' => 'o',
        'ŧ' => 't',
        // Final forms, so that the start of a word finds the word.
        'ς' => 'σ',
        'ך' => 'כ',
        'ם' => 'מ',
        'ן' => 'נ',
        'ף' => 'פ',
        'ץ' => 'צ',
        // Arabic and Persian keyboards and habits differ in these.
        'ٱ' => 'ا',
        'ى' | 'ی' => 'ي',
        'ک' => 'ك',
        'ة' => 'ه',
        '\u{660}'..='\u{669}' | '\u{6F0}'..='\u{6F9}' => char::from(b'0' + (letter as u32 % 16) as u8),
        other => other,
    };
    [Some(one), None]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn what_people_type_for_a_word_folds_as_the_word_does() {
        for (written, typed) in [
            ("Αθήνα ΟΔΟΣ ᾠδή", "αθηνα οδός ωδη"),
            ("Hauptstraße GROẞ", "hauptstrasse gross"),
            ("Tromsø Łódź Þórður Œuvre Đà Nẵng", "tromso lodz thordur oeuvre da nang"),
            ("İstanbul Diyarbakır", "istanbul diyarbakir"),
            ("Ёлка замо\u{301}к мои\u{306}", "елка замок мой"),
            ("مُحَمَّد أَحْمَد كتـــاب ٢٠۲۶", "محمد احمد کتاب 2026"),
            ("שָׁלוֹם", "שלום"),
            ("ﬁnal ＡＢＣ Sil\u{AD}be", "final abc silbe"),
            ("ｶﾞｽ \u{1112}\u{1161}\u{11AB}", "ガス 한"),
        ] {
            assert_eq!(fold(written), fold(typed));
        }
    }

    #[test]
    fn marks_that_make_another_word_stay() {
        for (one, other) in [("мой", "мои"), ("ガス", "カス"), ("कुल", "कल"), ("ข้าว", "ขาว"), ("a™", "atm")]
        {
            assert_ne!(fold(one), fold(other));
        }
    }

    #[test]
    fn each_letter_points_at_whole_characters_in_order() {
        let config =
            ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
        proptest!(config, |(text in r"(\PC|\pM|[ßİ ]){0,12}")| {
            let letters = letters(&text);
            prop_assert!(letters.iter().all(|letter| text.get(letter.source.clone()).is_some()));
            prop_assert!(letters.is_sorted_by_key(|letter| letter.source.start));
        });
    }
}
