//! The text of a Word document with its tracked changes accepted, and a table of pieces that says the same.
//!
//! Other tables point into the text, so a character is only ever swapped for another.

use std::ops::Range;

use encoding_rs::WINDOWS_1252;

use super::split_table;
use crate::decoders::structured::markdown::{Script, one_line};
use crate::decoders::structured::office::binary::{slice, u16_at, u32_at};
use crate::decoders::structured::office::render::RUBY_FIELD;
use crate::error::Cause;
use crate::limits::MAX_TEXT_BYTES;

/// An optional hyphen, which takes the place of what is deleted.
pub(super) const NOTHING: u16 = 0x1f;
const CELL_END: u16 = 0x07;
const PARAGRAPH_END: u16 = 0x0d;
const FIELD_START: u16 = 0x13;
const FIELD_RESULT: u16 = 0x14;
const FIELD_END: u16 = 0x15;

const DELETED_PROPERTY: usize = 0x0800;
const SCRIPT_PROPERTY: usize = 0x2a48;

/// In a piece's offset, which is then doubled: it has one byte a character.
const NARROW: usize = 1 << 30;
const PAGE_BYTES: usize = 512;

pub(super) struct Text {
    /// UTF-16.
    pub units: Vec<u16>,
    as_stored: Vec<u16>,
    pieces: Vec<Piece>,
    /// What comes before the pieces in their table.
    preamble: Vec<u8>,
}

struct Piece {
    units: Range<usize>,
    offset: usize,
    unit_bytes: usize,
    properties: usize,
}

#[derive(Clone, Copy)]
enum Change {
    Delete,
    Shift(Script),
}

impl Text {
    pub fn read(main: &[u8], piece_table: &[u8], format_table: &[u8]) -> Result<Self, Cause> {
        let mut start = 0;
        while piece_table.get(start) == Some(&1) {
            start += 3 + u16_at(piece_table, start + 1);
        }
        let (places, entries) = split_table(slice(piece_table, start + 5, u32_at(piece_table, start + 1)), 8);
        let (mut units, mut pieces) = (Vec::new(), Vec::new());
        for (place, entry) in places.windows(2).zip(entries) {
            let (len, stored) = (place[1].saturating_sub(place[0]), u32_at(entry, 2));
            let (offset, unit_bytes) =
                if stored & NARROW == 0 { (stored, 2) } else { ((stored - NARROW) / 2, 1) };
            if units.len() + len > MAX_TEXT_BYTES {
                return Err(Cause::TooMuchText);
            }
            let bytes = main.get(offset..offset + len * unit_bytes).ok_or(Cause::CutOff)?;
            pieces.push(Piece {
                units: units.len()..units.len() + len,
                offset,
                unit_bytes,
                properties: u16_at(entry, 6),
            });
            if unit_bytes == 1 {
                units.extend(WINDOWS_1252.decode_without_bom_handling(bytes).0.encode_utf16());
            } else {
                units.extend(bytes.chunks_exact(2).map(|it| u16::from_le_bytes([it[0], it[1]])));
            }
        }
        let mut text =
            Self { as_stored: units.clone(), units, pieces, preamble: slice(piece_table, 0, start).into() };
        text.apply(&changes(main, format_table));
        text.open_ruby_fields();
        Ok(text)
    }

    /// `changes` are by their bytes in the stream, in order.
    fn apply(&mut self, changes: &[(Range<usize>, Change)]) {
        for piece in &self.pieces {
            let end = piece.offset + piece.units.len() * piece.unit_bytes;
            let unit_at = |byte: usize| {
                piece.units.start + (byte.clamp(piece.offset, end) - piece.offset) / piece.unit_bytes
            };
            let first = changes.partition_point(|(bytes, _)| bytes.end <= piece.offset);
            for (bytes, change) in changes[first..].iter().take_while(|(bytes, _)| bytes.start < end) {
                let run = &mut self.units[unit_at(bytes.start)..unit_at(bytes.end)];
                for words in run.split_mut(|unit| matches!(*unit, CELL_END | PARAGRAPH_END)) {
                    match change {
                        Change::Delete => words.fill(NOTHING),
                        Change::Shift(script) => script.apply_in_place(words),
                    }
                }
            }
        }
    }

    /// Lets the instruction of each [`RUBY_FIELD`] through as text.
    fn open_ruby_fields(&mut self) {
        let mut is_open = false;
        for index in 0..self.units.len() {
            match self.units[index] {
                FIELD_START => {
                    let instruction = String::from_utf16_lossy(slice(&self.units, index + 1, 12));
                    is_open = instruction.trim_start().starts_with(RUBY_FIELD);
                }
                FIELD_RESULT | FIELD_END => {}
                _ => continue,
            }
            if is_open {
                is_open = std::mem::replace(&mut self.units[index], NOTHING) != FIELD_END;
            }
        }
    }

    /// Appends the changed characters to `main`, and gives a table of pieces that takes them from there.
    pub fn write_changes(&self, main: &mut Vec<u8>) -> Vec<u8> {
        let (mut places, mut entries) = (Vec::new(), Vec::new());
        let is_changed = |index: usize| self.units[index] != self.as_stored[index];
        for piece in &self.pieces {
            let mut start = piece.units.start;
            while start < piece.units.end {
                let end = (start..piece.units.end).find(|&it| is_changed(it) != is_changed(start));
                let end = end.unwrap_or(piece.units.end);
                let mut offset = piece.offset + (start - piece.units.start) * piece.unit_bytes;
                if is_changed(start) {
                    offset = main.len();
                    main.extend(self.units[start..end].iter().flat_map(|unit| unit.to_le_bytes()));
                } else if piece.unit_bytes == 1 {
                    offset = 2 * offset + NARROW;
                }
                places.extend((start as u32).to_le_bytes());
                entries.extend(
                    [&[0; 2][..], &(offset as u32).to_le_bytes(), &(piece.properties as u16).to_le_bytes()]
                        .concat(),
                );
                start = end;
            }
        }
        places.extend((self.units.len() as u32).to_le_bytes());
        let len = (places.len() + entries.len()) as u32;
        [&self.preamble[..], &[2], &len.to_le_bytes(), &places, &entries].concat()
    }
}

/// From the pages of character formats.
fn changes(main: &[u8], format_table: &[u8]) -> Vec<(Range<usize>, Change)> {
    let mut changes = Vec::new();
    for entry in split_table(format_table, 4).1 {
        let page = slice(main, (u32_at(entry, 0) & 0x3f_ffff) * PAGE_BYTES, PAGE_BYTES);
        let byte = |at: usize| usize::from(page.get(at).copied().unwrap_or(0));
        let count = byte(PAGE_BYTES - 1);
        for index in 0..count {
            let (bytes, at) =
                (u32_at(page, 4 * index)..u32_at(page, 4 * index + 4), 2 * byte(4 * (count + 1) + index));
            if at > 0 && !bytes.is_empty() {
                changes.extend(change(slice(page, at + 1, byte(at))).map(|change| (bytes, change)));
            }
        }
    }
    changes.sort_by_key(|(bytes, _)| bytes.start);
    changes
}

fn change(mut properties: &[u8]) -> Option<Change> {
    let mut change = None;
    while let [_, _, value, ..] = *properties {
        let property = u16_at(properties, 0);
        match (property, value) {
            (DELETED_PROPERTY, 1 | 0x81) => return Some(Change::Delete),
            (SCRIPT_PROPERTY, 1) => change = Some(Change::Shift(Script::Super)),
            (SCRIPT_PROPERTY, 2) => change = Some(Change::Shift(Script::Sub)),
            _ => {}
        }
        // Its top bits give its size.
        let value_bytes = [1, 1, 2, 4, 2, 2, 1 + usize::from(value), 3][property >> 13];
        properties = properties.get(2 + value_bytes..).unwrap_or_default();
    }
    change
}

/// On one line, without the instructions of fields.
pub(super) fn plain(units: &[u16]) -> String {
    // For each field that is open, whether its instruction still is.
    let (mut plain, mut fields) = (Vec::new(), Vec::new());
    for &unit in units {
        match unit {
            FIELD_START => fields.push(true),
            FIELD_RESULT | FIELD_END => {
                fields.pop();
                fields.extend((unit == FIELD_RESULT).then_some(false));
            }
            _ if fields.last() == Some(&true) => {}
            CELL_END | 0x09..=PARAGRAPH_END => plain.push(b' '.into()),
            0x20.. => plain.push(unit),
            _ => {}
        }
    }
    one_line(&String::from_utf16_lossy(&plain))
}
