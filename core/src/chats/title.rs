//! Titles. They come from the first message, since asking the model would delay the first answer.

use super::Attached;

const LONGEST: usize = 60;

pub(crate) fn from_first_message(text: &str, attachments: &[Attached]) -> String {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with("```"));
    let lines = lines
        .map(|line| line.trim_start_matches(['#', '>', '*', '-', ' ']).replace("**", "").replace('`', ""));
    let names = attachments.iter().map(|attached| attached.name.clone());
    let title = lines.chain(names).find_map(|line| tidy(&line));
    title.map_or_else(|| "Untitled".to_owned(), |title| shorten(&title))
}

/// On one line with single spaces, or `None` if nothing is left.
pub(crate) fn tidy(title: &str) -> Option<String> {
    let words = title.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    Some(words.collect::<Vec<_>>().join(" ")).filter(|title| !title.is_empty())
}

/// Cuts at the end of a sentence if one is near, or else of a word.
fn shorten(title: &str) -> String {
    let Some((limit, _)) = title.char_indices().nth(LONGEST) else { return title.to_owned() };
    let head = &title[..limit];
    let sentences =
        [". ", "? ", "! ", "。", "？", "！"].iter().filter_map(|end| Some(head.rfind(end)? + end.len()));
    if let Some(end) = sentences.max().filter(|&end| end > limit / 3) {
        return head[..end].trim_end().to_owned();
    }
    let end = head.rfind(' ').filter(|&end| end > limit / 2).unwrap_or(limit);
    format!("{}…", head[..end].trim_end_matches([',', ';', ':']))
}

/// A name that every file system takes.
pub(crate) fn file_name(title: &str, extension: &str) -> String {
    let safe = title.replace(['/', '\\', ':', '*', '?', '"', '<', '>', '|', '…'], " ");
    let stem = tidy(safe.chars().take(LONGEST).collect::<String>().trim_matches(['.', ' ']));
    match stem {
        Some(stem) if names_a_device(&stem) => format!("Chat {stem}.{extension}"),
        Some(stem) => format!("{stem}.{extension}"),
        None => format!("Chat.{extension}"),
    }
}

/// Windows keeps these names for devices, whatever extension follows.
fn names_a_device(stem: &str) -> bool {
    let name = stem.split('.').next().unwrap_or(stem).trim_end().to_ascii_uppercase();
    let port = name.strip_prefix("COM").or(name.strip_prefix("LPT"));
    matches!(name.as_str(), "AUX" | "CON" | "NUL" | "PRN")
        || port.is_some_and(|number| matches!(number.as_bytes(), [b'0'..=b'9']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_is_the_first_words() {
        let long = "word ".repeat(30);
        for (text, title) in [
            ("\n## Plan a **trip**\nto Lisbon", "Plan a trip".to_owned()),
            ("```rust\nfn  main() {}\n```", "fn main() {}".to_owned()),
            (&format!("Why is the sky blue at noon? {long}"), "Why is the sky blue at noon?".to_owned()),
            (&long, format!("{}…", "word ".repeat(12).trim_end())),
            (&"猫".repeat(100), format!("{}…", "猫".repeat(60))),
            ("---", "Untitled".to_owned()),
        ] {
            assert_eq!(from_first_message(text, &[]), title);
        }
    }

    #[test]
    fn a_file_name_stays_in_its_folder() {
        assert_eq!(file_name("../a/b: what?", "md"), "a b what.md");
        assert_eq!(file_name("???", "md"), "Chat.md");
    }

    #[test]
    fn a_file_name_is_no_device_of_windows() {
        let names = ["Aux", "nul.txt", "COM1", "Compare"].map(|title| file_name(title, "md"));
        assert_eq!(names, ["Chat Aux.md", "Chat nul.txt.md", "Chat COM1.md", "Compare.md"]);
    }
}
