//! What a terminal is shown: progress bars, notes and text from outside.

use std::io::{self, IsTerminal, Write};

use bezel_engine::{Attachment, Engine, Request};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: u64 = 1000;

pub fn note(notice: &str) {
    show(io::stderr(), &format!("note: {notice}\n")).ok();
}

/// One line that shows the work in hand, and is gone when dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        Self::with_template("{msg} {bar:30} {percent:>3}%")
    }

    pub fn with_time_left() -> Self {
        Self::with_template("{msg} {bar:30} {percent:>3}% {eta} left")
    }

    fn with_template(template: &str) -> Self {
        let style = ProgressStyle::with_template(template).expect("the template is sound");
        Self(ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear))
    }

    pub fn show(&self, work: &'static str, share: f32) {
        self.0.set_message(work);
        self.0.set_position((share * STEPS as f32) as u64);
    }

    pub fn note(&self, notice: &str) {
        self.above(|| note(notice));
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

/// A file can hold escape sequences, and a model can be led to write them, which a terminal would obey.
pub fn show(mut stream: impl Write + IsTerminal, text: &str) -> io::Result<()> {
    let is_terminal = stream.is_terminal();
    let text = text.replace(|c: char| is_terminal && c.is_control() && !matches!(c, '\n' | '\t'), "");
    stream.write_all(text.as_bytes())?;
    stream.flush()
}

/// Says what the model is not given as it is. A fault in the request is left for its answer to report.
pub fn file_notes(engine: &Engine, request: &Request) -> Vec<String> {
    let describe = |sound: Attachment| {
        format!("{} is too long for the context, so the model reads a transcript of it.", sound.name())
    };
    let transcribed = engine.transcribed(request).unwrap_or_default();
    engine.notes(request).into_iter().chain(transcribed.into_iter().map(describe)).collect()
}
