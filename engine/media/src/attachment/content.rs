//! What an attachment holds.

use std::time::Duration;

use crate::{Document, Picture, Sound};

pub enum Content {
    Image(Picture),
    Audio(Sound),
    Video(Video),
    Document(Document),
}

pub struct Video {
    /// At least one.
    pub frames: Vec<Frame>,
    pub sound: Option<Sound>,
    pub duration: Duration,
    /// It is a picture that moves, such as a GIF, whose first frame can stand for it.
    pub is_animation: bool,
}

pub struct Frame {
    pub time: Duration,
    pub picture: Picture,
}

impl Content {
    /// The picture, the first frame or the first page.
    pub(crate) fn cover(&self) -> Option<&Picture> {
        match self {
            Self::Image(picture) => Some(picture),
            Self::Video(video) => video.frames.first().map(|frame| &frame.picture),
            Self::Document(document) => document.sections.first()?.page.as_ref(),
            Self::Audio(_) => None,
        }
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        match self {
            Self::Image(picture) => picture.memory_bytes(),
            Self::Audio(sound) => sound.memory_bytes(),
            Self::Video(video) => {
                let frames: usize = video.frames.iter().map(|frame| frame.picture.memory_bytes()).sum();
                frames + video.sound.as_ref().map_or(0, Sound::memory_bytes)
            }
            Self::Document(document) => document.memory_bytes(),
        }
    }
}

/// A time in a video or a recording, as minutes and seconds.
pub fn clock(time: Duration) -> String {
    format!("{:02}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}
