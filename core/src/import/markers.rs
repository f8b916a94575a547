//! ChatGPT writes citations, names and links between characters of Unicode's private area, which no font has.

use serde_json::Value;

use super::json::{list, text};

const OPEN: char = '\u{E200}';
const CLOSE: char = '\u{E201}';
const BETWEEN_FIELDS: char = '\u{E202}';
/// These only bracket the words that a citation covers.
const BRACKETS: [char; 4] = ['\u{E203}', '\u{E204}', '\u{E205}', '\u{E206}'];

/// Puts Markdown in place of each marker: what the message's `references` give for it, or else its own words.
pub(super) fn resolve(answer: &str, references: &Value) -> String {
    let (mut resolved, mut rest) = (String::new(), answer);
    while let Some((before, opened)) = rest.split_once(OPEN)
        && let Some((fields, after)) = opened.split_once(CLOSE)
    {
        let marker = format!("{OPEN}{fields}{CLOSE}");
        let reference = list(references).iter().find(|reference| reference["matched_text"] == marker);
        resolved.push_str(before);
        match reference.map(|reference| text(&reference["alt"])) {
            None | Some("") => resolved.push_str(&own_words(fields)),
            Some(markdown) => resolved.push_str(markdown),
        }
        rest = after;
    }
    (resolved + rest).replace(BRACKETS, "")
}

fn own_words(fields: &str) -> String {
    match fields.split(BETWEEN_FIELDS).collect::<Vec<_>>()[..] {
        // Such as ["city", "Oslo", "capital of Norway"].
        ["entity" | "product_entity", about, ..] => match serde_json::from_str::<Value>(about) {
            Ok(about) => text(&about[1]).to_owned(),
            Err(_) => about.to_owned(),
        },
        ["url", label, address] if address.starts_with("http") => format!("[{label}]({address})"),
        ["url" | "link_title" | "video", label, ..] => label.to_owned(),
        _ => String::new(),
    }
}
