//! An encoder's attention on x86, in 16-bit integers.
//!
//! Every query of an encoder sees every key, so rounding the cache once for hundreds of queries costs nothing. A
//! query, a key, a page's odds, and each channel of a page's values have a scale of their own.

use std::array::from_fn;
use std::f32::consts::LOG2_E;

use bezel_backend::{Queries, Shaped};
use bytemuck::{cast_slice, cast_slice_mut};
use half::f16;

use super::cache::{HeadPage, PAGE, covering, within};
use super::page::{self, blend_lines};
use super::{Bundle, Cache, bundles};
use crate::pool::Disjoint;
use crate::simd::avx2::Avx2;
use crate::simd::lines::{Halves, LINE, Line, Lines, ShortLines, ShortPair};
use crate::simd::math::ROUNDER;
use crate::simd::{Floats, Isa, LANES, Simd};
use crate::{Cpu, Matrix};

/// The largest level, which is finer than f16. A sum of [`PAGE`] products of two just fits an i32.
const TOP: f32 = 4095.0;
pub const WIDEST_HEAD: usize = PAGE;

const RUNS_OF_KEYS: usize = PAGE / LINE;
const HEIGHT: usize = 6;

/// One head's part of a page, as a [`HeadPage`] with its lines paired, and a line of scales for each run.
struct ShortPage<'a> {
    keys: &'a [Line<ShortPair>],
    values: &'a [Line<ShortPair>],
    key_scales: &'a [Line<f32>],
    value_scales: &'a [Line<f32>],
}

struct ShortQuery {
    levels: [ShortPair; WIDEST_HEAD / 2],
    scale: f32,
}

#[allow(unsafe_code)]
pub fn attend(cpu: &Cpu, simd: Avx2, q: &Matrix, cache: &Cache, positions: usize, scale: f32) -> Matrix {
    let (dim, pages) = (cache.shape.head_dim, positions.div_ceil(PAGE));
    let size = ShortPage::sizes(dim).iter().sum();
    let mut rounded = cpu.recycler.take::<Line<ShortPair>>(cache.shape.heads * pages * size);
    cpu.pool.for_items(&mut rounded, size, LINE * size, |items, out| {
        for (item, out) in items.zip(out.chunks_exact_mut(size)) {
            let page = cache.page(item % pages, item / pages);
            simd.enable(
                #[inline(always)]
                || round_page(simd, &page, dim, out),
            );
        }
    });

    let keys = vec![0..positions; q.rows()];
    let bundles = bundles(q, &[Queries { cache, keys: &keys }]);
    let lines = blend_lines(dim);
    let mut values = cpu.recycler.take(q.rows() * q.cols());
    let out = Disjoint::new(&mut values);
    cpu.pool.for_ranges(bundles.len(), positions * dim, &|items| {
        let mut scratch = cpu.recycler.take::<Line<f32>>(2 * super::BUNDLE * lines);
        for Bundle { head, queries, places, .. } in &bundles[items] {
            let queries: Vec<_> =
                queries.iter().map(|query| ShortQuery::new(query.channels, scale)).collect();
            let (blends, next) = scratch[..2 * queries.len() * lines].split_at_mut(queries.len() * lines);
            page::clear(blends, lines);
            for (number, page) in rounded[head * pages * size..].chunks_exact(size).take(pages).enumerate() {
                let (page, seen) = (ShortPage::new(page, dim), within(&(0..positions), number, PAGE).end);
                for (tile, out) in queries.chunks(HEIGHT).zip(next.chunks_mut(HEIGHT * lines)) {
                    match cpu.isa {
                        Isa::Avx512Vnni(wide) => {
                            wide.enable(
                                #[inline(always)]
                                || blend_tile::<_, 4>(wide, tile, &page, seen, out),
                            );
                        }
                        _ => simd.enable(
                            #[inline(always)]
                            || blend_tile::<_, 1>(Halves(simd), tile, &page, seen, out),
                        ),
                    }
                }
                page::merge(cpu.isa, blends, next, lines);
            }
            for (&place, blend) in places.iter().zip(blends.chunks_exact(lines)) {
                // SAFETY: each head of each row is in one bundle.
                page::finish(blend, unsafe { out.slice(place, dim) });
            }
        }
    });
    Matrix::new(values, q.cols())
}

/// Writes a blend for each query, over the page's first `seen` keys.
#[inline(always)]
fn blend_tile<L: ShortLines, const WIDTH: usize>(
    set: L,
    queries: &[ShortQuery],
    page: &ShortPage,
    seen: usize,
    blends: &mut [Line<f32>],
) {
    let (pairs, runs) = (page.keys.len() / RUNS_OF_KEYS, page.value_scales.len());
    // A short tile repeats its last query, and a narrow one its last run.
    let tile: [_; HEIGHT] = from_fn(|at| &queries[at.min(queries.len() - 1)]);
    let mut scores = [[[0.0; LINE]; RUNS_OF_KEYS]; HEIGHT];
    for first in covering(&(0..seen), WIDTH * LINE).map(|runs| runs * WIDTH) {
        let keys: [_; WIDTH] = from_fn(|run| &page.keys[(first + run) * pairs..][..pairs]);
        let sums = set.short_sums(from_fn::<_, HEIGHT, _>(|at| &tile[at].levels[..]), keys);
        for at in 0..HEIGHT {
            for run in 0..WIDTH {
                scores[at][first + run] =
                    set.scaled(sums[at][run], &page.key_scales[first + run], tile[at].scale);
            }
        }
    }

    let mut odds = [[0; PAGE / 2]; HEIGHT];
    for ((scores, odds), blend) in scores.iter_mut().zip(&mut odds).zip(blends.chunks_exact_mut(1 + runs)) {
        scores.as_flattened_mut()[seen..].fill(f32::NEG_INFINITY);
        [blend[0][0], blend[0][1]] = scores_to_odds(set.simd(), scores, cast_slice_mut(odds));
    }

    for first in (0..runs).step_by(WIDTH) {
        let values: [_; WIDTH] =
            from_fn(|run| &page.values[(first + run).min(runs - 1) * PAGE / 2..][..PAGE / 2]);
        let sums = set.short_sums(from_fn::<_, HEIGHT, _>(|at| &odds[at][..]), values);
        for at in 0..HEIGHT {
            for run in 0..WIDTH {
                if at < queries.len() && first + run < runs {
                    let scales = &page.value_scales[first + run];
                    blends[at * (1 + runs) + 1 + first + run] = set.scaled(sums[at][run], scales, 1.0);
                }
            }
        }
    }
}

/// Returns the best score, whose odds are [`TOP`], and the total of all odds. The compiler makes vectors of these
/// loops, of whichever width the instruction set has.
#[inline(always)]
fn scores_to_odds(simd: impl Simd, scores: &mut [Line<f32>; RUNS_OF_KEYS], odds: &mut [u16]) -> [f32; 2] {
    let vectors = scores.as_flattened().as_chunks::<LANES>().0;
    let mut best = [simd.splat(f32::MIN); 2];
    for [low, high] in vectors.as_chunks().0 {
        best = [best[0].at_least(simd.floats(*low)), best[1].at_least(simd.floats(*high))];
    }
    let best =
        best[0].at_least(best[1]).to_array().into_iter().fold(f32::MIN, |a, b| if b > a { b } else { a });
    for (score, level) in scores.as_flattened_mut().iter_mut().zip(&mut odds[..PAGE]) {
        *score = rough_odds((*score - best) * LOG2_E);
        *level = level_of(*score) as u16;
    }
    let mut totals = [simd.splat(0.0); 2];
    for [low, high] in scores.as_flattened().as_chunks::<LANES>().0.as_chunks().0 {
        totals = [totals[0] + simd.floats(*low), totals[1] + simd.floats(*high)];
    }
    [best, (totals[0] + totals[1]).sum()]
}

/// `TOP · 2ˣ` for `x` up to 0, to half a level. A NaN stays.
#[inline(always)]
fn rough_odds(x: f32) -> f32 {
    const LOWEST: f32 = -40.0;
    const POLYNOMIAL: [f32; 4] = [0.055_008_93 * TOP, 0.242_210_96 * TOP, 0.693_282_9 * TOP, TOP];
    const BIASED_ROUNDER: f32 = ROUNDER + 127.0;

    let x = if x < LOWEST { LOWEST } else { x };
    let rounded = x + BIASED_ROUNDER;
    let rest = x - (rounded - BIASED_ROUNDER);
    let [a, b, c, d] = POLYNOMIAL;
    a.mul_add(rest, b).mul_add(rest, c).mul_add(rest, d) * f32::from_bits(rounded.to_bits() << 23)
}

impl<'a> ShortPage<'a> {
    /// Of its four parts, in lines.
    fn sizes(dim: usize) -> [usize; 4] {
        let runs = dim.div_ceil(LINE);
        [RUNS_OF_KEYS * dim / 2, runs * PAGE / 2, RUNS_OF_KEYS, runs]
    }

    fn new(lines: &'a [Line<ShortPair>], dim: usize) -> Self {
        let [keys, values, key_scales, _] = Self::sizes(dim);
        let ((keys, values), scales) = (lines[..keys + values].split_at(keys), &lines[keys + values..]);
        let (key_scales, value_scales) = cast_slice(scales).split_at(key_scales);
        Self { keys, values, key_scales, value_scales }
    }
}

#[inline(always)]
fn round_page(simd: Avx2, page: &HeadPage<f16>, dim: usize, out: &mut [Line<ShortPair>]) {
    let set = Halves(simd);
    let (mut levels, scales) = out.split_at_mut((page.keys.len() + page.values.len()) / 2);
    let runs = page.keys.chunks_exact(dim).chain(page.values.chunks_exact(PAGE));
    for (run, scales) in runs.zip(cast_slice_mut::<_, Line<f32>>(scales)) {
        let mut largest = [0; LINE];
        for line in run {
            let values = set.store(set.load(line));
            for lane in 0..LINE {
                largest[lane] = largest[lane].max(magnitude(values[lane]));
            }
        }
        *scales = largest.map(scale_for);
        let inverses = scales.map(inverse_of);
        let out = levels.split_off_mut(..run.len() / 2).expect("each two lines have a place");
        for (out, [first, second]) in out.iter_mut().zip(run.as_chunks().0) {
            let [first, second] = [set.store(set.load(first)), set.store(set.load(second))];
            for lane in 0..LINE {
                out[lane] = pair(first[lane] * inverses[lane], second[lane] * inverses[lane]);
            }
        }
    }
}

impl ShortQuery {
    fn new(channels: &[f32], score_scale: f32) -> Self {
        let scale = scale_for(channels.iter().map(|&value| magnitude(value)).fold(0, u32::max));
        let (inverse, mut levels) = (inverse_of(scale), [0; WIDEST_HEAD / 2]);
        for (levels, [first, second]) in levels.iter_mut().zip(channels.as_chunks().0) {
            *levels = pair(first * inverse, second * inverse);
        }
        Self { levels, scale: scale * score_scale }
    }
}

/// Magnitudes compare as integers, and a NaN wins, so that it reaches the scale.
#[inline(always)]
fn magnitude(value: f32) -> u32 {
    value.abs().to_bits()
}

#[inline(always)]
fn scale_for(largest: u32) -> f32 {
    f32::from_bits(largest) / TOP
}

#[inline(always)]
fn inverse_of(scale: f32) -> f32 {
    if scale.is_normal() { scale.recip() } else { 0.0 }
}

/// The nearest integer, in the low 16 bits.
#[inline(always)]
fn level_of(value: f32) -> u32 {
    (value + ROUNDER).to_bits() & 0xFFFF
}

#[inline(always)]
fn pair(first: f32, second: f32) -> ShortPair {
    level_of(first) | level_of(second) << 16
}
