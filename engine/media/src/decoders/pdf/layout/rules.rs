//! The straight lines of a page, and the grids that they make.

use hayro::kurbo::Rect;

/// Lines this close, in points, are one, or meet. A browser draws a box of its own around each cell.
pub(super) const SNAP: f64 = 3.2;

/// More are the hatching of a drawing.
const MAX_RULES: usize = 2000;

#[derive(Clone, Copy)]
pub(super) struct Rule {
    /// Its height on the page if it is level, and otherwise how far across it is.
    pub at: f64,
    pub from: f64,
    pub to: f64,
}

impl Rule {
    pub fn spans(&self, place: f64) -> bool {
        (self.from - SNAP..self.to + SNAP).contains(&place)
    }
}

/// Each kind in the order of `at`.
#[derive(Default)]
pub(super) struct Rules {
    pub level: Vec<Rule>,
    pub upright: Vec<Rule>,
}

impl Rules {
    pub fn new(areas: impl Iterator<Item = Rect>) -> Self {
        let (mut level, mut upright) = (Vec::new(), Vec::new());
        for area in areas {
            if area.width() > area.height() {
                level.push(Rule { at: area.center().y, from: area.x0, to: area.x1 });
            } else {
                upright.push(Rule { at: area.center().x, from: area.y0, to: area.y1 });
            }
        }
        let rules = Self { level: merged(level), upright: merged(upright) };
        if rules.level.len() + rules.upright.len() > MAX_RULES { Self::default() } else { rules }
    }

    /// The sets of lines that cross or touch each other.
    pub fn grids(&self) -> Vec<Self> {
        let meet = |level: &Rule, upright: &Rule| level.spans(upright.at) && upright.spans(level.at);
        let (mut level, mut upright) = (self.level.clone(), self.upright.clone());
        let mut grids = Vec::new();
        while let Some(first) = upright.pop() {
            let mut grid = Self::default();
            let mut found = vec![first];
            while let Some(next) = found.pop() {
                for crossing in level.extract_if(.., |rule| meet(rule, &next)) {
                    found.extend(upright.extract_if(.., |rule| meet(&crossing, rule)));
                    grid.level.push(crossing);
                }
                grid.upright.push(next);
            }
            if !grid.level.is_empty() {
                grid.level.sort_by(|a, b| a.at.total_cmp(&b.at));
                grid.upright.sort_by(|a, b| a.at.total_cmp(&b.at));
                grids.push(grid);
            }
        }
        grids
    }
}

fn merged(mut pieces: Vec<Rule>) -> Vec<Rule> {
    pieces.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut rules: Vec<Rule> = Vec::new();
    for in_line in pieces.chunk_by_mut(|a, b| b.at - a.at < SNAP) {
        let at = in_line[in_line.len() / 2].at;
        in_line.sort_by(|a, b| a.from.total_cmp(&b.from));
        for piece in in_line {
            match rules.last_mut().filter(|last| last.at == at && piece.from < last.to + SNAP) {
                Some(last) => last.to = last.to.max(piece.to),
                None => rules.push(Rule { at, ..*piece }),
            }
        }
    }
    rules.retain(|rule| rule.to - rule.from > 2.0 * SNAP);
    rules
}
