//! Goes down a region of the page in strips. Where a gutter of white runs through several, they are either
//! columns, each of which is a region again, or a table.

use std::ops::Range;

use hayro::kurbo::Rect;

use super::lines::{self, Kind, Line};
use super::{Block, Sheet, columns, table};
use crate::decoders::pdf::text::Place;

/// Lines with white above and below, right across the region.
pub(super) struct Strip<'a> {
    /// From the left.
    pub lines: Vec<&'a Line>,
    pub area: Rect,
}

impl Strip<'_> {
    pub fn size(&self) -> f64 {
        self.lines[0].place.size
    }

    /// When the first and the last of its lines were drawn.
    pub fn orders(&self) -> (usize, usize) {
        self.lines
            .iter()
            .fold((usize::MAX, 0), |(first, last), line| (first.min(line.order), last.max(line.order)))
    }

    /// The parts of these gutters that it leaves white.
    fn narrow(&self, gutters: &[Gutter]) -> Vec<Gutter> {
        let mut narrowed = Vec::new();
        for gutter in gutters {
            let mut start = gutter.start;
            for line in self.lines.iter().filter(|line| line.area.x0 < gutter.end) {
                narrowed.push(start..line.area.x0);
                start = start.max(line.area.x1);
            }
            narrowed.push(start..gutter.end);
        }
        narrowed.retain(|gutter| gutter.end - gutter.start > MIN_GUTTER);
        narrowed
    }

    fn gutters(&self) -> Vec<Gutter> {
        self.narrow(std::slice::from_ref(&(self.area.x0..self.area.x1)))
    }
}

pub(super) type Gutter = Range<f64>;

/// In points.
const MIN_GUTTER: f64 = 2.0;

/// No page has columns within columns this deep.
const MAX_DEPTH: usize = 24;

pub(super) fn read(lines: Vec<&Line>, sheet: &Sheet, blocks: &mut Vec<Block>) {
    read_region(lines, sheet, 0, blocks);
}

fn read_region(lines: Vec<&Line>, sheet: &Sheet, depth: usize, blocks: &mut Vec<Block>) {
    let strips = strips(lines);
    // The strips before `done` are written, and those from there to `next` are plain so far.
    let (mut done, mut next) = (0, 0);
    while next < strips.len() && depth < MAX_DEPTH {
        let (below, gutters) = follow(strips[next].gutters(), strips[next..].iter());
        let end = next + below;
        if let Some(gutter) = columns::gutter(&strips[next..end], &gutters, sheet) {
            // One column may begin higher than the other.
            let is_on_one_side = |strip: &&Strip| strip.area.x1 < gutter.end || strip.area.x0 > gutter.start;
            let higher = strips[done..next].iter().rev().take_while(is_on_one_side);
            let (above, gutter) = follow(vec![gutter.clone()], higher);
            write_plain(&strips[done..next - above], sheet, blocks);
            for part in columns::parts(&strips[next - above..end], &gutter[0]) {
                read_region(part, sheet, depth + 1, blocks);
            }
            (done, next) = (end, end);
        } else if let Some((count, cells)) = table::read(&strips[next..end], sheet) {
            write_plain(&strips[done..next], sheet, blocks);
            blocks.push(Block::Table(cells));
            (done, next) = (next + count, next + count);
        } else {
            next += 1;
        }
    }
    write_plain(&strips[done..], sheet, blocks);
}

fn strips(mut lines: Vec<&Line>) -> Vec<Strip<'_>> {
    lines.sort_by(|a, b| a.area.y0.total_cmp(&b.area.y0));
    let mut strips: Vec<Strip> = Vec::new();
    for line in lines {
        match strips.last_mut().filter(|strip| line.area.y0 < strip.area.y1) {
            Some(strip) => {
                strip.lines.push(line);
                strip.area = strip.area.union(line.area);
            }
            None => strips.push(Strip { lines: vec![line], area: line.area }),
        }
    }
    strips.iter_mut().for_each(|strip| strip.lines.sort_by(|a, b| a.area.x0.total_cmp(&b.area.x0)));
    strips
}

/// Through how many of these strips some gutter goes on, and what is left of the gutters by then.
fn follow<'a>(mut gutters: Vec<Gutter>, strips: impl Iterator<Item = &'a Strip<'a>>) -> (usize, Vec<Gutter>) {
    let mut count = 0;
    for strip in strips {
        let narrowed = strip.narrow(&gutters);
        if narrowed.is_empty() {
            break;
        }
        (count, gutters) = (count + 1, narrowed);
    }
    (count, gutters)
}

fn write_plain(strips: &[Strip], sheet: &Sheet, blocks: &mut Vec<Block>) {
    for mut row in strips.iter().flat_map(|strip| lines::rows(strip.lines.clone())) {
        row.retain(|line| {
            let Kind::Table(cells) = &line.kind else { return true };
            blocks.push(Block::Table(cells.clone()));
            false
        });
        if let Some(longest) = row.iter().max_by_key(|line| line.text.len()) {
            let place = Place { left: row[0].area.x0, right: row[row.len() - 1].area.x1, ..longest.place };
            blocks.push(Block::Row { text: sheet.read(&row), place });
        }
    }
}
