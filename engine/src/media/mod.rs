//! Attachments: a file's bytes become an upright RGB picture or mono 16 kHz sound, or a clear refusal.

mod error;
mod file_type;
mod pauses;
mod picture;
mod resample;
mod sound;
#[cfg(test)]
mod tests;
mod wav;

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::panic::catch_unwind;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};

use error::Cause;
pub use error::MediaError;
use file_type::{Decoder, FileType};
pub(crate) use picture::{Filter, Picture};
pub(crate) use sound::Sound;

/// No picture or WAV file within the other limits is larger.
const MAX_FILE_BYTES: u64 = 4 << 30;

/// A decoded picture or sound. Cloning is cheap.
#[derive(Clone)]
pub struct Attachment {
    decoded: Arc<Decoded>,
    image_tokens: Option<usize>,
}

struct Decoded {
    name: String,
    mime: &'static str,
    digest: [u8; 32],
    content: Content,
}

/// What an attachment holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AttachmentKind {
    Image,
    Audio,
}

pub(crate) enum Content {
    Image(Picture),
    Audio(Sound),
}

impl Attachment {
    /// Decodes `bytes`, whose type is taken from their content. `name` only labels them.
    pub fn from_bytes(name: impl Into<String>, bytes: impl AsRef<[u8]>) -> Result<Self, MediaError> {
        let (name, bytes) = (name.into(), bytes.as_ref());
        match decode(bytes) {
            Ok((mime, content)) => {
                let decoded = Decoded { name, mime, digest: Sha256::digest(bytes).into(), content };
                Ok(Self { decoded: decoded.into(), image_tokens: None })
            }
            Err(cause) => Err(MediaError { name, cause }),
        }
    }

    /// Reads and decodes a file, which is not needed afterwards.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, MediaError> {
        let path = path.as_ref();
        let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
        match read(path) {
            Ok(bytes) => Self::from_bytes(name, bytes),
            Err(cause) => Err(MediaError { name: path.display().to_string(), cause }),
        }
    }

    /// Gives a picture a budget of its own, in place of [`Request::image_tokens`](crate::Request::image_tokens).
    pub fn with_image_tokens(self, tokens: usize) -> Self {
        Self { image_tokens: Some(tokens), ..self }
    }

    pub(crate) fn image_tokens(&self) -> Option<usize> {
        self.image_tokens
    }

    pub fn name(&self) -> &str {
        &self.decoded.name
    }

    pub fn kind(&self) -> AttachmentKind {
        match self.content() {
            Content::Image(_) => AttachmentKind::Image,
            Content::Audio(_) => AttachmentKind::Audio,
        }
    }

    /// The media type of the original bytes, such as `image/jpeg`.
    pub fn mime(&self) -> &'static str {
        self.decoded.mime
    }

    /// A picture's upright width and height in pixels.
    pub fn dimensions(&self) -> Option<(u32, u32)> {
        match self.content() {
            Content::Image(picture) => Some((picture.width(), picture.height())),
            Content::Audio(_) => None,
        }
    }

    /// A sound's length.
    pub fn duration(&self) -> Option<Duration> {
        match self.content() {
            Content::Image(_) => None,
            Content::Audio(sound) => Some(sound.duration()),
        }
    }

    /// The picture as the model sees it, as a PNG with no side longer than `max_side`.
    pub fn thumbnail(&self, max_side: u32) -> Option<Vec<u8>> {
        match self.content() {
            Content::Image(picture) => picture.thumbnail(max_side),
            Content::Audio(_) => None,
        }
    }

    /// The SHA-256 of the original bytes.
    pub(crate) fn digest(&self) -> [u8; 32] {
        self.decoded.digest
    }

    pub(crate) fn content(&self) -> &Content {
        &self.decoded.content
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attachment").field("name", &self.name()).field("mime", &self.mime()).finish()
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Cause> {
    let metadata = path.metadata()?;
    if metadata.is_dir() {
        return Err(Cause::Folder);
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(Cause::FileTooLarge);
    }
    // The first bytes turn away a film or a disk image before the rest is read.
    let mut file = File::open(path)?.take(MAX_FILE_BYTES);
    let mut bytes = Vec::new();
    file.by_ref().take(file_type::SIGNATURE_BYTES as u64).read_to_end(&mut bytes)?;
    FileType::of(&bytes)?;
    bytes.reserve_exact((metadata.len() as usize).saturating_sub(bytes.len()));
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn decode(bytes: &[u8]) -> Result<(&'static str, Content), Cause> {
    let FileType { mime, decoder } = FileType::of(bytes)?;
    // The decoders are other people's code, and a file that trips one must not take the app down.
    let content = catch_unwind(|| match decoder {
        Decoder::Picture(format) => Picture::decode(bytes, format).map(Content::Image),
        Decoder::Sound => Sound::decode(bytes).map(Content::Audio),
    });
    Ok((mime, content.unwrap_or_else(|_| Err(Cause::damaged("its decoder gave up")))?))
}
