//! All chats as one zip file, and back. `docs/data.md` describes the format.

mod chats;
mod projects;
mod unsent;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use bezel_engine::Cancel;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use self::projects::ArchivedProject;
use self::unsent::ArchivedUnsent;
use super::file_store::checked;
use super::{Answer, Attached, FileStore, Form, Parts, RowFacts, Staged, StoredFile};
use crate::error::{Error, ErrorCode, Result};
use crate::files;
use crate::presets::NamedPreset;
use crate::sources::Way;

const VERSION: u32 = 2;
const MANIFEST: &str = "bezel.json";
const CHATS: &str = "chats.json";
const PROJECTS: &str = "projects.json";
const PRESETS: &str = "presets.json";
/// Bounds what a small archive can unpack to.
const LARGEST_TEXT: u64 = 1 << 30;
const LARGEST_ATTACHMENT: u64 = 4 << 30;

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
}

/// All but the bytes of the attachments.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Archive {
    pub chats: Vec<ArchivedChat>,
    pub projects: Vec<ArchivedProject>,
    pub presets: Vec<NamedPreset>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ArchivedChat {
    uid: String,
    title: String,
    #[serde(default)]
    pinned: bool,
    created: i64,
    updated: i64,
    /// The uid of the last message of the visible branch.
    leaf: String,
    #[serde(default)]
    draft: Content,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unsent: Vec<ArchivedUnsent>,
    /// The uid of its project.
    project: Option<String>,
    preset: Option<NamedPreset>,
    /// Parents come before their children.
    messages: Vec<ArchivedMessage>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct ArchivedMessage {
    uid: String,
    parent: Option<String>,
    created: i64,
    #[serde(flatten)]
    content: Content,
    /// Only for answers, from version 2 on.
    #[serde(skip_serializing_if = "Option::is_none")]
    parts: Option<Parts>,
    answer: Option<Answer>,
    #[serde(default)]
    each: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<RowFacts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    form: Option<Form>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Content {
    text: String,
    attachments: Vec<NamedFile>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct NamedFile {
    name: String,
    detail: Option<u32>,
    way: Option<Way>,
    #[serde(flatten)]
    file: StoredFile,
}

/// An archive that has been read and checked, and has changed nothing yet.
pub(crate) struct Unpacked {
    pub archive: Archive,
    files: Vec<(StoredFile, Option<Staged>)>,
    missing_files: Vec<String>,
}

impl Unpacked {
    /// For an archive that was never written, and whose files are in memory.
    pub(super) fn copy(archive: Archive, from: &FileStore, to: &FileStore) -> Result<Self> {
        let mut files = Vec::new();
        for (hash, NamedFile { name, file, .. }) in files_of(&archive) {
            let staged = from.bytes(hash).map(|bytes| to.stage(&bytes[..])).transpose();
            files.push((file.clone(), staged.map_err(Error::file("copy", name.as_ref()))?));
        }
        Ok(Self { archive, files, missing_files: Vec::new() })
    }

    /// Chats that were made from another service's, whose files are [supplied](super::Store::supply) afterwards.
    pub fn without_files(chats: Vec<ArchivedChat>) -> Self {
        let archive = Archive { chats, ..Archive::default() };
        let files = files_of(&archive).into_values().map(|named| (named.file.clone(), None)).collect();
        Self { archive, files, missing_files: Vec::new() }
    }
}

/// Counts of chats.
#[derive(Debug, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Imported {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    /// The names of attachments of which neither the archive nor the store has a sound copy.
    pub missing_files: Vec<String>,
    /// The titles of another service's chats that could not be read.
    pub unreadable: Vec<String>,
}

/// Gives the names of the attachments that were left out, because they are damaged or missing.
pub(crate) fn write(
    path: &Path,
    archive: &Archive,
    store: &FileStore,
    cancel: &Cancel,
) -> Result<Vec<String>> {
    let mut left_out = Vec::new();
    let options = SimpleFileOptions::default().large_file(true);
    let mut write_all = |file: &mut File| -> io::Result<()> {
        let mut zip = ZipWriter::new(file);
        zip.start_file(MANIFEST, options).map_err(io_error)?;
        serde_json::to_writer(&mut zip, &Manifest { version: VERSION })?;
        zip.start_file(CHATS, options).map_err(io_error)?;
        let mut buffered = BufWriter::new(&mut zip);
        serde_json::to_writer(&mut buffered, &archive.chats)?;
        buffered.flush()?;
        drop(buffered);
        zip.start_file(PROJECTS, options).map_err(io_error)?;
        serde_json::to_writer(&mut zip, &archive.projects)?;
        zip.start_file(PRESETS, options).map_err(io_error)?;
        serde_json::to_writer(&mut zip, &archive.presets)?;
        for (hash, named) in files_of(archive) {
            if cancel.is_cancelled() {
                break;
            }
            if !store.is_intact(hash) {
                left_out.push(named.name.clone());
                continue;
            }
            let mut original = File::open(store.original(hash).map_err(io::Error::other)?)?;
            let stored = options.compression_method(CompressionMethod::Stored);
            zip.start_file(entry_name(hash), stored).map_err(io_error)?;
            io::copy(&mut original, &mut zip)?;
        }
        zip.finish().map_err(io_error)?;
        Ok(())
    };
    files::replace_with(path, |file| write_all(file).map_err(files::write_error(path)).and(check(cancel)))?;
    left_out.sort();
    Ok(left_out)
}

/// Keeps the kind of the disk's own errors, and calls the rest invalid data.
fn io_error(error: ZipError) -> io::Error {
    match error {
        ZipError::Io(error) => error,
        other => io::Error::new(io::ErrorKind::InvalidData, other),
    }
}

pub(crate) fn read(path: &Path, store: &FileStore, cancel: &Cancel) -> Result<Unpacked> {
    let refuse = |cause: &dyn Display| {
        Error::new(ErrorCode::Archive, format!("{} cannot be imported: {cause}.", path.display()))
    };
    let foreign = || refuse(&"it is not an archive from Bezel, ChatGPT or Claude, or it is cut off");
    let damaged = |cause: &dyn Display| refuse(&format!("it is damaged ({cause})"));

    let file = File::open(path).map_err(Error::file("read", path))?;
    let mut zip = ZipArchive::new(BufReader::new(file)).map_err(|_| foreign())?;
    let manifest = zip.by_name(MANIFEST).map_err(|_| foreign())?.take(1 << 20);
    if serde_json::from_reader::<_, Manifest>(manifest).map_err(|cause| damaged(&cause))?.version > VERSION {
        return Err(refuse(&"it was made by a newer version of Bezel"));
    }
    let text = zip.by_name(CHATS).map_err(|cause| damaged(&cause))?;
    if text.size() > LARGEST_TEXT {
        return Err(refuse(&"it holds more than 1 GiB of text"));
    }
    let chats: Vec<ArchivedChat> =
        serde_json::from_reader(BufReader::new(text.take(LARGEST_TEXT))).map_err(|cause| damaged(&cause))?;
    if let Some(chat) = chats.iter().find(|chat| !chat.is_a_tree()) {
        return Err(damaged(&format!("the messages of “{}” do not connect", chat.title)));
    }
    let projects = read_list(&mut zip, PROJECTS).map_err(|cause| damaged(&cause))?;
    let presets = read_list(&mut zip, PRESETS).map_err(|cause| damaged(&cause))?;
    let archive = Archive { chats, projects, presets };
    archive.check_projects_and_presets().map_err(|cause| damaged(&cause))?;

    let (mut files, mut missing_files) = (Vec::new(), Vec::new());
    for (hash, NamedFile { name, file, .. }) in files_of(&archive) {
        check(cancel)?;
        checked(hash).map_err(|_| damaged(&format!("{name} has no valid hash")))?;
        let staged = unpack_file(&mut zip, hash, store).map_err(Error::file("unpack", name.as_ref()))?;
        if staged.is_none() && !store.is_intact(hash) {
            missing_files.push(name.clone());
        }
        files.push((file.clone(), staged));
    }
    missing_files.sort();
    Ok(Unpacked { archive, files, missing_files })
}

/// An entry that version 1 does not have.
fn read_list<T: DeserializeOwned>(zip: &mut ZipArchive<BufReader<File>>, name: &str) -> io::Result<Vec<T>> {
    match zip.by_name(name) {
        Err(ZipError::FileNotFound) => Ok(Vec::new()),
        entry => Ok(serde_json::from_reader(BufReader::new(entry.map_err(io_error)?.take(LARGEST_TEXT)))?),
    }
}

/// `None` if the archive lacks the file, or its copy is damaged.
fn unpack_file(
    zip: &mut ZipArchive<BufReader<File>>,
    hash: &str,
    store: &FileStore,
) -> io::Result<Option<Staged>> {
    use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    let entry = zip.by_name(&entry_name(hash)).map_err(io_error);
    match entry.and_then(|entry| store.stage(entry.take(LARGEST_ATTACHMENT))) {
        Ok(staged) => Ok(Some(staged).filter(|staged| staged.hash == hash)),
        Err(error) if matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof) => Ok(None),
        Err(error) => Err(error),
    }
}

fn check(cancel: &Cancel) -> Result<()> {
    if cancel.is_cancelled() {
        Err(Error::new(ErrorCode::Cancelled, "Stopped. Nothing was changed."))
    } else {
        Ok(())
    }
}

fn entry_name(hash: &str) -> String {
    format!("attachments/{hash}")
}

fn files_of(Archive { chats, projects, .. }: &Archive) -> BTreeMap<&str, &NamedFile> {
    let contents = chats.iter().flat_map(|chat| {
        let unsent = chat.unsent.iter().map(|it| &it.content);
        chat.messages.iter().map(|it| &it.content).chain([&chat.draft]).chain(unsent)
    });
    let of_projects = projects.iter().flat_map(|project| &project.files);
    contents
        .flat_map(|content| &content.attachments)
        .chain(of_projects)
        .map(|named| (named.file.hash.as_str(), named))
        .collect()
}

impl ArchivedChat {
    /// Questions and answers alternate on every branch, which begins with a question and ends with an answer.
    fn is_a_tree(&self) -> bool {
        let mut is_answer = HashMap::new();
        let connected = self.messages.iter().all(|message| {
            let follows_answer =
                message.parent.as_ref().map_or(Some(true), |uid| is_answer.get(uid).copied());
            follows_answer == Some(message.answer.is_none())
                && is_answer.insert(&message.uid, message.answer.is_some()).is_none()
        });
        let answered: HashSet<_> = self.messages.iter().flat_map(|it| &it.parent).collect();
        connected
            && is_answer.get(&self.leaf) == Some(&true)
            && is_answer.iter().all(|(uid, &is_answer)| is_answer || answered.contains(uid))
    }
}

impl ArchivedMessage {
    /// Version 1 has only an answer's thought and text.
    fn parts(&self, answer: &Answer) -> Parts {
        self.parts
            .clone()
            .unwrap_or_else(|| Parts::from_thought_and_text(&answer.thought, &self.content.text))
    }
}

impl Content {
    fn new(text: String, attachments: Vec<Attached>) -> Self {
        let attachments = attachments.into_iter().map(|Attached { name, file, detail, way, .. }| NamedFile {
            name,
            detail,
            way,
            file,
        });
        Self { text, attachments: attachments.collect() }
    }
}
