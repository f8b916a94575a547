//! anydoc's model as Markdown. Its own renderer takes only a whole file, and we need slides and sheets apart.

use std::collections::HashMap;

use anydoc::model::{
    Block, CellSlot, Inline, LinkTarget, List, Note, Style, Table, checkbox_text, inlines_to_plain_text,
};

use crate::decoders::structured::markdown::{self, one_line};

/// How Word's field for a reading above Japanese or Chinese begins.
pub(super) const RUBY_FIELD: &str = "EQ \\* jc";

#[derive(Default)]
pub(super) struct Renderer {
    /// By id, until they are referred to.
    unused_notes: HashMap<String, Vec<Block>>,
    footnotes: Vec<String>,
    pub figures: usize,
}

impl Renderer {
    pub fn new(notes: Vec<Note>) -> Self {
        Self {
            unused_notes: notes.into_iter().map(|note| (note.id, note.blocks)).collect(),
            ..Self::default()
        }
    }

    pub fn blocks(&mut self, blocks: &[Block]) -> String {
        self.joined(blocks, "\n\n")
    }

    /// Of all that has been rendered.
    pub fn footnotes(&self) -> String {
        let lines = (1..).zip(&self.footnotes).map(|(number, text)| format!("[^{number}]: {text}"));
        lines.collect::<Vec<_>>().join("\n")
    }

    pub fn has_used(&self, note: &str) -> bool {
        !self.unused_notes.contains_key(note)
    }

    pub fn cells(&mut self, table: &Table) -> Vec<Vec<String>> {
        let mut cell = |slot: &CellSlot| match slot {
            CellSlot::Origin(cell) => self.joined(&cell.blocks, "\n"),
            CellSlot::Covered { .. } => String::new(),
        };
        table.grid.iter().map(|row| row.iter().map(&mut cell).collect()).collect()
    }

    fn joined(&mut self, blocks: &[Block], separator: &str) -> String {
        let texts = blocks.iter().map(|block| self.block(block)).filter(|text| !text.is_empty());
        texts.collect::<Vec<_>>().join(separator)
    }

    fn block(&mut self, block: &Block) -> String {
        match block {
            Block::Heading { level, content, .. } => match one_line(&self.inlines(content)).as_str() {
                "" => String::new(),
                text => format!("{} {text}", "#".repeat(usize::from(*level).clamp(1, 6))),
            },
            Block::Paragraph(content) => self.inlines(content).trim().into(),
            Block::List(list) => self.list(list),
            Block::Table(table) => match self.cells(table).as_slice() {
                // A box around some text.
                [row] if row.len() == 1 => row[0].clone(),
                rows => markdown::table(rows),
            },
            Block::BlockQuote(blocks) => {
                let text = self.blocks(blocks);
                text.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
            }
            Block::CodeBlock { lang, text } => {
                markdown::code_block(lang.as_deref().unwrap_or_default(), text)
            }
            Block::Rule => "---".into(),
            Block::Math(tex) => format!("$${tex}$$"),
        }
    }

    fn list(&mut self, list: &List) -> String {
        let mut items = Vec::new();
        for (index, item) in (0..).zip(&list.items) {
            let number = list.start.saturating_add(index);
            let marker = item.marker_label.clone().unwrap_or_else(|| list.marker.label(number));
            let indent = format!("\n{}", " ".repeat(marker.chars().count() + 1));
            let text = self.joined(&item.blocks, "\n");
            if !text.is_empty() {
                items.push(format!("{marker} {}", text.replace('\n', &indent)));
            }
        }
        items.join("\n")
    }

    fn inlines(&mut self, inlines: &[Inline]) -> String {
        let style_of = |it: &Inline| if let Inline::Text { style, .. } = it { Some(*style) } else { None };
        let mut text = String::new();
        // Editors split runs anywhere, also within a word.
        for run in inlines.chunk_by(|one, next| style_of(one).is_some() && style_of(one) == style_of(next)) {
            text += &match &run[0] {
                Inline::Text { style, .. } => styled(&inlines_to_plain_text(run), *style),
                Inline::Link { content, target: LinkTarget::External(url) } => {
                    markdown::link(&self.inlines(content), url)
                }
                Inline::Link { content, .. } => self.inlines(content),
                Inline::Image { alt, .. } => {
                    self.figures += 1;
                    markdown::figure(alt)
                }
                Inline::NoteRef(id) => self.footnote(id),
                Inline::LineBreak => "\n".into(),
                Inline::Math(tex) => format!("${tex}$"),
                Inline::Checkbox(is_ticked) => checkbox_text(*is_ticked).into(),
                Inline::Anchor(_) => String::new(),
            };
        }
        without_ruby_fields(&text)
    }

    /// Gives its mark.
    fn footnote(&mut self, id: &str) -> String {
        let Some(blocks) = self.unused_notes.remove(id) else { return String::new() };
        let index = self.footnotes.len();
        self.footnotes.push(String::new());
        self.footnotes[index] = self.joined(&blocks, "\n").replace('\n', "\n    ");
        format!("[^{}]", index + 1)
    }
}

fn styled(text: &str, style: Style) -> String {
    let words = text.trim();
    if style == Style::PLAIN || words.is_empty() {
        return text.into();
    }
    let marks = [(style.strike, "~~"), (style.bold, "**"), (style.italic, "*"), (style.code, "`")];
    let open: String = marks.iter().filter(|(is_on, _)| *is_on).map(|(_, mark)| *mark).collect();
    let close: String = open.chars().rev().collect();
    text.replacen(words, &format!("{open}{words}{close}"), 1)
}

/// `EQ \* jc2 \o\ad(\s\up 9(reading),word)` has the word nowhere but in its instruction.
fn without_ruby_fields(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, field)) = text.split_once(RUBY_FIELD)
        && let Some((_, rest)) = field.split_once("\\s\\up")
        && let Some((_, rest)) = rest.split_once(')')
        && let Some((word, after)) = rest.split_once(')')
    {
        plain.extend([before.strip_suffix(' ').unwrap_or(before), word.trim_start_matches([',', ';'])]);
        text = after;
    }
    plain + text
}
