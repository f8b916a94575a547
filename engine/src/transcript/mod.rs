//! Sound that is too long for the context. The model transcribes it piece by piece, and is then asked
//! about the transcript.

mod piece;
mod plan;
mod store;
mod work;

use std::ops::Range;

use bezel_media::{Sound, clock};
use serde::{Deserialize, Serialize};

pub use self::piece::SpeechPiece;
pub(crate) use self::piece::sound_of;
pub(crate) use self::plan::Plan;
pub(crate) use self::store::Transcripts;
pub(crate) use self::work::Transcription;
use crate::error::Result;
use crate::prompt::Vocabulary;
use crate::{Part, Section};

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
    fn add(&mut self, piece: Range<usize>, words: &str, vocabulary: &Vocabulary) -> Result<()> {
        let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
        if !words.is_empty() {
            let line = format!("[{}] {words}\n", clock(Sound::time_of(piece.start)));
            self.tokens += vocabulary.encode(&line)?.len();
            self.lines += &line;
        }
        self.heard = piece.end;
        Ok(())
    }

    fn sections(&self) -> impl Iterator<Item = Section> {
        self.lines.lines().filter_map(|line| {
            let (time, words) = line.strip_prefix('[')?.split_once("] ")?;
            Some(Section { label: Some(time.into()), parts: vec![Part::Text(words.into())] })
        })
    }
}
