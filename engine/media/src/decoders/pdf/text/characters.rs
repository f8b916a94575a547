//! Kinds of character, and the plain forms of those that only a typesetter tells apart.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// `None` if the glyph stands for no character.
pub(super) fn plain(text: String) -> Option<String> {
    if text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Some(text);
    }
    let mut plain = String::new();
    for character in text.chars() {
        match character {
            _ if character.is_whitespace() => plain.push(' '),
            '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{fffd}' | '\u{ffff}' => return None,
            // Marks of direction, and spaces of no width.
            '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}' => {}
            // Those in the private area are of Symbol and Wingdings.
            '\u{f0b7}' | '\u{f0a7}' | '\u{f0d8}' | '\u{f076}' | '\u{f06c}' | '\u{f06e}' => plain.push('•'),
            '☐' | '\u{f0a8}' => plain += "[ ]",
            '☑' | '☒' | '\u{f0fd}' | '\u{f0fe}' => plain += "[x]",
            // Radicals that share a glyph with an ideograph, ligatures, and vertical and Arabic forms.
            '\u{2f00}'..='\u{2fd5}'
            | '\u{fb00}'..='\u{fdff}'
            | '\u{fe10}'..='\u{fe19}'
            | '\u{fe30}'..='\u{fe48}'
            | '\u{fe70}'..='\u{fefc}' => plain.extend(character.nfkc().skip_while(|&part| part == ' ')),
            _ => plain.push(character),
        }
    }
    Some(plain)
}

/// Of a script that has no spaces between its words, and may be written downwards.
pub(in crate::decoders::pdf) fn is_cjk(character: char) -> bool {
    matches!(character, '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{ff00}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}

pub(super) fn is_mark(text: &str) -> bool {
    !text.is_ascii() && text.chars().all(is_combining_mark)
}

/// One that may be drawn before its letter or after it: an accent, or a vowel of Hebrew or Arabic.
pub(super) fn is_floating_mark(text: &str) -> bool {
    is_mark(text) && text.chars().all(|mark| matches!(mark, ..'\u{900}' | '\u{20d0}'..='\u{20ff}'))
}

/// TeX draws an accent as a character of its own, over the letter.
pub(super) fn combining_accent(text: &str) -> Option<char> {
    Some(match text {
        "`" => '\u{300}',
        "´" => '\u{301}',
        "ˆ" => '\u{302}',
        "˜" => '\u{303}',
        "¯" => '\u{304}',
        "˘" => '\u{306}',
        "˙" => '\u{307}',
        "¨" => '\u{308}',
        "˚" => '\u{30a}',
        "˝" => '\u{30b}',
        "ˇ" => '\u{30c}',
        "¸" => '\u{327}',
        "˛" => '\u{328}',
        _ => return None,
    })
}

pub(in crate::decoders::pdf) fn is_bullet(word: &str) -> bool {
    matches!(word, "•" | "◦" | "▪" | "▫" | "‣" | "⁃" | "●" | "○" | "■" | "➢" | "►" | "∙")
}

/// Such as "2.", "b)", "(iv)", "[12]" or a dash.
pub(in crate::decoders::pdf) fn is_list_marker(word: &str) -> bool {
    let count = word.trim_start_matches(['(', '[']).strip_suffix(['.', ')', ']']);
    let counts = |count: &str| {
        count.len() == 1 || count.bytes().all(|byte| byte.is_ascii_digit() || b".ivxIVX".contains(&byte))
    };
    count.is_some_and(counts) || is_bullet(word) || matches!(word, "-" | "–" | "*" | "o" | "·")
}

/// An amount, a date or the like, perhaps with a short unit.
pub(in crate::decoders::pdf) fn is_number(text: &str) -> bool {
    let count = |is_kind: fn(char) -> bool| text.chars().filter(|&character| is_kind(character)).count();
    let (digits, letters) = (count(char::is_numeric), count(char::is_alphabetic));
    digits > 0 && letters <= digits.min(3) && !is_list_marker(text)
}

/// A superscript as plain text, in which 10⁶ must not become 106.
pub(in crate::decoders::pdf) fn raised(text: &str) -> String {
    let is_ordinal = matches!(text, "st" | "nd" | "rd" | "th" | "e" | "er" | "re" | "ème" | "o" | "a");
    match translated(text, "0123456789+-−–=()n,.", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ,˙")
    {
        Some(raised) => raised,
        None if is_ordinal || !text.contains(|character: char| character.is_ascii_alphanumeric()) => {
            text.into()
        }
        None if text.chars().count() == 1 => format!("^{text}"),
        None => format!("^({text})"),
    }
}

pub(in crate::decoders::pdf) fn lowered(text: &str) -> String {
    translated(text, "0123456789", "₀₁₂₃₄₅₆₇₈₉").unwrap_or_else(|| text.into())
}

fn translated(text: &str, from: &str, to: &str) -> Option<String> {
    let translate = |character| from.chars().zip(to.chars()).find(|pair| pair.0 == character);
    text.chars().map(|character| translate(character).map(|pair| pair.1)).collect()
}
