//! What a decoder gives: bulky chunks as it goes, and plain data at its end.

use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Pixels;
use crate::error::Cause;

/// The left, top, right and bottom of a rectangle, as shares of its page's width and height.
pub type Area = [f32; 4];

/// About four seconds.
const CHUNK_SAMPLES: usize = 1 << 16;

/// An error stops the decoder.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Chunk) -> Result<(), Cause>;

pub(crate) enum Chunk<'a> {
    Picture(Pixels),
    /// A video's next.
    Frame(Pixels),
    /// A sound's next, as [`Sound`](crate::Sound) has them.
    Samples(&'a [f32]),
    /// The bytes of the next [`DecodedBlock::File`].
    File(&'a [u8]),
    /// A sentence that tells the user what was left out.
    Note(String),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    pub mime: String,
    pub digest: [u8; 32],
    pub len: u64,
    pub decoded: Decoded,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Decoded {
    /// Its true size. The pixels of a huge one are scaled down.
    Picture {
        width: u32,
        height: u32,
    },
    Sound,
    Video {
        frame_times: Vec<Duration>,
        duration: Duration,
        has_sound: bool,
        is_animation: bool,
    },
    Document {
        sections: Vec<DecodedSection>,
        markup: Option<String>,
    },
    /// In the order of drawing.
    Words(Vec<PlacedWord>),
}

impl Decoded {
    pub fn text(text: String) -> Self {
        Self::document(vec![DecodedSection {
            label: None,
            blocks: vec![DecodedBlock::Text(text)],
            page: None,
        }])
    }

    pub fn document(sections: Vec<DecodedSection>) -> Self {
        Self::Document { sections, markup: None }
    }
}

/// Becomes a [`Section`](crate::Section).
#[derive(Serialize, Deserialize)]
pub(crate) struct DecodedSection {
    pub label: Option<String>,
    pub blocks: Vec<DecodedBlock>,
    pub page: Option<DecodedPage>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum DecodedBlock {
    Text(String),
    /// The section's page, as a picture.
    Page,
    /// It is opened as any attachment is. If that fails, a note says why.
    File {
        name: String,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct DecodedPage {
    pub width: u32,
    pub height: u32,
    /// Of all the pictures on it.
    pub embedded_pixels: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PlacedWord {
    pub text: String,
    pub area: Area,
}

/// Sends samples on in chunks.
pub(super) struct SampleWriter<'a> {
    sink: Sink<'a>,
    chunk: Vec<f32>,
    kept: Range<usize>,
    given: usize,
}

impl<'a> SampleWriter<'a> {
    /// Samples outside `kept` are dropped.
    pub fn keeping(kept: Range<usize>, sink: Sink<'a>) -> Self {
        Self { sink, chunk: Vec::new(), kept, given: 0 }
    }

    pub fn write(&mut self, samples: &[f32]) -> Result<(), Cause> {
        let within = |place: usize| place.saturating_sub(self.given).min(samples.len());
        self.chunk.extend_from_slice(&samples[within(self.kept.start)..within(self.kept.end)]);
        self.given += samples.len();
        if self.chunk.len() >= CHUNK_SAMPLES {
            self.flush()?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), Cause> {
        for samples in self.chunk.chunks(CHUNK_SAMPLES) {
            (self.sink)(Chunk::Samples(samples))?;
        }
        self.chunk.clear();
        Ok(())
    }
}
