//! Gathers what a decoder gives, and makes an attachment's content of it.

use std::sync::Arc;

use crate::cache::{self, Key};
use crate::decoders::{Chunk, Decoded, DecodedBlock, DecodedPage, DecodedSection};
use crate::error::Cause;
use crate::picture::Part;
use crate::process::Lane;
use crate::sound::SoundBuilder;
use crate::source::Source;
use crate::spool::Spool;
use crate::{Attachment, Block, Content, Document, Frame, MediaErrorKind, Picture, Pixels, Section, Video};

pub(crate) struct Opened {
    pub source: Arc<Source>,
    pub content: Content,
    pub notes: Vec<String>,
}

/// Opens a file that is inside a document, from its name and bytes.
type OpenInner<'a> = &'a dyn Fn(&str, &[u8]) -> Result<Opened, Cause>;

#[derive(Default)]
pub(crate) struct Collector {
    picture: Option<Pixels>,
    /// Each with its width and height.
    frames: Vec<(u32, u32, Spool)>,
    sound: SoundBuilder,
    files: Vec<Spool>,
    notes: Vec<String>,
}

impl Collector {
    pub fn add(&mut self, chunk: Chunk) -> Result<(), Cause> {
        match chunk {
            Chunk::Picture(pixels) => self.picture = Some(pixels),
            Chunk::Frame(pixels) => {
                self.frames.push((pixels.width(), pixels.height(), Spool::copy_of(pixels.rgb())?));
            }
            Chunk::Samples(samples) => self.sound.extend(samples)?,
            Chunk::File(bytes) => self.files.push(Spool::copy_of(bytes)?),
            Chunk::Note(note) => self.notes.push(note),
        }
        Ok(())
    }

    pub fn finish(
        self,
        decoded: Decoded,
        source: Arc<Source>,
        lane: Lane,
        open_inner: OpenInner,
    ) -> Result<Opened, Cause> {
        let picture = |width, height, part| Picture { width, height, source: source.clone(), part };
        let (sound, mut notes) = (self.sound.finish(), self.notes);
        let content = match decoded {
            Decoded::Picture { width, height } => {
                // They are usually wanted next, by the model or for a preview.
                if let Some(pixels) = self.picture {
                    cache::insert(Key::Picture(source.digest), pixels.into());
                }
                Content::Image(picture(width, height, Part::Whole(lane)))
            }
            Decoded::Sound if sound.len() == 0 => return Err(Cause::NoSound),
            Decoded::Sound => Content::Audio(sound),
            Decoded::Video { frame_times, duration, has_sound, is_animation } => {
                let frames = frame_times.into_iter().zip(self.frames).map(|(time, (width, height, rgb))| {
                    Frame { time, picture: picture(width, height, Part::Frame(rgb.into())) }
                });
                // Screen recorders write a track of silence.
                let is_heard = has_sound && !sound.is_silent(0..sound.len());
                let sound = is_heard.then_some(sound);
                Content::Video(Video { frames: frames.collect(), sound, duration, is_animation })
            }
            Decoded::Document { sections, markup } => {
                let mut files = self.files.into_iter();
                let mut document = Document { sections: Vec::new(), markup };
                for (index, DecodedSection { label, blocks: decoded, page }) in
                    sections.into_iter().enumerate()
                {
                    let page = page.map(|DecodedPage { width, height, embedded_pixels }| {
                        picture(width, height, Part::Page { index, embedded_pixels })
                    });
                    let mut blocks = Vec::new();
                    for block in decoded {
                        blocks.extend(match block {
                            DecodedBlock::Text(text) => Some(Block::Text(text)),
                            DecodedBlock::Page => page.clone().map(Block::Picture),
                            DecodedBlock::File { name } => {
                                let bytes = files.next().unwrap_or_default();
                                inner_file(&name, &bytes, &mut notes, open_inner)?.map(Block::File)
                            }
                        });
                    }
                    document.sections.push(Section { label, blocks, page });
                }
                Content::Document(document)
            }
            Decoded::Words(_) => unreachable!("decoding a file gives its content"),
        };
        Ok(Opened { source, content, notes })
    }
}

/// A file that cannot be read costs a note, and not the document that holds it.
fn inner_file(
    name: &str,
    bytes: &Spool,
    notes: &mut Vec<String>,
    open: OpenInner,
) -> Result<Option<Attachment>, Cause> {
    match Attachment::new(name, open(name, &bytes.read(0..bytes.len())?)) {
        Ok(file) => {
            notes.extend(file.notes().iter().map(|note| format!("{name}: {note}")));
            Ok(Some(file))
        }
        Err(error) if error.kind() == MediaErrorKind::Cancelled => Err(Cause::Cancelled),
        Err(error) => {
            notes.push(format!("Left out: {error}."));
            Ok(None)
        }
    }
}
