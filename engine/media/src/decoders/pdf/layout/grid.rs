//! Tables whose cells are ruled.

use std::collections::BTreeMap;

use hayro::kurbo::{Point, Rect};

use super::lines::{self, Kind, Line};
use super::rules::{Rule, Rules, SNAP};
use super::{Cells, Sheet, share};
use crate::decoders::pdf::text::{Place, Word, is_number, turning};

/// A box with more lines holds a part of the page, and is no cell.
const MAX_CELL_LINES: usize = 30;

/// Takes the tables' words out of `words`, and out of the `sideways` ones, as which headings are often set.
pub(super) fn take_tables(
    words: &mut Vec<Word>,
    sideways: &mut [(i32, Vec<Word>)],
    sheet: &Sheet,
) -> Vec<Line> {
    let Some(angle) = words.first().map(|word| word.place.angle) else { return Vec::new() };
    let centre = |word: &Word| turning(angle) * word.place.centre_on_page();
    let mut grids: Vec<_> = sheet.rules.grids().into_iter().filter_map(Grid::new).collect();
    // A table may be inside a frame.
    grids.sort_by(|a, b| a.area.area().total_cmp(&b.area.area()));

    let mut tables: Vec<Line> = Vec::new();
    for grid in grids {
        if tables.iter().any(|table| grid.area.contains(table.area.center())) {
            continue;
        }
        let is_inside =
            |word: &Word| (word.place.angle - angle) % 90 == 0 && grid.area.contains(centre(word));
        let all = words.iter().chain(sideways.iter().flat_map(|(_, words)| words));
        let inside: Vec<_> = all.filter(|word| is_inside(word)).collect();
        let Some(cells) = grid.read(&inside, centre, sheet) else { continue };
        let Rect { x0: left, x1: right, y0: baseline, .. } = grid.area;
        let place = Place { left, right, baseline, ..inside[0].place };
        let (order, kind) = (inside[0].order, Kind::Table(cells));
        tables.push(Line { text: String::new(), place, area: grid.area, order, kind });
        words.retain(|word| !is_inside(word));
        sideways.iter_mut().for_each(|(_, words)| words.retain(|word| !is_inside(word)));
    }
    tables
}

struct Grid {
    rules: Rules,
    area: Rect,
    /// The edges of its columns and of its rows.
    xs: Vec<f64>,
    ys: Vec<f64>,
}

impl Grid {
    fn new(rules: Rules) -> Option<Self> {
        let (xs, ys) = (edges(&rules.upright, &rules.level), edges(&rules.level, &rules.upright));
        let area = Rect::new(*xs.first()?, *ys.first()?, *xs.last()?, *ys.last()?);
        (xs.len() > 2 && ys.len() > 2).then_some(Self { rules, area, xs, ys })
    }

    /// Its row and column. A merged cell counts as the first of those that it covers.
    fn cell_at(&self, point: Point) -> (usize, usize) {
        let first = |edges: &[f64], rules: &[Rule], along: f64, across: f64| {
            let before = &rules[..rules.partition_point(|rule| rule.at <= along)];
            let edge = before.iter().rfind(|rule| (rule.from..rule.to).contains(&across));
            edge.map_or(0, |rule| {
                edges.partition_point(|&edge| edge <= rule.at).clamp(1, edges.len() - 1) - 1
            })
        };
        let Point { x, y } = point;
        (first(&self.ys, &self.rules.level, y, x), first(&self.xs, &self.rules.upright, x, y))
    }

    /// `None` if these lines frame something else, such as a chart, or do not part all of the columns.
    fn read(&self, words: &[&Word], centre: impl Fn(&Word) -> Point, sheet: &Sheet) -> Option<Cells> {
        let mut by_cell = BTreeMap::<_, Vec<_>>::new();
        for &word in words {
            by_cell.entry(self.cell_at(centre(word))).or_default().push(word);
        }
        let cells: BTreeMap<_, _> =
            by_cell.into_iter().map(|(at, words)| (at, lines::assemble(words))).collect();
        let mut columns: Vec<_> = cells.keys().map(|&(_, column)| column).collect();
        columns.sort_unstable();
        columns.dedup();

        let mut rows = Vec::new();
        for row in 0..self.ys.len() - 1 {
            let lines = |&column: &usize| cells.get(&(row, column)).into_iter().flatten().collect();
            rows.extend(entries(columns.iter().map(lines).collect()));
        }
        let filled = |row: &Vec<Vec<&Line>>| row.iter().filter(|cell| !cell.is_empty()).count();
        rows.retain(|row| filled(row) > 0);
        let has_columns = |cell: &Vec<&Line>| {
            let is_wide = |pair: &[&Line]| pair[1].area.x0 - pair[0].area.x1 > pair[0].place.size;
            let is_parted =
                |row: &Vec<&Line>| row.windows(2).any(is_wide) && row.iter().any(|it| is_number(&it.text));
            lines::rows(cell.clone()).iter().any(is_parted)
        };
        let is_table = rows.len() > 1
            && rows.iter().any(|row| filled(row) > 1)
            && rows.iter().flatten().all(|cell| cell.len() <= MAX_CELL_LINES)
            && share(&rows, |row| row.iter().any(has_columns)) < 0.4;
        is_table.then(|| sheet.table(rows))
    }
}

/// A table may be open at its sides, where the lines across it end.
fn edges(rules: &[Rule], across: &[Rule]) -> Vec<f64> {
    let mut edges: Vec<_> = rules.iter().map(|rule| rule.at).collect();
    edges.dedup();
    let from = across.iter().map(|rule| rule.from).fold(f64::INFINITY, f64::min);
    let to = across.iter().map(|rule| rule.to).fold(f64::NEG_INFINITY, f64::max);
    if edges.first().is_some_and(|&first| from < first - SNAP) {
        edges.insert(0, from);
    }
    if edges.last().is_some_and(|&last| to > last + SNAP) {
        edges.push(to);
    }
    edges
}

/// A statement has no lines between its entries. Numbers under each other show that a row is several.
fn entries(row: Vec<Vec<&Line>>) -> Vec<Vec<Vec<&Line>>> {
    let is_numbers = |cell: &&Vec<&Line>| cell.iter().all(|line| is_number(&line.text));
    let tops = lines::rows(row.iter().filter(is_numbers).flatten().copied().collect());
    let is_level_with =
        |top: &Vec<&Line>, cell: &Vec<&Line>| cell.iter().any(|line| lines::are_level(top[0], line));
    let is_entry = |top: &Vec<&Line>| row.iter().filter(|cell| is_level_with(top, cell)).count() > 1;
    let first = row.iter().find(|cell| !cell.is_empty());
    let starts = tops.iter().filter(|top| first.is_some_and(|first| is_level_with(top, first))).count();
    if starts < 2 || share(&tops, is_entry) < 0.8 {
        return vec![row];
    }
    let mut entries = vec![vec![Vec::new(); row.len()]; tops.len()];
    for (column, cell) in row.into_iter().enumerate() {
        for line in cell {
            let below = tops.partition_point(|top| top[0].area.y0 < line.area.center().y);
            entries[below.saturating_sub(1)][column].push(line);
        }
    }
    entries
}
