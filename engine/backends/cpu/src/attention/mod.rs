//! Attention over ranges of a cache.
//!
//! A query attends to each page by itself, and the pages are merged in order. Pages start at fixed
//! positions, so the result is the same whether one thread takes them in turn or several at once.

mod cache;
mod local;
mod page;
#[cfg(target_arch = "x86_64")]
mod shorts;

use std::ops::Range;

use bezel_backend::{Precision, Queries, Shaped};
use half::f16;

use crate::memory::Buffer;
use crate::pool::{Disjoint, Pool};
use crate::simd::lines::Line;
use crate::{Cpu, Matrix};
pub use cache::Cache;
use cache::{PAGE, covering};
pub use local::attend_locally;
use page::{Query, blend_lines, blend_page};

/// The most queries that read a page while it is in the processor's cache.
const BUNDLE: usize = 24;

/// Pages' blends wait for their merge in this much memory. Tests have little, so that they fill it.
const MOST_UNMERGED_BYTES: usize = if cfg!(test) { 1 } else { 16 << 20 };

/// Queries of one sequence that share a head of its cache: heads of one row, or of several.
struct Bundle<'a> {
    cache: &'a Cache,
    head: usize,
    queries: Vec<Query<'a>>,
    /// Where each query's result starts in the output.
    places: Vec<usize>,
}

impl Bundle<'_> {
    fn pages(&self) -> Range<usize> {
        covering(&(self.queries[0].keys.start..self.queries[self.queries.len() - 1].keys.end), PAGE)
    }

    fn blend(&self, cpu: &Cpu, page: usize, scale: f32, blends: &mut [Line<f32>]) {
        let Self { cache, head, queries, .. } = self;
        match cache.precision {
            Precision::Exact => {
                blend_page(cpu.isa, queries, (page, &cache.page::<f32>(page, *head)), scale, blends)
            }
            Precision::Fast => {
                blend_page(cpu.isa, queries, (page, &cache.page::<f16>(page, *head)), scale, blends)
            }
        }
    }
}

#[allow(unsafe_code)]
pub fn attend(cpu: &Cpu, q: &Matrix, sequences: &[Queries<Cpu>], scale: f32) -> Matrix {
    let bundles = bundles(q, sequences);
    let dim = sequences[0].cache.shape.head_dim;
    let lines = blend_lines(dim);
    let tallest = bundles.iter().map(|bundle| bundle.queries.len()).max().unwrap_or(0);
    let pool = cpu.pool_for(q.rows());
    let work = Work {
        cpu,
        pool,
        scale,
        lines,
        stride: tallest * lines,
        page_cycles: (tallest + 2) * dim * PAGE / 8,
    };

    let mut values = cpu.recycler.take(q.rows() * q.cols());
    let out = Disjoint::new(&mut values);
    let finish = |bundle: &Bundle, blends: &[Line<f32>]| {
        for (&place, blend) in bundle.places.iter().zip(blends.chunks_exact(lines)) {
            // SAFETY: each head of each row is in one bundle.
            page::finish(blend, unsafe { out.slice(place, dim) });
        }
    };
    let threads = pool.threads();
    if threads > 1 && bundles.len() < 3 * threads {
        work.share_out_pages(&bundles, finish);
    } else {
        work.share_out_bundles(&bundles, finish);
    }
    Matrix::new(values, q.cols())
}

pub fn attend_to_all(cpu: &Cpu, q: &Matrix, cache: &Cache, positions: usize, scale: f32) -> Matrix {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = cpu.isa.native()
        && cache.precision == Precision::Fast
        && cache.shape.head_dim <= shorts::WIDEST_HEAD
    {
        return shorts::attend(cpu, simd, q, cache, positions, scale);
    }
    attend(cpu, q, &[Queries { cache, keys: &vec![0..positions; q.rows()] }], scale)
}

struct Work<'a> {
    cpu: &'a Cpu,
    pool: &'a Pool,
    scale: f32,
    /// Of one query's blend, and of the tallest bundle's.
    lines: usize,
    stride: usize,
    page_cycles: usize,
}

impl Work<'_> {
    fn share_out_bundles(&self, bundles: &[Bundle], finish: impl Fn(&Bundle, &[Line<f32>]) + Sync) {
        let &Self { cpu, pool, scale, lines, stride, page_cycles } = self;
        let longest = bundles.iter().map(|bundle| bundle.pages().len()).max().unwrap_or(0);
        pool.for_ranges(bundles.len(), longest * page_cycles, &|items| {
            let mut scratch = cpu.recycler.take::<Line<f32>>(2 * stride);
            for bundle in &bundles[items] {
                let len = bundle.queries.len() * lines;
                let (blends, next) = scratch[..2 * len].split_at_mut(len);
                page::clear(blends, lines);
                for page in bundle.pages() {
                    bundle.blend(cpu, page, scale, next);
                    page::merge(cpu.isa, blends, next, lines);
                }
                finish(bundle, blends);
            }
        });
    }

    /// For too few bundles to share out, as in decoding.
    fn share_out_pages(&self, bundles: &[Bundle], finish: impl Fn(&Bundle, &[Line<f32>])) {
        let &Self { cpu, pool, scale, lines, stride, page_cycles } = self;
        if bundles.is_empty() {
            return;
        }
        let pages =
            bundles.iter().enumerate().flat_map(|(at, bundle)| bundle.pages().map(move |page| (at, page)));
        let mut totals: Buffer<Line<f32>> = cpu.recycler.take(bundles.len() * stride);
        page::clear(&mut totals, lines);
        let at_once = (MOST_UNMERGED_BYTES / (stride * size_of::<Line<f32>>())).max(pool.threads());
        for pages in pages.collect::<Vec<_>>().chunks(at_once) {
            let len = |at: usize| bundles[at].queries.len() * lines;
            let mut blends: Buffer<Line<f32>> = cpu.recycler.take(pages.len() * stride);
            pool.for_items(&mut blends, stride, page_cycles, |items, out| {
                for (&(at, page), out) in pages[items].iter().zip(out.chunks_exact_mut(stride)) {
                    bundles[at].blend(cpu, page, scale, &mut out[..len(at)]);
                }
            });
            let merge_cycles = 2 * stride * pages.len().div_ceil(bundles.len());
            pool.for_items(&mut totals, stride, merge_cycles, |items, out| {
                for (&(at, _), next) in pages.iter().zip(blends.chunks_exact(stride)) {
                    if items.contains(&at) {
                        let total = &mut out[(at - items.start) * stride..][..len(at)];
                        page::merge(cpu.isa, total, &next[..len(at)], lines);
                    }
                }
            });
        }
        bundles.iter().zip(totals.chunks_exact(stride)).for_each(|(bundle, total)| finish(bundle, total));
    }
}

fn bundles<'a>(q: &'a Matrix, sequences: &[Queries<'a, Cpu>]) -> Vec<Bundle<'a>> {
    let (mut bundles, mut first_row) = (Vec::new(), 0);
    for &Queries { cache, keys } in sequences {
        let (dim, sharing) = (cache.shape.head_dim, q.cols() / cache.shape.width());
        assert_eq!(q.cols(), sharing * cache.shape.width());
        let count = keys.len() * sharing;
        for head in 0..cache.shape.heads {
            for first in (0..count).step_by(BUNDLE) {
                let query = |at: usize| {
                    let (row, col) = (first_row + at / sharing, (head * sharing + at % sharing) * dim);
                    (
                        Query { channels: &q.row(row)[col..][..dim], keys: &keys[at / sharing] },
                        row * q.cols() + col,
                    )
                };
                let (queries, places) = (first..count.min(first + BUNDLE)).map(query).unzip();
                bundles.push(Bundle { cache, head, queries, places });
            }
        }
        first_row += keys.len();
    }
    assert_eq!(first_row, q.rows());
    bundles
}
