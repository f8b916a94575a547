//! `bezel-cli ask --each`: one question of each file, with several answered at once.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bezel_core::ask::{Conversation, Preset};
use bezel_core::csv;
use bezel_core::tables::{
    self, Cell, Column, ColumnKind, ROWS_AT_ONCE, ROWS_OF_CELLS_AT_ONCE, Sheet, SheetRow,
};
use bezel_engine::{Attachment, Cancel, Completion, Engine, Error, Finish, Generation, Message};
use serde_json::{Value, json};

use crate::columns::Properties;
use crate::input::Forms;
use crate::progress::Progress;
use crate::sources::{Asker, Shown};

/// A saved table's note on a row that has an answer, but not all of it.
const CUT_OFF: &str = "Not finished: length";

/// From an answer, and what the model was shown for it.
pub type ToJson<'a> = dyn Fn(&Completion, &Shown) -> Value + 'a;

/// What a row is.
pub enum Shape {
    Words,
    /// One answer that fits a schema.
    Schema(Properties),
    /// A question for each cell, as in the window.
    Cells(Vec<Column>),
}

pub struct Each<'a> {
    pub engine: &'a Engine,
    pub asker: &'a Asker<'a>,
    pub preset: &'a Preset,
    pub question: &'a str,
    pub forms: &'a Forms,
    pub shape: Shape,
    /// With this, each row is a line of JSON and not of CSV.
    pub as_json: Option<&'a ToJson<'a>>,
}

/// A row whose first answer is under way.
struct Started {
    file: Attachment,
    generation: Generation,
    shown: Shown,
}

impl Each<'_> {
    /// Prints a row for each file, in order, and gives them all. A file that fails costs only its own row.
    pub fn run(&self, files: &[PathBuf]) -> Result<Sheet> {
        let progress = Progress::new();
        let mut started = files.iter().map(|file| self.start(file, &progress));
        let mut in_flight = VecDeque::new();
        let at_once =
            if matches!(self.shape, Shape::Cells(_)) { ROWS_OF_CELLS_AT_ONCE } else { ROWS_AT_ONCE };
        let mut sheet = Sheet { columns: self.columns(), rows: Vec::new() };
        match self.shape {
            _ if self.as_json.is_some() => {}
            Shape::Words => write!(io::stdout(), "{}", csv::header())?,
            _ => {
                let names = sheet.columns.iter().map(|column| column.name.as_str());
                write!(io::stdout(), "{}", csv::header_of(["file"].into_iter().chain(names)))?;
            }
        }
        for (done, file) in files.iter().enumerate() {
            progress.show("Asking each", done as f32 / files.len() as f32);
            in_flight.extend(started.by_ref().take(at_once - in_flight.len()));
            let Some(started) = in_flight.pop_front() else { break };
            let file = file.to_string_lossy().into_owned();
            let (line, row) = match started.and_then(|started| self.finish(&file, started, &progress)) {
                Ok(finished) => finished,
                // Every other file would fail in the same way.
                Err(error) if done == 0 && matches!(error.downcast_ref(), Some(Error::Schema(_))) => {
                    return Err(error);
                }
                Err(error) => {
                    let cause = error.to_string();
                    progress.note(&cause);
                    (
                        self.failed_line(&file, &cause),
                        SheetRow { file, cells: Vec::new(), failure: Some(cause) },
                    )
                }
            };
            progress.above(|| write!(io::stdout(), "{line}"))?;
            sheet.rows.push(row);
        }
        Ok(sheet)
    }

    fn columns(&self) -> Vec<Column> {
        match &self.shape {
            Shape::Words => {
                vec![Column { name: "answer".into(), kind: ColumnKind::Text, choices: Vec::new() }]
            }
            Shape::Schema(Properties { columns, .. }) | Shape::Cells(columns) => columns.clone(),
        }
    }

    fn start(&self, path: &Path, progress: &Progress) -> Result<Started> {
        let file = self.forms.open(path)?;
        let first = if let Shape::Cells(columns) = &self.shape { columns.first() } else { None };
        let (generation, shown) = self.ask(&file, first)?;
        for note in &shown.notes {
            progress.note(note);
        }
        Ok(Started { file, generation, shown })
    }

    /// For one cell, or for the whole row.
    fn ask(&self, file: &Attachment, column: Option<&Column>) -> Result<(Generation, Shown)> {
        let (text, mut preset) = match column {
            Some(column) => (column.prompt(self.question), column.preset(self.preset)),
            None => (self.question.to_owned(), self.preset.clone()),
        };
        if matches!(self.shape, Shape::Schema(_)) {
            preset.logprobs = preset.logprobs.max(tables::RIVALS);
        }
        let conversation = Conversation::new(vec![Message::user(text, [file.clone()])]);
        let (request, shown) = self.asker.request(conversation, &preset, self.engine)?;
        // Nobody watches these stream, so prompts need not be read in small steps.
        request.priority.set_visible(false);
        Ok((self.engine.generate(request, &Cancel::new()), shown))
    }

    /// The line to print, and the row to save.
    fn finish(&self, name: &str, started: Started, progress: &Progress) -> Result<(String, SheetRow)> {
        let Started { file, generation, shown } = started;
        let mut answer = generation.finish()?;
        let cells = match &self.shape {
            Shape::Words => vec![Cell { value: answer.text.trim().into(), ..Cell::default() }],
            // A line of JSON says for itself that it is unfinished.
            Shape::Schema(_) if self.as_json.is_some() && answer.finish != Finish::Stop => Vec::new(),
            Shape::Schema(properties) => properties.cells(name, &answer, self.engine)?,
            Shape::Cells(columns) => {
                let mut cells = vec![columns[0].cell(&answer, self.engine)];
                for column in &columns[1..] {
                    cells.push(column.cell(&self.ask(&file, Some(column))?.0.finish()?, self.engine));
                }
                cells
            }
        };
        let columns = self.columns();
        let unsure = columns.iter().zip(&cells).filter(|(_, cell)| cell.unsure);
        let unsure: Vec<_> = unsure.map(|(column, _)| column.name.as_str()).collect();
        if !unsure.is_empty() && self.as_json.is_none() {
            progress.note(&format!("{name}: the model was unsure of {}", unsure.join(", ")));
        }
        let line = match (self.as_json, &self.shape) {
            (Some(_), Shape::Cells(_)) => {
                format!(
                    "{}\n",
                    json!({ "file": name, "values": tables::as_object(&columns, &cells), "unsure": unsure })
                )
            }
            (Some(as_json), shape) => {
                keep_logprobs(&mut answer, self.preset.logprobs);
                let mut row = as_json(&answer, &shown);
                row["file"] = name.into();
                if matches!(shape, Shape::Schema(_)) {
                    row["unsure"] = unsure.into();
                }
                format!("{row}\n")
            }
            (None, Shape::Words) => {
                let ending = if answer.finish == Finish::Stop { "finished" } else { "length" };
                csv::line([name, self.question, answer.text.trim(), ending])
            }
            (None, _) => csv::line_of([&name.into()].into_iter().chain(cells.iter().map(|cell| &cell.value))),
        };
        let is_cut_off = answer.finish != Finish::Stop && !matches!(self.shape, Shape::Cells(_));
        Ok((line, SheetRow { file: name.into(), cells, failure: is_cut_off.then(|| CUT_OFF.into()) }))
    }

    fn failed_line(&self, file: &str, cause: &str) -> String {
        match (self.as_json, &self.shape) {
            (Some(_), _) => format!("{}\n", json!({ "error": cause, "file": file })),
            (None, Shape::Words) => csv::line([file, self.question, cause, "failed"]),
            // In every cell, since an empty one would pass for an answer.
            (None, _) => {
                let mut cells = vec![Value::from(format!("#ERROR: {cause}")); 1 + self.columns().len()];
                cells[0] = file.into();
                csv::line_of(&cells)
            }
        }
    }
}

/// More were taken than were asked for, to judge the cells by.
fn keep_logprobs(answer: &mut Completion, count: usize) {
    for likeliest in &mut answer.logprobs {
        likeliest.truncate(count);
    }
    answer.logprobs.retain(|likeliest| !likeliest.is_empty());
}

pub fn check_for_failures(sheet: &Sheet) -> Result<()> {
    let failures =
        sheet.rows.iter().filter(|row| row.failure.as_deref().is_some_and(|it| it != CUT_OFF)).count();
    ensure!(failures == 0, "{failures} of {} files got no answer", sheet.rows.len());
    Ok(())
}
