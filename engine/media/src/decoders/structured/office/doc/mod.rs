//! Word 97 to 2003, by [MS-DOC]. anydoc would keep deleted text, and read only the body and its notes.

mod text;

use anydoc::Format;

use self::text::{NOTHING, Text};
use super::SAVE_ANEW;
use super::binary::{Compound, parse_streams, slice, u16_at, u32_at, utf16};
use super::prose::{self, Extras};
use crate::decoders::structured::Writer;
use crate::error::Cause;

// Where the file's header has the offset and the length of each table.
const FOOTNOTE_MARKS: usize = 0xaa;
const COMMENT_MARKS: usize = 0xba;
const COMMENT_TEXTS: usize = 0xc2;
const HEADER_TEXTS: usize = 0xf2;
const CHARACTER_FORMATS: usize = 0xfa;
const PIECES: usize = 0x1a2;
const COMMENT_AUTHORS: usize = 0x1ba;
const TEXT_BOXES: usize = 0x25a;

/// Where it has the lengths of the stories, which follow one another in the text.
const STORY_LENGTHS: usize = 0x4c;
const HEADER_STORY: usize = 2;
const COMMENT_STORY: usize = 4;
const TEXT_BOX_STORY: usize = 6;

const WORD_97: usize = 0xa5ec;
const FLOATING_SHAPE: u16 = 8;

struct Streams {
    main: Vec<u8>,
    tables: Vec<u8>,
}

pub(super) fn read(file: &mut Compound, writer: &mut Writer) -> Result<(), Cause> {
    let main = file.stream("WordDocument")?;
    let flags = u16_at(&main, 0x0a);
    if flags & 0x100 != 0 {
        return Err(Cause::Encrypted);
    }
    if main.len() < TEXT_BOXES + 8 {
        return Err(Cause::CutOff);
    }
    let tables_name = if flags & 0x200 != 0 { "1Table" } else { "0Table" };
    if u16_at(&main, 0) != WORD_97 || !file.has(tables_name) {
        return Err(Cause::Convertible("a document from Word 95 or earlier", SAVE_ANEW));
    }
    let mut streams = Streams { main, tables: file.stream(tables_name)? };
    let text = Text::read(&streams.main, streams.table(PIECES), streams.table(CHARACTER_FORMATS))?;

    let mut extras = Extras::default();
    let text_boxes = streams.passages(&text, TEXT_BOX_STORY, TEXT_BOXES, 22);
    for text_box in &text_boxes {
        extras.add_aside("Text box", text_box);
    }
    // Six separators of notes come first. Then each section has two headers, two footers, and one of each.
    for (index, passage) in streams.passages(&text, HEADER_STORY, HEADER_TEXTS, 0).iter().enumerate().skip(6)
    {
        extras.add_aside(if matches!(index % 6, 0 | 1 | 4) { "Header" } else { "Footer" }, passage);
    }
    let shapes = streams.story(&text, 0).iter().filter(|&&unit| unit == FLOATING_SHAPE).count();
    writer.leave_out_figures(shapes.saturating_sub(text_boxes.len().saturating_sub(1)));
    streams.turn_comments_into_footnotes(&text, &mut extras);

    let pieces = text.write_changes(&mut streams.main);
    streams.replace_table(PIECES, &pieces);
    let data = file.stream("Data")?;
    let copy = [("WordDocument", &streams.main[..]), (tables_name, &streams.tables), ("Data", &data)];
    prose::write(parse_streams(&copy, Format::Doc)?, extras, |asset| Ok(asset.bytes), writer)
}

impl Streams {
    fn table(&self, field: usize) -> &[u8] {
        slice(&self.tables, u32_at(&self.main, field), u32_at(&self.main, field + 4))
    }

    fn replace_table(&mut self, field: usize, table: &[u8]) {
        let place = [self.tables.len(), table.len()].map(|it| (it as u32).to_le_bytes());
        self.main[field..field + 8].copy_from_slice(place.as_flattened());
        self.tables.extend(table);
    }

    fn story<'a>(&self, text: &'a Text, story: usize) -> &'a [u16] {
        let len = |story| u32_at(&self.main, STORY_LENGTHS + 4 * story);
        slice(&text.units, (0..story).map(len).sum(), len(story))
    }

    /// A story, cut where a table says.
    fn passages(&self, text: &Text, story: usize, field: usize, entry_bytes: usize) -> Vec<String> {
        let (story, (places, _)) = (self.story(text, story), split_table(self.table(field), entry_bytes));
        let in_order = places.windows(2).take_while(|it| it[0] <= it[1]);
        in_order.map(|it| text::plain(slice(story, it[0], it[1] - it[0]))).collect()
    }

    /// anydoc numbers footnotes by their marks' order in the table, and takes that in any order of places.
    fn turn_comments_into_footnotes(&mut self, text: &Text, extras: &mut Extras) {
        let (mut marks, footnotes) = split_table(self.table(FOOTNOTE_MARKS), 2);
        marks.truncate(footnotes.len());
        for mark in marks.iter_mut().filter(|mark| text.units.get(**mark) == Some(&NOTHING)) {
            *mark = u32::MAX as usize;
        }
        let authors = strings(self.table(COMMENT_AUTHORS));
        let (places, entries) = split_table(self.table(COMMENT_MARKS), 30);
        let texts = self.passages(text, COMMENT_STORY, COMMENT_TEXTS, 0);
        for ((place, entry), text) in places.into_iter().zip(entries).zip(texts) {
            let author = authors.get(u16_at(entry, 20)).map_or("", String::as_str);
            extras.comments.push((format!("fn{}", marks.len()), super::comment(author, None, &text)));
            marks.push(place);
        }
        let mut table: Vec<u8> = marks.iter().flat_map(|&mark| (mark as u32).to_le_bytes()).collect();
        table.resize(6 * marks.len() + 4, 0);
        self.replace_table(FOOTNOTE_MARKS, &table);
    }
}

/// A PLC: places in the text, and then an entry for each but the last.
fn split_table(table: &[u8], entry_bytes: usize) -> (Vec<usize>, Vec<&[u8]>) {
    let count = table.len().saturating_sub(4) / (4 + entry_bytes);
    let places = (0..=count).map(|index| u32_at(table, 4 * index)).collect();
    (
        places,
        (0..count).map(|index| slice(table, 4 * (count + 1) + index * entry_bytes, entry_bytes)).collect(),
    )
}

/// Each has its length before it.
fn strings(table: &[u8]) -> Vec<String> {
    let (mut strings, mut at) = (Vec::new(), 0);
    while at < table.len() {
        let len = 2 * u16_at(table, at);
        strings.push(utf16(slice(table, at + 2, len)));
        at += 2 + len;
    }
    strings
}
