//! Sound: decoded a packet at a time to mono at 16 kHz.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::error::Cause;
use super::resample::Resampler;
use super::sound_track::{SoundTrack, check_rate};
use super::{container, pauses, wav};

pub(super) const MAX_HOURS: u64 = 3;

/// Mono samples between -1 and 1, at [`Sound::RATE`]. Cloning shares them.
#[derive(Clone)]
pub(crate) struct Sound {
    samples: Arc<Vec<f32>>,
}

impl Sound {
    /// Samples a second.
    pub const RATE: u32 = 16_000;

    pub(super) fn decode(bytes: &[u8]) -> Result<Self, Cause> {
        let bytes = wav::with_true_lengths(bytes);
        // Walking the packets is cheap, and settles the length before any memory is taken for it.
        let seconds = SoundTrack::open(&bytes)?.measure()?;
        let mut samples = decode_track(SoundTrack::open(&bytes)?, seconds)?;
        if let Some((skipped, played)) = container::mp4_edit(&bytes) {
            let count = |seconds: f64| (seconds * f64::from(Self::RATE)).round() as usize;
            samples.drain(..count(skipped).min(samples.len()));
            samples.truncate(played.map_or(usize::MAX, count));
        }
        if samples.is_empty() { Err(Cause::NoSound) } else { Ok(samples.into()) }
    }

    pub fn samples(&self) -> &[f32] {
        &self.samples
    }

    /// Splits the recording at pauses into consecutive pieces of at most `max_samples`.
    pub fn pieces(&self, max_samples: usize) -> Vec<Range<usize>> {
        pauses::split(&self.samples, max_samples)
    }

    pub(super) fn time_of(sample: usize) -> Duration {
        Duration::from_secs(sample as u64) / Self::RATE
    }
}

impl From<Vec<f32>> for Sound {
    fn from(samples: Vec<f32>) -> Self {
        Self { samples: samples.into() }
    }
}

fn decode_track(mut track: SoundTrack, seconds: f64) -> Result<Vec<f32>, Cause> {
    let mut decoder = track.decoder()?;
    // Only the codec knows the true rate, so the resampler waits for the first packet.
    let mut output: Option<(Resampler, f64)> = None;
    let mut interleaved = Vec::<f32>::new();
    let (mut heard, mut lost, mut first_fault) = (0.0, 0.0, None);
    while let Some(packet) = track.next()? {
        let decoded = match decoder.decode(&packet) {
            Ok(decoded) => decoded,
            // Players pass over a bad packet, as at the start of an MP3 cut from a stream.
            Err(fault) => {
                if let Some((resampler, rate)) = &mut output {
                    resampler.extend((0..(track.seconds_of(&packet) * *rate).round() as usize).map(|_| 0.0));
                }
                lost += track.seconds_of(&packet);
                first_fault.get_or_insert(fault);
                continue;
            }
        };
        let (resampler, rate) = match &mut output {
            Some(output) => output,
            None => {
                let rate = check_rate(decoded.spec().rate())?;
                output.insert((Resampler::new(rate, ((seconds + 1.0) * f64::from(rate)) as u64), rate.into()))
            }
        };
        heard += decoded.frames() as f64 / *rate;
        if heard > 2.0 * seconds + 60.0 {
            return Err(Cause::damaged("it is far longer than its packets say"));
        }
        decoded.copy_to_vec_interleaved(&mut interleaved);
        if !interleaved.iter().all(|sample| sample.is_finite()) {
            return Err(Cause::damaged("some of its samples are not numbers"));
        }
        let channels = decoded.num_planes();
        resampler.extend(
            interleaved.chunks_exact(channels).map(|frame| frame.iter().sum::<f32>() / channels as f32),
        );
    }
    match (first_fault, output) {
        (Some(fault), None) => Err(fault.into()),
        (Some(fault), _) if lost > seconds / 10.0 => Err(fault.into()),
        (_, output) => Ok(output.map(|(resampler, _)| resampler.finish()).unwrap_or_default()),
    }
}
