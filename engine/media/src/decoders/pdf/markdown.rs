//! Writes a page's rows and tables as Markdown. A paragraph keeps its line ends, as an address or a poem must.

use std::collections::BTreeMap;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::layout::{Block, Cells, join_wrapped};
use super::text::{Place, is_bullet, is_cjk, is_list_marker};

/// How much larger than the body a heading's type is, at least.
const HEADING_RATIO: f64 = 1.14;
const MAX_HEADING_ROWS: usize = 3;
const MAX_HEADING_CHARACTERS: usize = 150;
const HEADING_LEVELS: usize = 4;

/// What holds for the whole document.
pub(super) struct Styles {
    /// The sizes of type above the body's, in half points, from the largest.
    heading_sizes: Vec<u32>,
    /// From one baseline of a paragraph to the next, in ems.
    leading: f64,
}

impl Styles {
    pub fn of<'a>(blocks: impl Iterator<Item = &'a Block>) -> Self {
        let (mut bytes_by_size, mut pitches, mut last) = (BTreeMap::<u32, usize>::new(), Vec::new(), None);
        for block in blocks {
            if let Block::Row { text, place } = block {
                *bytes_by_size.entry(half_points(place)).or_default() += text.len();
                pitches
                    .extend(last.replace(place).map(|last| pitch(last, place)).filter(|&pitch| pitch > 0.9));
            }
        }
        let body = bytes_by_size.iter().max_by_key(|&(_, bytes)| bytes).map_or(0, |(&size, _)| size);
        let larger =
            bytes_by_size.into_keys().filter(|&size| f64::from(size) > HEADING_RATIO * f64::from(body));
        pitches.sort_by(f64::total_cmp);
        let leading = pitches.get(pitches.len() / 3).map_or(1.2, |pitch| pitch.clamp(1.15, 2.4));
        Self { heading_sizes: larger.rev().collect(), leading }
    }

    fn heading_level(&self, rows: &[Row]) -> Option<usize> {
        let rank = self.heading_sizes.iter().position(|&size| size == half_points(rows[0].1))?;
        let characters = || rows.iter().flat_map(|row| row.0.chars());
        let is_heading = rows.len() <= MAX_HEADING_ROWS
            && characters().count() <= MAX_HEADING_CHARACTERS
            && characters().filter(|character| character.is_alphabetic()).count() > 1
            && bulleted(rows[0].0).is_none();
        is_heading.then_some(HEADING_LEVELS.min(rank + 1))
    }
}

type Row<'a> = (&'a str, &'a Place);

fn half_points(place: &Place) -> u32 {
    (2.0 * place.size).round() as u32
}

fn pitch(last: &Place, next: &Place) -> f64 {
    (next.baseline - last.baseline) / next.size
}

pub(super) fn write(blocks: &[Block], comments: &[String], styles: &Styles) -> String {
    let are_one_paragraph = |last: &Block, next: &Block| match (last, next) {
        (Block::Row { place: last, .. }, Block::Row { place: next, .. }) => {
            last.angle == next.angle
                && (last.size - next.size).abs() < 0.1 * next.size
                && (0.0..1.25 * styles.leading).contains(&pitch(last, next))
        }
        _ => false,
    };
    let mut parts = Vec::new();
    for group in blocks.chunk_by(are_one_paragraph) {
        let mut rows = Vec::new();
        for block in group {
            match block {
                Block::Row { text, place } => rows.push((text.as_str(), place)),
                Block::Table(cells) => parts.push(table(cells)),
            }
        }
        if !rows.is_empty() {
            parts.push(styles.heading_level(&rows).map_or_else(|| paragraph(&rows), |it| heading(it, &rows)));
        }
    }
    parts.extend(comments.iter().map(|comment| format!("> {comment}")));
    let text = parts.join("\n\n").replace('\u{ad}', "-");
    if text.is_ascii() || is_nfc(&text) { text } else { text.nfc().collect() }
}

fn heading(level: usize, rows: &[Row]) -> String {
    let mut text = String::new();
    rows.iter().for_each(|row| join_wrapped(&mut text, row.0, " "));
    format!("{} {text}", "#".repeat(level))
}

fn paragraph(rows: &[Row]) -> String {
    let margin = rows.iter().map(|row| row.1.right).fold(f64::MIN, f64::max);
    // Where the bullets of the lists that are open stand.
    let mut indents: Vec<f64> = Vec::new();
    let (mut text, mut is_last_full) = (String::new(), false);
    for &(row, place) in rows {
        if let Some(item) = bulleted(row) {
            indents.retain(|&indent| indent < place.left - 0.5 * place.size);
            text.extend((!text.is_empty()).then_some('\n'));
            text += &format!("{}- {item}", "  ".repeat(indents.len()));
            indents.push(place.left);
        } else {
            // Chinese and Japanese break their lines in the middle of words.
            let is_item = row.split_once(' ').is_some_and(|(first, _)| is_list_marker(first));
            let runs_on = is_last_full && !is_item && text.ends_with(is_cjk) && row.starts_with(is_cjk);
            join_wrapped(&mut text, row, if runs_on { "" } else { "\n" });
        }
        is_last_full = place.right > margin - 1.5 * place.size && place.width() > 6.0 * place.size;
    }
    text
}

/// The text after a bullet.
fn bulleted(row: &str) -> Option<&str> {
    let (first, rest) = row.split_at_checked(row.chars().next()?.len_utf8())?;
    (is_bullet(first) && (first == "•" || rest.starts_with(' '))).then(|| rest.trim_start())
}

fn table(cells: &Cells) -> String {
    let line = |row: &Vec<String>| {
        row.iter().fold("|".to_owned(), |line, cell| format!("{line} {} |", cell.replace('|', "\\|")))
    };
    let mut lines: Vec<_> = cells.iter().map(line).collect();
    lines.insert(1, format!("|{}", " --- |".repeat(cells[0].len())));
    lines.join("\n")
}
