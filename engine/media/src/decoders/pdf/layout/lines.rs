//! Joins words into lines by where they stand, whenever they were drawn. A line ends at any wide gap.

use hayro::kurbo::Rect;

use super::Cells;
use crate::decoders::pdf::text::{Place, SPACE, Word, is_bullet, is_cjk, is_number, lowered, raised};

/// The widest gap in a line, in ems. Columns are set this far apart or more.
const MAX_GAP: f64 = 0.95;

pub(super) struct Line {
    /// From left to right.
    pub text: String,
    pub place: Place,
    pub area: Rect,
    /// When its first word was drawn.
    pub order: usize,
    pub kind: Kind,
}

pub(super) enum Kind {
    Printed,
    /// It has the value of a form's field.
    Field,
    /// A ruled table, which takes its turn on the page as a line does.
    Table(Cells),
}

/// A line that is being gathered from the left.
struct Open<'a> {
    words: Vec<&'a Word>,
    place: Place,
}

pub(super) fn assemble(mut words: Vec<&Word>) -> Vec<Line> {
    words.sort_by(|a, b| a.place.left.total_cmp(&b.place.left));
    let (mut lines, mut open) = (Vec::new(), Vec::<Open>::new());
    for word in words {
        let is_past = |line: &mut Open| word.place.left - line.place.right > 3.0 * line.place.size;
        lines.extend(open.extract_if(.., is_past).map(Open::close));
        let offset = |line: &Open| (line.place.baseline - word.place.baseline).abs();
        match open.iter_mut().filter(|line| line.takes(word)).min_by(|a, b| offset(a).total_cmp(&offset(b))) {
            Some(line) => line.add(word),
            None => open.push(Open { words: vec![word], place: word.place }),
        }
    }
    lines.extend(open.into_iter().map(Open::close));
    lines
}

impl<'a> Open<'a> {
    fn takes(&self, word: &Word) -> bool {
        let size = self.place.size.max(word.place.size);
        if (self.place.baseline - word.place.baseline).abs() > 0.56 * size {
            return false;
        }
        let last = self.words[self.words.len() - 1];
        let gap = (word.place.left - self.place.right) / size;
        let is_next = last.order.abs_diff(word.order) == 1;
        let follows_on = word.place.size < 0.9 * size || word.place.left > last.place.left + 0.1 * size;
        let widest = match () {
            _ if self.words.len() == 1 && leads(last) && !is_number(&word.text) => 2.5,
            _ if word.stands_apart && word.order == last.order + 1 => 0.2,
            _ if is_next => MAX_GAP,
            _ => 0.6,
        };
        // Texts that are printed over each other stay apart. A subscript may be under a superscript.
        gap < widest && (gap > -0.7 || is_next && follows_on || is_blank(last))
    }

    fn add(&mut self, word: &'a Word) {
        let Place { left, right, size, .. } = self.place;
        let is_main = word.place.size > 0.95 * size && script(&self.place, &word.place) == Script::Level
            || word.place.size > 1.05 * size;
        let main = if is_main { word.place } else { self.place };
        self.place = Place { left, right: right.max(word.place.right), ..main };
        self.words.push(word);
    }

    fn close(self) -> Line {
        let words = &self.words;
        let mut text = String::new();
        let (mut main, mut last) = (words[0].place, None::<&Word>);
        // A footnote begins with its mark.
        if let Some(second) = words.get(1).filter(|second| second.place.size > 1.15 * main.size) {
            main = Place { right: main.left, ..second.place };
        }
        for &word in words {
            let is_spaced = last.is_some_and(|last| is_spaced(last, word));
            text.extend(is_spaced.then_some(' '));
            let is_near = last.is_none_or(|last| word.place.left - last.place.right < 0.3 * main.size);
            match if is_near { script(&main, &word.place) } else { Script::Level } {
                Script::Raised if !word.is_field => text += &raised(&word.text),
                Script::Lowered if text.ends_with(char::is_numeric) => text += &lowered(&word.text),
                Script::Level => (text, main) = (text + &word.text, word.place),
                _ => text += &word.text,
            }
            last = Some(word);
        }
        // The size of most of it, so that one large sign makes no heading.
        let longest = words.iter().max_by_key(|word| word.text.len()).map_or(self.place, |word| word.place);
        let place = Place { left: self.place.left, right: self.place.right, ..longest };
        let kind = if words.iter().any(|word| word.is_field) { Kind::Field } else { Kind::Printed };
        let order = words.iter().map(|word| word.order).min().unwrap_or_default();
        Line { text, place, area: place.area(), order, kind }
    }
}

/// Whether it belongs to the words after it, even across a gap.
fn leads(word: &Word) -> bool {
    is_bullet(&word.text) || matches!(word.text.as_str(), "[x]" | "[ ]")
}

/// A line to write on.
fn is_blank(word: &Word) -> bool {
    ["___", "....", "……"].iter().any(|line| word.text.contains(line))
}

fn is_spaced(last: &Word, next: &Word) -> bool {
    let gap = (next.place.left - last.place.right) / last.place.size.max(next.place.size);
    let is_unspaced_script = last.text.ends_with(is_cjk) && next.text.starts_with(is_cjk);
    next.follows_space
        || next.is_field
        || last.is_field
        || gap < -0.7 && is_blank(last)
        || gap >= if is_unspaced_script { 0.6 } else { SPACE }
}

#[derive(PartialEq)]
enum Script {
    Level,
    Raised,
    Lowered,
}

fn script(main: &Place, word: &Place) -> Script {
    let rise = (main.baseline - word.baseline) / main.size;
    let is_smaller = word.size < 0.9 * main.size;
    let touches = (word.left - main.right).abs() < SPACE * main.size && word.size < 1.05 * main.size;
    match () {
        _ if rise > 0.15 && is_smaller || rise > 0.22 && touches => Script::Raised,
        _ if rise < -0.08 && is_smaller || rise < -0.15 && touches => Script::Lowered,
        _ => Script::Level,
    }
}

/// Lines by their baselines, from the top, and in each row from the left.
pub(super) fn rows(mut lines: Vec<&Line>) -> Vec<Vec<&Line>> {
    lines.sort_by(|a, b| a.place.baseline.total_cmp(&b.place.baseline));
    let mut rows: Vec<Vec<&Line>> = Vec::new();
    for line in lines {
        match rows.last_mut().filter(|row| are_level(row[0], line)) {
            Some(row) => row.push(line),
            None => rows.push(vec![line]),
        }
    }
    rows.iter_mut().for_each(|row| row.sort_by(|a, b| a.area.x0.total_cmp(&b.area.x0)));
    rows
}

pub(super) fn are_level(a: &Line, b: &Line) -> bool {
    (a.place.baseline - b.place.baseline).abs() < 0.5 * a.place.size.min(b.place.size)
}

/// Adds a paragraph's next line. A word that was broken at the end of the last becomes whole.
pub(in crate::decoders::pdf) fn join_wrapped(text: &mut String, next: &str, separator: &str) {
    let stem = text.strip_suffix(['-', '\u{2010}']).filter(|stem| stem.ends_with(char::is_alphabetic));
    if let Some(stem) = stem.filter(|_| next.starts_with(char::is_lowercase)) {
        let is_compound = stem.rsplit([' ', '\n']).next().is_some_and(|word| word.contains('-'));
        if stem.ends_with(char::is_lowercase) && !is_compound {
            text.pop();
        }
    } else if text.ends_with('\u{ad}') {
        text.pop();
    } else if !(text.is_empty() || separator == " " && text.ends_with(is_cjk) && next.starts_with(is_cjk)) {
        *text += separator;
    }
    *text += next;
}
