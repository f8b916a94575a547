//! A ZIP file of parts, as Office, OpenDocument and EPUB all use.

use std::collections::{BTreeMap, HashMap};
use std::io::{Cursor, Read, Write};

use anydoc::Format;
use anydoc::model::Document;
use percent_encoding::percent_decode_str;
use roxmltree::Node;
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::xml::{self, Edits};
use crate::allowance;
use crate::decoders::structured::html;
use crate::error::Cause;
use crate::limits::{MAX_PART_BYTES, MAX_UNPACKED_BYTES};

/// Folders of pictures, films and embedded files, which anydoc would unpack and hold for nothing.
const BULKY_FOLDERS: [&str; 3] = ["media/", "pictures/", "embeddings/"];

pub(super) struct Package<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// By [`key`].
    indices: BTreeMap<String, usize>,
    edited: HashMap<String, String>,
    /// By [`key`]. anydoc finds a part only by the name that refers to it.
    spellings: HashMap<String, String>,
    unpacked_bytes: u64,
}

pub(super) struct Relationship {
    pub id: String,
    /// The last word of its type.
    pub kind: String,
    pub part: String,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Cause> {
        let has_end = || memchr::memmem::rfind(bytes, b"PK\x05\x06").is_some();
        let zip = ZipArchive::new(Cursor::new(bytes))
            .map_err(|error| if has_end() { zip_cause(error) } else { Cause::CutOff })?;
        let indices = zip.file_names().map(key).zip(0..).collect();
        Ok(Self { zip, indices, edited: HashMap::new(), spellings: HashMap::new(), unpacked_bytes: 0 })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.zip.file_names()
    }

    pub fn has(&self, name: &str) -> bool {
        self.indices.contains_key(&key(name))
    }

    pub fn bytes(&mut self, name: &str) -> Result<Vec<u8>, Cause> {
        let index =
            self.indices.get(&key(name)).ok_or_else(|| Cause::damaged(format!("{name} is missing")))?;
        let part = self.zip.by_index(*index).map_err(zip_cause)?;
        let size = part.size();
        self.unpacked_bytes = self.unpacked_bytes.saturating_add(size);
        if self.unpacked_bytes > MAX_UNPACKED_BYTES {
            return Err(Cause::UnpacksTooFar);
        }
        if size > MAX_PART_BYTES {
            return Err(Cause::TooManyElements);
        }
        allowance::grant_unpacked(size);
        let mut bytes = Vec::new();
        part.take(size + 1).read_to_end(&mut bytes).map_err(Cause::damaged)?;
        if bytes.len() as u64 > size {
            return Err(Cause::damaged(format!("{name} is longer than it says")));
        }
        Ok(bytes)
    }

    pub fn text(&mut self, name: &str) -> Result<String, Cause> {
        match String::from_utf8(self.bytes(name)?) {
            Ok(text) if !text.contains('\0') => Ok(text),
            Ok(text) => Ok(html::source(text.as_bytes(), None)),
            Err(error) => Ok(html::source(error.as_bytes(), None)),
        }
    }

    /// Gives `read` the root element of a part.
    pub fn read<T>(&mut self, name: &str, read: impl FnOnce(Node) -> T) -> Result<T, Cause> {
        self.edit(name, |root, _| read(root))
    }

    /// Like [`Package::read`], and [`Package::parse`] will see the edits.
    pub fn edit<T>(&mut self, name: &str, edit: impl FnOnce(Node, &mut Edits) -> T) -> Result<T, Cause> {
        let (text, mut edits) = (self.text(name)?, Edits::default());
        let result = edit(xml::parse(&text)?.root_element(), &mut edits);
        if let Some(edited) = edits.apply(&text) {
            // The mark overrules any other encoding that the part declares.
            self.edited.insert(key(name), format!("\u{feff}{}", edited.trim_start_matches('\u{feff}')));
        }
        Ok(result)
    }

    pub fn root_name(&mut self, name: &str) -> Result<String, Cause> {
        self.read(name, |root| root.tag_name().name().into())
    }

    /// Those of `name` that lead to a part. The package's own have the empty name.
    pub fn relationships(&mut self, name: &str) -> Result<Vec<Relationship>, Cause> {
        let (folder, file) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
        let list = format!("{folder}_rels/{file}.rels");
        if !self.has(&list) {
            return Ok(Vec::new());
        }
        let relationship = |node: Node| {
            Some(Relationship {
                id: node.attribute("Id")?.into(),
                kind: node.attribute("Type")?.rsplit('/').next()?.into(),
                part: resolve(name, node.attribute("Target")?),
            })
        };
        let all: Vec<_> = self.read(&list, |root| root.children().filter_map(relationship).collect())?;
        self.spellings.extend(all.iter().map(|it| &it.part).chain([&list]).map(|it| (key(it), it.clone())));
        Ok(all.into_iter().filter(|it| self.has(&it.part)).collect())
    }

    /// The parts that `name` refers to as this kind.
    pub fn related(&mut self, name: &str, kind: &str) -> Result<Vec<String>, Cause> {
        Ok(self.relationships(name)?.into_iter().filter(|it| it.kind == kind).map(|it| it.part).collect())
    }

    /// Has anydoc parse a copy with the edits. Its pictures are there, but empty.
    pub fn parse(&mut self, format: Format) -> Result<Document, Cause> {
        let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        for (key, &index) in &self.indices {
            let part = self.zip.by_index_raw(index).map_err(zip_cause)?;
            let name = self.spellings.remove(key).unwrap_or_else(|| part.name().replace('\\', "/"));
            let is_bulky = BULKY_FOLDERS.iter().any(|folder| key.contains(folder));
            match self.edited.remove(key).or(is_bulky.then(String::new)) {
                Some(text) => {
                    copy.start_file(name, stored).map_err(zip_cause)?;
                    copy.write_all(text.as_bytes())?;
                }
                None => copy.raw_copy_file_rename(part, name).map_err(zip_cause)?,
            }
        }
        super::parse(copy.finish().map_err(zip_cause)?.get_ref(), format)
    }
}

/// The part that `target` names when it stands in `base`.
pub(super) fn resolve(base: &str, target: &str) -> String {
    let target = percent_decode_str(target.split('#').next().unwrap_or_default()).decode_utf8_lossy();
    let mut path: Vec<&str> = if target.starts_with('/') { Vec::new() } else { base.split('/').collect() };
    path.pop();
    for step in target.split('/').filter(|step| !matches!(*step, "" | ".")) {
        if step == ".." {
            path.pop();
        } else {
            path.push(step);
        }
    }
    path.join("/")
}

/// Programs differ in case and in slashes.
fn key(name: &str) -> String {
    name.replace('\\', "/").to_ascii_lowercase()
}

fn zip_cause(error: ZipError) -> Cause {
    match error {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Cause::Encrypted,
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            Cause::Convertible("packed in an unusual way", "Save it again, and attach that")
        }
        error => Cause::damaged(error),
    }
}
