//! Sound as the models hear it. All but a short one is kept in a temporary file.

use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tempfile::SpooledTempFile;

use super::error::Cause;
use super::pauses::Loudness;

pub(super) const MAX_HOURS: u64 = 3;

/// About two minutes.
const MOST_BYTES_IN_MEMORY: usize = 8 << 20;

/// Mono samples, with full scale at 1, at [`Sound::RATE`]. Cloning shares them.
#[derive(Clone)]
pub(crate) struct Sound {
    samples: Arc<Mutex<SpooledTempFile>>,
    loudness: Arc<Loudness>,
}

impl Sound {
    /// Samples a second.
    pub const RATE: u32 = 16_000;

    /// The most that Gemma 4 takes in one piece.
    pub const PIECE_SAMPLES: usize = 30 * Self::RATE as usize;

    pub fn len(&self) -> usize {
        self.loudness.samples()
    }

    pub fn read(&self, range: Range<usize>) -> io::Result<Vec<f32>> {
        let (mut file, mut bytes) = (self.samples.lock(), vec![0; size_of::<f32>() * range.len()]);
        file.seek(SeekFrom::Start((size_of::<f32>() * range.start) as u64))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes.as_chunks().0.iter().map(|&sample| f32::from_ne_bytes(sample)).collect())
    }

    /// Splits the recording at pauses into consecutive pieces of at most `max_samples`.
    pub fn pieces(&self, max_samples: usize) -> Vec<Range<usize>> {
        self.loudness.split(max_samples)
    }

    pub fn is_silent(&self, range: Range<usize>) -> bool {
        self.loudness.is_silent(range)
    }

    /// A copy of a part.
    pub(super) fn cut(&self, range: Range<usize>) -> Result<Self, Cause> {
        let mut writer = SoundWriter::keeping(0..usize::MAX);
        writer.write(&self.read(range)?)?;
        writer.finish()
    }

    pub fn time_of(sample: usize) -> Duration {
        Duration::from_secs(sample as u64) / Self::RATE
    }
}

/// Takes a sound's samples as they are decoded.
pub(super) struct SoundWriter {
    samples: BufWriter<SpooledTempFile>,
    loudness: Loudness,
    kept: Range<usize>,
    given: usize,
}

impl SoundWriter {
    /// Samples outside `kept` are dropped.
    pub fn keeping(kept: Range<usize>) -> Self {
        let samples = BufWriter::with_capacity(1 << 16, SpooledTempFile::new(MOST_BYTES_IN_MEMORY));
        Self { samples, loudness: Loudness::default(), kept, given: 0 }
    }

    pub fn write(&mut self, samples: &[f32]) -> Result<(), Cause> {
        let within = |place: usize| place.saturating_sub(self.given).min(samples.len());
        let kept = &samples[within(self.kept.start)..within(self.kept.end)];
        self.given += samples.len();
        self.loudness.extend(kept);
        kept.iter()
            .try_for_each(|sample| self.samples.write_all(&sample.to_ne_bytes()))
            .map_err(Cause::NoRoom)
    }

    pub fn finish(self) -> Result<Sound, Cause> {
        let samples = self.samples.into_inner().map_err(|error| Cause::NoRoom(error.into_error()))?;
        Ok(Sound { samples: Arc::new(samples.into()), loudness: self.loudness.into() })
    }
}
