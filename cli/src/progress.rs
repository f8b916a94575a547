//! Progress bars on standard error, drawn only on a terminal.

use bezel_engine::{Attachment, Engine, Request};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: u64 = 1000;

/// One line that shows the work in hand, and is gone when dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{msg} {bar:30} {percent:>3}%").expect("the template is sound");
        Self(ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear))
    }

    pub fn show(&self, work: &'static str, share: f32) {
        self.0.set_message(work);
        self.0.set_position((share * STEPS as f32) as u64);
    }

    pub fn note(&self, notice: &str) {
        self.above(|| eprintln!("note: {notice}"));
    }

    pub fn above<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.suspend(print)
    }

    pub fn clear(&self) {
        if !self.0.is_finished() {
            self.0.finish_and_clear();
        }
    }
}

/// Says which sounds the model will not hear whole. A fault in the request is left for its answer to report.
pub fn transcription_notes(engine: &Engine, request: &Request) -> impl Iterator<Item = String> + use<> {
    let note = |sound: Attachment| {
        format!("{} is too long for the context, so the model reads a transcript of it.", sound.name())
    };
    engine.transcribed(request).unwrap_or_default().into_iter().map(note)
}
