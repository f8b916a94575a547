//! Attachments: a file's bytes become a picture, a sound, a video or a document, or a clear refusal.

mod colour;
mod container;
mod decode;
mod document;
mod error;
mod file_type;
mod heic;
mod input;
mod pauses;
mod pdf;
mod picture;
mod resample;
mod sound;
mod sound_file;
mod sound_track;
mod svg;
#[cfg(test)]
pub(crate) mod tests;
mod text;
mod tiff_palette;
mod video;
mod wav;

use std::fmt;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};

pub(crate) use document::Document;
use document::Page;
use error::Cause;
pub use error::MediaError;
use file_type::{Decoder, FileType};
use input::Input;
pub(crate) use picture::{Filter, Picture};
pub(crate) use sound::Sound;
use video::Video;

/// A time in a video or a recording, as the model reads it.
pub(crate) fn clock(time: Duration) -> String {
    format!("{:02}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}

/// A decoded picture, sound, video or document. Cloning is cheap.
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
    Video,
    /// A PDF or a text file.
    Document,
}

impl AttachmentKind {
    /// What these bytes would become, told without decoding them.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        Some(match FileType::of(bytes).ok()?.decoder {
            Decoder::Picture(_) | Decoder::Heic | Decoder::Svg => Self::Image,
            Decoder::Sound => Self::Audio,
            Decoder::Video(_) => Self::Video,
            Decoder::Pdf | Decoder::Text => Self::Document,
        })
    }
}

pub(crate) enum Content {
    Image(Picture),
    Audio(Sound),
    Video(Video),
    Document(Document),
}

impl Attachment {
    /// Decodes `bytes`, whose type is taken from their content. `name` only labels them.
    pub fn from_bytes(name: impl Into<String>, bytes: impl AsRef<[u8]>) -> Result<Self, MediaError> {
        let name = name.into();
        Self::decode(&name, Input::of(bytes.as_ref())).map_err(|cause| MediaError { name, cause })
    }

    /// Reads and decodes a file, which is not needed afterwards.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, MediaError> {
        let path = path.as_ref();
        let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
        Self::open_as(name, path).map_err(|error| match error.cause {
            Cause::Unreadable(_) | Cause::Folder => MediaError { name: path.display().to_string(), ..error },
            _ => error,
        })
    }

    /// Like [`Attachment::open`], for a copy that has lost its name.
    pub fn open_as(name: impl Into<String>, path: impl AsRef<Path>) -> Result<Self, MediaError> {
        let name = name.into();
        Input::from_file(path.as_ref(), |input| Self::decode(&name, input))
            .map_err(|cause| MediaError { name, cause })
    }

    /// Has the model look at every page of a PDF in place of reading its text. Other kinds stay as they are.
    pub fn with_pages_as_pictures(self) -> Self {
        let Content::Document(Document::Pages(pages)) = self.content() else { return self };
        let pages = pages.iter().map(|page| Page { text: None, picture: page.picture.clone() });
        self.with_content(self.digest(), Content::Document(Document::Pages(pages.collect())))
    }

    /// Gives a picture, each page or each frame a budget of its own, in place of
    /// [`Request::image_tokens`](crate::Request::image_tokens).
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
            Content::Video(_) => AttachmentKind::Video,
            Content::Document(_) => AttachmentKind::Document,
        }
    }

    /// The media type of the original bytes, such as `image/jpeg`.
    pub fn mime(&self) -> &'static str {
        self.decoded.mime
    }

    /// A picture's or a video frame's upright width and height in pixels.
    pub fn dimensions(&self) -> Option<(u32, u32)> {
        let picture = self.cover().filter(|_| self.kind() != AttachmentKind::Document)?;
        Some((picture.width(), picture.height()))
    }

    /// A sound's or a video's length.
    pub fn duration(&self) -> Option<Duration> {
        match self.content() {
            Content::Audio(sound) => Some(Sound::time_of(sound.len())),
            Content::Video(video) => Some(video.duration),
            Content::Image(_) | Content::Document(_) => None,
        }
    }

    /// The pieces of at most 30 seconds in which a sound is heard, cut at its pauses. Other kinds have none.
    pub fn pieces(&self) -> Vec<Range<Duration>> {
        let Some(sound) = self.sound() else { return Vec::new() };
        let times = |piece: Range<usize>| Sound::time_of(piece.start)..Sound::time_of(piece.end);
        sound.pieces(Sound::PIECE_SAMPLES).into_iter().map(times).collect()
    }

    /// How many pages a PDF has.
    pub fn pages(&self) -> Option<usize> {
        let Content::Document(Document::Pages(pages)) = self.content() else { return None };
        Some(pages.len())
    }

    /// Whether the model can read any of it as text, as it cannot a PDF of scans.
    pub fn has_text(&self) -> bool {
        match self.content() {
            Content::Document(Document::Pages(pages)) => {
                pages.iter().any(|page| page.text.as_ref().is_some_and(|text| !text.is_empty()))
            }
            content => matches!(content, Content::Document(_)),
        }
    }

    /// The picture, first frame or first page as the model sees it, as a PNG with no side over `max_side`.
    pub fn thumbnail(&self, max_side: u32) -> Option<Vec<u8>> {
        // A page is drawn only now, by other people's code.
        catch_unwind(AssertUnwindSafe(|| self.cover()?.thumbnail(max_side))).ok()?
    }

    /// One of the pictures or sounds that this is made of, as an attachment of its own.
    pub(crate) fn part(&self, number: usize, content: Content) -> Self {
        let digest = Sha256::new_with_prefix(self.digest()).chain_update(number.to_le_bytes());
        self.with_content(digest.finalize().into(), content)
    }

    pub(crate) fn sound(&self) -> Option<&Sound> {
        if let Content::Audio(sound) = self.content() { Some(sound) } else { None }
    }

    /// Some of a sound's samples, as an attachment of their own.
    pub(crate) fn excerpt(&self, range: Range<usize>) -> Result<Self, MediaError> {
        let sound = self.sound().ok_or(Cause::NoSound).and_then(|sound| sound.cut(range.clone()));
        let sound = sound.map_err(|cause| MediaError { name: self.name().into(), cause })?;
        Ok(self.part(range.start, Content::Audio(sound)))
    }

    /// A sound's samples, which may have to come from the disk.
    pub(crate) fn samples(&self, range: Range<usize>) -> Result<Vec<f32>, MediaError> {
        let samples = self.sound().ok_or(Cause::NoSound).and_then(|sound| Ok(sound.read(range)?));
        samples.map_err(|cause| MediaError { name: self.name().into(), cause })
    }

    /// The SHA-256 of the original bytes.
    pub(crate) fn digest(&self) -> [u8; 32] {
        self.decoded.digest
    }

    pub(crate) fn content(&self) -> &Content {
        &self.decoded.content
    }

    fn decode(name: &str, input: Input) -> Result<Self, Cause> {
        let (mime, content) = decode::decode(input)?;
        let decoded = Decoded { name: name.into(), mime, digest: input.digest()?, content };
        Ok(Self { decoded: decoded.into(), image_tokens: None })
    }

    fn with_content(&self, digest: [u8; 32], content: Content) -> Self {
        let decoded = Decoded { name: self.name().into(), mime: self.mime(), digest, content };
        Self { decoded: decoded.into(), ..*self }
    }

    fn cover(&self) -> Option<&Picture> {
        match self.content() {
            Content::Image(picture) => Some(picture),
            Content::Video(video) => video.frames.first().map(|frame| &frame.picture),
            Content::Document(Document::Pages(pages)) => pages.first().map(|page| &page.picture),
            Content::Document(Document::Text(_)) | Content::Audio(_) => None,
        }
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attachment").field("name", &self.name()).field("mime", &self.mime()).finish()
    }
}
