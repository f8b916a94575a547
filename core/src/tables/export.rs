//! A filled table as a file, or as text to paste.

use rust_xlsxwriter::{ExcelDateTime, Format as Style, Workbook, Worksheet, XlsxError};
use serde::Deserialize;
use serde_json::{Value, json};
use ts_rs::TS;

use super::columns::date_of;
use super::{Cell, Column, ColumnKind, as_object};
use crate::csv;
use crate::error::{Error, ErrorCode, Result};

/// Excel's limits: in characters, and in the digits that it keeps of a number.
const LONGEST_CELL: usize = 32_767;
const LARGEST_EXACT_NUMBER: f64 = 1e15;
const UNSURE_COLOUR: u32 = 0xFF_E9_99;
const WIDEST_COLUMN_PIXELS: u32 = 420;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "TableFormat")]
pub enum Format {
    Csv,
    Json,
    Xlsx,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::Csv, Self::Json, Self::Xlsx];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Json => "json",
            Self::Xlsx => "xlsx",
        }
    }
}

/// It is written as `file`, the columns, and `note`, which has a row's failure or names its unsure cells.
pub struct Sheet {
    pub columns: Vec<Column>,
    pub rows: Vec<SheetRow>,
}

pub struct SheetRow {
    pub file: String,
    /// A row that has not been filled may have fewer than there are columns.
    pub cells: Vec<Cell>,
    pub failure: Option<String>,
}

impl Sheet {
    pub fn write(&self, format: Format) -> Result<Vec<u8>> {
        match format {
            Format::Csv => {
                let lines = self.rows.iter().map(|row| csv::line_of(&self.values(row)));
                Ok([csv::header_of(self.names())].into_iter().chain(lines).collect::<String>().into())
            }
            Format::Json => {
                let rows: Value = self.rows.iter().map(|row| self.json(row)).collect();
                Ok(format!("{rows:#}\n").into())
            }
            Format::Xlsx => self.workbook().map_err(|cause| {
                Error::new(ErrorCode::File, format!("Could not make the workbook: {cause}"))
            }),
        }
    }

    /// As a spreadsheet pastes it.
    pub(crate) fn tab_separated(&self) -> String {
        let names: Vec<Value> = self.names().map(Value::from).collect();
        let rows = self.rows.iter().map(|row| self.values(row));
        [names].into_iter().chain(rows).map(|values| csv::tab_separated(&values)).collect()
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let own = self.columns.iter().map(|column| column.name.as_str());
        ["file"].into_iter().chain(own).chain(["note"])
    }

    /// One for each of [`Sheet::names`].
    fn values(&self, row: &SheetRow) -> Vec<Value> {
        let mut values = vec![row.file.as_str().into()];
        values.extend(row.cells.iter().map(|cell| cell.value.clone()));
        values.resize(1 + self.columns.len(), Value::Null);
        let unsure = Some(self.unsure(row)).filter(|names| !names.is_empty());
        values
            .push(row.failure.clone().or(unsure.map(|names| format!("Unsure: {}", names.join(", ")))).into());
        values
    }

    fn unsure(&self, row: &SheetRow) -> Vec<&str> {
        let cells = self.columns.iter().zip(&row.cells);
        cells.filter(|(_, cell)| cell.unsure).map(|(column, _)| column.name.as_str()).collect()
    }

    fn json(&self, row: &SheetRow) -> Value {
        let values = as_object(&self.columns, &row.cells);
        json!({ "file": row.file, "values": values, "unsure": self.unsure(row), "error": row.failure })
    }

    fn workbook(&self) -> Result<Vec<u8>, XlsxError> {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet();
        sheet.write_row_with_format(0, 0, self.names(), &Style::new().set_bold())?;
        for (y, row) in (1..).zip(&self.rows) {
            for (x, value) in self.values(row).iter().enumerate() {
                let index = x.checked_sub(1);
                let is_date =
                    index.and_then(|at| self.columns.get(at)).is_some_and(|it| it.kind == ColumnKind::Date);
                let is_unsure = index.and_then(|at| row.cells.get(at)).is_some_and(|cell| cell.unsure);
                let style =
                    if is_unsure { Style::new().set_background_color(UNSURE_COLOUR) } else { Style::new() };
                write_cell(sheet, (y, x as u16), value, is_date, style)?;
            }
        }
        sheet.set_freeze_panes(1, 0)?.set_autofit_max_width(WIDEST_COLUMN_PIXELS).autofit();
        workbook.save_to_buffer()
    }
}

/// A string is never run as a formula, so it needs no apostrophe. What Excel cannot hold exactly becomes one.
fn write_cell(
    sheet: &mut Worksheet,
    (y, x): (u32, u16),
    value: &Value,
    is_date: bool,
    style: Style,
) -> Result<(), XlsxError> {
    let date = value.as_str().filter(|_| is_date).and_then(date_of);
    let date =
        date.and_then(|it| ExcelDateTime::from_ymd(it.year() as u16, it.month() as u8, it.day() as u8).ok());
    let number = value.as_f64().filter(|number| number.abs() < LARGEST_EXACT_NUMBER);
    match (value, date, number) {
        (_, Some(date), _) => sheet.write_with_format(y, x, &date, &style.set_num_format("yyyy-mm-dd")),
        (_, _, Some(number)) => sheet.write_with_format(y, x, number, &style),
        (Value::Null, ..) => sheet.write_blank(y, x, &style),
        (Value::Bool(truth), ..) => sheet.write_with_format(y, x, *truth, &style),
        (Value::String(text), ..) => {
            sheet.write_string_with_format(y, x, text.chars().take(LONGEST_CELL).collect::<String>(), &style)
        }
        (other, ..) => sheet.write_string_with_format(y, x, other.to_string(), &style),
    }?;
    Ok(())
}
