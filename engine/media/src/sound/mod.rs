//! Sound as the models hear it. Its samples are kept in a temporary file.

mod pauses;

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use self::pauses::Loudness;
use crate::error::Cause;
use crate::spool::{Spool, SpoolWriter};

/// What may stay in memory when the disk takes nothing: about eight minutes.
const MAX_MEMORY_BYTES: usize = 32 << 20;

/// Mono samples, with full scale at 1, at [`Sound::RATE`]. Cloning shares them.
#[derive(Clone)]
pub struct Sound {
    samples: Arc<Spool>,
    loudness: Arc<Loudness>,
}

#[expect(clippy::len_without_is_empty, reason = "an attachment's sound is never empty")]
impl Sound {
    /// Samples a second.
    pub const RATE: u32 = 16_000;

    /// The most in one of an attachment's [pieces](crate::Attachment::pieces).
    pub const PIECE_SAMPLES: usize = 30 * Self::RATE as usize;

    pub fn len(&self) -> usize {
        self.loudness.samples()
    }

    /// Splits the recording at pauses into consecutive pieces of at most `max_samples`.
    pub fn pieces(&self, max_samples: usize) -> Vec<Range<usize>> {
        self.loudness.split(max_samples)
    }

    pub fn is_silent(&self, range: Range<usize>) -> bool {
        self.loudness.is_silent(range)
    }

    pub fn time_of(sample: usize) -> Duration {
        Duration::from_secs(sample as u64) / Self::RATE
    }

    pub(crate) fn read(&self, range: Range<usize>) -> io::Result<Vec<f32>> {
        let mut samples = vec![0.0; range.len()];
        self.samples.read_into(size_of::<f32>() * range.start, bytemuck::cast_slice_mut(&mut samples))?;
        Ok(samples)
    }

    pub(crate) fn in_memory(samples: &[f32]) -> Self {
        let mut loudness = Loudness::default();
        loudness.extend(samples);
        Self { samples: Spool::in_memory(bytemuck::cast_slice(samples)).into(), loudness: loudness.into() }
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        self.samples.memory_bytes() + self.loudness.memory_bytes()
    }
}

/// Takes a sound's samples as they are decoded.
#[derive(Default)]
pub(crate) struct SoundBuilder {
    samples: SpoolWriter,
    loudness: Loudness,
}

impl SoundBuilder {
    pub fn extend(&mut self, samples: &[f32]) -> Result<(), Cause> {
        self.loudness.extend(samples);
        self.samples.extend(bytemuck::cast_slice(samples));
        match self.samples.overflow(MAX_MEMORY_BYTES) {
            Some(error) => Err(Cause::NoRoom(error.to_string())),
            None => Ok(()),
        }
    }

    pub fn finish(self) -> Sound {
        Sound { samples: self.samples.finish().into(), loudness: self.loudness.into() }
    }
}
