//! Gathers a document's sections, inner files and notes, within the limits.

use std::fmt::Display;

use unicode_normalization::UnicodeNormalization;

use super::markdown::one_line;
use crate::decoders::{Chunk, DecodedBlock, DecodedSection, Sink};
use crate::error::Cause;
use crate::limits::{MAX_INNER_FILE_BYTES, MAX_INNER_FILES, MAX_TEXT_BYTES};

/// How many names a note gives before it only counts.
const MAX_LISTED: usize = 10;

pub(super) struct Writer<'a> {
    sink: Sink<'a>,
    sections: Vec<DecodedSection>,
    notes: Vec<String>,
    text_bytes: usize,
    files: usize,
    figures: usize,
}

impl<'a> Writer<'a> {
    pub fn new(sink: Sink<'a>) -> Self {
        Self { sink, sections: Vec::new(), notes: Vec::new(), text_bytes: 0, files: 0, figures: 0 }
    }

    pub fn begin_section(&mut self, label: &str) {
        self.text_bytes += label.len();
        self.sections.push(DecodedSection { label: Some(one_line(label)), blocks: Vec::new(), page: None });
    }

    /// Adds Markdown as a paragraph of its own.
    pub fn text(&mut self, text: &str) -> Result<(), Cause> {
        let text = text.trim_end().trim_start_matches(['\r', '\n']);
        if text.is_empty() {
            return Ok(());
        }
        self.text_bytes += text.len();
        if self.text_bytes > MAX_TEXT_BYTES {
            return Err(Cause::TooMuchText);
        }
        let text: String = text.replace("\r\n", "\n").nfc().collect();
        let blocks = self.blocks();
        match blocks.last_mut() {
            Some(DecodedBlock::Text(before)) => before.extend(["\n\n", &text]),
            _ => blocks.push(DecodedBlock::Text(text)),
        }
        Ok(())
    }

    pub fn file(&mut self, name: &str, bytes: &[u8]) -> Result<(), Cause> {
        let name = one_line(name);
        if bytes.len() > MAX_INNER_FILE_BYTES {
            let limit = MAX_INNER_FILE_BYTES / 1_000_000;
            self.note(format!("{name} was left out, as it is over {limit} MB. Attach it by itself."));
            return Ok(());
        }
        self.files += 1;
        if self.files <= MAX_INNER_FILES {
            (self.sink)(Chunk::File(bytes))?;
            self.blocks().push(DecodedBlock::File { name });
        }
        Ok(())
    }

    /// The same note is given once.
    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Says that the things with these names were left out, if there are any.
    pub fn leave_out(&mut self, one: &str, several: &str, names: &[impl Display]) {
        let listed: Vec<String> = names.iter().take(MAX_LISTED).map(ToString::to_string).collect();
        let listed = listed.join(", ");
        match names.len() {
            0 => {}
            1 => self.note(format!("Left out: {one} {listed}.")),
            2..=MAX_LISTED => self.note(format!("Left out: {several} {listed}.")),
            count => self.note(format!("Left out: {several} {listed} and {} more.", count - MAX_LISTED)),
        }
    }

    /// Counts pictures, charts and embedded objects that the model does not get.
    pub fn leave_out_figures(&mut self, count: usize) {
        self.figures += count;
    }

    pub fn finish(mut self) -> Result<Vec<DecodedSection>, Cause> {
        match self.figures {
            0 => {}
            1 => self.note("Left out: 1 figure."),
            count => self.note(format!("Left out: {count} figures.")),
        }
        if self.files > MAX_INNER_FILES {
            let count = self.files;
            self.note(format!("Left out: all but the first {MAX_INNER_FILES} of the {count} files in it."));
        }
        if self.sections.iter().all(|section| section.blocks.is_empty()) {
            if self.notes.is_empty() {
                return Err(Cause::Empty);
            }
            self.blocks().push(DecodedBlock::Text(String::new()));
        }
        for note in self.notes {
            (self.sink)(Chunk::Note(note))?;
        }
        Ok(self.sections)
    }

    fn blocks(&mut self) -> &mut Vec<DecodedBlock> {
        if self.sections.is_empty() {
            self.sections.push(DecodedSection { label: None, blocks: Vec::new(), page: None });
        }
        &mut self.sections.last_mut().expect("there is one").blocks
    }
}
