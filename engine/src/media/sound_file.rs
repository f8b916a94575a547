//! A recording, decoded a packet at a time to mono at 16 kHz.

use super::error::Cause;
use super::input::Input;
use super::resample::Resampler;
use super::sound::SoundWriter;
use super::sound_track::{SoundTrack, check_rate};
use super::{Sound, container};

pub(super) fn decode(input: Input) -> Result<Sound, Cause> {
    // Walking the packets is cheap, and refuses one that is too long or cut off before any is decoded.
    let seconds = SoundTrack::open(input)?.measure()?;
    let count = |seconds: f64| (seconds * f64::from(Sound::RATE)).round() as usize;
    let (skipped, played) = container::mp4_edit(input.bytes).unwrap_or_default();
    let end = played.map_or(usize::MAX, |played| count(skipped).saturating_add(count(played)));
    let mut writer = SoundWriter::keeping(count(skipped)..end);
    decode_track(SoundTrack::open(input)?, seconds, &mut writer)?;
    Some(writer.finish()?).filter(|sound| sound.len() > 0).ok_or(Cause::NoSound)
}

fn decode_track(mut track: SoundTrack, seconds: f64, writer: &mut SoundWriter) -> Result<(), Cause> {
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
                lost += track.seconds_of(&packet);
                if output.is_some() && lost > seconds / 10.0 {
                    return Err(first_fault.unwrap_or(fault).into());
                }
                if let Some((resampler, rate)) = &mut output {
                    let frames = (track.seconds_of(&packet) * *rate).round() as usize;
                    resampler.convert(std::iter::repeat_n(0.0, frames), writer)?;
                }
                first_fault.get_or_insert(fault);
                continue;
            }
        };
        let (resampler, rate) = match &mut output {
            Some(output) => output,
            None => {
                let rate = check_rate(decoded.spec().rate())?;
                output.insert((Resampler::new(rate), rate.into()))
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
        let mono =
            interleaved.chunks_exact(channels).map(|frame| frame.iter().sum::<f32>() / channels as f32);
        resampler.convert(mono, writer)?;
    }
    match (first_fault, output) {
        (Some(fault), None) => Err(fault.into()),
        (Some(fault), _) if lost > seconds / 10.0 => Err(fault.into()),
        (_, output) => output.map_or(Ok(()), |(resampler, _)| resampler.finish(writer)),
    }
}
