//! RoPE, caches and attention.

use std::ops::Range;

use super::{Loss, Run};
use crate::{Backend, CacheShape, CacheWrite, HeadNorms, LocalAttention, NormKind, Queries};

/// The queries, keys, values and probabilities.
const ATTENTION: Loss = Loss::Roundings(4);

fn frequencies(pairs: usize, turning: usize) -> Vec<f32> {
    (0..pairs).map(|at| if at < turning { 1e4_f32.powf(-(at as f32) / pairs as f32) } else { 0.0 }).collect()
}

fn window(queries: Range<usize>, size: usize) -> Vec<Range<usize>> {
    queries.map(|query| (query + 1).saturating_sub(size)..query + 1).collect()
}

/// A ring into which positions `0..len` have been written, a piece at a time.
fn filled<B: Backend>(b: &B, run: &mut Run, shape: CacheShape, len: usize) -> B::Cache {
    let mut cache = b.new_cache(shape).expect("the cache fits");
    let piece = shape.capacity * 2 / 3;
    for positions in (0..len).step_by(piece).map(|start| start..len.min(start + piece)) {
        let [keys, values] = [1.0, 20.0].map(|size| run.make.matrix(b, positions.len(), shape.width(), size));
        b.write_cache(&keys, &values, &mut [CacheWrite { cache: &mut cache, positions }]);
    }
    cache
}

pub fn rope<B: Backend>(b: &B, run: &mut Run) {
    let (text, x_axis, y_axis) = ([5, 6, 7, 0, 300], [0, 1, 2, 0, 47], [9, 9, 9, 10, 3]);
    let cases: [(usize, usize, &[&[u32]]); 4] =
        [(128, 128, &[&text]), (256, 64, &[&text]), (18, 18, &[&x_axis, &y_axis]), (4, 4, &[&[77]])];
    for (pairs, turning, positions) in cases {
        let head = 2 * pairs * positions.len();
        let rotation = b.rotation(&frequencies(pairs, turning), positions);
        let x = run.make.matrix(b, positions[0].len(), 3 * head, 50.0);
        run.record(b, format!("head of {head}"), &b.rope(&x, &rotation), Loss::None);
        let norm = run.make.norm(b, NormKind::Rms, head, Some(2.0));
        run.record(b, format!("normed head of {head}"), &b.norm_rope(&x, &norm, &rotation), Loss::None);
    }
}

pub fn head_sizes<B: Backend>(b: &B, run: &mut Run) {
    for (head_dim, heads, sharing) in
        [(8, 2, 2), (64, 3, 3), (72, 2, 1), (128, 1, 2), (256, 1, 8), (512, 1, 16)]
    {
        let shape = CacheShape { heads, head_dim, capacity: 53 };
        let cache = filled(b, run, shape, 45);
        for keys in [window(44..45, 99), window(42..45, 99), window(0..45, 99), vec![0..45; 20]] {
            let q = run.make.matrix(b, keys.len(), sharing * shape.width(), 4.0);
            let out = b.attend(&q, &[Queries { cache: &cache, keys: &keys }], (head_dim as f32).powf(-0.5));
            run.record(b, format!("{} rows, heads of {head_dim}", keys.len()), &out, ATTENTION);
        }
        let cache = filled(b, run, CacheShape { capacity: 150, ..shape }, 150);
        let q = run.make.matrix(b, 7, sharing * shape.width(), 4.0);
        let out = b.attend_to_all(&q, &cache, 150, (head_dim as f32).powf(-0.5));
        run.record(b, format!("an encoder's heads of {head_dim}"), &out, ATTENTION);
    }
}

/// Three sequences in one step: a wrapped window, a two-way image longer than the window, a fresh row.
pub fn ragged_rings<B: Backend>(b: &B, run: &mut Run) {
    let image =
        (70..111).map(|query: usize| query - 23..if (73..108).contains(&query) { 108 } else { query + 1 });
    let keys = [window(200..207, 24), image.collect(), window(0..1, 24)];
    let steps = [(31, 200..207), (64, 70..111), (16, 0..1)];
    let shape = |capacity| CacheShape { heads: 2, head_dim: 32, capacity };
    let mut caches =
        steps.clone().map(|(capacity, positions)| filled(b, run, shape(capacity), positions.start));
    let [k, v, q] = [64, 64, 128].map(|cols| run.make.matrix(b, 49, cols, 0.8));
    let writes = caches.iter_mut().zip(steps).map(|(cache, (_, positions))| CacheWrite { cache, positions });
    b.write_cache(&k, &v, &mut writes.collect::<Vec<_>>());
    let sequences: Vec<_> = caches.iter().zip(&keys).map(|(cache, keys)| Queries { cache, keys }).collect();
    run.record(b, "ragged", &b.attend(&q, &sequences, 1.0), ATTENTION);
}

pub fn long_ranges<B: Backend>(b: &B, run: &mut Run) {
    let shape = CacheShape { heads: 1, head_dim: 64, capacity: 2600 };
    let cache = filled(b, run, shape, 3001);
    for keys in [window(3000..3001, 2500), window(2997..3001, 1025), window(2970..3001, 513)] {
        let q = run.make.matrix(b, keys.len(), 256, 1.0);
        let queries = [Queries { cache: &cache, keys: &keys }];
        run.record(b, format!("{} rows", keys.len()), &b.attend(&q, &queries, 1.0), ATTENTION);
    }
    // Scores in the hundreds overflow an exponential that is not shifted. One key keeps the answer exact.
    let q = run.make.matrix(b, 2, 64, 100.0);
    let queries = [Queries { cache: &cache, keys: &window(2999..3001, 1) }];
    run.record(b, "large scores", &b.attend(&q, &queries, 1.0), ATTENTION);
}

pub fn copied_caches<B: Backend>(b: &B, run: &mut Run) {
    let shape = |capacity| CacheShape { heads: 2, head_dim: 16, capacity };
    let mut original = filled(b, run, shape(40), 95);
    let copies = [25, 40, 71].map(|capacity| {
        let mut copy = b.new_cache(shape(capacity)).expect("the cache fits");
        b.copy_cache(&original, &mut copy, 70..95);
        (capacity, copy)
    });
    // The copies must not see what happens to the original afterwards.
    let junk = run.make.matrix(b, 40, 32, 1.0);
    b.write_cache(&junk, &junk, &mut [CacheWrite { cache: &mut original, positions: 95..135 }]);
    for (capacity, cache) in &copies {
        let q = run.make.matrix(b, 2, 64, 1.0);
        let out = b.attend(&q, &[Queries { cache, keys: &window(93..95, 24) }], 1.0);
        run.record(b, format!("into {capacity}"), &out, ATTENTION);
        run.record(b, format!("out of {capacity}"), &b.read_cache(cache, 71..95), Loss::Roundings(1));
    }
}

pub fn fused_heads<B: Backend>(b: &B, run: &mut Run) {
    for (rows, head_dim, keys_are_values) in [(1, 256, false), (13, 72, false), (3, 512, true)] {
        let shape = CacheShape { heads: 2, head_dim, capacity: 32 };
        let mut cache = filled(b, run, shape, 28);
        let [query, key, value] =
            [Some(1.0), Some(0.2), None].map(|size| run.make.norm(b, NormKind::Rms, head_dim, size));
        let positions = 28..28 + rows;
        let turns: Vec<u32> = positions.clone().map(|position| position as u32).collect();
        let rotation = b.rotation(&frequencies(head_dim / 2, head_dim / 4), &[&turns]);
        let qkv = run.make.matrix(b, rows, 8 * head_dim, 300.0);
        let value_heads = if keys_are_values { 4..6 } else { 6..8 };
        let [q, k, v] = [0..4, 4..6, value_heads]
            .map(|heads| b.columns(&qkv, heads.start * head_dim..heads.end * head_dim));
        let writes = &mut [CacheWrite { cache: &mut cache, positions: positions.clone() }];
        let q = b.prepare_attention([&q, &k, &v], &HeadNorms { query, key, value }, &rotation, writes);
        run.record(b, format!("queries of {head_dim}"), &q, Loss::Roundings(1));
        let out = b.attend(&q, &[Queries { cache: &cache, keys: &window(positions, 3) }], 0.2);
        run.record(b, format!("attention of {head_dim}"), &out, ATTENTION);
    }
}

pub fn local<B: Backend>(b: &B, run: &mut Run) {
    for (rows, head_dim, size) in [(1, 32, 1.0), (7, 128, 1.0), (40, 24, 8.0)] {
        let [q, k, v] = [(); 3].map(|()| run.make.matrix(b, rows, 2 * head_dim, size));
        let form =
            LocalAttention { head_dim, relative_keys: run.make.matrix(b, 12, 2 * head_dim, 1.0), cap: 50.0 };
        run.record(b, format!("{rows} rows"), &b.local_attention([&q, &k, &v], &form), Loss::None);
    }
}
