//! The attention of some queries to one page of the cache, and the merging of pages.

use std::array::from_fn;
use std::ops::Range;

use super::cache::{HeadPage, PAGE, covering, within};
use crate::rowwise::update;
use crate::simd::lines::{Halves, LINE, Line, Lines};
use crate::simd::{Element, Floats, Isa, LANES, Simd, math, with_simd};

pub struct Query<'a> {
    pub channels: &'a [f32],
    pub keys: &'a Range<usize>,
}

/// A *blend* is one query's unfinished softmax over some keys: a line that starts with the best score
/// and the total of the odds against it, then the values summed by those odds. With a total of zero
/// it is empty, and the rest means nothing.
pub fn blend_lines(head_dim: usize) -> usize {
    1 + head_dim.div_ceil(LINE)
}

/// Writes a blend for each query, over the keys that it sees in page number `page`.
pub fn blend_page<E: Element>(
    isa: Isa,
    mut queries: &[Query],
    (page, head): (usize, &HeadPage<E>),
    scale: f32,
    mut blends: &mut [Line<f32>],
) {
    let lines = blends.len() / queries.len();
    while !queries.is_empty() {
        // Six queries fill the registers, but eight are quicker as four and four.
        let height = if matches!(queries.len(), 7 | 8) { 4 } else { queries.len().min(6) };
        let tile = queries.split_off(..height).expect("the height is within the queries");
        let out = blends.split_off_mut(..height * lines).expect("each query has a blend");
        match height {
            ..=2 => blend_with::<E, 2>(isa, tile, (page, head), scale, out),
            3..=4 => blend_with::<E, 4>(isa, tile, (page, head), scale, out),
            _ => blend_with::<E, 6>(isa, tile, (page, head), scale, out),
        }
    }
}

fn blend_with<E: Element, const HEIGHT: usize>(
    isa: Isa,
    queries: &[Query],
    page: (usize, &HeadPage<E>),
    scale: f32,
    blends: &mut [Line<f32>],
) {
    // Its registers hold four lines for each query.
    #[cfg(target_arch = "x86_64")]
    if let Isa::Avx512Vnni(wide) = isa {
        return wide.enable(
            #[inline(always)]
            || blend_tile::<_, E, HEIGHT, 4>(wide, queries, page, scale, blends),
        );
    }
    with_simd!(isa, |simd| blend_tile::<_, E, HEIGHT, 1>(Halves(simd), queries, page, scale, blends));
}

/// A key that only another query of the tile sees gets odds of zero, which change no bit of a sum.
#[inline(always)]
fn blend_tile<L: Lines, E: Element, const HEIGHT: usize, const WIDTH: usize>(
    set: L,
    queries: &[Query],
    (page, head): (usize, &HeadPage<E>),
    scale: f32,
    blends: &mut [Line<f32>],
) {
    let (last, dim) = (queries.len() - 1, queries[0].channels.len());
    let lines = blend_lines(dim);
    let slots = within(&(queries[0].keys.start..queries[last].keys.end), page, PAGE);
    if slots.is_empty() {
        return clear(blends, lines);
    }

    // A short tile repeats its last query, and a narrow one its last run.
    let channels: [_; HEIGHT] = from_fn(|at| queries[at.min(last)].channels);
    let mut odds = [[[0.0; LINE]; PAGE / LINE]; HEIGHT];
    for first in covering(&slots, WIDTH * LINE).map(|runs| runs * WIDTH) {
        let keys: [_; WIDTH] = from_fn(|run| &head.keys[(first + run) * dim..][..dim]);
        let scores = set.weighted_sums(channels, keys);
        for at in 0..HEIGHT {
            for run in 0..WIDTH {
                update(&mut odds[at][first + run], &set.store(scores[at][run]), |_, score| score * scale);
            }
        }
    }

    for ((query, odds), blend) in queries.iter().zip(&mut odds).zip(blends.chunks_exact_mut(lines)) {
        [blend[0][0], blend[0][1]] =
            scores_to_odds(set.simd(), odds.as_flattened_mut(), within(query.keys, page, PAGE));
    }

    let odds: [_; HEIGHT] = from_fn(|at| &odds[at].as_flattened()[slots.clone()]);
    let runs = lines - 1;
    for first in (0..runs).step_by(WIDTH) {
        let values: [_; WIDTH] =
            from_fn(|run| &head.values[(first + run).min(runs - 1) * PAGE..][slots.clone()]);
        let sums = set.weighted_sums(odds, values);
        for at in 0..HEIGHT {
            for run in 0..WIDTH {
                if at <= last && first + run < runs {
                    blends[at * lines + 1 + first + run] = set.store(sums[at][run]);
                }
            }
        }
    }
}

/// Returns the best of the `seen` scores and the total of their odds. All other odds are zero.
#[inline(always)]
fn scores_to_odds<S: Simd>(simd: S, scores: &mut [f32], seen: Range<usize>) -> [f32; 2] {
    let vectors = covering(&seen, LANES);
    if seen.len() < PAGE {
        scores[..seen.start].fill(0.0);
        scores[seen.end..].fill(0.0);
        if seen.is_empty() {
            return [0.0; 2];
        }
        scores[vectors.start * LANES..seen.start].fill(f32::NEG_INFINITY);
        scores[seen.end..vectors.end * LANES].fill(f32::NEG_INFINITY);
    }
    let vectors = &mut scores.as_chunks_mut::<LANES>().0[vectors];
    let mut best = simd.splat(f32::MIN);
    for &scores in &*vectors {
        best = best.at_least(simd.floats(scores));
    }
    let best = best.to_array().into_iter().fold(f32::MIN, |a, b| if b > a { b } else { a });
    let mut total = simd.splat(0.0);
    for scores in vectors {
        let odds = math::exp(simd, simd.floats(*scores) - simd.splat(best));
        (*scores, total) = (odds.to_array(), total + odds);
    }
    [best, total.sum()]
}

/// Empties blends of `lines` each.
pub fn clear(blends: &mut [Line<f32>], lines: usize) {
    blends.chunks_exact_mut(lines).for_each(|blend| blend[0] = [0.0; LINE]);
}

/// Adds to each of `blends` the same query's blend over the next page.
pub fn merge(isa: Isa, blends: &mut [Line<f32>], next: &[Line<f32>], lines: usize) {
    with_simd!(
        isa,
        |simd| for (blend, next) in blends.chunks_exact_mut(lines).zip(next.chunks_exact(lines)) {
            let ([best, total, ..], [next_best, next_total, ..]) = (blend[0], next[0]);
            if total == 0.0 {
                blend.copy_from_slice(next);
            } else if next_total != 0.0 {
                let fade = math::exp(simd, simd.splat(-(best - next_best).abs())).to_array()[0];
                let (own, other) = if best > next_best { (1.0, fade) } else { (fade, 1.0) };
                [blend[0][0], blend[0][1]] = [best.max(next_best), total * own + next_total * other];
                update(blend[1..].as_flattened_mut(), next[1..].as_flattened(), |a, b| a * own + b * other);
            }
        }
    );
}

/// The softmax-weighted mean that a blend over all of a query's keys stands for.
pub fn finish(blend: &[Line<f32>], out: &mut [f32]) {
    let factor = blend[0][1].recip();
    update(out, &blend[1..].as_flattened()[..out.len()], |_, sum| sum * factor);
}
