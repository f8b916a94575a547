//! Gathers what a decoder gives, and makes an attachment's content of it.

use std::sync::Arc;

use crate::cache::{self, Key};
use crate::decoders::{Chunk, Decoded, DecodedPage};
use crate::error::Cause;
use crate::picture::Part;
use crate::process::Lane;
use crate::sound::SoundBuilder;
use crate::source::Source;
use crate::spool::Spool;
use crate::{Content, Document, Frame, Page, Picture, Pixels, Video};

#[derive(Default)]
pub(crate) struct Collector {
    picture: Option<Pixels>,
    /// Each with its width and height.
    frames: Vec<(u32, u32, Spool)>,
    sound: SoundBuilder,
}

impl Collector {
    pub fn add(&mut self, chunk: Chunk) -> Result<(), Cause> {
        match chunk {
            Chunk::Picture(pixels) => self.picture = Some(pixels),
            Chunk::Frame(pixels) => {
                self.frames.push((pixels.width(), pixels.height(), Spool::copy_of(pixels.rgb())?));
            }
            Chunk::Samples(samples) => self.sound.extend(samples)?,
        }
        Ok(())
    }

    pub fn into_content(self, decoded: Decoded, source: &Arc<Source>, lane: Lane) -> Result<Content, Cause> {
        let picture = |width, height, part| Picture { width, height, source: source.clone(), part };
        let sound = self.sound.finish();
        Ok(match decoded {
            Decoded::Picture { width, height } => {
                // They are usually wanted next, by the model or for a preview.
                if let Some(pixels) = self.picture {
                    cache::insert(Key::Picture(source.digest), pixels.into());
                }
                Content::Image(picture(width, height, Part::Whole(lane)))
            }
            Decoded::Sound if sound.len() == 0 => return Err(Cause::NoSound),
            Decoded::Sound => Content::Audio(sound),
            Decoded::Video { frame_times, duration, has_sound } => {
                let frames = frame_times.into_iter().zip(self.frames).map(|(time, (width, height, rgb))| {
                    Frame { time, picture: picture(width, height, Part::Frame(rgb.into())) }
                });
                // Screen recorders write a track of silence.
                let is_heard = has_sound && !sound.is_silent(0..sound.len());
                Content::Video(Video { frames: frames.collect(), sound: is_heard.then_some(sound), duration })
            }
            Decoded::Text(text) => Content::Document(Document::Text(text)),
            Decoded::Pages(pages) => {
                let page = |(index, DecodedPage { text, width, height, embedded_pixels })| Page {
                    text,
                    picture: picture(width, height, Part::Page { index, embedded_pixels }),
                };
                Content::Document(Document::Pages(pages.into_iter().enumerate().map(page).collect()))
            }
        })
    }
}
