//! The handle by which the rest of Bezel knows a file.

mod collector;
mod content;
mod document;
mod open;
mod pictures;

use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};

use self::collector::Opened;
pub use self::content::{Content, Frame, Video, clock};
pub use self::document::{Block, Document, Section};
use self::open::Keep;
use crate::decoders::{Area, Decoded, Decoder, FileType, Task};
use crate::error::Cause;
use crate::process::Lane;
use crate::source::Source;
use crate::{Cancel, MediaError, MediaErrorKind, Sound, marks};

/// A picture, sound, video or document that is known to decode. Cloning is cheap.
///
/// It holds facts and text. Pixels are decoded again when they are needed, and samples stay on disk.
#[derive(Clone)]
pub struct Attachment {
    source: Arc<Source>,
    /// The source's, unless this is a part of it.
    digest: [u8; 32],
    content: Arc<Content>,
    notes: Arc<[String]>,
    image_tokens: Option<usize>,
}

/// What an attachment holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AttachmentKind {
    Image,
    Audio,
    Video,
    /// A PDF, an office file, a web page, an email, a notebook or plain text.
    Document,
}

impl AttachmentKind {
    /// What these bytes would become, told without decoding them. An animation and a TIFF of several pages
    /// count as pictures here, and prove to be a video and a document once they are decoded.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        Some(match FileType::of(bytes).ok()?.decoder {
            Decoder::Picture(_) | Decoder::Heif | Decoder::JpegXl | Decoder::Tiff | Decoder::Svg => {
                Self::Image
            }
            Decoder::Sound => Self::Audio,
            Decoder::Video(_) => Self::Video,
            Decoder::Pdf | Decoder::Structured(_) | Decoder::Text => Self::Document,
        })
    }
}

impl Attachment {
    /// Decodes `bytes`, whose type is taken from their content. `name` only labels them.
    pub fn from_bytes(name: impl Into<String>, bytes: impl AsRef<[u8]>) -> Result<Self, MediaError> {
        Self::from_bytes_with(name, bytes, &Cancel::new())
    }

    /// Like [`Attachment::from_bytes`], and can be stopped.
    pub fn from_bytes_with(
        name: impl Into<String>,
        bytes: impl AsRef<[u8]>,
        cancel: &Cancel,
    ) -> Result<Self, MediaError> {
        let name = name.into();
        Self::new(&name, open::bytes(&name, bytes.as_ref(), cancel))
    }

    /// Like [`Attachment::from_bytes`], for a pipe. It reads no further than a file of that type may go.
    pub fn from_reader(name: impl Into<String>, reader: impl Read) -> Result<Self, MediaError> {
        let name = name.into();
        Self::new(&name, open::stream(&name, reader, &Cancel::new()))
    }

    /// Reads and decodes a file, which is not needed afterwards.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, MediaError> {
        let path = path.as_ref();
        let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
        Self::open_as(name, path).map_err(|mut error| {
            if error.kind() == MediaErrorKind::Unreadable {
                error.name = path.display().to_string();
            }
            error
        })
    }

    /// Like [`Attachment::open`], for a copy that has lost its name.
    pub fn open_as(name: impl Into<String>, path: impl AsRef<Path>) -> Result<Self, MediaError> {
        let name = name.into();
        Self::new(&name, open::file(&name, path.as_ref(), Keep::Copy, &Cancel::new()))
    }

    /// Like [`Attachment::open_as`], for a file that stays at `path`, so that no copy is made. If it has
    /// changed or gone when its pixels are needed again, that is an error which names it.
    pub fn open_in_place(
        name: impl Into<String>,
        path: impl AsRef<Path>,
        cancel: &Cancel,
    ) -> Result<Self, MediaError> {
        let name = name.into();
        Self::new(&name, open::file(&name, path.as_ref(), Keep::InPlace, cancel))
    }

    /// Says that the same bytes are now at `path`, and stay there. Every clone follows.
    pub fn moved_to(self, path: impl AsRef<Path>) -> Self {
        self.source.move_to(path.as_ref());
        self
    }

    /// Has the model look at every page of a PDF in place of reading its text. Other kinds stay as they are.
    pub fn with_pages_as_pictures(self) -> Self {
        let Some(document) = self.document().filter(|document| document.has_pages()) else { return self };
        self.with_content(self.digest(), Content::Document(document.with_pages_as_pictures()))
    }

    /// Has the model read a web page's markup in place of its text. Other kinds stay as they are.
    pub fn with_markup(self) -> Self {
        let Some(markup) = self.document().and_then(|document| document.markup.clone()) else { return self };
        let content = Content::Document(Document::of_text(markup));
        Self { notes: Arc::default(), ..self.with_content(self.digest(), content) }
    }

    /// Whether [`Attachment::with_markup`] changes anything.
    pub fn has_markup(&self) -> bool {
        self.document().is_some_and(|document| document.markup.is_some())
    }

    /// What was left out in reading it, such as a hidden sheet, in a sentence each.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Gives a picture, each page or each frame a budget of its own, in place of the request's.
    pub fn with_image_tokens(self, tokens: usize) -> Self {
        Self { image_tokens: Some(tokens), ..self }
    }

    pub fn name(&self) -> &str {
        &self.source.name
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
        self.source.mime
    }

    /// A picture's or a video frame's upright width and height in pixels.
    pub fn dimensions(&self) -> Option<(u32, u32)> {
        let picture = self.content.cover().filter(|_| self.kind() != AttachmentKind::Document)?;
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
        self.document().filter(|document| document.has_pages()).map(|document| document.sections.len())
    }

    /// Whether the model can read any of it as text, as it cannot a PDF of scans.
    pub fn has_text(&self) -> bool {
        self.document().is_some_and(|document| document.sections.iter().any(Section::has_text))
    }

    /// The picture, first frame or first page as the model sees it, as a PNG with no side over `max_side`.
    /// A sound and plain text have none. It blocks while the picture is decoded or the page is drawn.
    pub fn preview(&self, max_side: u32, cancel: &Cancel) -> Result<Option<Vec<u8>>, MediaError> {
        self.content.cover().map(|picture| picture.preview(max_side, cancel)).transpose()
    }

    /// Like [`Attachment::preview`], with `None` for an error too.
    pub fn thumbnail(&self, max_side: u32) -> Option<Vec<u8>> {
        self.preview(max_side, &Cancel::new()).ok()?
    }

    /// About how much memory it holds, which its clones share. Cached pixels are not counted.
    pub fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.source.memory_bytes() + self.content.memory_bytes()
    }

    pub(crate) fn new(name: &str, opened: Result<Opened, Cause>) -> Result<Self, MediaError> {
        let Opened { source, content, notes } = opened.map_err(|cause| cause.of(name))?;
        Ok(Self {
            digest: source.digest,
            source,
            content: content.into(),
            notes: notes.into(),
            image_tokens: None,
        })
    }

    fn with_content(&self, digest: [u8; 32], content: Content) -> Self {
        Self { digest, content: content.into(), ..self.clone() }
    }
}

/// For `bezel-engine`, and no part of what that exports.
#[doc(hidden)]
impl Attachment {
    /// Like [`Attachment::from_bytes_with`], and all that it keeps stays in memory.
    pub fn from_bytes_off_disk(name: &str, bytes: &[u8], cancel: &Cancel) -> Result<Self, MediaError> {
        crate::off_disk::run(|| Self::from_bytes_with(name, bytes, cancel))
    }

    pub fn content(&self) -> &Content {
        &self.content
    }

    /// The SHA-256 of the original bytes. A part has one of its own.
    pub fn digest(&self) -> [u8; 32] {
        self.digest
    }

    pub fn image_tokens(&self) -> Option<usize> {
        self.image_tokens
    }

    /// The lines of a passage on the PDF's page with this index. Other kinds have none.
    pub fn areas_of(&self, passage: &str, page: usize, cancel: &Cancel) -> Result<Vec<Area>, MediaError> {
        if self.mime() != "application/pdf" {
            return Ok(Vec::new());
        }
        match self.source.decode(Task::PlaceWords(page), Lane::Drawings, cancel, &mut |_| Ok(())) {
            Ok(Decoded::Words(words)) => Ok(marks::areas_of(passage, &words)),
            other => Err(other.err().unwrap_or(Cause::Changed).of(self.name())),
        }
    }

    /// One of the pictures or sounds that this is made of, as an attachment of its own.
    pub fn part(&self, number: usize, content: Content) -> Self {
        let digest = Sha256::new_with_prefix(self.digest).chain_update(number.to_le_bytes());
        self.with_content(digest.finalize().into(), content)
    }

    pub fn document(&self) -> Option<&Document> {
        if let Content::Document(document) = self.content() { Some(document) } else { None }
    }

    pub fn sound(&self) -> Option<&Sound> {
        if let Content::Audio(sound) = self.content() { Some(sound) } else { None }
    }

    /// Some of a sound's samples, as an attachment of their own.
    pub fn excerpt(&self, range: Range<usize>) -> Result<Self, MediaError> {
        let sound = Sound::in_memory(&self.samples(range.clone())?);
        Ok(self.part(range.start, Content::Audio(sound)))
    }

    /// A sound's samples, which come from the disk.
    pub fn samples(&self, range: Range<usize>) -> Result<Vec<f32>, MediaError> {
        let sound = self.sound().ok_or_else(|| Cause::NoSound.of(self.name()))?;
        sound.read(range).map_err(|error| Cause::from(error).of(self.name()))
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attachment").field("name", &self.name()).field("mime", &self.mime()).finish()
    }
}
