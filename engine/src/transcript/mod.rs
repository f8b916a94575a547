//! Sound that is too long for the context. The model transcribes it piece by piece, and is then asked
//! about the transcript.

mod plan;
mod store;
mod work;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub(crate) use self::plan::Plan;
pub(crate) use self::store::Transcripts;
pub(crate) use self::work::Transcription;
use crate::media::Sound;

pub(crate) const INSTRUCTION: &str =
    "Transcribe the following speech segment in its original language. Output only the transcription.";

/// What has been made out of a sound so far, from its start.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Transcript {
    /// Each begins with its time.
    lines: String,
    /// How many samples they cover.
    heard: usize,
    tokens: usize,
}

impl Transcript {
    fn add(&mut self, piece: Range<usize>, words: &str, tokens: usize) {
        let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
        if !words.is_empty() {
            self.lines += &format!("[{}] {words}\n", clock(piece.start));
        }
        self.heard = piece.end;
        self.tokens += tokens;
    }
}

fn clock(sample: usize) -> String {
    let seconds = Sound::time_of(sample).as_secs();
    format!("{:02}:{:02}", seconds / 60, seconds % 60)
}
