//! The attention of some queries to one page of the cache, and the merging of pages.

use std::array::from_fn;
use std::ops::Range;

use super::cache::{HeadPage, LINE, Line, PAGE, covering, within};
use crate::rowwise::update;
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
            ..=2 => with_simd!(isa, |simd| blend_tile::<_, E, 2>(simd, tile, (page, head), scale, out)),
            3..=4 => with_simd!(isa, |simd| blend_tile::<_, E, 4>(simd, tile, (page, head), scale, out)),
            _ => with_simd!(isa, |simd| blend_tile::<_, E, 6>(simd, tile, (page, head), scale, out)),
        }
    }
}

/// A key that only another query of the tile sees gets odds of zero, which change no bit of a sum.
#[inline(always)]
fn blend_tile<S: Simd, E: Element, const HEIGHT: usize>(
    simd: S,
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
    let runs = covering(&slots, LINE);

    // A short tile repeats its last query.
    let channels: [_; HEIGHT] = from_fn(|at| queries[at.min(last)].channels);
    let mut odds = [[[0.0; LINE]; PAGE / LINE]; HEIGHT];
    for run in runs.clone() {
        let scores = weighted_sums(simd, channels, &head.keys[run * dim..][..dim]);
        for at in 0..HEIGHT {
            odds[at][run] = to_line([scores[at][0] * simd.splat(scale), scores[at][1] * simd.splat(scale)]);
        }
    }

    for ((query, odds), blend) in queries.iter().zip(&mut odds).zip(blends.chunks_exact_mut(lines)) {
        [blend[0][0], blend[0][1]] =
            scores_to_odds(simd, odds.as_flattened_mut(), within(query.keys, page, PAGE));
    }

    let odds: [_; HEIGHT] = from_fn(|at| &odds[at].as_flattened()[slots.clone()]);
    for (run, values) in head.values.chunks_exact(PAGE).enumerate() {
        let sums = weighted_sums(simd, odds, &values[slots.clone()]);
        for at in 0..HEIGHT {
            if at <= last {
                blends[at * lines + 1 + run] = to_line(sums[at]);
            }
        }
    }
}

/// For each list of `weights`, the sum in order of each line times its weight.
#[inline(always)]
fn weighted_sums<S: Simd, E: Element, const HEIGHT: usize>(
    simd: S,
    all_weights: [&[f32]; HEIGHT],
    lines: &[Line<E>],
) -> [[S::Floats; 2]; HEIGHT] {
    // One known length takes the bounds checks out of the loop.
    let mut weights = [&[][..]; HEIGHT];
    for at in 0..HEIGHT {
        weights[at] = &all_weights[at][..lines.len()];
    }
    let mut sums = [[simd.splat(0.0); 2]; HEIGHT];
    for step in 0..lines.len() {
        let [low, high]: [[E; LANES]; 2] = bytemuck::cast(lines[step]);
        let line = [E::load(simd, low), E::load(simd, high)];
        for at in 0..HEIGHT {
            let weight = simd.splat(weights[at][step]);
            sums[at] = [weight.mul_add(line[0], sums[at][0]), weight.mul_add(line[1], sums[at][1])];
        }
    }
    sums
}

#[inline(always)]
fn to_line<F: Floats>([low, high]: [F; 2]) -> Line<f32> {
    bytemuck::cast([low.to_array(), high.to_array()])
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
