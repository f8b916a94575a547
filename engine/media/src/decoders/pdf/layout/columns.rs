//! Tells columns, which are read one after the other, from tables and forms, which are read across.

use super::lines::{Kind, Line, are_level};
use super::regions::{Gutter, Strip};
use super::{Sheet, median, share};
use crate::decoders::pdf::text::{is_mostly_right_to_left, is_number};

/// The first of these gutters that parts two columns.
pub(super) fn gutter(strips: &[Strip], gutters: &[Gutter], sheet: &Sheet) -> Option<Gutter> {
    let lines: Vec<_> = strips.iter().flat_map(|strip| &strip.lines).copied().collect();
    let between = |from: f64, to: f64| -> Vec<_> {
        lines.iter().copied().filter(|line| (from..to).contains(&line.area.center().x)).collect()
    };
    let edges: Vec<_> =
        [f64::MIN].into_iter().chain(gutters.iter().map(|it| it.start)).chain([f64::MAX]).collect();
    let slices: Vec<_> = edges.windows(2).map(|pair| between(pair[0], pair[1])).collect();
    let is_all_prose = slices.iter().filter(|slice| slice.len() > 1).all(|slice| is_prose(slice));
    let has_numbers =
        slices.iter().any(|slice| slice.len() > 1 && share(slice, |it| is_number(&it.text)) > 0.5);

    let has_table = lines.iter().any(|line| matches!(line.kind, Kind::Table(_)));
    let is_one_row = lines.iter().all(|line| are_level(lines[0], line));

    let parts_columns = |gutter: &&Gutter| {
        let (left, right) = (between(f64::MIN, gutter.start), between(gutter.start, f64::MAX));

        if left.is_empty() || right.is_empty() || is_one_row && !has_table {
            return false;
        }
        let is_prose = is_prose(&left) && is_prose(&right);
        if is_drawn_apart(&lines, gutter) {
            // A single line beside several is a list's marker, a label or a date.
            let is_across = has_numbers || left.len().min(right.len()) == 1 || is_form(&left, &right);
            is_prose || has_table || !(is_across && is_paired(&left, &right))
        } else {
            let widths =
                [&left, &right].map(|side| side.iter().map(|line| line.area.width()).fold(0.0, f64::max));
            let is_even = widths[0].min(widths[1]) > 0.6 * widths[0].max(widths[1]);
            let is_long = left.len().min(right.len()) > 1 && is_all_prose;
            is_prose && is_even && is_long && !is_ruled(strips, gutter, sheet) && !is_form(&left, &right)
        }
    };
    gutters.iter().find(parts_columns).cloned()
}

/// What to read in turn: the two sides, or first the bands, if a heading or a footer has come in with them.
pub(super) fn parts<'a>(strips: &[Strip<'a>], gutter: &Gutter) -> Vec<Vec<&'a Line>> {
    let lines: Vec<_> = strips.iter().flat_map(|strip| &strip.lines).copied().collect();
    let least_gap = if is_drawn_apart(&lines, gutter) { 1.0 } else { 2.5 };
    let orders: Vec<_> = strips.iter().map(Strip::orders).collect();
    let mut bands = vec![strips[0].lines.clone()];
    for (index, strip) in strips.iter().enumerate().skip(1) {
        let gap = (strip.area.y0 - strips[index - 1].area.y1) / strip.size();
        let is_drawn_later = || {
            orders[..index].iter().map(|order| order.1).max()
                < orders[index..].iter().map(|order| order.0).min()
        };
        let is_margin =
            (index == 1 || index == strips.len() - 1) && gap > if strips.len() > 8 { 2.0 } else { 4.0 };
        if is_margin || gap > least_gap && is_drawn_later() {
            bands.push(Vec::new());
        }
        bands.last_mut().expect("there is a first").extend(&strip.lines);
    }
    if bands.len() > 1 {
        return bands;
    }
    let begins_at_the_right = is_mostly_right_to_left(lines.iter().map(|line| line.text.as_str()));
    let (left, right) = lines.into_iter().partition(|line| line.area.center().x < gutter.start);
    if begins_at_the_right { vec![right, left] } else { vec![left, right] }
}

/// Whether the program finished one side before the other, but for a heading or so.
fn is_drawn_apart(lines: &[&Line], gutter: &Gutter) -> bool {
    let mut sides: Vec<_> =
        lines.iter().map(|line| (line.order, line.area.center().x < gutter.start)).collect();
    sides.sort_unstable();
    let crossings = sides.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    let on_the_left = sides.iter().filter(|side| side.1).count();
    crossings <= 1 + on_the_left.min(sides.len() - on_the_left) / 6
}

/// Whether most of the text is in lines that are longer than a table's cells tend to be.
fn is_prose(lines: &[&Line]) -> bool {
    let is_long = |line: &&&Line| line.area.width() > 9.0 * line.place.size && !is_number(&line.text);
    let bytes = |line: &&Line| line.text.len();
    10 * lines.iter().filter(is_long).map(bytes).sum::<usize>() > 6 * lines.iter().map(bytes).sum::<usize>()
}

/// Whether the lines of the shorter side are level with some of the other.
fn is_paired(left: &[&Line], right: &[&Line]) -> bool {
    let (few, many) = if left.len() < right.len() { (left, right) } else { (right, left) };
    share(few, |line| many.iter().any(|other| are_level(line, other))) > 0.8
}

/// A form is often printed first and filled in afterwards.
fn is_form(labels: &[&Line], values: &[&Line]) -> bool {
    let pitches = labels.windows(2).map(|pair| (pair[1].area.y1 - pair[0].area.y1) / pair[0].place.size);
    let is_airy =
        pitches.clone().all(|pitch| pitch > 1.45) && median(pitches).is_some_and(|pitch| pitch > 1.6);
    let is_one_size = labels.iter().all(|label| (label.place.size - labels[0].place.size).abs() < 0.5);
    share(labels, |label| label.text.ends_with([':', '：'])) > 0.5
        || [labels, values].iter().any(|side| share(*side, |line| matches!(line.kind, Kind::Field)) > 0.5)
        || is_airy && is_one_size && labels.len() >= values.len() && !is_prose(labels)
}

/// Whether lines run across the gutter, as between the rows of a table.
fn is_ruled(strips: &[Strip], gutter: &Gutter, sheet: &Sheet) -> bool {
    let heights = strips[0].area.y1..strips[strips.len() - 1].area.y0;
    let inside = sheet.rules.level.iter().filter(|rule| heights.contains(&rule.at));
    inside.filter(|rule| rule.from < gutter.start && rule.to > gutter.end).count() > 1
}
