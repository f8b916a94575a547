//! A recording, decoded a packet at a time to mono at 16 kHz.

use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::errors::Error;
use symphonia::core::packet::Packet;

use super::container;
use super::downmix::Downmix;
use super::input::Input;
use super::output::{SampleWriter, Sink};
use super::resample::Resampler;
use super::sound_track::{SoundTrack, check_rate};
use crate::error::Cause;
use crate::{Sound, allowance};

pub(super) fn decode(input: Input, sink: Sink) -> Result<(), Cause> {
    // Walking the packets is cheap, and refuses one that is too long or cut off before any is decoded.
    let seconds = SoundTrack::open(input)?.measure()?;
    allowance::grant_sound(seconds);
    let count = |seconds: f64| (seconds * f64::from(Sound::RATE)).round() as usize;
    let (skipped, played) = container::mp4_edit(input.bytes).unwrap_or_default();
    let end = played.map_or(usize::MAX, |played| count(skipped).saturating_add(count(played)));
    let mut writer = SampleWriter::keeping(count(skipped)..end, sink);
    decode_track(SoundTrack::open(input)?, seconds, &mut writer)?;
    writer.flush()
}

fn decode_track(mut track: SoundTrack, seconds: f64, writer: &mut SampleWriter) -> Result<(), Cause> {
    let mut decoder = track.decoder()?;
    // Only the codec knows the true rate, so the resampler waits for the first packet.
    let mut resampler: Option<Resampler> = None;
    let (mut downmix, mut mono) = (Downmix::default(), Vec::new());
    let (mut heard, mut lost, mut first_fault) = (0.0, 0.0, None);
    while let Some(packet) = track.next()? {
        let mut decoded = decode_packet(&mut *decoder, &packet, &mut downmix, &mut mono);
        // Files that were joined may differ in channels or rate, which a decoder learns only once.
        if decoded.is_err() && resampler.is_some() {
            let mut fresh = track.decoder()?;
            if let Ok(rate) = decode_packet(&mut *fresh, &packet, &mut downmix, &mut mono) {
                (decoder, decoded) = (fresh, Ok(rate));
            }
        }
        match decoded {
            Ok(rate) => {
                if let Some(old) = resampler.take_if(|old| old.source_rate() != rate) {
                    old.finish(writer)?;
                }
                heard += mono.len() as f64 / f64::from(check_rate(rate)?);
                if heard > 2.0 * seconds + 60.0 {
                    return Err(Cause::damaged("it is far longer than its packets say"));
                } else if !mono.iter().all(|sample| sample.is_finite()) {
                    return Err(Cause::damaged("some of its samples are not numbers"));
                }
                resampler.get_or_insert_with(|| Resampler::new(rate)).convert(mono.drain(..), writer)?;
            }
            // Players pass over a bad packet, as at the start of an MP3 cut from a stream.
            Err(fault) => {
                first_fault.get_or_insert(fault);
                lost += track.seconds_of(&packet);
                if lost > seconds / 10.0 {
                    break;
                } else if let Some(resampler) = &mut resampler {
                    let frames = track.seconds_of(&packet) * f64::from(resampler.source_rate());
                    resampler.convert(std::iter::repeat_n(0.0, frames.round() as usize), writer)?;
                }
            }
        }
    }
    match first_fault {
        Some(fault) if resampler.is_none() || lost > seconds / 10.0 => Err(fault.into()),
        _ => resampler.map_or(Ok(()), |resampler| resampler.finish(writer)),
    }
}

/// Leaves the mix of the channels in `mono`, and gives the rate.
fn decode_packet(
    decoder: &mut dyn AudioDecoder,
    packet: &Packet,
    downmix: &mut Downmix,
    mono: &mut Vec<f32>,
) -> Result<u32, Error> {
    let decoded = decoder.decode(packet)?;
    decoded.copy_to_vec_interleaved(mono);
    downmix.mix(mono, decoded.num_planes());
    Ok(decoded.spec().rate())
}
