//! Stored files as the model takes them, and as the page shows them.

use std::fs;
use std::path::{Path, PathBuf};

use bezel_engine::Attachment;
use parking_lot::Mutex;

use super::App;
use crate::error::{Error, ErrorCode, Result};
use crate::files;

/// The longest side, in pixels, of each picture that the page can ask for.
const PREVIEWS: [(&str, u32); 2] = [("small", 512), ("large", 2560)];

/// The page holds several copies of a recording that it plays.
const MOST_PLAYED_BYTES: u64 = 300_000_000;

/// The attachments of the last prompt, and any added since, each with its hash.
#[derive(Default)]
pub(super) struct Decoded {
    known: Mutex<Vec<(String, Attachment)>>,
    /// A long file is asked for many times before it is ready, and is decoded only once.
    decoding: Mutex<()>,
}

impl Decoded {
    pub fn get(&self, name: &str, hash: &str, path: &Path) -> Result<Attachment> {
        let known = || self.find(hash, |known| known.name() == name);
        if let Some(attachment) = known() {
            return Ok(attachment);
        }
        let _alone = self.decoding.lock();
        let attachment = known().map_or_else(|| Attachment::open_as(name, path), Ok)?;
        self.add(hash, attachment.clone());
        Ok(attachment)
    }

    pub fn add(&self, hash: &str, attachment: Attachment) {
        if self.find(hash, |known| known.name() == attachment.name()).is_none() {
            self.known.lock().push((hash.to_owned(), attachment));
        }
    }

    pub fn keep_only(&self, is_wanted: impl Fn(&str) -> bool) {
        self.known.lock().retain(|(hash, _)| is_wanted(hash));
    }

    fn find(&self, hash: &str, suits: impl Fn(&Attachment) -> bool) -> Option<Attachment> {
        let known = self.known.lock();
        known.iter().find(|(its_hash, it)| its_hash == hash && suits(it)).map(|(_, it)| it.clone())
    }
}

impl App {
    /// The bytes behind `<hash>.small`, `<hash>.large` (both PNG) or `<hash>.original`. It may block.
    pub fn attachment(&self, address: &str) -> Result<Vec<u8>> {
        let (hash, form) = address.split_once('.').unwrap_or_default();
        let path = match PREVIEWS.iter().find(|(name, _)| *name == form) {
            Some(&preview) => self.preview(hash, preview)?,
            None => self.shelf.original(hash)?,
        };
        if path.metadata().is_ok_and(|metadata| metadata.len() > MOST_PLAYED_BYTES) {
            return Err(Error::new(ErrorCode::Invalid, "That file is too large to play."));
        }
        fs::read(&path).map_err(Error::file("read", &path))
    }

    pub(super) fn decode(&self, name: &str, hash: &str) -> Result<Attachment> {
        self.decoded.get(name, hash, &self.shelf.original(hash)?)
    }

    /// Made from what the model is given, so it is upright and the webview decodes nothing but our own PNG.
    fn preview(&self, hash: &str, (name, side): (&str, u32)) -> Result<PathBuf> {
        let path = self.shelf.previews(hash)?.join(format!("{name}.png"));
        if !path.exists() {
            let (original, known) = (self.shelf.original(hash)?, self.decoded.find(hash, |_| true));
            let attachment = known.map_or_else(|| Attachment::open_as(hash, original), Ok)?;
            let no_picture = || Error::new(ErrorCode::Attachment, "That is not a picture.");
            files::replace(&path, &attachment.thumbnail(side).ok_or_else(no_picture)?)?;
        }
        Ok(path)
    }
}
