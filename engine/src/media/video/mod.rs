//! Video: some of its frames, with their times, and its sound.

mod ffmpeg;

use std::path::Path;
use std::time::Duration;

use self::ffmpeg::{Ffmpeg, Listing};
use super::error::Cause;
use super::sound::MAX_HOURS;
use super::{Picture, Sound};

/// As many as Gemma 4 was published with.
const MOST_FRAMES: usize = 32;

/// Seeking past this many seconds is quicker than decoding them.
const LONGEST_GAP: f64 = 10.0;

pub(crate) struct Video {
    /// At least one.
    pub frames: Vec<Frame>,
    pub sound: Option<Sound>,
    pub duration: Duration,
}

pub(crate) struct Frame {
    pub time: Duration,
    pub picture: Picture,
}

impl Video {
    pub(super) fn decode(path: &Path, container: &'static str) -> Result<Self, Cause> {
        let ffmpeg = Ffmpeg::find(path, container)?;
        let Listing { times, end, has_sound } = ffmpeg.list()?;
        let &first = times.first().ok_or_else(|| Cause::damaged("it has no frames"))?;
        if end - first > (MAX_HOURS * 3600) as f64 {
            return Err(Cause::TooLong);
        }
        let since_first = |time: f64| Duration::try_from_secs_f64(time - first).unwrap_or_default();
        let mut frames = Vec::new();
        for run in sample(times.len()).chunk_by(|&a, &b| times[b] - times[a] <= LONGEST_GAP) {
            // Between two frames, so that no rounding can change which comes first.
            let start = run[0].checked_sub(1).map(|before| times[before].midpoint(times[run[0]]));
            let pictures =
                ffmpeg.frames(start, &run.iter().map(|index| index - run[0]).collect::<Vec<_>>())?;
            let timed = |(&index, picture): (&usize, _)| Frame { time: since_first(times[index]), picture };
            frames.extend(run.iter().zip(pictures).map(timed));
        }
        if frames.is_empty() {
            return Err(Cause::damaged("none of its frames can be decoded"));
        }
        let sound = match has_sound.then(|| ffmpeg.sound()) {
            // The frames are worth having without a track that ffmpeg cannot decode.
            None | Some(Err(Cause::Ffmpeg(_))) => None,
            Some(sound) => sound?,
        };
        Ok(Self { frames, sound, duration: since_first(end) })
    }
}

/// Evenly spaced, as transformers takes them. A short clip gives all that it has.
fn sample(total: usize) -> Vec<usize> {
    let count = total.min(MOST_FRAMES);
    (0..count).map(|index| index * total / count).collect()
}
