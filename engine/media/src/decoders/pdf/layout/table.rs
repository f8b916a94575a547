//! Tables that show only in how their cells line up.

use std::cmp::Reverse;
use std::ops::Range;

use super::lines::{Kind, Line};
use super::regions::Strip;
use super::{Cells, Sheet, median, share};
use crate::decoders::pdf::text::{is_list_marker, is_number};

type Row<'a> = Vec<&'a Line>;

/// The table that these strips begin with, if any, and how many of them it takes.
pub(super) fn read(strips: &[Strip], sheet: &Sheet) -> Option<(usize, Cells)> {
    let strips = &strips[..extent(strips)];
    let rows = rows(strips);
    let columns = columns(&rows);
    let mut cells: Vec<Vec<Row>> = Vec::new();
    for row in rows {
        let mut placed = vec![Vec::new(); columns.len()];
        for line in row {
            placed[columns.iter().position(|column| overlaps(column, line))?].push(line);
        }
        cells.push(placed);
    }
    bring_under_headings(&mut cells);
    is_table(&cells).then(|| (strips.len(), sheet.table(cells)))
}

/// A table ends at a wide gap, a heading or a paragraph, and not with a line that has no neighbour.
fn extent(strips: &[Strip]) -> usize {
    let gap = |index: usize| strips[index].area.y0 - strips[index - 1].area.y1;
    let is_lone = |index: usize| strips.get(index).is_some_and(|strip| strip.lines.len() == 1);
    let Some(usual_gap) = median((1..strips.len()).filter(|&index| !is_lone(index)).map(gap)) else {
        return 0;
    };
    let (size, first_cell) = (strips[0].size(), strips[0].lines[0].area);
    let is_at_the_left = |index: usize| is_lone(index) && strips[index].area.x0 < first_cell.x1;
    let is_beyond = |&index: &usize| {
        gap(index) > usual_gap + 1.4 * size
            || is_lone(index) && strips[index].size() > 1.12 * size
            || (index..index + 3).all(is_at_the_left)
            || strips[index].lines.iter().any(|line| matches!(line.kind, Kind::Table(_)))
    };
    let end = (1..strips.len()).find(is_beyond).unwrap_or(strips.len());
    let last_full = (0..end).rfind(|&index| !is_lone(index)).unwrap_or(0);
    let hangs_on = |&index: &usize| !is_at_the_left(index) && gap(index) < usual_gap + 0.2 * size;
    last_full + 1 + (last_full + 1..end).take_while(hangs_on).count()
}

/// A strip is a row, unless it has the further lines of cells above it.
fn rows<'a>(strips: &[Strip<'a>]) -> Vec<Row<'a>> {
    let is_drawn_by_rows = strips.windows(2).any(|pair| pair[0].orders().1 < pair[1].orders().0);
    let mut rows: Vec<Row> = Vec::new();
    for (index, strip) in strips.iter().enumerate() {
        let continues = |row: &&mut Row| {
            let is_drawn_within = row.iter().any(|line| line.order > strip.orders().0);
            let is_close = strip.area.y0 - strips[index - 1].area.y1 < 0.65 * strip.size();
            let above =
                |line: &Line| row.iter().find(|above| overlaps(&(above.area.x0..above.area.x1), line));
            let is_next_figure =
                |line: &&Line| is_number(&line.text) && above(line).is_some_and(|it| is_number(&it.text));
            let is_under_text = |line: &&Line| {
                line.area.x0 > row[0].area.x1 && !is_number(&line.text) && above(line).is_some()
            };
            let is_lone = row.len() == 1 || strip.lines.len() == 1;
            is_drawn_by_rows
                && is_drawn_within
                && (is_close || is_lone)
                && !strip.lines.iter().any(is_next_figure)
                || is_close && strip.lines.iter().all(is_under_text)
        };
        match rows.last_mut().filter(continues) {
            Some(row) => row.extend(&strip.lines),
            None => rows.push(strip.lines.clone()),
        }
    }
    rows
}

fn overlaps(column: &Range<f64>, line: &Line) -> bool {
    line.area.x0 <= column.end && line.area.x1 >= column.start
}

/// The fullest rows set the columns, so that a cell that spans two does not make them one.
fn columns(rows: &[Row]) -> Vec<Range<f64>> {
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_by_key(|row| Reverse(row.len()));
    let mut columns: Vec<Range<f64>> = Vec::new();
    for line in rows.into_iter().flatten() {
        let mut met = columns.iter_mut().filter(|column| overlaps(column, line));
        match (met.next(), met.next()) {
            (Some(column), None) => *column = column.start.min(line.area.x0)..column.end.max(line.area.x1),
            (None, _) => columns.push(line.area.x0..line.area.x1),
            _ => {}
        }
    }
    columns.sort_by(|a, b| a.start.total_cmp(&b.start));
    columns
}

/// A heading may be set to the left or in the middle, and miss the figures that are set to the right.
fn bring_under_headings(cells: &mut [Vec<Row>]) {
    let Some(width) = cells.first().map(Vec::len) else { return };
    if cells[0].iter().flatten().any(|line| is_number(&line.text)) {
        return;
    }
    for column in (0..width).rev() {
        let has_only_heading = |column: usize| {
            cells[0].get(column).is_some_and(|heading| !heading.is_empty())
                && cells[1..].iter().all(|row| row[column].is_empty())
        };
        let heading = [column.wrapping_sub(1), column + 1].into_iter().find(|&it| has_only_heading(it));
        if let Some(heading) = heading.filter(|_| cells[0][column].is_empty()) {
            for row in cells.iter_mut() {
                let moved = std::mem::take(&mut row[column]);
                row[heading].extend(moved);
                row.remove(column);
            }
        }
    }
}

/// Lists and forms line up too, and read better as lines. So does justified text, by chance.
fn is_table(cells: &[Vec<Row>]) -> bool {
    let is_full = |row: &Vec<Row>| row.iter().filter(|cell| !cell.is_empty()).count() > 1;
    let full_rows = cells.iter().filter(|row| is_full(row)).count();
    if full_rows < 2 || 2 * full_rows < cells.len() {
        return false;
    }
    let width = cells[0].len();
    let column = |index: usize| cells.iter().filter_map(move |row| row[index].first().copied());
    let lines = || cells.iter().flatten().flatten();
    let is_field = |line: &&Line| matches!(line.kind, Kind::Field);
    let is_list =
        width == 2 && [0, 1].into_iter().any(|it| share(column(it), |line| is_list_marker(&line.text)) > 0.7);
    let is_form = share(lines(), |line| line.text.ends_with([':', '：'])) >= 0.3
        || lines().any(is_field) && (width == 2 || cells[0].iter().flatten().any(is_field));

    let is_aligned = |index: usize| {
        let edges: [fn(&Line) -> f64; 3] = [|it| it.area.x0, |it| it.area.x1, |it| it.area.center().x];
        edges.into_iter().any(|edge| {
            let usual = median(column(index).map(edge)).unwrap_or_default();
            let count =
                column(index).filter(|line| (edge(line) - usual).abs() < 0.15 * line.place.size).count();
            count > 1 && 2 * count >= column(index).count()
        })
    };
    let is_set_apart = |index: usize| {
        let before = column(index - 1).map(|line| line.area.x1).fold(f64::MIN, f64::max);
        column(index).all(|line| line.area.x0 - before > 1.5 * line.place.size)
    };
    let aligned = (1..width).filter(|&index| is_aligned(index)).count();
    let is_regular = match (1..width).any(is_set_apart) {
        true => aligned > 0 || full_rows > 2 || width > 2,
        false => aligned > 0 && (full_rows > 2 || width > 2),
    };
    is_regular && !is_list && !is_form && !lines().any(|line| matches!(line.kind, Kind::Table(_)))
}
