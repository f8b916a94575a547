//! Reading a JSON list that is too large for memory, and items whose shape nobody has promised.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::error::{Error, Result};

const MOST_MEGABYTES_AN_ITEM: usize = 128;

pub(super) enum Fault {
    /// By whoever takes the items.
    Refused(Error),
    Damaged(serde_json::Error),
}

/// Gives `take` the text of each item of a list, which may be the `conversations` of an object. Any other object is
/// the only item.
pub(super) fn each_item(source: impl Read, take: &mut dyn FnMut(&str) -> Result<()>) -> Result<(), Fault> {
    let item_bytes = Cell::new(0);
    let mut source = BufReader::new(Limited { source, item_bytes: &item_bytes });
    let bom = source.fill_buf().map(|head| head.len() - without_bom(head).len());
    source.consume(bom.map_err(|cause| Fault::Damaged(serde_json::Error::io(cause)))?);

    let mut items = Items { take, item_bytes: &item_bytes, refusal: None };
    let mut json = serde_json::Deserializer::from_reader(source);
    // Reading to the end is what checks a zip's checksum.
    let outcome = items.deserialize(&mut json).and_then(|()| json.end());
    outcome.map_err(|cause| items.refusal.map_or(Fault::Damaged(cause), Fault::Refused))
}

pub(super) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes)
}

/// Both services cut strings in the middle of an emoji, which leaves an escape that stands for no character.
pub(super) fn parse(item: &str) -> Option<Value> {
    serde_json::from_str(item).or_else(|_| serde_json::from_str(&without_lone_surrogates(item))).ok()
}

fn without_lone_surrogates(json: &str) -> String {
    const ESCAPE: usize = r"\u0000".len();
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + ESCAPE)?.strip_prefix(r"\u")?, 16).ok();
    let (mut mended, mut next) = (json.to_owned(), 0);
    for (at, _) in json.match_indices('\\') {
        if at < next {
            continue;
        }
        next = at + 2;
        match (unit(at), unit(at + ESCAPE)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => next = at + 2 * ESCAPE,
            (Some(0xD800..=0xDFFF), _) => mended.replace_range(at..at + ESCAPE, r"\uFFFD"),
            _ => {}
        }
    }
    mended
}

/// Empty for anything but a string.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty for anything but a list.
pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

struct Items<'a> {
    take: &'a mut dyn FnMut(&str) -> Result<()>,
    item_bytes: &'a Cell<usize>,
    refusal: Option<Error>,
}

impl Items<'_> {
    fn pass_on<E: de::Error>(&mut self, item: &str) -> Result<(), E> {
        self.item_bytes.set(0);
        self.refusal = (self.take)(item).err();
        if self.refusal.is_some() { Err(E::custom("refused")) } else { Ok(()) }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Items<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Items<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of conversations")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(item) = list.next_element::<Box<RawValue>>()? {
            self.pass_on(item.get())?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let (mut fields, mut has_list) = (BTreeMap::<String, Box<RawValue>>::new(), false);
        while let Some(key) = object.next_key::<String>()? {
            if key == "conversations" {
                object.next_value_seed(&mut *self)?;
                has_list = true;
            } else {
                fields.insert(key, object.next_value()?);
            }
        }
        if has_list {
            Ok(())
        } else {
            self.pass_on(&serde_json::to_string(&fields).map_err(de::Error::custom)?)
        }
    }
}

/// Bounds the memory that one item can take.
struct Limited<'a, R> {
    source: R,
    item_bytes: &'a Cell<usize>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.item_bytes.get() > MOST_MEGABYTES_AN_ITEM << 20 {
            return Err(io::Error::other(format!("one chat takes over {MOST_MEGABYTES_AN_ITEM} MB")));
        }
        let count = self.source.read(buffer)?;
        self.item_bytes.set(self.item_bytes.get() + count);
        Ok(count)
    }
}
