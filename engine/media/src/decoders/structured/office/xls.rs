//! Excel 5 to 2003, by [MS-XLS].

use std::collections::BTreeMap;
use std::iter::from_fn;

use anydoc::Format;

use super::binary::{Compound, latin1, parse_streams, slice, u16_at, u32_at, utf16};
use super::dates::Dates;
use super::sheets::{self, Sheet};
use crate::decoders::structured::Writer;
use crate::decoders::structured::markdown::one_line;
use crate::error::Cause;

const END: usize = 0x000a;
const NOTE: usize = 0x001c;
const DATE_MODE: usize = 0x0022;
const PASSWORD: usize = 0x002f;
const CONTINUE: usize = 0x003c;
const OBJECT: usize = 0x005d;
const COLUMNS: usize = 0x007d;
const SHEET: usize = 0x0085;
const TEXT_OBJECT: usize = 0x01b6;
const ROW: usize = 0x0208;
const FORMAT: usize = 0x041e;
const BEGIN: usize = 0x0809;

const EXCEL_97: usize = 0x0600;
const CHART_OBJECT: usize = 5;
const PICTURE_OBJECT: usize = 8;
const CHECKBOX_OBJECT: usize = 11;

struct Record<'a> {
    kind: usize,
    /// Of its header in the stream.
    at: usize,
    body: &'a [u8],
}

pub(super) fn read(file: &mut Compound, writer: &mut Writer) -> Result<(), Cause> {
    let mut stream = file.stream(if file.has("Workbook") { "Workbook" } else { "Book" })?;
    let is_unicode = u16_at(&stream, 4) == EXCEL_97;
    let (mut sheets, mut dates, mut offsets, mut end) = (Vec::new(), Dates::default(), Vec::new(), 0);
    for Record { kind, at, body } in records(&stream, 0) {
        match kind {
            PASSWORD => return Err(Cause::Encrypted),
            DATE_MODE => dates.counts_from_1904 = u16_at(body, 0) == 1,
            FORMAT if is_unicode => {
                dates.formats.insert(u16_at(body, 0), string(slice(body, 4, body.len()), u16_at(body, 2)));
            }
            SHEET if body.len() > 7 => {
                let (len, name) = (body[6].into(), &body[7..]);
                let name = if is_unicode { string(name, len) } else { latin1(slice(name, 0, len)) };
                let mut sheet = Sheet { name, is_hidden: body[4] & 3 != 0, ..Sheet::default() };
                survey(records(&stream, u32_at(body, 0)), is_unicode, &mut sheet);
                sheets.push(sheet);
                offsets.push(at + 4);
            }
            END => end = at,
            _ => {}
        }
    }
    if is_unicode && end > 0 {
        // Of two formats with one id, anydoc takes the later. The sheets move back to make room.
        let added: Vec<u8> =
            dates.stand_ins().iter().flat_map(|(id, code)| format_record(*id, code)).collect();
        for at in offsets {
            let moved = (u32_at(&stream, at) + added.len()) as u32;
            stream[at..at + 4].copy_from_slice(&moved.to_le_bytes());
        }
        stream.splice(end..end, added);
    }
    sheets::fill(&mut sheets, parse_streams(&[("Workbook", &stream)], Format::Excel)?.blocks);
    dates.show(&mut sheets);
    sheets::write(&sheets, writer)
}

fn survey<'a>(records: impl Iterator<Item = Record<'a>>, is_unicode: bool, sheet: &mut Sheet) {
    // A text follows its object in pieces, and a note later claims it by the object's id.
    let (mut texts, mut object, mut is_checkbox, mut awaited) =
        (BTreeMap::<usize, String>::new(), 0, false, 0);
    for Record { kind, body, .. } in records {
        match kind {
            ROW => sheet.has_hidden_rows |= u16_at(body, 12) & 0x20 != 0,
            COLUMNS => sheet.has_hidden_columns |= u16_at(body, 8) & 1 != 0,
            OBJECT => {
                (object, is_checkbox) = (u16_at(body, 6), u16_at(body, 4) == CHECKBOX_OBJECT);
                sheet.figures += usize::from(matches!(u16_at(body, 4), CHART_OBJECT | PICTURE_OBJECT));
            }
            TEXT_OBJECT if !is_checkbox => awaited = u16_at(body, 10),
            CONTINUE if awaited > 0 => {
                let piece = string(body, awaited);
                awaited = awaited.saturating_sub(piece.encode_utf16().count());
                *texts.entry(object).or_default() += &piece;
            }
            NOTE => {
                let cell = sheets::cell_name(u16_at(body, 0), u16_at(body, 2));
                let (author, text) = if is_unicode {
                    (string(slice(body, 10, body.len()), u16_at(body, 8)), texts.remove(&u16_at(body, 6)))
                } else {
                    (String::new(), Some(latin1(slice(body, 6, body.len()))))
                };
                sheet.remarks.push(super::comment(
                    &author,
                    Some(&cell),
                    &one_line(&text.unwrap_or_default()),
                ));
            }
            _ => {}
        }
    }
    sheet.remarks.extend(texts.values().map(|text| format!("Text box: {}", one_line(text))));
}

/// Those of the workbook or the sheet that begins at `at`, with its end, and without its charts' own.
fn records(stream: &[u8], mut at: usize) -> impl Iterator<Item = Record<'_>> {
    let (mut depth, mut is_done) = (0, false);
    from_fn(move || {
        while !is_done && at + 4 <= stream.len() {
            let record =
                Record { kind: u16_at(stream, at), at, body: slice(stream, at + 4, u16_at(stream, at + 2)) };
            at += 4 + record.body.len();
            depth += i32::from(record.kind == BEGIN) - i32::from(record.kind == END);
            is_done = depth <= 0;
            if is_done || depth == 1 && record.kind != END {
                return Some(record);
            }
        }
        None
    })
}

/// A first byte says whether the characters take two bytes each.
fn string(bytes: &[u8], len: usize) -> String {
    match bytes {
        [flags, rest @ ..] if flags & 1 != 0 => utf16(slice(rest, 0, 2 * len)),
        _ => latin1(slice(bytes, 1, len)),
    }
}

fn format_record(id: usize, code: &str) -> Vec<u8> {
    let units: Vec<u16> = code.encode_utf16().collect();
    let head = [FORMAT, 5 + 2 * units.len(), id, units.len()].map(|it| (it as u16).to_le_bytes());
    head.into_iter().flatten().chain([1]).chain(units.iter().flat_map(|it| it.to_le_bytes())).collect()
}
