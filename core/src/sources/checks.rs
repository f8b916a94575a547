//! Holds an answer's citations and quotations to its sources. It cannot tell whether a claim is true.

use std::sync::LazyLock;

use bezel_engine::{Attachment, Reading};
use regex::Regex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Origin, Passage, text_of};
use crate::fold::{fold, is_unspaced};

/// Part of the archive format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Check {
    Citation {
        /// Such as "[1, 3]".
        written: String,
        numbers: Vec<u32>,
        /// Those that no source has.
        missing: Vec<u32>,
    },
    Quotation {
        /// Without its quotation marks.
        written: String,
        /// The sources that the answer gives for it.
        cited: Vec<u32>,
        /// A source that has it, and a cited one if any does.
        found_in: Option<u32>,
        /// Failing that, the name of an attached file that has it.
        found_in_file: Option<String>,
    },
}

impl Check {
    /// `None` for a citation of sources that are there.
    pub fn sentence(&self) -> Option<String> {
        Some(match self {
            Self::Citation { missing, .. } if missing.is_empty() => return None,
            Self::Citation { written, .. } => {
                format!("{written} cites a source that the model was not given.")
            }
            Self::Quotation { written, found_in_file: Some(name), .. } => {
                format!("Quotation found in {name}: “{written}”")
            }
            Self::Quotation { written, found_in: None, .. } => {
                format!("Quotation not found in the sources: “{written}”")
            }
            Self::Quotation { written, cited, found_in: Some(number), .. } => {
                let aside =
                    if cited.is_empty() || cited.contains(number) { "" } else { ", not where it is cited" };
                format!("Quotation found in [{number}]{aside}: “{written}”")
            }
        })
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is sound")
}

static CODE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)```.*?(```|\z)|`[^`\n]*`"));
static CITATION: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"(\^|(source|passage|note)s? ?)?[1-9][0-9]{0,2}";
    pattern(&format!(r"(?i)[\[【]{number}( ?([-–,;，、]|and) ?{number})*[\]】]"))
});
static NUMBERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"([0-9]+)(?: ?[-–] ?([0-9]+))?"));
/// A straight mark directly after a letter or a digit opens nothing: it stands for inches, or closes.
static QUOTATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?m)((?:^ {0,3}>.*\n?)+)|„([^“”\n]+)[“”]|“([^”\n]+)”|«([^»\n]+)»|»([^«\n]+)«|「([^」\n]+)」|"#,
        r#"(?:^|[^0-9A-Za-z])"([^"\n]+)"|(?:^|[\s(*_:])['‘]((?:[^'’\n]|['’]\w)+ (?:[^'’\n]|['’]\w)+)['’]\B"#
    ))
});
/// What a writer leaves out of a quotation, or puts into it.
static GAP: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.\.\.|…|\. \. \.|\[[^\]]*\]"));
/// A number keeps its sign and its separators, and the signs that change its meaning are words too.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:\B[-−]\p{Sc}?)?[0-9]+(?:[.,:/][0-9]+)*|[\p{L}\p{M}\p{N}--[0-9]]+|[\p{Sc}%‰<>=≠≤≥]")
});

/// Each different citation and quotation of `answer`. `files` are the chat's attachments, however they were read.
pub fn check(answer: &str, passages: &[Passage], files: &[Attachment]) -> Vec<Check> {
    let prose = CODE.replace_all(answer, |code: &regex::Captures| {
        // A word in code style may be a part of a quotation.
        if code[0].contains(['\n', '"', '\'', '[']) { " ".into() } else { code[0].to_owned() }
    });
    let mut checks = Vec::new();
    let mut add = |check| {
        if !checks.contains(&check) {
            checks.push(check);
        }
    };
    for citation in CITATION.find_iter(&prose).filter(|it| !prose[it.end()..].starts_with("(http")) {
        let numbers = numbers_in(citation.as_str());
        let missing = numbers.iter().copied().filter(|&number| passages.iter().all(|it| it.number != number));
        add(Check::Citation { written: citation.as_str().into(), missing: missing.collect(), numbers });
    }

    let quotations = quotations(&prose);
    if quotations.is_empty() {
        return checks;
    }
    let of_passages: Vec<_> =
        passages.iter().map(|passage| (passage.number, evidence(passage, files))).collect();
    let of_file = |file| words(&Reading::of(file).sections.iter().map(text_of).collect::<String>());
    let of_files: Vec<_> = files.iter().map(|file| (file.name(), of_file(file))).collect();
    for (written, cited) in quotations {
        let fragments: Vec<_> =
            GAP.split(&written).map(words).filter(|words| !words.trim().is_empty()).collect();
        let having = of_passages.iter().filter(|(_, texts)| texts.iter().any(|text| holds(text, &fragments)));
        let found_in = having.map(|(number, _)| *number).min_by_key(|number| !cited.contains(number));
        let file = of_files.iter().find(|(_, text)| found_in.is_none() && holds(text, &fragments));
        if !fragments.is_empty() {
            add(Check::Quotation {
                written,
                cited,
                found_in,
                found_in_file: file.map(|(name, _)| (*name).into()),
            });
        }
    }
    checks
}

fn numbers_in(citation: &str) -> Vec<u32> {
    let mut numbers = Vec::new();
    for range in NUMBERS.captures_iter(citation) {
        let first: u32 = range[1].parse().unwrap_or(0);
        numbers
            .extend(first..=range.get(2).and_then(|last| last.as_str().parse().ok()).unwrap_or(0).max(first));
    }
    numbers
}

/// Each with the numbers that its sentence cites.
fn quotations(prose: &str) -> Vec<(String, Vec<u32>)> {
    let mut found = Vec::new();
    for captures in QUOTATION.captures_iter(prose) {
        let Some(quoted) = captures.iter().skip(1).flatten().next() else { continue };
        let (mut written, mut cited) = (quoted.as_str().to_owned(), cited_in(quoted.as_str()));
        if captures.get(1).is_some() {
            let lines: Vec<_> = written.lines().map(|line| line.trim_start_matches([' ', '>'])).collect();
            // Marks at its start set the quotation off from its source's name.
            let inner = quotations(&lines.join("\n"));
            if !inner.is_empty()
                && lines[0].trim_start_matches(['*', '_']).starts_with(['"', '“', '„', '«', '「'])
            {
                found.extend(inner);
                continue;
            }
            let words: Vec<_> = lines.into_iter().filter(|line| !line.starts_with(['—', '–'])).collect();
            written = words.join(" ");
        } else {
            let after = &prose[captures.get_match().end()..];
            let ends = ["\n", ". ", "。", "\"", "“"].iter().filter_map(|end| after.find(end));
            cited.extend(cited_in(&after[..ends.min().unwrap_or(after.len())]));
        }
        found.push((CITATION.replace_all(&written, "").trim().to_owned(), cited));
    }
    found
}

fn cited_in(text: &str) -> Vec<u32> {
    CITATION.find_iter(text).flat_map(|citation| numbers_in(citation.as_str())).collect()
}

/// The words that may be quoted from a source: its own, and those of its place. A note is no proof of what a file
/// says, unless the file has no text to compare.
fn evidence(passage: &Passage, files: &[Attachment]) -> [String; 2] {
    let is_its_scan =
        |file: &Attachment| passage.hash == Some(hex::encode(file.digest())) && !file.has_text();
    let is_proof = passage.origin != Origin::Note || files.iter().any(is_its_scan);
    [if is_proof { words(&passage.text) } else { String::new() }, words(&passage.place())]
}

/// With a space before and after each. Case, accents, spacing, punctuation and Markdown make no difference, and a
/// character of a script without spaces is a word.
fn words(text: &str) -> String {
    let mut spaced = String::new();
    for line in fold(text).lines() {
        for character in line.trim_start_matches([' ', '>']).chars().chain(['\n']) {
            if is_unspaced(character) { spaced.extend([' ', character, ' ']) } else { spaced.push(character) }
        }
    }
    let mut words = String::from(" ");
    for word in WORD.find_iter(&spaced) {
        words.extend([word.as_str(), " "]);
    }
    words.replace('−', "-")
}

/// Whether `text` has each of the fragments, in order.
fn holds(mut text: &str, fragments: &[String]) -> bool {
    for fragment in fragments {
        let Some(start) = text.find(fragment) else { return false };
        // The space at its end may begin the next.
        text = &text[start + fragment.len() - 1..];
    }
    true
}
