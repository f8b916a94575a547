//! Cuts a document into passages, along its pages, headings, paragraphs and table rows.

use std::ops::Range;
use std::path::Path;

use bezel_engine::{Attachment, Part, Reading, Section};

use super::Passage;

// In bytes, which stand for about as many tokens in any script.
/// Paragraphs and rows are joined up to this.
const USUAL_BYTES: usize = 1200;
/// A longer paragraph is cut at its sentences.
pub(super) const MOST_BYTES: usize = 2800;
/// Less than this, such as a title, says too little by itself.
pub(super) const FEWEST_BYTES: usize = 300;
pub(super) const MOST_HEADER_BYTES: usize = 600;
const MOST_HEADING_BYTES: usize = 120;

/// In order, each with its place but with nothing of its file.
pub(super) fn passages(file: &Attachment) -> Vec<Passage> {
    let mut splitter = Splitter { syntax: Syntax::of(file), ..Splitter::default() };
    for (index, section) in Reading::of(file).sections.iter().enumerate() {
        // A heading governs the pages that follow, but no other slide or sheet.
        if file.pages().is_none() {
            splitter.headings.clear();
        }
        splitter.split(&text_of(section), &place(file, index, section));
    }
    splitter.passages
}

pub(crate) fn text_of(section: &Section) -> String {
    let texts = section.parts.iter().filter_map(|part| match part {
        Part::Text(text) => Some(text.as_str()),
        _ => None,
    });
    texts.collect()
}

/// A passage with no text, in the section with this index.
pub(super) fn place(file: &Attachment, index: usize, section: &Section) -> Passage {
    let slide = || section.label.as_ref()?.strip_prefix("Slide ")?.parse().ok();
    Passage {
        section: index as u32,
        label: section.label.clone(),
        page: file.pages().map(|_| index as u32 + 1).or_else(slide),
        ..Passage::default()
    }
}

/// Ranges of about `usual` bytes and of even lengths, which end with a sentence where they can.
pub(super) fn cut(text: &str, usual: usize) -> Vec<Range<usize>> {
    let (mut ranges, mut start) = (Vec::new(), 0);
    while text.len() - start > usual {
        let rest = &text[start..];
        let even = rest.ceil_char_boundary(rest.len() / rest.len().div_ceil(usual));
        let last_of = |ends: &[&str]| {
            let found = ends.iter().filter_map(|end| Some(rest[..even].rfind(end)? + end.len()));
            found.max().filter(|&at| at > even / 2)
        };
        let length = last_of(&["\n\n", ".\n", "。\n"])
            .or_else(|| last_of(&[". ", "? ", "! ", "。", "？", "！", "। "]))
            .or_else(|| last_of(&["\n"]))
            .or_else(|| last_of(&[" ", "，", "、", ","]))
            .unwrap_or(even);
        ranges.push(start..start + length);
        start += length;
    }
    ranges.push(start..text.len());
    ranges
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Syntax {
    #[default]
    Markdown,
    /// Every line is a row, and the first is their header.
    Rows,
    /// Such as source code, in which `#` begins no heading.
    Plain,
}

impl Syntax {
    fn of(file: &Attachment) -> Self {
        let extension = Path::new(file.name()).extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            _ if file.mime() != "text/plain" => Self::Markdown,
            Some("md" | "markdown" | "mdx" | "txt" | "") => Self::Markdown,
            Some("csv" | "tsv") => Self::Rows,
            _ => Self::Plain,
        }
    }
}

enum Block {
    Heading {
        level: usize,
    },
    Paragraph,
    /// With the lines that name its table's columns.
    Row {
        header: Range<usize>,
    },
}

fn blocks(text: &str, syntax: Syntax) -> Vec<(Block, Range<usize>)> {
    let mut blocks: Vec<(Block, Range<usize>)> = Vec::new();
    let (mut end, mut is_fenced) = (0, false);
    for line in text.split_inclusive('\n') {
        let range = end..end + line.len();
        end = range.end;
        is_fenced ^= line.starts_with("```") || line.starts_with("~~~");
        let is_markdown = syntax == Syntax::Markdown && !is_fenced;
        let level = line.len() - line.trim_start_matches('#').len();
        // A cell of a CSV file may hold an empty line.
        let adjacent =
            blocks.last_mut().filter(|(_, last)| last.end == range.start || syntax == Syntax::Rows);
        match adjacent {
            _ if line.trim().is_empty() => {}
            _ if is_markdown
                && (1..=6).contains(&level)
                && line[level..].starts_with(' ')
                && line.len() < FEWEST_BYTES =>
            {
                blocks.push((Block::Heading { level }, range));
            }
            Some((Block::Row { header }, last)) if syntax == Syntax::Rows || line.starts_with('|') => {
                let is_rule = line.trim().chars().all(|sign| "|-: ".contains(sign)) && line.contains('-');
                if is_rule && header == last {
                    (header.end, last.end) = (end, end);
                } else {
                    let header = header.clone();
                    blocks.push((Block::Row { header }, range));
                }
            }
            _ if syntax == Syntax::Rows || (is_markdown && line.starts_with('|')) => {
                blocks.push((Block::Row { header: range.clone() }, range));
            }
            Some((Block::Paragraph, last)) => last.end = end,
            _ => blocks.push((Block::Paragraph, range)),
        }
    }
    blocks
}

#[derive(Default)]
struct Splitter {
    syntax: Syntax,
    /// With their levels.
    headings: Vec<(usize, String)>,
    passages: Vec<Passage>,
}

/// A passage that may still grow.
#[derive(Default)]
struct Open {
    range: Range<usize>,
    /// Of a table that it begins in the middle of.
    header: Range<usize>,
    has_body: bool,
}

impl Splitter {
    fn split(&mut self, text: &str, place: &Passage) {
        let mut open = Open::default();
        for (block, range) in blocks(text, self.syntax) {
            if let Block::Heading { level } = block {
                if open.has_body || open.range.len() > FEWEST_BYTES {
                    self.close(&mut open, text, place);
                }
                let title = text[range.clone()].trim_matches(|it: char| it == '#' || it.is_whitespace());
                self.headings.retain(|(outer, _)| *outer < level);
                self.headings.push((level, title[..title.floor_char_boundary(MOST_HEADING_BYTES)].into()));
                open.range = if open.range.is_empty() { range } else { open.range.start..range.end };
                continue;
            }
            let usual = if range.len() > MOST_BYTES { USUAL_BYTES } else { MOST_BYTES };
            for piece in cut(&text[range.clone()], usual) {
                let piece = range.start + piece.start..range.start + piece.end;
                let room =
                    if open.range.len() < FEWEST_BYTES { MOST_BYTES + FEWEST_BYTES } else { USUAL_BYTES };
                if piece.end - open.range.start > room {
                    self.close(&mut open, text, place);
                }
                if open.range.is_empty() {
                    open.range.start = piece.start;
                    if let Block::Row { header } = &block
                        && header.end <= piece.start
                        && header.len() <= MOST_HEADER_BYTES
                    {
                        open.header = header.clone();
                    }
                }
                (open.range.end, open.has_body) = (piece.end, true);
            }
        }
        self.close(&mut open, text, place);
    }

    fn close(&mut self, open: &mut Open, text: &str, place: &Passage) {
        let Open { range, header, .. } = std::mem::take(open);
        let body = text[range].trim();
        if !body.is_empty() {
            let titles: Vec<_> = self.headings.iter().map(|(_, title)| title.as_str()).collect();
            self.passages.push(Passage {
                heading: Some(titles.join(" › ")).filter(|heading| !heading.is_empty()),
                text: format!("{}{body}", &text[header]),
                ..place.clone()
            });
        }
    }
}
