//! Chinese and Japanese that is written downwards. With the page on its side, its columns are lines.

use super::characters::is_cjk;
use super::{Glyph, Place};

/// How far above its baseline an ideograph reaches, in ems.
const ASCENT: f64 = 0.88;

/// The place of an upright glyph, in a column.
pub(super) fn turned(upright: Place) -> Place {
    let Place { baseline, size, angle, .. } = upright;
    let top = baseline - ASCENT * size;
    let baseline = (ASCENT - 0.5) * size - upright.middle();
    Place { left: top, right: top + size, baseline, size, angle: (angle + 90) % 360 }
}

/// Browsers and word processors use no vertical font, and put each glyph under the last.
pub(super) fn turn_columns(glyphs: &mut [Glyph]) {
    let is_ideograph = |glyph: &Glyph| glyph.text.starts_with(is_cjk);
    if !glyphs.iter().any(is_ideograph) {
        return;
    }
    let count = glyphs.len();
    let step = |index: usize| {
        let (from, to) = (&glyphs[index.checked_sub(1)?].place, &glyphs.get(index)?.place);
        let step = ((to.middle() - from.middle()) / from.size, (to.baseline - from.baseline) / from.size);
        (from.angle == to.angle).then_some(step)
    };
    let is_beside_last = |index| step(index).is_some_and(|(x, y)| (0.3..3.0).contains(&x) && y.abs() < 0.2);
    let is_under_last = |index| step(index).is_some_and(|(x, y)| x.abs() < 0.2 && (0.7..1.35).contains(&y));
    let is_alone =
        |index| is_ideograph(&glyphs[index]) && !is_beside_last(index) && !is_beside_last(index + 1);
    // Punctuation is set off the middle, and two digits may stand side by side.
    let is_near_last = |index| step(index).is_some_and(|(x, y)| x.abs() < 0.9 && (-0.1..2.1).contains(&y));
    let is_in_a_row = |index: usize| {
        (is_ideograph(&glyphs[index]) && !is_alone(index))
            || (is_beside_last(index + 1) && is_beside_last(index + 2) && is_beside_last(index + 3))
    };

    let mut is_vertical = vec![false; count];
    for index in 1..count {
        if is_under_last(index) && is_alone(index - 1) && is_alone(index) {
            is_vertical[index - 1..=index].fill(true);
        } else if is_vertical[index - 1] && !is_in_a_row(index) {
            let starts_next_column = step(index).is_some_and(|(x, _)| (-3.0..0.0).contains(&x));
            is_vertical[index] = is_near_last(index) || starts_next_column && is_alone(index);
        }
    }
    for index in (1..count).rev() {
        let is_above = is_near_last(index) && (is_alone(index - 1) || !is_ideograph(&glyphs[index - 1]));
        is_vertical[index - 1] |= is_vertical[index] && is_above;
    }
    // On such a page, one that stands between two words on their sides is in a column too.
    if 2 * is_vertical.iter().filter(|&&it| it).count() > glyphs.iter().filter(|it| is_ideograph(it)).count()
    {
        (0..count).for_each(|index| is_vertical[index] |= glyphs[index].place.angle == 0 && is_alone(index));
    }
    let mut column = f64::MAX;
    for (glyph, _) in glyphs.iter_mut().zip(is_vertical).filter(|&(_, is_vertical)| is_vertical) {
        let place = turned(glyph.place);
        if (place.baseline - column).abs() > 0.8 * place.size {
            column = place.baseline;
        }
        glyph.place = Place { baseline: column, ..place };
    }
}
