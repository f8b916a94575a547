//! The pieces of Markdown that every format needs.

/// Rows and columns that are wholly empty are dropped, and the first row that remains is the head.
pub(super) fn table(rows: &[Vec<String>]) -> String {
    let is_filled = |cell: &String| !cell.trim().is_empty();
    let mut is_used = vec![false; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        is_used[column] |= is_filled(cell);
    }
    let columns: Vec<usize> = (0..is_used.len()).filter(|&column| is_used[column]).collect();
    let mut lines = Vec::new();
    for row in rows.iter().filter(|row| row.iter().any(is_filled)) {
        let cells: Vec<String> =
            columns.iter().map(|&column| row.get(column).map_or_else(String::new, |it| cell(it))).collect();
        lines.push(format!("| {} |", cells.join(" | ")));
        if lines.len() == 1 {
            lines.push(format!("|{}", " --- |".repeat(columns.len())));
        }
    }
    lines.join("\n")
}

fn cell(text: &str) -> String {
    let lines: Vec<&str> = text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).collect();
    lines.join("<br>").replace('|', "\\|")
}

/// Between fences that nothing in it can close.
pub(super) fn code_block(language: &str, code: &str) -> String {
    let longest_run = code.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", code.trim_end().trim_start_matches('\n'))
}

/// What stands where a figure was.
pub(super) fn figure(description: &str) -> String {
    match one_line(description).as_str() {
        "" => "[Figure]".into(),
        description => format!("[Figure: {description}]"),
    }
}

pub(super) fn link(text: &str, url: &str) -> String {
    match text.trim() {
        "" => url.into(),
        shown if url.trim_start_matches("mailto:").trim_end_matches('/') == shown.trim_end_matches('/') => {
            text.into()
        }
        _ => format!("[{text}]({url})"),
    }
}

pub(super) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Markdown has neither, and without them 10⁶ would read as 106.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Script {
    Super,
    Sub,
}

impl Script {
    /// A character for each of `text`, unless it holds more than a number, as the end of "1st" does.
    pub fn apply(self, text: &str) -> Option<String> {
        let shifted = match self {
            Self::Super => "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ,. \r",
            Self::Sub => "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₙ,. \r",
        };
        let shift =
            |plain| shifted.chars().nth("0123456789+-−–=()n,. \r".chars().position(|it| it == plain)?);
        text.chars().map(shift).collect()
    }

    /// For UTF-16, whose length stays the same.
    pub fn apply_in_place(self, units: &mut [u16]) {
        if let Some(shifted) = self.apply(&String::from_utf16_lossy(units)) {
            units.copy_from_slice(&shifted.encode_utf16().collect::<Vec<_>>());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::tests::seeded;

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn no_cell_changes_a_tables_shape(rows in vec(vec("[a| \r\n]{0,4}", 0..4), 0..4)) {
            let text = table(&rows).replace("\\|", "");
            let widths: Vec<usize> = text.lines().map(|line| line.matches('|').count()).collect();
            let filled = rows.iter().filter(|row| !row.concat().trim().is_empty()).count();
            prop_assert_eq!(widths.len(), filled + usize::from(filled > 0));
            prop_assert!(widths.iter().all(|&width| width == widths[0]));
        }
    }
}
