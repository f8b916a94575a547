//! Columns of text, and the words that go in them.

use std::io::{self, Write};

use bezel_core::library::Fit;

/// Writes nothing if there are no rows. A blank line follows.
pub fn print<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    let rows: Vec<_> = [heading.map(str::to_owned)].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return Ok(());
    }
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let mut out = io::stdout().lock();
    for row in &rows {
        let line: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        writeln!(out, "{}", line.trim_end())?;
    }
    writeln!(out)
}

pub fn fit(fit: Fit) -> String {
    match fit {
        Fit::Fits => "fits",
        Fit::Tight => "tight",
        Fit::TooLarge => "too large",
    }
    .to_owned()
}

pub fn input(sees: bool, hears: bool) -> String {
    ["text", if sees { ", images" } else { "" }, if hears { ", audio" } else { "" }].concat()
}
