//! What the page's `attachment:` addresses give.

use std::fs;

use bezel_engine::Cancel;

use super::Attachments;
use crate::error::{Error, ErrorCode, Result};
use crate::files;

/// The longest side, in pixels, of each picture that the page can ask for.
const PREVIEWS: [(&str, u32); 2] = [("small", 512), ("large", 2560)];

/// The page holds several copies of a recording that it plays.
pub(crate) const MOST_PLAYED_BYTES: u64 = 300_000_000;

impl Attachments {
    /// The bytes behind `<hash>.small`, `<hash>.large` (both PNG) or `<hash>.original`.
    pub fn read(&self, address: &str) -> Result<Vec<u8>> {
        let (hash, form) = address.split_once('.').unwrap_or_default();
        match PREVIEWS.iter().find(|(name, _)| *name == form) {
            Some(&(name, side)) => self.preview(hash, name, side),
            None => self.original(hash),
        }
    }

    fn original(&self, hash: &str) -> Result<Vec<u8>> {
        let (path, held) = (self.files.original(hash)?, self.temporary_files.bytes(hash));
        let len = held.as_ref().map(|bytes| bytes.len() as u64).or_else(|| Some(path.metadata().ok()?.len()));
        if len.is_some_and(|len| len > MOST_PLAYED_BYTES) {
            return Err(Error::new(ErrorCode::Invalid, "That file is too large to play."));
        }
        match held {
            Some(bytes) => Ok(bytes.to_vec()),
            None => fs::read(&path).map_err(Error::file("read", &path)),
        }
    }

    /// Made from what the model is given, so it is upright and the webview decodes nothing but our own PNG.
    fn preview(&self, hash: &str, name: &str, side: u32) -> Result<Vec<u8>> {
        let path = self.files.previews(hash)?.join(format!("{name}.png"));
        if let Ok(png) = fs::read(&path) {
            return Ok(png);
        }
        let never = Cancel::new();
        let attachment = self.open(&self.name_for(hash), hash, &never)?;
        let png = attachment.preview(side, &never)?;
        let png = png.ok_or_else(|| Error::new(ErrorCode::Attachment, "That is not a picture."))?;
        // On a full disk it is made again the next time. That of a deleted or a temporary file would stay for ever.
        if self.files.original(hash)?.exists() {
            files::replace(&path, &png).ok();
        }
        Ok(png)
    }
}
