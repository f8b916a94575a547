//! A WAV file that grows as the microphone is heard, and is whole after each save.

use std::io::{self, BufWriter};
use std::time::{Duration, Instant};

use hound::{SampleFormat, WavSpec, WavWriter};

use crate::chats::GrowingFile;

/// The most that a power cut can lose.
const SYNC_EVERY: Duration = Duration::from_secs(1);

pub(super) struct Take {
    file: GrowingFile,
    /// Made with the first samples, which tell the rate.
    writer: Option<WavWriter<BufWriter<GrowingFile>>>,
    synced_at: Instant,
}

impl Take {
    pub fn new(file: GrowingFile) -> Self {
        Self { file, writer: None, synced_at: Instant::now() }
    }

    pub fn push(&mut self, samples: &[f32], rate: u32) -> io::Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => {
                let writer = WavWriter::new(BufWriter::new(self.file.clone()), format(rate));
                self.writer.insert(writer.map_err(io_error)?)
            }
        };
        for sample in samples {
            writer.write_sample((sample * f32::from(i16::MAX)) as i16).map_err(io_error)?;
        }
        Ok(())
    }

    pub fn seconds(&self) -> f32 {
        self.writer.as_ref().map_or(0.0, |writer| writer.len() as f32 / writer.spec().sample_rate as f32)
    }

    pub fn save(&mut self) -> io::Result<()> {
        if let Some(writer) = &mut self.writer {
            writer.flush().map_err(io_error)?;
        }
        if self.synced_at.elapsed() >= SYNC_EVERY {
            self.synced_at = Instant::now();
            self.file.sync()?;
        }
        Ok(())
    }
}

fn format(sample_rate: u32) -> WavSpec {
    WavSpec { channels: 1, sample_rate, bits_per_sample: 16, sample_format: SampleFormat::Int }
}

fn io_error(error: hound::Error) -> io::Error {
    match error {
        hound::Error::IoError(error) => error,
        other => io::Error::other(other),
    }
}

#[cfg(test)]
pub(crate) fn wav(samples: &[i16], sample_rate: u32) -> hound::Result<Vec<u8>> {
    let mut bytes = io::Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut bytes, format(sample_rate))?;
    for &sample in samples {
        writer.write_sample(sample)?;
    }
    writer.finalize()?;
    Ok(bytes.into_inner())
}
