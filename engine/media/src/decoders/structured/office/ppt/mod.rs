//! PowerPoint 97 to 2003, by [MS-PPT]. anydoc would run its slides together and take its tables apart.

mod text;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::iter::from_fn;

use self::text::texts;
use super::SAVE_ANEW;
use super::binary::{Compound, slice, u16_at, u32_at, utf16};
use super::slides::{self, Slide};
use crate::decoders::structured::Writer;
use crate::decoders::structured::markdown::{self, one_line};
use crate::error::Cause;

const DOCUMENT: usize = 0x03e8;
const SLIDE_ATOM: usize = 0x03ef;
const SLIDE_PERSIST: usize = 0x03f3;
const SLIDE_SHOW_INFO: usize = 0x03f9;
const STRING: usize = 0x0fba;
const SLIDE_LIST: usize = 0x0ff0;
const USER_EDIT: usize = 0x0ff5;
const BINARY_TAG: usize = 0x138b;
const COMMENT: usize = 0x2ee0;
const GROUP: usize = 0xf003;
const PROPERTIES: usize = 0xf00b;
const TEXT_BOX: usize = 0xf00d;
const CHILD_ANCHOR: usize = 0xf00f;
const MORE_PROPERTIES: usize = 0xf122;

const ENCRYPTED_TOKEN: usize = 0xf3d1_c4df;
const PICTURE_PROPERTY: usize = 0x0104;
const TABLE_PROPERTY: usize = 0x039f;
const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy)]
struct Record<'a> {
    kind: usize,
    instance: usize,
    is_container: bool,
    body: &'a [u8],
}

/// An entry of a list of slides or of notes.
struct Entry<'a> {
    id: usize,
    page: Option<Record<'a>>,
    /// The text of its placeholders may be kept in the list.
    outline: Vec<Record<'a>>,
}

pub(super) fn read(file: &mut Compound, writer: &mut Writer) -> Result<(), Cause> {
    let (stream, user) = (file.stream("PowerPoint Document")?, file.stream("Current User")?);
    if u32_at(&user, 12) == ENCRYPTED_TOKEN || file.has("EncryptedSummary") {
        return Err(Cause::Encrypted);
    }
    let (objects, document) = objects(&stream, u32_at(&user, 16));
    let Some(document) = objects.get(&document).filter(|it| it.kind == DOCUMENT) else {
        let is_older = file.has("Header") || file.has("PersistentStorage Directory");
        let older = Cause::Convertible("a presentation from PowerPoint 95", SAVE_ANEW);
        return Err(if is_older { older } else { Cause::damaged("its list of slides is missing") });
    };
    let notes: HashMap<usize, Entry> =
        list(*document, 2, &objects).into_iter().map(|it| (it.id, it)).collect();
    let mut slides = Vec::new();
    for entry in list(*document, 0, &objects) {
        let mut slide = read_page(&entry);
        let field = |kind, at| entry.page.and_then(|it| it.child(kind)).map_or(0, |it| u32_at(it.body, at));
        slide.is_hidden = field(SLIDE_SHOW_INFO, 10) & 4 != 0;
        slide.speaker_notes =
            notes.get(&field(SLIDE_ATOM, 16)).map(|it| read_page(it).text).unwrap_or_default();
        slides.push(slide);
    }
    slides::write(&slides, writer)
}

/// The newest of each object by its id, and the document's id. Each save appends a list of what it changed.
fn objects(stream: &[u8], mut edit_at: usize) -> (HashMap<usize, Record<'_>>, usize) {
    let record_at = |at: usize| records(stream.get(at..)?).next();
    let (mut objects, mut document) = (HashMap::new(), None);
    while let Some(edit) = record_at(edit_at).filter(|it| it.kind == USER_EDIT) {
        document.get_or_insert(u32_at(edit.body, 16));
        let directory = record_at(u32_at(edit.body, 12)).map_or(&[][..], |it| it.body);
        let mut words = directory.chunks_exact(4).map(|word| u32_at(word, 0));
        while let Some(head) = words.next() {
            for (id, at) in (head & 0xf_ffff..).zip(words.by_ref().take(head >> 20)) {
                if let Some(object) = record_at(at) {
                    objects.entry(id).or_insert(object);
                }
            }
        }
        let earlier = u32_at(edit.body, 8);
        if earlier >= edit_at {
            break;
        }
        edit_at = earlier;
    }
    (objects, document.unwrap_or(0))
}

fn list<'a>(document: Record<'a>, instance: usize, objects: &HashMap<usize, Record<'a>>) -> Vec<Entry<'a>> {
    let lists = records(document.body).filter(|it| it.kind == SLIDE_LIST && it.instance == instance);
    let mut entries: Vec<Entry> = Vec::new();
    for record in lists.flat_map(|list| records(list.body)) {
        if record.kind == SLIDE_PERSIST {
            let page = objects.get(&u32_at(record.body, 0)).copied();
            entries.push(Entry { id: u32_at(record.body, 12), page, outline: Vec::new() });
        } else if let Some(entry) = entries.last_mut() {
            entry.outline.push(record);
        }
    }
    entries
}

fn read_page(entry: &Entry) -> Slide {
    let (mut slide, mut paragraphs) = (Slide::default(), texts(entry.outline.iter().copied()));
    if let Some(page) = entry.page {
        walk(page, 0, &mut slide, &mut paragraphs);
    }
    Slide { text: paragraphs.join("\n\n"), ..slide }
}

fn walk(parent: Record, depth: usize, slide: &mut Slide, paragraphs: &mut Vec<String>) {
    for record in records(parent.body) {
        match record.kind {
            TEXT_BOX => paragraphs.extend(texts(records(record.body))),
            GROUP if is_table(record) => paragraphs.push(table(record)),
            PROPERTIES if property(record, PICTURE_PROPERTY).is_some() => {
                slide.figures += 1;
                paragraphs.push(markdown::figure(""));
            }
            COMMENT => {
                let string =
                    |instance| records(record.body).find(|it| it.kind == STRING && it.instance == instance);
                let text =
                    |instance| string(instance).map(|it| one_line(&utf16(it.body))).unwrap_or_default();
                slide.comments.push(super::comment(&text(0), None, &text(1)));
            }
            _ if depth < MAX_DEPTH && (record.is_container || record.kind == BINARY_TAG) => {
                walk(record, depth + 1, slide, paragraphs);
            }
            _ => {}
        }
    }
}

fn is_table(group: Record) -> bool {
    let properties = records(group.body).next().and_then(|own_shape| own_shape.child(MORE_PROPERTIES));
    properties.and_then(|list| property(list, TABLE_PROPERTY)).is_some_and(|flags| flags & 1 != 0)
}

fn property(list: Record, id: usize) -> Option<usize> {
    let mut entries = list.body.chunks_exact(6).take(list.instance);
    entries.find(|entry| u16_at(entry, 0) & 0x3fff == id).map(|entry| u32_at(entry, 2))
}

/// Each cell is a shape, and only its place tells its row and column.
fn table(group: Record) -> String {
    let mut rows: BTreeMap<i32, BTreeMap<i32, String>> = BTreeMap::new();
    for shape in records(group.body) {
        if let (Some(anchor), Some(text_box)) = (shape.child(CHILD_ANCHOR), shape.child(TEXT_BOX)) {
            let (left, top) = (u32_at(anchor.body, 0) as i32, u32_at(anchor.body, 4) as i32);
            rows.entry(top).or_default().insert(left, texts(records(text_box.body)).join("\n"));
        }
    }
    let columns: BTreeSet<i32> = rows.values().flat_map(|row| row.keys().copied()).collect();
    let cells = |mut row: BTreeMap<i32, String>| {
        columns.iter().map(|it| row.remove(it).unwrap_or_default()).collect()
    };
    markdown::table(&rows.into_values().map(cells).collect::<Vec<_>>())
}

impl<'a> Record<'a> {
    fn child(self, kind: usize) -> Option<Record<'a>> {
        records(self.body).find(|it| it.kind == kind)
    }
}

fn records(mut bytes: &[u8]) -> impl Iterator<Item = Record<'_>> {
    from_fn(move || {
        let (header, rest) = bytes.split_at_checked(8)?;
        let body = slice(rest, 0, u32_at(header, 4));
        bytes = &rest[body.len()..];
        let version = u16_at(header, 0);
        Some(Record {
            kind: u16_at(header, 2),
            instance: version >> 4,
            is_container: version & 15 == 15,
            body,
        })
    })
}
