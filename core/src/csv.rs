//! Questions and their answers as a table for a spreadsheet.

use csv::{QuoteStyle, Terminator, WriterBuilder};
use serde_json::Value;

/// Without it, Excel reads the file in a legacy encoding.
const BYTE_ORDER_MARK: &str = "\u{FEFF}";

pub fn header() -> String {
    header_of(["file", "question", "answer", "ending"])
}

pub fn header_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    BYTE_ORDER_MARK.to_owned() + &record(names.into_iter().map(as_text))
}

pub fn line(cells: [&str; 4]) -> String {
    record(cells.map(as_text))
}

/// Null is an empty cell, a string is text, and any other value is its JSON.
pub fn line_of<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    record(values.into_iter().map(cell))
}

/// The same for the clipboard.
pub(crate) fn tab_separated(values: &[Value]) -> String {
    write(WriterBuilder::new().delimiter(b'\t'), values.iter().map(cell))
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => as_text(text),
        other => other.to_string(),
    }
}

fn record(cells: impl IntoIterator<Item = String>) -> String {
    write(WriterBuilder::new().quote_style(QuoteStyle::Always).terminator(Terminator::CRLF), cells)
}

fn write(form: &WriterBuilder, cells: impl IntoIterator<Item = String>) -> String {
    let mut writer = form.from_writer(Vec::new());
    writer.write_record(cells).expect("memory can be written to");
    let bytes = writer.into_inner().expect("memory can be written to");
    String::from_utf8(bytes).expect("quoting keeps text whole")
}

/// An apostrophe keeps a spreadsheet from running what looks like a formula.
fn as_text(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}") } else { text.to_owned() }
}

#[test]
fn every_cell_stays_text() {
    assert_eq!(
        line(["=1+1", "\t@a", "say \"hi\",\nthen", "3 - 1"]),
        "\"'=1+1\",\"'\t@a\",\"say \"\"hi\"\",\nthen\",\"3 - 1\"\r\n"
    );
}

#[test]
fn a_negative_number_stays_a_number() {
    let values = serde_json::json!([-3, "-3", null, true, ["a"]]);
    assert_eq!(line_of(values.as_array().unwrap()), "\"-3\",\"'-3\",\"\",\"true\",\"[\"\"a\"\"]\"\r\n");
}

#[test]
fn the_header_and_empty_cells_are_as_released() {
    assert_eq!(header(), "\u{FEFF}\"file\",\"question\",\"answer\",\"ending\"\r\n");
    assert_eq!(line(["", "\r\n", "語\\", "\""]), "\"\",\"\r\n\",\"語\\\",\"\"\"\"\r\n");
}
