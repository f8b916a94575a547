//! The stretches of a recording that are transcribed one at a time.

use std::ops::Range;
use std::time::Duration;

use bezel_media::{Content, Sound};

use super::INSTRUCTION;
use crate::error::{Error, Result};
use crate::{Attachment, Message};

/// Over twice the quickest speech, so only a model that repeats itself is cut short.
const MAX_TOKENS_PER_SECOND: usize = 15;

/// A piece of a small context is shorter: a second takes 25 tokens to hear, and some to write down.
const CONTEXT_TOKENS_PER_SECOND: usize = 60;

/// Up to 30 seconds of a recording that are not silent, and how to ask for their words.
#[derive(Debug, Clone)]
pub struct SpeechPiece {
    recording: Attachment,
    samples: Range<usize>,
}

impl SpeechPiece {
    /// `None` for silence: models make up words for it.
    pub(super) fn new(recording: &Attachment, samples: Range<usize>) -> Option<Self> {
        let is_silent = recording.sound()?.is_silent(samples.clone());
        (!is_silent).then(|| Self { recording: recording.clone(), samples })
    }

    pub(crate) fn all_of(recording: &Attachment, context: usize) -> Vec<Self> {
        let ranges = recording.sound().map(|sound| cut(sound, context)).unwrap_or_default();
        ranges.into_iter().filter_map(|samples| Self::new(recording, samples)).collect()
    }

    /// Where it is in the recording.
    pub fn time(&self) -> Range<Duration> {
        Sound::time_of(self.samples.start)..Sound::time_of(self.samples.end)
    }

    /// Asks for its words alone. It holds the samples, which are read only now.
    pub fn message(&self) -> Result<Message> {
        Ok(Message::user(INSTRUCTION, [self.recording.excerpt(self.samples.clone())?]))
    }

    /// Enough for any speech of its length.
    pub fn max_tokens(&self) -> usize {
        self.samples.len().div_ceil(Sound::RATE as usize) * MAX_TOKENS_PER_SECOND
    }
}

pub(super) fn cut(sound: &Sound, context: usize) -> Vec<Range<usize>> {
    let seconds = (context / CONTEXT_TOKENS_PER_SECOND).max(1);
    sound.pieces(Sound::PIECE_SAMPLES.min(seconds * Sound::RATE as usize))
}

/// A sound itself, or a video's sound.
pub(crate) fn sound_of(file: &Attachment) -> Result<Attachment> {
    let sound = match file.content() {
        Content::Audio(_) => Some(file.clone()),
        Content::Video(video) => video.sound.clone().map(|sound| file.part(0, Content::Audio(sound))),
        _ => None,
    };
    sound.ok_or_else(|| Error::Unsupported(format!("{}: it has no sound", file.name())))
}
