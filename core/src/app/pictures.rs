//! Taking a part of a picture to the draft, and a marked picture out of Bezel.

use std::path::PathBuf;

use super::session::Session;
use crate::boxes::{Area, Mark};
use crate::chats::{ChatId, title};
use crate::error::{Error, ErrorCode, Result};
use crate::files;
use crate::incoming::Incoming;
use crate::pictures::ViewRef;

impl Session {
    pub fn attach_region(&self, chat: ChatId, view: &ViewRef, area: Area) -> Result<()> {
        let (name, bytes) = self.services.pictures.cut(view, Some(area))?;
        self.attach(chat, vec![Incoming::Bytes { name, bytes }])
    }

    pub fn copy_marked(&self, view: &ViewRef, marks: &[Mark]) -> Result<()> {
        let (_, png) = self.services.pictures.marked(view, marks)?;
        let copied = self.window.host.copy_picture(&png);
        copied.map_err(|cause| Error::new(ErrorCode::File, format!("Could not copy the picture: {cause}")))
    }

    pub fn save_marked(&self, view: &ViewRef, marks: &[Mark]) -> Result<Option<PathBuf>> {
        let (name, png) = self.services.pictures.marked(view, marks)?;
        let name = title::file_name(name.trim_end_matches(".png"), "png");
        let Some(path) = self.window.host.pick_destination("Save Picture", &name) else { return Ok(None) };
        files::replace(&path, &png)?;
        Ok(Some(path))
    }
}
