//! A chat's pictures as the page looks at them: whole, in part, and with an answer's boxes.

use std::sync::Arc;

use bezel_engine::{Attachment, Cancel};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::ask::Detail;
use crate::attachments::Attachments;
use crate::boxes::{self, Area, Mark, Scene, Segment, View};
use crate::chats::{Attached, ChatId, Chats, MessageId};
use crate::error::{Error, ErrorCode, Result};
use crate::readings::FileRef;

/// In pixels: what fills a window, and what is fetched to zoom.
const SIZES: [(&str, f64); 2] = [("fitting", 3e6), ("sharp", 21e6)];

/// One picture, page or frame of a stored file.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub(crate) struct ViewRef {
    pub file: FileRef,
    pub number: usize,
}

#[derive(Debug, Serialize, TS)]
pub(crate) struct ShownView {
    of: ViewRef,
    label: Option<String>,
    width: u32,
    height: u32,
    /// For [`App::attachment`](crate::App::attachment), with `-fitting` or `-sharp` after it.
    address: String,
}

/// An answer's text, with its boxes apart.
#[derive(Debug, Serialize, TS)]
pub(crate) struct Pointing {
    segments: Vec<ShownSegment>,
    views: Vec<ShownView>,
    /// The pictures that the model was shown, if a box does not say which of them it is on.
    choices: Vec<String>,
}

#[derive(Debug, Serialize, TS)]
pub(crate) struct ShownSegment {
    source: String,
    /// Without any it is prose.
    marks: Vec<Mark>,
    rest: String,
}

pub(crate) struct Pictures {
    pub chats: Arc<Chats>,
    pub attachments: Arc<Attachments>,
}

impl Pictures {
    /// Those of the visible branch and then of the draft, each once.
    pub fn of_chat(&self, chat: ChatId) -> Result<Vec<Attached>> {
        let store = self.chats.store_of(chat)?;
        let mut pictures: Vec<Attached> = Vec::new();
        for message in store.branch(chat)?.into_iter().map(Some).chain([None]) {
            for attached in store.attachments(chat, message)? {
                let is_new = pictures.iter().all(|other| other.file.hash != attached.file.hash);
                if is_new && attached.file.mime.starts_with("image/") {
                    pictures.push(attached);
                }
            }
        }
        Ok(pictures)
    }

    pub fn views(&self, file: &FileRef) -> Result<Vec<ShownView>> {
        Ok(Scene::of(&[self.open(file)?]).views.iter().map(|view| shown(file, view)).collect())
    }

    /// `text` is the answer's, as far as it has come. `guess` is an index into the result's `choices`.
    pub fn pointing(&self, answer: MessageId, text: &str, guess: usize) -> Result<Pointing> {
        let (files, scene) = self.last_scene(answer)?;
        let mut segments: Vec<ShownSegment> = Vec::new();
        let mut is_ambiguous = false;
        for Segment { source, boxes, rest } in boxes::segments(text) {
            is_ambiguous |= boxes.iter().any(|listed| scene.is_ambiguous(listed));
            let marks = scene.marks(&boxes, guess);
            match segments.last_mut() {
                Some(prose) if prose.marks.is_empty() && marks.is_empty() => prose.source += source,
                _ => segments.push(ShownSegment { source: source.into(), marks, rest }),
            }
        }
        let views = scene.views.iter().map(|view| shown(&files[view.file], view)).collect();
        Ok(Pointing { segments, views, choices: if is_ambiguous { scene.names() } else { Vec::new() } })
    }

    /// A PNG, and a name for it.
    pub fn marked(&self, view: &ViewRef, marks: &[Mark]) -> Result<(String, Vec<u8>)> {
        let view = self.view(view)?;
        Ok((name_of(&view, Some("marked")), view.marked(marks)?))
    }

    /// A part of a view, or without an area all of it, as a PNG with a name.
    pub fn cut(&self, view: &ViewRef, area: Option<Area>) -> Result<(String, Vec<u8>)> {
        let view = self.view(view)?;
        let png = view.picture.cut(area.unwrap_or([0.0, 0.0, 1.0, 1.0]), &Cancel::new())?;
        Ok((name_of(&view, area.map(|_| "part")), png.ok_or_else(no_such_picture)?))
    }

    /// The PNG behind the address of a [`ShownView`]. `None` is an address of another form.
    pub fn read(&self, address: &str) -> Option<Result<Vec<u8>>> {
        let (hash, place) = address.split_once(".view-")?;
        let [detail, number, size] = place.split('-').collect::<Vec<_>>()[..] else { return None };
        let (_, pixels) = SIZES.into_iter().find(|&(name, _)| name == size)?;
        let file =
            FileRef { name: self.attachments.name_for(hash), hash: hash.into(), detail: detail.parse().ok() };
        let view = self.view(&ViewRef { file, number: number.parse().ok()? });
        Some(view.and_then(|view| {
            view.picture.preview(view.side_for(pixels), &Cancel::new())?.ok_or_else(no_such_picture)
        }))
    }

    /// That of the latest message up to this one which has pictures. A file that is lost has none.
    fn last_scene(&self, message: MessageId) -> Result<(Vec<FileRef>, Scene)> {
        let store = self.chats.store_of(message)?;
        let (chat, path) = (store.message(message)?.chat, store.path_to(Some(message))?);
        drop(store);
        for message in path.into_iter().rev() {
            let attachments = self.chats.store_of(chat)?.attachments(chat, Some(message))?;
            let files = attachments.iter().filter(|attached| attached.is_read_whole()).map(FileRef::of);
            let (opened, files): (Vec<_>, Vec<_>) =
                files.filter_map(|file| Some((self.open(&file).ok()?, file))).unzip();
            let scene = Scene::of(&opened);
            if !scene.views.is_empty() {
                return Ok((files, scene));
            }
        }
        Ok((Vec::new(), Scene::of(&[])))
    }

    fn view(&self, ViewRef { file, number }: &ViewRef) -> Result<View> {
        Scene::of(&[self.open(file)?]).views.into_iter().nth(*number).ok_or_else(no_such_picture)
    }

    fn open(&self, file: &FileRef) -> Result<Attachment> {
        let opened = self.attachments.open(&file.name, &file.hash, &Cancel::new())?;
        Ok(Detail::of_chip(file.detail).apply(opened))
    }
}

fn shown(file: &FileRef, view: &View) -> ShownView {
    let (width, height) = view.size();
    let detail = file.detail.map(|tokens| tokens.to_string()).unwrap_or_default();
    let address = format!("{}.view-{detail}-{}", file.hash, view.number);
    let of = ViewRef { file: file.clone(), number: view.number };
    ShownView { of, label: view.label.clone(), width, height, address }
}

/// Such as "Report (page 2, part).png".
fn name_of(view: &View, remark: Option<&str>) -> String {
    let name = view.picture.name();
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let remarks: Vec<_> = view.label.as_deref().into_iter().chain(remark).collect();
    if remarks.is_empty() {
        format!("{stem}.png")
    } else {
        format!("{stem} ({}).png", remarks.join(", ").to_lowercase())
    }
}

fn no_such_picture() -> Error {
    Error::new(ErrorCode::NotFound, "There is no such picture.")
}
