//! A cited passage in its file, as the page shows it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bezel_engine::{Attachment, AttachmentKind, Cancel, Part, Reading};
use lru::LruCache;
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use crate::attachments::{Attachments, MOST_PLAYED_BYTES};
use crate::chats::{Chats, MessageId};
use crate::error::{Error, ErrorCode, Result};
use crate::sources::{Origin, Passage, sha256_of, text_of};

/// Of a section's text, on either side of the passage.
const MOST_BYTES_AROUND: usize = 6000;
const LONGEST_SIDE: u32 = 1600;
/// How many pages and recordings can be fetched after they were last opened.
const MOST_OFFERED: usize = 4;

/// A file now, against what it was when a passage was taken from it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum FileState {
    Same,
    Changed,
    /// It has been moved or deleted, or cannot be read.
    Gone,
}

/// Unless its file is the same, it has only the passage's own text.
#[derive(Debug, Serialize, TS)]
pub(crate) struct OpenPassage {
    state: FileState,
    before: String,
    marked: String,
    after: String,
    picture: Option<MarkedPicture>,
    /// Its address, for [`App::attachment`](crate::App::attachment).
    recording: Option<String>,
}

#[derive(Debug, Serialize, TS)]
pub(crate) struct MarkedPicture {
    address: String,
    width: u32,
    height: u32,
    /// The left, top, right and bottom of each line, from 0 to 1.
    marks: Vec<[f32; 4]>,
}

#[derive(Clone)]
enum Offered {
    Picture(Attachment),
    Recording(PathBuf),
}

pub(crate) struct Citations {
    chats: Arc<Chats>,
    attachments: Arc<Attachments>,
    /// By address. The page can fetch nothing of a folder but these.
    offered: Mutex<LruCache<String, Offered>>,
}

impl Citations {
    pub fn new(chats: Arc<Chats>, attachments: Arc<Attachments>) -> Self {
        Self {
            chats,
            attachments,
            offered: Mutex::new(LruCache::new(MOST_OFFERED.try_into().expect("it is not 0"))),
        }
    }

    /// For each of an answer's sources.
    pub fn states(&self, answer: MessageId) -> Result<Vec<FileState>> {
        let (sources, mut states) = (self.sources(answer)?, Vec::new());
        for (index, source) in sources.iter().enumerate() {
            let same_file =
                sources[..index].iter().position(|it| (&it.path, &it.hash) == (&source.path, &source.hash));
            states.push(same_file.map_or_else(|| state(source), |earlier| states[earlier]));
        }
        Ok(states)
    }

    pub fn open(&self, answer: MessageId, number: u32) -> Result<OpenPassage> {
        let passage = self.sources(answer)?.into_iter().find(|source| source.number == number);
        let passage =
            passage.ok_or_else(|| Error::new(ErrorCode::NotFound, "The answer has no such source."))?;
        let (before, marked, after) = (String::new(), passage.text.clone(), String::new());
        let mut open =
            OpenPassage { state: state(&passage), before, marked, after, picture: None, recording: None };
        let (FileState::Same, Some(hash)) = (open.state, &passage.hash) else { return Ok(open) };
        if passage.seconds.is_some() {
            open.recording = Some(match &passage.path {
                Some(path) => self.offer(format!("{hash}.cited"), Offered::Recording(path.into())),
                None => format!("{hash}.original"),
            });
            return Ok(open);
        }

        let never = Cancel::new();
        let file = match &passage.path {
            Some(path) => Attachment::open_in_place(&passage.name, path, &never).map_err(Error::from),
            None => self.attachments.open(&passage.name, hash, &never),
        };
        let Ok(file) = file else { return Ok(OpenPassage { state: FileState::Gone, ..open }) };
        let section = passage.section as usize;
        if passage.origin == Origin::File
            && let Some(text) = Reading::of(&file).sections.get(section).map(text_of)
            && let Some((before, marked, after)) = around(&text, &passage.text)
        {
            (open.before, open.marked, open.after) = (before.into(), marked.into(), after.into());
        }
        if let Some(picture) = picture_of(&file, &passage)
            && let Some((width, height)) = picture.dimensions()
        {
            let is_printed = passage.origin == Origin::File;
            // The text beside it is marked all the same.
            let marks = if is_printed {
                file.areas_of(&open.marked, section, &never).unwrap_or_default()
            } else {
                Vec::new()
            };
            let address = self.offer(format!("{hash}.cited-{section}"), Offered::Picture(picture));
            open.picture = Some(MarkedPicture { address, width, height, marks });
        }
        Ok(open)
    }

    /// The bytes behind an address that [`Citations::open`] gave. `None` is any other address.
    pub fn read(&self, address: &str) -> Option<Result<Vec<u8>>> {
        let offered = self.offered.lock().get(address)?.clone();
        Some(match offered {
            Offered::Picture(picture) => picture
                .preview(LONGEST_SIDE, &Cancel::new())
                .map(Option::unwrap_or_default)
                .map_err(Error::from),
            Offered::Recording(path) if path.metadata().is_ok_and(|it| it.len() > MOST_PLAYED_BYTES) => {
                Err(Error::new(ErrorCode::Invalid, "That file is too large to play."))
            }
            Offered::Recording(path) => fs::read(&path).map_err(Error::file("read", &path)),
        })
    }

    fn offer(&self, address: String, offered: Offered) -> String {
        self.offered.lock().put(address.clone(), offered);
        address
    }

    fn sources(&self, answer: MessageId) -> Result<Vec<Passage>> {
        Ok(self.chats.store_of(answer)?.message(answer)?.parts.sources().unwrap_or_default().to_vec())
    }
}

/// An attachment is stored by its hash, and never changes.
fn state(passage: &Passage) -> FileState {
    let Some(path) = passage.path.as_deref().map(Path::new) else { return FileState::Same };
    match sha256_of(path, &Cancel::new()) {
        Ok(hash) if passage.hash.as_ref() == Some(&hash) => FileState::Same,
        Ok(_) => FileState::Changed,
        Err(_) => FileState::Gone,
    }
}

/// The passage in its section's text. One from the middle of a table has that table's header before it.
fn around<'a>(text: &'a str, passage: &str) -> Option<(&'a str, &'a str, &'a str)> {
    let without_header = passage.match_indices('\n').take(2).map(|(at, _)| &passage[at + 1..]);
    let (start, found) =
        [passage].into_iter().chain(without_header).find_map(|it| Some((text.find(it)?, it)))?;
    let end = start + found.len();
    let (first, last) = (start.saturating_sub(MOST_BYTES_AROUND), end + MOST_BYTES_AROUND);
    Some((
        &text[text.floor_char_boundary(first)..start],
        &text[start..end],
        &text[end..text.floor_char_boundary(last)],
    ))
}

/// A picture itself, a PDF's page, or the picture that the model read.
fn picture_of(file: &Attachment, passage: &Passage) -> Option<Attachment> {
    if file.kind() == AttachmentKind::Image {
        return Some(file.clone());
    }
    if file.pages().is_none() && passage.origin != Origin::Transcript {
        return None;
    }
    let section = Reading::of(&file.clone().with_pages_as_pictures())
        .sections
        .into_iter()
        .nth(passage.section as usize)?;
    section
        .parts
        .into_iter()
        .find_map(|part| if let Part::Attachment(picture) = part { Some(picture) } else { None })
}
