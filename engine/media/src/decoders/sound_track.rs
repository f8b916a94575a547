//! The packets of a file's sound track.

use std::io::{Cursor, Read, Seek, SeekFrom};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_MP3};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::codecs::registry::CodecRegistry;
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};
use symphonia::core::packet::Packet;
use symphonia_adapter_libopus::OpusDecoder;

use super::input::Input;
use super::wav;
use crate::error::Cause;
use crate::limits::MAX_HOURS;

/// Wider than anything that records sound. The resampler's memory grows with the rate.
const SOURCE_RATES: RangeInclusive<u32> = 1_000..=1_536_000;

/// An MP3 header has 12 bits for it.
const MAX_PADDING: u64 = 4095;

static CODECS: LazyLock<CodecRegistry> = LazyLock::new(|| {
    let mut codecs = CodecRegistry::new();
    symphonia::default::register_enabled_codecs(&mut codecs);
    codecs.register_audio_decoder::<OpusDecoder>();
    codecs
});

pub(super) struct SoundTrack<'a> {
    reader: Box<dyn FormatReader + 'a>,
    id: u32,
    codec: AudioCodecParameters,
    /// The seconds in the unit of a packet's times.
    tick: f64,
    declared_seconds: f64,
    /// The most that a file of this size can hold, if it is not compressed.
    possible_seconds: f64,
}

impl<'a> SoundTrack<'a> {
    pub fn open(input: Input<'a>) -> Result<Self, Cause> {
        // A source that cannot seek keeps the MP3 reader from guessing a length, so a declared one is exact.
        // These containers may have their index at the end.
        let mut whole = input.stream()?;
        let source: Box<dyn MediaSource> = match input.bytes {
            [_, _, _, _, b'f', b't', b'y', b'p', ..] | [b'c', b'a', b'f', b'f', ..] => whole,
            _ => {
                let header = wav::mended_header(input).unwrap_or_default();
                whole.seek(SeekFrom::Start(header.len() as u64))?;
                Box::new(ReadOnlySource::new(Cursor::new(header).chain(whole)))
            }
        };
        let stream = MediaSourceStream::new(source, Default::default());
        let reader = symphonia::default::get_probe().probe(
            &Hint::new(),
            stream,
            Default::default(),
            Default::default(),
        )?;
        let track = reader.default_track(TrackType::Audio).ok_or(Cause::NoSound)?;
        let codec =
            track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or(Cause::NoSound)?.clone();
        let frame = match track.time_base {
            // MP4 has no field for a rate over 65,535, and leaves it to the codec.
            Some(base) if codec.sample_rate.is_none_or(|rate| rate == 0) => {
                f64::from(base.denom.get()).recip()
            }
            _ => f64::from(check_rate(codec.sample_rate.unwrap_or(0))?).recip(),
        };
        let tick =
            track.time_base.map_or(frame, |base| f64::from(base.numer.get()) / f64::from(base.denom.get()));
        let declared_seconds = match track.duration {
            Some(duration) => duration.get() as f64 * tick,
            None => track.num_frames.unwrap_or(0) as f64 * frame,
        };
        let frame_bits = codec.bits_per_coded_sample.zip(codec.channels.as_ref());
        let possible_seconds = match frame_bits.filter(|_| is_pcm(&codec)) {
            Some((bits, channels)) => {
                8.0 * input.len as f64 / (f64::from(bits) * channels.count() as f64) * frame
            }
            None => f64::INFINITY,
        };
        Ok(Self { id: track.id, codec, tick, declared_seconds, possible_seconds, reader })
    }

    pub fn decoder(&self) -> Result<Box<dyn AudioDecoder>, Cause> {
        CODECS.make_audio_decoder(&self.codec, &AudioDecoderOptions::default()).map_err(|error| match error {
            Error::Unsupported(_) if self.codec.codec == CODEC_ID_AAC => {
                Cause::sound_encoding("HE-AAC, or AAC in over two channels")
            }
            other => other.into(),
        })
    }

    /// Ends quietly in mid-packet: only the declared length tells a cut-off file from trailing rubbish.
    pub fn next(&mut self) -> Result<Option<Packet>, Cause> {
        loop {
            match self.reader.next_packet().map_err(Cause::from) {
                Ok(Some(packet)) if packet.track_id != self.id => {}
                // Past what the first header counts, in MP3 files that were joined end to end.
                Ok(Some(mut packet))
                    if self.codec.codec == CODEC_ID_MP3 && packet.trim_end.get() > MAX_PADDING =>
                {
                    packet.trim_end = Default::default();
                    return Ok(Some(packet));
                }
                Err(Cause::CutOff) => return Ok(None),
                result => return result,
            }
        }
    }

    pub fn seconds_of(&self, packet: &Packet) -> f64 {
        packet.dur.get() as f64 * self.tick
    }

    /// The length in seconds, from a walk over the packets that decodes none.
    pub fn measure(mut self) -> Result<f64, Cause> {
        let (declared, mut seconds, mut first) = (self.declared_seconds, 0.0, None);
        // Encoders disagree by a packet or two on what their header counts.
        let is_short = |seconds: f64| seconds + (declared / 50.0).min(0.1) < declared;
        while declared.max(seconds) <= (MAX_HOURS * 3600) as f64 + 0.001 {
            if is_short(self.possible_seconds) {
                return Err(Cause::CutOff);
            }
            match self.next()? {
                // Matroska may give packets a time and no length.
                Some(packet) if packet.dur.get() == 0 => {
                    let time = packet.pts.get() as f64 * self.tick;
                    seconds = f64::max(seconds, time - *first.get_or_insert(time));
                }
                Some(packet) => seconds += self.seconds_of(&packet),
                None if is_short(seconds) => return Err(Cause::CutOff),
                None => return Ok(seconds),
            }
        }
        Err(Cause::TooLong)
    }
}

fn is_pcm(codec: &AudioCodecParameters) -> bool {
    CODECS.get_audio_decoder(codec.codec).is_some_and(|known| known.codec.info.short_name.starts_with("pcm"))
}

pub(super) fn check_rate(rate: u32) -> Result<u32, Cause> {
    let claim = || Cause::damaged(format_args!("it claims {rate} samples a second"));
    SOURCE_RATES.contains(&rate).then_some(rate).ok_or_else(claim)
}

impl From<Error> for Cause {
    fn from(error: Error) -> Self {
        match error {
            Error::IoError(error) => Self::from_decoder_io(error),
            Error::Unsupported(detail) => Self::sound_encoding(detail),
            Error::ResetRequired => Self::sound_encoding("several streams joined end to end"),
            Error::DecodeError(detail) => Self::damaged(detail),
            other => Self::damaged(other),
        }
    }
}
