//! From a page's words to its rows of text and its tables, in the order of reading.

mod columns;
mod grid;
mod lines;
mod regions;
mod rules;
mod table;

use std::collections::BTreeMap;

use hayro::kurbo::Rect;

use self::lines::Line;
pub(super) use self::lines::join_wrapped;
use super::text::{Place, Word, is_mostly_right_to_left, logical_order, turning};

pub(super) enum Block {
    /// All that stands side by side in one column.
    Row {
        text: String,
        place: Place,
    },
    Table(Cells),
}

/// By rows, all of one length.
pub(super) type Cells = Vec<Vec<String>>;

/// What is known of the whole page while a part of it is laid out.
struct Sheet {
    is_right_to_left: bool,
    rules: rules::Rules,
}

impl Sheet {
    /// Lines that stand side by side, as one.
    fn read(&self, row: &[&Line]) -> String {
        let texts: Vec<_> = row.iter().map(|line| line.text.as_str()).collect();
        logical_order(texts.join(" "), self.is_right_to_left)
    }

    fn cell(&self, lines: Vec<&Line>) -> String {
        let mut cell = String::new();
        for row in lines::rows(lines) {
            join_wrapped(&mut cell, &self.read(&row), " ");
        }
        cell
    }

    fn table(&self, rows: Vec<Vec<Vec<&Line>>>) -> Cells {
        let texts = rows.iter().flatten().flatten().map(|line| line.text.as_str());
        let begins_at_the_right = is_mostly_right_to_left(texts);
        let cells = |mut row: Vec<Vec<&Line>>| {
            if begins_at_the_right {
                row.reverse();
            }
            row.into_iter().map(|lines| self.cell(lines)).collect()
        };
        rows.into_iter().map(cells).collect()
    }
}

/// Text at each angle is read by itself, the most plentiful first, so a stamp or a watermark breaks no line.
pub(super) fn arrange(words: Vec<Word>, rules: &[Rect]) -> Vec<Block> {
    let is_right_to_left = is_mostly_right_to_left(words.iter().map(|word| word.text.as_str()));
    let mut by_angle = BTreeMap::<i32, Vec<Word>>::new();
    for word in words {
        by_angle.entry(word.place.angle).or_default().push(word);
    }
    let mut layers: Vec<_> = by_angle.into_iter().collect();
    layers.sort_by_cached_key(|(_, words)| words.iter().map(|word| word.text.len()).sum::<usize>());

    let mut blocks = Vec::new();
    while let Some((angle, mut words)) = layers.pop() {
        let rules = rules.iter().filter(|_| angle % 90 == 0);
        let rules = rules::Rules::new(rules.map(|&rule| turning(angle).transform_rect_bbox(rule)));
        let sheet = Sheet { is_right_to_left, rules };
        let mut lines = grid::take_tables(&mut words, &mut layers, &sheet);
        lines.extend(lines::assemble(words.iter().collect()));
        regions::read(lines.iter().collect(), &sheet, &mut blocks);
    }
    blocks
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len().saturating_sub(1) / 2).copied()
}

/// The part of the items that pass the test, or none of none.
fn share<T>(items: impl IntoIterator<Item = T>, test: impl Fn(T) -> bool) -> f64 {
    let (passed, all) =
        items.into_iter().fold((0, 0), |(passed, all), item| (passed + u32::from(test(item)), all + 1));
    f64::from(passed) / f64::from(u32::max(all, 1))
}
