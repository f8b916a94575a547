//! `bezel-cli ask --each`: one question of each file, with several answered at once.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bezel_core::csv;
use bezel_engine::{Attachment, Cancel, Completion, Engine, Error, Finish, Generation, Request};
use serde_json::{Value, json};

use crate::columns::Columns;
use crate::input::Forms;
use crate::progress::Progress;
use crate::sources::Shown;

/// As many as the engine answers at once. The other files are not decoded until their turn nears.
const IN_FLIGHT: usize = 8;

/// From an answer, and what the model was shown for it.
pub type ToJson<'a> = dyn Fn(&Completion, &Shown) -> Value + 'a;

pub struct Each<'a> {
    pub engine: &'a Engine,
    pub question: &'a str,
    pub forms: &'a Forms,
    pub request: &'a dyn Fn(Attachment) -> Result<(Request, Shown)>,
    /// Of a table whose answers fit a schema.
    pub columns: Option<Columns>,
    /// With this, each row is a line of JSON and not of CSV.
    pub as_json: Option<&'a ToJson<'a>>,
}

impl Each<'_> {
    /// Prints a row for each file, in order. A file that fails costs only its own row.
    pub fn run(&self, files: &[PathBuf]) -> Result<()> {
        let progress = Progress::new();
        let mut started = files.iter().map(|file| self.start(file, &progress));
        let mut in_flight = VecDeque::new();
        let mut failures = 0;
        if self.as_json.is_none() {
            write!(io::stdout(), "{}", self.columns.as_ref().map_or_else(csv::header, Columns::header))?;
        }
        for (done, file) in files.iter().enumerate() {
            progress.show("Asking each", done as f32 / files.len() as f32);
            in_flight.extend(started.by_ref().take(IN_FLIGHT - in_flight.len()));
            let Some(started) = in_flight.pop_front() else { break };
            let answer = started.and_then(|(generation, shown)| Ok((generation.finish()?, shown)));
            let file = file.to_string_lossy();
            let row = match answer.and_then(|(answer, shown)| self.row(&file, &answer, &shown)) {
                Ok(row) => row,
                // Every other file would fail in the same way.
                Err(error) if done == 0 && matches!(error.downcast_ref(), Some(Error::Schema(_))) => {
                    return Err(error);
                }
                Err(error) => {
                    failures += 1;
                    progress.note(&error.to_string());
                    self.failed_row(&file, &error.to_string())
                }
            };
            progress.above(|| write!(io::stdout(), "{row}"))?;
        }
        ensure!(failures == 0, "{failures} of {} files got no answer", files.len());
        Ok(())
    }

    fn start(&self, file: &Path, progress: &Progress) -> Result<(Generation, Shown)> {
        let (request, shown) = (self.request)(self.forms.open(file)?)?;
        shown.notes.iter().for_each(|note| progress.note(note));
        // Nobody watches these stream, so prompts need not be read in small steps.
        request.priority.set_visible(false);
        Ok((self.engine.generate(request, &Cancel::new()), shown))
    }

    fn row(&self, file: &str, answer: &Completion, shown: &Shown) -> Result<String> {
        match (self.as_json, &self.columns) {
            (Some(as_json), _) => {
                let mut row = as_json(answer, shown);
                row["file"] = file.into();
                Ok(format!("{row}\n"))
            }
            (None, Some(columns)) => columns.row(file, answer),
            (None, None) => {
                let ending = if answer.finish == Finish::Stop { "finished" } else { "length" };
                Ok(csv::line([file, self.question, answer.text.trim(), ending]))
            }
        }
    }

    fn failed_row(&self, file: &str, error: &str) -> String {
        match (self.as_json, &self.columns) {
            (Some(_), _) => format!("{}\n", json!({ "error": error, "file": file })),
            // Its empty cells would pass for answers.
            (None, Some(_)) => String::new(),
            (None, None) => csv::line([file, self.question, error, "failed"]),
        }
    }
}
