//! Files on their way into a draft.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;

use bezel_engine::{Attachment, Message};

use super::event::Event;
use super::{App, detail};
use crate::chats::{ChatId, Staged, StoredFile};
use crate::data_url;
use crate::error::{Error, ErrorCode, Result};

/// A file larger than this is decoded before it is copied, so that one that is refused costs no copy.
const COPIED_UNSEEN: u64 = 128 << 20;

/// Something to attach.
#[derive(Debug)]
#[non_exhaustive]
pub enum Incoming {
    /// A file, or a folder of files.
    Path(PathBuf),
    Bytes {
        name: String,
        bytes: Vec<u8>,
    },
}

impl App {
    /// Files are being dragged over the window, or no longer are.
    pub fn drag(&self, over: bool) {
        self.emit(Event::Drag { over });
    }

    /// Adds what was dropped or pasted to the open chat's draft, in the background.
    pub fn receive(self: &Arc<Self>, incoming: Vec<Incoming>) {
        let (app, Some(chat)) = (self.clone(), *self.open.lock()) else { return };
        thread::spawn(move || app.attach(chat, incoming).unwrap_or_else(|error| app.report(error)));
    }

    pub(super) fn pick_attachments(&self, chat: ChatId) -> Result<()> {
        let paths = self.host.pick_files("Attach Files");
        if paths.is_empty() {
            Ok(())
        } else {
            self.attach(chat, paths.into_iter().map(Incoming::Path).collect())
        }
    }

    pub(super) fn attach_sample(&self, chat: ChatId) -> Result<()> {
        let bytes = include_bytes!("../../../assets/sample.png").to_vec();
        self.attach(chat, vec![Incoming::Bytes { name: "Sample.png".into(), bytes }])
    }

    /// Says whether the clipboard held anything to attach.
    pub(super) fn paste(&self, chat: ChatId) -> Result<bool> {
        let incoming = self.host.clipboard();
        if incoming.is_empty() { Ok(false) } else { self.attach(chat, incoming).map(|()| true) }
    }

    pub(super) fn detach(&self, attachment: i64) -> Result<()> {
        self.store()?.detach(attachment)?;
        self.read_draft_ahead();
        Ok(())
    }

    pub(super) fn attach(&self, chat: ChatId, incoming: Vec<Incoming>) -> Result<()> {
        static TICKETS: AtomicU32 = AtomicU32::new(0);
        let incoming: Vec<_> = incoming.into_iter().flat_map(Incoming::unfolded).collect();
        let count = self.draft(chat)?.attachments.len() + incoming.len();
        if incoming.is_empty() {
            return Err(refusal("That is not a file. Save it first, or copy it and paste it here."));
        } else if count > Message::MOST_FILES {
            return Err(refusal(format!(
                "That makes {count} files, and a message takes at most {}.",
                Message::MOST_FILES
            )));
        }
        // Copying comes before decoding, since their source may soon be gone.
        let copy = |one: &Incoming| {
            let (ticket, name) = (TICKETS.fetch_add(1, Ordering::Relaxed), one.name());
            self.emit(Event::Attaching { chat, ticket, name: name.clone() });
            let staged = match one {
                Incoming::Path(path) => self.copy_in(path),
                Incoming::Bytes { name, bytes } => {
                    self.shelf.stage(&bytes[..]).map_err(Error::file("copy", name.as_ref()))
                }
            };
            (ticket, name, staged)
        };
        for (ticket, name, staged) in incoming.iter().map(copy).collect::<Vec<_>>() {
            let refusal = staged.and_then(|staged| self.add_to_draft(chat, &name, staged)).err();
            self.emit(Event::Attached { chat, ticket, refusal });
        }
        self.read_draft_ahead();
        Ok(())
    }

    fn copy_in(&self, path: &Path) -> Result<Staged> {
        if !path.is_absolute() {
            return Err(refusal(
                "That is a link, and Bezel loads nothing from the web. Copy the picture and paste it here, or save it first.",
            ));
        }
        let metadata = path.metadata().map_err(Error::file("read", path))?;
        if !metadata.is_file() {
            let what =
                if metadata.is_dir() { "is a folder with no files in it" } else { "is not an ordinary file" };
            return Err(refusal(format!("{} {what}.", path.display())));
        }
        let seen = (metadata.len() > COPIED_UNSEEN).then(|| Attachment::open(path)).transpose()?;
        let staged =
            File::open(path).and_then(|file| self.shelf.stage(file)).map_err(Error::file("copy", path))?;
        seen.into_iter().for_each(|attachment| self.decoded.add(&staged.hash, attachment));
        Ok(staged)
    }

    fn add_to_draft(&self, chat: ChatId, name: &str, staged: Staged) -> Result<()> {
        let attachment = self.decoded.get(name, &staged.hash, staged.path())?;
        if let Ok(model) = self.ready() {
            model.engine.accepts(&attachment)?;
        }
        let (file, detail) = (describe(&attachment, &staged.hash), detail::default_for(&attachment));
        self.store()?.attach(chat, name, detail, file, staged).map(drop)
    }
}

fn describe(attachment: &Attachment, hash: &str) -> StoredFile {
    let (width, height) = attachment.dimensions().unzip();
    StoredFile {
        hash: hash.into(),
        mime: attachment.mime().into(),
        width,
        height,
        seconds: attachment.duration().map(|duration| duration.as_secs_f64()),
        pieces: Some(attachment.pieces().len() as u32).filter(|&pieces| pieces > 0),
        pages: attachment.pages().map(|pages| pages as u32),
    }
}

impl Incoming {
    fn name(&self) -> String {
        match self {
            Self::Path(path) => path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            Self::Bytes { name, .. } => name.clone(),
        }
    }

    /// A folder stands for the visible files directly in it, and a `data:` URL for its bytes.
    fn unfolded(self) -> Vec<Self> {
        let Self::Path(folder) = &self else { return vec![self] };
        if let Some(bytes) = folder.to_str().and_then(data_url::bytes) {
            return vec![Self::Bytes { name: "Dropped picture".into(), bytes }];
        }
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let mut files: Vec<_> = visible.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
        files.sort();
        if files.is_empty() { vec![self] } else { files.into_iter().map(Self::Path).collect() }
    }
}

fn refusal(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::Attachment, message)
}
