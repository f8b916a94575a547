//! A row's result has the same bits whatever the batch, the chunks or the number of threads.

use std::ops::Range;

use bezel_backend::suite::{Operands, Storage};
use bezel_backend::{
    Activation, Backend, CacheShape, CacheWrite, ExpertWeights, NormKind, Queries, Shaped, Unary,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::{bits, every_mode, seeded};
use crate::{Cpu, Matrix};

/// Sizes of chunks, of which small ones take paths of their own.
fn chunk_sizes() -> impl Strategy<Value = Vec<usize>> {
    vec(prop_oneof![1..=3_usize, 4..=13_usize, 14..=120_usize], 1..5)
}

/// Cuts `0..count` into chunks that take `sizes` in turn.
fn chunks(count: usize, sizes: &[usize]) -> Vec<Range<usize>> {
    let (mut chunks, mut end) = (Vec::new(), 0);
    while end < count {
        let start = end;
        end = count.min(start + sizes[chunks.len() % sizes.len()]);
        chunks.push(start..end);
    }
    chunks
}

fn rows_of(cpu: &Cpu, x: &Matrix, rows: Range<usize>) -> Matrix {
    cpu.gather_rows(x, &rows.map(|row| Some(row as u32)).collect::<Vec<_>>())
}

#[derive(Debug, Clone)]
struct Split {
    rows: usize,
    chunk_sizes: Vec<usize>,
    threads: usize,
}

fn splits() -> impl Strategy<Value = Split> {
    (1..130_usize, chunk_sizes(), 1..=5_usize).prop_map(|(rows, chunk_sizes, threads)| Split {
        rows,
        chunk_sizes,
        threads,
    })
}

impl Split {
    /// Compares `operations` on all rows and one thread with the same in chunks and on several.
    fn check(&self, operations: impl Fn(&Cpu, Range<usize>) -> Vec<Matrix>) {
        for (isa, precision) in every_mode() {
            let [alone, shared] = [1, self.threads].map(|threads| Cpu::with_isa(isa, precision, threads));
            let whole = operations(&alone, 0..self.rows);
            for chunk in chunks(self.rows, &self.chunk_sizes) {
                for (number, (got, whole)) in
                    operations(&shared, chunk.clone()).iter().zip(&whole).enumerate()
                {
                    let same = bits(&shared, got) == bits(&alone, &rows_of(&alone, whole, chunk.clone()));
                    assert!(same, "operation {number}, rows {chunk:?}, {}, {precision:?}", isa.name());
                }
            }
        }
    }
}

/// Formats with a width that they can have.
fn formats() -> impl Strategy<Value = (Storage, usize)> {
    prop_oneof![
        2 => (select(Storage::all()), Just(256)),
        1 => (select(vec![Storage::BF16, Storage::Q8, Storage::Q4]), 1..700_usize),
    ]
}

/// One sequence's queries, keys and values, and how far back each row sees.
struct Sequence {
    qkv: [Matrix; 3],
    window: usize,
}

impl Sequence {
    fn len(&self) -> usize {
        self.qkv[0].rows()
    }

    fn keys(&self, rows: Range<usize>) -> Vec<Range<usize>> {
        rows.map(|row| (row + 1).saturating_sub(self.window)..row + 1).collect()
    }
}

/// Each step takes the next chunk of every sequence that has one, as one ragged batch.
fn attend_in_steps(
    cpu: &Cpu,
    [heads, head_dim]: [usize; 2],
    sequences: &[Sequence],
    sizes: &[usize],
) -> Vec<Vec<u32>> {
    let plans: Vec<_> = (0..)
        .zip(sequences)
        .map(|(at, sequence)| {
            let (first, rest) = sizes.split_at(at % sizes.len());
            chunks(sequence.len(), &[rest, first].concat())
        })
        .collect();
    let new_cache = |sequence: &Sequence| {
        let capacity = sequence.len().min(sequence.window + sizes.iter().max().unwrap());
        cpu.new_cache(CacheShape { heads, head_dim, capacity }).unwrap()
    };
    let mut caches: Vec<_> = sequences.iter().map(new_cache).collect();
    let mut results = vec![Vec::new(); sequences.len()];
    for step in 0..plans.iter().map(Vec::len).max().unwrap() {
        let batch: Vec<_> =
            (0..).zip(&plans).filter_map(|(at, plan)| Some((at, plan.get(step)?.clone()))).collect();
        let [q, k, v] = [0, 1, 2].map(|part| {
            let rows = batch.iter().flat_map(|(at, rows): &(usize, _)| {
                rows.clone().map(|row| sequences[*at].qkv[part].row(row))
            });
            cpu.upload(&rows.collect::<Vec<_>>().concat(), sequences[0].qkv[part].cols())
        });
        let writes = caches
            .iter_mut()
            .zip(&plans)
            .filter_map(|(cache, plan)| Some(CacheWrite { cache, positions: plan.get(step)?.clone() }));
        cpu.write_cache(&k, &v, &mut writes.collect::<Vec<_>>());
        let keys: Vec<_> = batch.iter().map(|(at, rows)| sequences[*at].keys(rows.clone())).collect();
        let queries: Vec<_> =
            batch.iter().zip(&keys).map(|((at, _), keys)| Queries { cache: &caches[*at], keys }).collect();
        let mut attended = bits(cpu, &cpu.attend(&q, &queries, 0.3)).into_iter();
        for (at, rows) in batch {
            results[at].extend(attended.by_ref().take(rows.len() * q.cols()));
        }
    }
    results
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn products(split in splits(), (storage, inputs) in formats(), outputs in 1..180_usize, seed: u64) {
        let mut make = Operands::new(seed);
        let stored = [(); 2].map(|()| make.weights(storage, outputs, inputs));
        let x = make.values(split.rows * inputs, 3.0);
        split.check(|cpu, rows| {
            let x = cpu.upload(&x[rows.start * inputs..rows.end * inputs], inputs);
            let [gate, up, both] = [&stored[..1], &stored[1..], &stored].map(|parts| cpu.load_weight(parts).unwrap());
            let gated = cpu.gated_matmul(&x, &gate, &up, Activation::Gelu);
            vec![cpu.matmul(&x, &both), cpu.matmul_gate(&x, &gate, Activation::Silu, &gated), gated]
        });
    }

    #[test]
    fn experts(
        split in splits(),
        storage in select(vec![Storage::BF16, Storage::Q8, Storage::Q4]),
        (count, active) in (3..9_usize, 1..4_usize),
        seed: u64,
    ) {
        let (mut make, hidden, width) = (Operands::new(seed), 72, 40);
        let mut stack = |rows, cols| (0..count).map(|_| make.weights(storage, rows, cols)).collect();
        let (gate, up, down) = (stack(width, hidden), stack(width, hidden), stack(hidden, width));
        let stored = ExpertWeights { gate, up, down, scales: vec![1.5; count], active, activation: Activation::Gelu };
        let x = make.values(split.rows * hidden, 3.0);
        split.check(|cpu, rows| {
            let x = cpu.upload(&x[rows.start * hidden..rows.end * hidden], hidden);
            vec![cpu.mix_experts(&x, &cpu.columns(&x, 0..count), &cpu.load_experts(&stored).unwrap())]
        });
    }

    #[test]
    fn rowwise_operations(split in splits(), pairs in 1..70_usize, heads in 1..5_usize, seed: u64) {
        let cols = 2 * pairs * heads;
        let x = Operands::new(seed).values(split.rows * cols, 30.0);
        split.check(|cpu, rows| {
            let mut make = Operands::new(seed);
            let [rms, layer] = [NormKind::Rms, NormKind::Layer].map(|kind| make.norm(cpu, kind, 2 * pairs, Some(9.0)));
            let positions: Vec<_> = rows.clone().map(|row| row as u32).collect();
            let rotation = cpu.rotation(&make.values(pairs, 1.0), &[&positions]);
            let x = cpu.upload(&x[rows.start * cols..rows.end * cols], cols);
            vec![
                cpu.norm(&x, &layer),
                cpu.norm_rope(&x, &rms, &rotation),
                cpu.add_normed(&x, &x, &rms, 0.7),
                cpu.map(&x, Unary::Activate(Activation::Gelu)),
            ]
        });
    }

    #[test]
    fn attention(
        lengths_and_windows in vec((1..330_usize, prop_oneof![1..150_usize, Just(1000)]), 1..4),
        (heads, sharing, head_dim) in (1..3_usize, select(vec![1, 2, 3, 8]), select(vec![8, 24, 32])),
        sizes in chunk_sizes(),
        threads in 1..=5_usize,
        seed: u64,
    ) {
        for (isa, precision) in every_mode() {
            let [alone, shared] = [1, threads].map(|threads| Cpu::with_isa(isa, precision, threads));
            let mut make = Operands::new(seed);
            let sequences: Vec<_> = lengths_and_windows.iter().map(|&(length, window)| {
                let qkv = [sharing, 1, 1].map(|factor| make.matrix(&alone, length, factor * heads * head_dim, 2.0));
                Sequence { qkv, window }
            }).collect();
            let together = attend_in_steps(&shared, [heads, head_dim], &sequences, &sizes);
            for (sequence, got) in sequences.chunks(1).zip(together) {
                let whole = attend_in_steps(&alone, [heads, head_dim], sequence, &[sequence[0].len()]);
                prop_assert!(got == whole[0], "{}, {precision:?}", isa.name());
            }
        }
    }
}
