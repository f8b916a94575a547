//! Puts the values of a form's fields among the words of its page, each beside its label.

use hayro::kurbo::Rect;

use super::annotations::{Annotation, Value};
use super::text::{Place, Word, visual_order};

/// In points. A value's own size is often left to the viewer.
const SIZE: f64 = 10.0;

/// A taller box is for several lines, and is labelled at its top.
const MAX_LINE_HEIGHT: f64 = 30.0;

pub(super) fn fill_in(words: &mut Vec<Word>, annotations: &[Annotation]) {
    let printed: Vec<_> = words.iter().map(|word| word.place).filter(|place| place.angle == 0).collect();
    let boxes: Vec<_> = annotations.iter().map(|annotation| annotation.area).collect();
    for field in annotations {
        let (text, place) = match field.value() {
            Some(Value::Tick(is_ticked)) => {
                let place = level_with(field.area, beside(field.area, &printed, |_| true));
                (if is_ticked { "[x]" } else { "[ ]" }.to_owned(), place)
            }
            Some(Value::Text(text)) => {
                match (place_of_value(field.area, &printed, &boxes), field.description()) {
                    (Some(place), _) => (text, place),
                    (None, Some(description)) => {
                        (format!("{description}: {text}"), level_with(field.area, None))
                    }
                    (None, None) => (text, level_with(field.area, None)),
                }
            }
            None => continue,
        };
        let (text, order) = (visual_order(&text), words.len());
        words.push(Word { text, place, order, is_field: true, ..Word::default() });
    }
}

/// `None` if no label is to be found.
fn place_of_value(area: Rect, printed: &[Place], boxes: &[Rect]) -> Option<Place> {
    let is_level = |other: &&Rect| other.y0 < area.center().y && other.y1 > area.center().y;
    let neighbours = boxes.iter().filter(is_level).filter(|other| other.center().x < area.x0);
    let after = neighbours.map(|other| other.x1).fold(f64::MIN, f64::max);
    if let Some(label) = beside(area, printed, |word| (after..area.x0).contains(&word.middle())) {
        return Some(level_with(area, Some(label)));
    }
    // The label of a box with nothing before it is above it, unless that is the heading of a whole column.
    let is_over = |x: f64| (area.x0 - SIZE..area.x1).contains(&x);
    let is_above =
        |word: &&Place| is_over(word.left) && (area.y0 - 1.5 * SIZE..area.y0 + 2.0).contains(&word.baseline);
    let heads_a_column =
        boxes.iter().any(|below| is_over(below.x0) && (-2.0..6.0).contains(&(below.y0 - area.y1)));
    let key = |word: &Place| (word.baseline.round(), word.right);
    let label = printed
        .iter()
        .filter(is_above)
        .max_by(|a, b| key(a).partial_cmp(&key(b)).expect("places are finite"));
    match label.filter(|_| !heads_a_column) {
        Some(label) => Some(Place { left: label.right, ..*label }),
        None => {
            let neighbour = beside(area, printed, |_| true);
            (neighbour.is_some() || label.is_some()).then(|| level_with(area, neighbour))
        }
    }
}

/// The nearest word that is level with a box.
fn beside(area: Rect, printed: &[Place], is_wanted: impl Fn(&Place) -> bool) -> Option<Place> {
    let heights = area.y0..area.y1.min(area.y0 + MAX_LINE_HEIGHT);
    let distance = |word: &Place| (area.x0 - word.right).max(word.left - area.x1);
    let level = printed.iter().filter(|word| heights.contains(&word.area().center().y) && is_wanted(word));
    level.min_by(|a, b| distance(a).total_cmp(&distance(b))).copied()
}

fn level_with(area: Rect, label: Option<Place>) -> Place {
    let baseline = area.y0 + area.height().min(MAX_LINE_HEIGHT) / 2.0 + 0.3 * SIZE;
    let line = label.unwrap_or(Place { baseline, size: SIZE, ..Place::default() });
    Place { left: area.x0, right: area.x1, ..line }
}
