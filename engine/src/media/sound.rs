//! Sound: decoded a packet at a time to mono at 16 kHz.

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::{MediaSourceStream, ReadOnlySource};
use symphonia::core::packet::Packet;

use super::error::Cause;
use super::resample::Resampler;
use super::{pauses, wav};

pub(super) const MAX_HOURS: u64 = 3;

/// Wider than anything that records sound. The resampler's memory grows with the rate.
const SOURCE_RATES: RangeInclusive<u32> = 1_000..=1_536_000;

/// Mono samples between -1 and 1, at [`Sound::RATE`].
pub(crate) struct Sound {
    samples: Vec<f32>,
}

impl Sound {
    /// Samples a second.
    pub const RATE: u32 = 16_000;

    pub(super) fn decode(bytes: &[u8]) -> Result<Self, Cause> {
        let bytes = wav::with_true_lengths(bytes);
        // Walking the packets is cheap, and settles the length before any memory is taken for it.
        let frames = Packets::open(&bytes)?.count_frames()?;

        let mut packets = Packets::open(&bytes)?;
        let mut decoder = symphonia::default::get_codecs()
            .make_audio_decoder(&packets.codec, &AudioDecoderOptions::default())
            .map_err(cause_of)?;
        let mut resampler = Resampler::new(packets.rate, frames);
        let mut interleaved = Vec::<f32>::new();
        let (mut lost_frames, mut first_fault) = (0, None);
        while let Some(packet) = packets.next()? {
            match decoder.decode(&packet) {
                Ok(decoded) => {
                    decoded.copy_to_vec_interleaved(&mut interleaved);
                    if !interleaved.iter().all(|sample| sample.is_finite()) {
                        return Err(Cause::damaged("some of its samples are not numbers"));
                    }
                    let channels = decoded.num_planes();
                    let mix = |frame: &[f32]| frame.iter().sum::<f32>() / channels as f32;
                    resampler.extend(interleaved.chunks_exact(channels).map(mix));
                }
                // Players pass over a bad packet, as at the start of an MP3 cut from a stream.
                Err(fault) => {
                    resampler.extend((0..packet.dur.get()).map(|_| 0.0));
                    lost_frames += packet.dur.get();
                    first_fault.get_or_insert(fault);
                }
            }
        }
        match (first_fault, resampler.finish()) {
            (Some(fault), _) if lost_frames > frames / 10 => Err(cause_of(fault)),
            (_, samples) if samples.is_empty() => Err(Cause::NoSound),
            (_, samples) => Ok(Self { samples }),
        }
    }

    pub fn samples(&self) -> &[f32] {
        &self.samples
    }

    /// Splits the recording at pauses into consecutive pieces of at most `max_samples`.
    pub fn pieces(&self, max_samples: usize) -> Vec<Range<usize>> {
        pauses::split(&self.samples, max_samples)
    }

    pub(super) fn duration(&self) -> Duration {
        Duration::from_secs(self.samples.len() as u64) / Self::RATE
    }
}

/// The packets of a file's sound track.
struct Packets<'a> {
    reader: Box<dyn FormatReader + 'a>,
    track_id: u32,
    codec: AudioCodecParameters,
    rate: u32,
    declared_frames: Option<u64>,
}

impl<'a> Packets<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self, Cause> {
        // A source that cannot seek keeps the MP3 reader from guessing a length, so a declared one is exact.
        let stream = MediaSourceStream::new(Box::new(ReadOnlySource::new(bytes)), Default::default());
        let reader = symphonia::default::get_probe()
            .probe(&Hint::new(), stream, Default::default(), Default::default())
            .map_err(cause_of)?;
        let track = reader.default_track(TrackType::Audio).ok_or(Cause::NoSound)?;
        let codec =
            track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or(Cause::NoSound)?.clone();
        let rate = codec.sample_rate.unwrap_or(0);
        if !SOURCE_RATES.contains(&rate) {
            return Err(Cause::damaged(format_args!("it claims {rate} samples a second")));
        }
        Ok(Self { track_id: track.id, declared_frames: track.num_frames, codec, rate, reader })
    }

    /// Ends quietly in mid-packet: only the declared length tells a cut-off file from trailing rubbish.
    fn next(&mut self) -> Result<Option<Packet>, Cause> {
        loop {
            match self.reader.next_packet().map_err(cause_of) {
                Ok(Some(packet)) if packet.track_id != self.track_id => {}
                Err(Cause::CutOff) => return Ok(None),
                result => return result,
            }
        }
    }

    fn count_frames(mut self) -> Result<u64, Cause> {
        let limit = MAX_HOURS * 3600 * u64::from(self.rate);
        let declared = self.declared_frames.unwrap_or(0);
        let mut frames = 0;
        while frames.max(declared) <= limit {
            match self.next()? {
                Some(packet) => frames += packet.dur.get(),
                // Encoders disagree by a packet or two on what their header counts.
                None if frames + (declared / 50).min(u64::from(self.rate) / 10) < declared => {
                    return Err(Cause::CutOff);
                }
                None => return Ok(frames),
            }
        }
        Err(Cause::TooLong)
    }
}

fn cause_of(error: Error) -> Cause {
    match error {
        Error::IoError(error) => Cause::from_decoder_io(error),
        Error::Unsupported(detail) => Cause::Encoding(detail.to_owned()),
        Error::DecodeError(detail) => Cause::damaged(detail),
        other => Cause::damaged(other),
    }
}
