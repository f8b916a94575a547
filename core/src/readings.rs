//! What the model is given of a stored file, as the page shows it.

use std::sync::Arc;

use bezel_engine::{Attachment, AttachmentKind, Cancel, Part, Reading};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::ask::Detail;
use crate::attachments::Attachments;
use crate::chats::Attached;
use crate::error::{Error, ErrorCode, Result};
use crate::models::Models;

/// In pixels. No model looks at a picture more closely.
const LONGEST_SIDE: u32 = 2048;

/// A stored file, as a chip or a message has it.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub(crate) struct FileRef {
    pub name: String,
    pub hash: String,
    pub detail: Option<u32>,
}

#[derive(Debug, Serialize, TS)]
pub(crate) struct ReadFile {
    sections: Vec<ReadSection>,
    notes: Vec<String>,
}

#[derive(Debug, Serialize, TS)]
pub(crate) struct ReadSection {
    label: Option<String>,
    parts: Vec<ReadPart>,
}

#[derive(Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum ReadPart {
    Text {
        text: String,
    },
    Picture {
        /// For [`App::attachment`](crate::App::attachment).
        address: String,
        width: u32,
        height: u32,
    },
    /// A sound, or a video inside a document.
    Recording {
        name: String,
        seconds: f64,
    },
}

pub(crate) struct Readings {
    attachments: Arc<Attachments>,
    models: Arc<Models>,
}

impl Readings {
    pub fn new(attachments: Arc<Attachments>, models: Arc<Models>) -> Self {
        Self { attachments, models }
    }

    /// `chat` is the name under which the engine keeps the chat's transcripts.
    pub fn read(&self, file: &FileRef, chat: Option<&str>) -> Result<ReadFile> {
        let Reading { sections, notes, .. } = self.reading(file, chat)?;
        let mut pictures = 0..;
        let mut describe = |part| match part {
            Part::Attachment(inner) if inner.kind() == AttachmentKind::Image => {
                let (width, height) = inner.dimensions()?;
                Some(ReadPart::Picture { address: file.address(pictures.next()?), width, height })
            }
            Part::Attachment(inner) => Some(ReadPart::Recording {
                name: inner.name().into(),
                seconds: inner.duration()?.as_secs_f64(),
            }),
            Part::Text(text) => Some(ReadPart::Text { text }),
            _ => None,
        };
        let sections = sections.into_iter().map(|section| ReadSection {
            label: section.label,
            parts: section.parts.into_iter().filter_map(&mut describe).collect(),
        });
        Ok(ReadFile { sections: sections.collect(), notes })
    }

    pub fn notes(&self, file: &FileRef) -> Result<Vec<String>> {
        Ok(self.reading(file, None)?.notes)
    }

    /// The PNG behind the address of a [`ReadPart::Picture`]. `None` is an address of another form.
    pub fn picture(&self, address: &str) -> Option<Result<Vec<u8>>> {
        let (hash, place) = address.split_once(".read-")?;
        let (detail, number) = place.split_once('-')?;
        let name = self.attachments.name_for(hash);
        let file = FileRef { name, hash: hash.into(), detail: detail.parse().ok() };
        Some(self.png(&file, number.parse().ok()?))
    }

    fn png(&self, file: &FileRef, number: usize) -> Result<Vec<u8>> {
        let missing = || Error::new(ErrorCode::NotFound, "There is no such picture.");
        let reading = self.reading(file, None)?;
        let picture = reading.pictures().nth(number).ok_or_else(missing)?;
        picture.preview(LONGEST_SIDE, &Cancel::new())?.ok_or_else(missing)
    }

    /// No model is loaded only for this.
    fn reading(&self, file: &FileRef, chat: Option<&str>) -> Result<Reading> {
        let opened: Attachment = self.attachments.open(&file.name, &file.hash, &Cancel::new())?;
        let opened = Detail::of_chip(file.detail).apply(opened);
        Ok(match self.models.loaded() {
            Ok(model) => model.engine.read(&opened, chat),
            Err(_) => Reading::of(&opened),
        })
    }
}

impl FileRef {
    pub fn of(attached: &Attached) -> Self {
        Self { name: attached.name.clone(), hash: attached.file.hash.clone(), detail: attached.detail }
    }

    fn address(&self, picture: usize) -> String {
        let detail = self.detail.map(|tokens| tokens.to_string()).unwrap_or_default();
        format!("{}.read-{detail}-{picture}", self.hash)
    }
}
