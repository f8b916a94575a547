//! Attention over ranges of a cache.
//!
//! A query attends to each page by itself, and the pages are merged in order. Pages start at fixed
//! positions, so the result is the same whether one thread takes them in turn or several at once.

mod cache;
mod local;
mod page;

use std::ops::Range;

use bezel_backend::{Precision, Queries, Shaped};
use half::f16;

use crate::memory::Buffer;
use crate::pool::Disjoint;
use crate::{Cpu, Matrix};
pub use cache::Cache;
use cache::{Line, PAGE, covering};
pub use local::attend_locally;
use page::{Query, blend_lines, blend_page};

/// The most queries that read a page while it is in the processor's cache.
const BUNDLE: usize = 24;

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
    let page_cycles = (tallest + 2) * dim * PAGE / 8;

    // With too few bundles to share out, as in decoding, the threads share out their pages first.
    let threads = cpu.pool.threads();
    let ready = (threads > 1 && bundles.len() < 3 * threads).then(|| {
        let pages = bundles.iter().flat_map(|bundle| bundle.pages().map(move |page| (bundle, page)));
        let pages: Vec<_> = pages.collect();
        let mut blends: Buffer<Line<f32>> = cpu.recycler.take(pages.len() * tallest * lines);
        cpu.pool.for_items(&mut blends, tallest * lines, page_cycles, |items, out| {
            for (&(bundle, page), out) in pages[items].iter().zip(out.chunks_exact_mut(tallest * lines)) {
                bundle.blend(cpu, page, scale, &mut out[..bundle.queries.len() * lines]);
            }
        });
        blends
    });

    let mut values = cpu.recycler.take(q.rows() * q.cols());
    let out = Disjoint::new(&mut values);
    let longest = bundles.iter().map(|bundle| bundle.pages().len()).max().unwrap_or(0);
    let cycles = longest * if ready.is_some() { tallest * dim / 4 } else { page_cycles };
    cpu.pool.for_ranges(bundles.len(), cycles, &|items| {
        let mut scratch = cpu.recycler.take::<Line<f32>>(2 * tallest * lines);
        let mut pages_before: usize = bundles[..items.start].iter().map(|bundle| bundle.pages().len()).sum();
        for bundle in &bundles[items] {
            let len = bundle.queries.len() * lines;
            let (blends, next) = scratch[..2 * len].split_at_mut(len);
            page::clear(blends, lines);
            for page in bundle.pages() {
                let next = if let Some(ready) = &ready {
                    &ready[pages_before * tallest * lines..][..len]
                } else {
                    bundle.blend(cpu, page, scale, next);
                    &*next
                };
                page::merge(cpu.isa, blends, next, lines);
                pages_before += 1;
            }
            for (&place, blend) in bundle.places.iter().zip(blends.chunks_exact(lines)) {
                // SAFETY: each head of each row is in one bundle.
                page::finish(blend, unsafe { out.slice(place, dim) });
            }
        }
    });
    Matrix::new(values, q.cols())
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
