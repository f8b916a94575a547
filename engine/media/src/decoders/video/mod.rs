//! Video: some of its frames, with their times, and its sound.

mod ffmpeg;

use std::time::Duration;

use self::ffmpeg::{Ffmpeg, Listing};
use super::sampling::{self, MAX_FRAMES};
use super::{Chunk, Decoded, Input, Sink};
use crate::error::Cause;
use crate::limits::MAX_HOURS;
use crate::{Pixels, allowance};

/// Seeking past this many seconds is quicker than decoding them.
const LONGEST_GAP: f64 = 10.0;

/// A frame is decoded from the key frame before it, and encoders rarely leave more than this between two.
const MAX_DECODED_PER_FRAME: usize = 600;

pub(super) fn decode(input: Input, container: &'static str, sink: Sink) -> Result<Decoded, Cause> {
    let ffmpeg = Ffmpeg::find(input.file.expect("a video is given as a file"), container)?;
    let Listing { times, end, frame_pixels, has_sound, is_stereo } = ffmpeg.list()?;
    let &first = times.first().ok_or_else(|| Cause::damaged("it has no frames"))?;
    if end - first > (MAX_HOURS * 3600) as f64 {
        return Err(Cause::TooLong);
    }
    let since_first = |time: f64| Duration::try_from_secs_f64(time - first).unwrap_or_default();
    let duration = since_first(end);
    allowance::grant_video(times.len().min(MAX_FRAMES * MAX_DECODED_PER_FRAME), frame_pixels);
    allowance::grant_sound(duration.as_secs_f64());

    let colours = ffmpeg.colour_space()?;
    let mut frame_times = Vec::new();
    let samples = sampling::choose(&times, end);
    let indices = sampling::indices(&samples);
    for run in indices.chunk_by(|&a, &b| times[b] - times[a] <= LONGEST_GAP) {
        input.cancel.check()?;
        // Between two frames, so that no rounding can change which comes first.
        let start = run[0].checked_sub(1).map(|before| times[before].midpoint(times[run[0]]));
        let numbers: Vec<_> = run.iter().map(|index| index - run[0]).collect();
        for (&index, mut pixels) in run.iter().zip(ffmpeg.frames(start, &numbers)?) {
            colours.convert_to_srgb(&mut pixels);
            for sample in samples.iter().filter(|sample| sample.index == index) {
                frame_times.push(since_first(sample.time));
                sink(Chunk::Frame(Pixels::new(pixels.clone())))?;
            }
        }
    }
    if frame_times.is_empty() {
        return Err(Cause::damaged("none of its frames can be decoded"));
    }
    sampling::note_left_out(indices.len().min(frame_times.len()), times.len(), sink)?;
    let has_sound = match has_sound.then(|| ffmpeg.sound(is_stereo, sink)) {
        Some(Ok(())) => true,
        None => false,
        // The frames are worth having without it.
        Some(Err(Cause::Ffmpeg(_) | Cause::Encoding(..))) => {
            sink(Chunk::Note("Its sound is left out: ffmpeg cannot decode it.".into()))?;
            false
        }
        Some(Err(cause)) => return Err(cause),
    };
    Ok(Decoded::Video { frame_times, duration, has_sound, is_animation: false })
}
