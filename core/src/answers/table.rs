//! A table of "Ask each" once it has been asked: showing it, correcting it and saving it.

use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use super::each::{read_row, read_rows};
use super::{Answers, Row};
use crate::chats::{Attached, Ending, Message, MessageId};
use crate::csv;
use crate::error::{Error, ErrorCode, Result};
use crate::tables::{Cell, Column, ColumnKind, Format, Sheet, SheetRow};

#[derive(Debug, Serialize, TS)]
pub(crate) struct Table {
    rows: Vec<TableRow>,
    /// A row's question from this table and from each of its alternatives, oldest first.
    versions: Vec<MessageId>,
}

#[derive(Debug, Serialize, TS)]
pub(crate) struct TableRow {
    question: MessageId,
    name: String,
    /// `None` until it has been read.
    file: Option<Attached>,
    answer: Message,
}

impl From<Row> for TableRow {
    fn from(mut row: Row) -> Self {
        let name = row.file_name().to_owned();
        Self { question: row.question.id, name, file: row.question.attachments.pop(), answer: row.answer }
    }
}

impl Answers {
    /// The one that this question is a row of.
    pub fn table(&self, question: MessageId) -> Result<Table> {
        let store = self.chats.store_of(question)?;
        let asked = store.message_alone(question)?;
        let rows = read_rows(&store, &asked)?.into_iter().map(TableRow::from).collect();
        Ok(Table { rows, versions: store.table_versions(asked.chat, asked.parent)? })
    }

    pub fn table_row(&self, question: MessageId) -> Result<TableRow> {
        Ok(read_row(&*self.chats.store_of(question)?, question)?.into())
    }

    /// Turns a row to another of its answers. The chat stays on the row that it follows.
    pub fn show_row_answer(&self, answer: MessageId) -> Result<()> {
        let store = self.chats.store_of(answer)?;
        let answer = store.message(answer)?;
        store.beside_the_branch(&store.message_alone(answer.parent.unwrap_or_default())?, || {
            store.show(&answer)
        })
    }

    /// The value that it has already confirms it. A row that failed can be filled in this way.
    pub fn correct_cell(&self, answer: MessageId, column: usize, value: Value) -> Result<()> {
        let store = self.chats.store_of(answer)?;
        let Message { mut parts, answer: facts, parent, .. } = store.message(answer)?;
        let question = store.message_alone(parent.unwrap_or_default())?;
        let columns = question.columns();
        let Some(mut facts) = facts.filter(|facts| facts.ending.is_some()) else {
            return Err(Error::new(ErrorCode::Busy, "Wait until the row has been filled."));
        };
        if !columns.get(column).is_some_and(|column| column.accepts(&value)) {
            return Err(Error::new(ErrorCode::Invalid, format!("{value} does not suit that column.")));
        }
        let mut cells = parts.cells().to_vec();
        if facts.ending != Some(Ending::Finished) {
            (facts.ending, facts.error, facts.error_code) = (Some(Ending::Edited), None, None);
        }
        // Nobody has looked for what the other cells lack.
        cells.resize(columns.len(), Cell { unsure: true, ..Cell::default() });
        cells[column] = Cell { value, unsure: false, checked: true };
        parts.set_cells(columns, cells);
        store.save_answer(answer, &parts, &facts)
    }

    /// `questions` are those of the rows, in the order that is wanted.
    pub fn export_table(&self, questions: &[MessageId], format: Format) -> Result<Vec<u8>> {
        let rows = self.rows_of(questions)?;
        if format == Format::Csv && rows.iter().all(|row| row.question.columns().is_empty()) {
            return Ok([csv::header()]
                .into_iter()
                .chain(rows.iter().map(line_of_words))
                .collect::<String>()
                .into());
        }
        sheet(&rows).write(format)
    }

    pub fn table_text(&self, questions: &[MessageId]) -> Result<String> {
        Ok(sheet(&self.rows_of(questions)?).tab_separated())
    }

    fn rows_of(&self, questions: &[MessageId]) -> Result<Vec<Row>> {
        questions.iter().map(|&question| read_row(&*self.chats.store_of(question)?, question)).collect()
    }
}

fn line_of_words(row: &Row) -> String {
    csv::line([row.file_name(), &row.question.text, row.answer.text.trim(), &ending_of(row)])
}

fn ending_of(row: &Row) -> String {
    let ending = json!(row.answer.answer.as_ref().and_then(|answer| answer.ending));
    ending.as_str().unwrap_or("unfinished").to_owned()
}

/// Answers in words are one column.
fn sheet(rows: &[Row]) -> Sheet {
    let mut columns = rows.first().map(|row| row.question.columns().to_vec()).unwrap_or_default();
    let is_in_words = columns.is_empty();
    if is_in_words {
        columns.push(Column { name: "answer".into(), kind: ColumnKind::Text, choices: Vec::new() });
    }
    let sheet_row = |row: &Row| {
        let words = Cell { value: row.answer.text.trim().into(), ..Cell::default() };
        let error = row.answer.answer.as_ref().and_then(|answer| answer.error.clone());
        SheetRow {
            file: row.file_name().into(),
            cells: if is_in_words { vec![words] } else { row.answer.parts.cells().to_vec() },
            failure: (!row.is_done())
                .then(|| error.unwrap_or_else(|| format!("Not finished: {}", ending_of(row)))),
        }
    };
    Sheet { columns, rows: rows.iter().map(sheet_row).collect() }
}
