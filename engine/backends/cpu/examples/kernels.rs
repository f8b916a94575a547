//! Times the kernels on one thread, in that thread's processor time, at the sizes of Gemma 4 E2B.
//!
//! `cargo run --release -p bezel-cpu --example kernels [FILTER]`

use std::hint::black_box;
use std::time::Duration;

use bezel_backend::suite::{Operands, Storage};
use bezel_backend::{
    Activation, Backend, BackendError, BlockType, CacheShape, CacheWrite, NormKind, Precision, Queries, Unary,
};
use bezel_cpu::Cpu;
use cpu_time::ThreadTime;

const FORMATS: [(&str, Storage); 5] = [
    ("Q4_0", Storage::Q4),
    ("Q4_K", Storage::Blocks(BlockType::Q4K)),
    ("Q6_K", Storage::Blocks(BlockType::Q6K)),
    ("Q8_0", Storage::Q8),
    ("BF16", Storage::BF16),
];

/// Enough that decoding reads memory, not the processor's cache.
const STREAMED_BYTES: usize = 200 << 20;

struct Bench {
    cpu: Cpu,
    make: Operands,
    filter: String,
}

fn main() -> Result<(), BackendError> {
    let filter = std::env::args().nth(1).unwrap_or_default();
    let mut bench = Bench { cpu: Cpu::new(Precision::Fast, Some(1)), make: Operands::new(1), filter };
    println!("{}", bench.cpu.description());
    for (name, storage) in FORMATS {
        bench.products(name, storage)?;
        bench.decoding(name, storage)?;
    }
    bench.attention("vision", CacheShape { heads: 12, head_dim: 64, capacity: 2520 }, 12, 504)?;
    bench.attention("window", CacheShape { heads: 1, head_dim: 256, capacity: 512 }, 8, 96)?;
    bench.attention("global", CacheShape { heads: 1, head_dim: 512, capacity: 4096 }, 8, 48)?;
    bench.attention("decode", CacheShape { heads: 1, head_dim: 512, capacity: 4096 }, 8, 1)?;
    bench.rowwise();
    Ok(())
}

/// Prints the best rate at which `work` gets through `amount`.
fn report<T>(name: &str, amount: usize, unit: &str, mut work: impl FnMut() -> T) {
    let (start, mut best) = (ThreadTime::now(), Duration::MAX);
    while start.elapsed() < Duration::from_millis(120) {
        let round = ThreadTime::now();
        black_box(work());
        // A virtual machine's clock can stand still for a round.
        best = Some(round.elapsed()).filter(|time| !time.is_zero()).map_or(best, |time| time.min(best));
    }
    println!("{name:<40}{:>7.1} G {unit}/s", amount as f64 / best.as_nanos() as f64);
}

impl Bench {
    fn wanted(&self, name: String) -> Option<String> {
        name.contains(&self.filter).then_some(name)
    }

    fn products(&mut self, format: &str, storage: Storage) -> Result<(), BackendError> {
        for [rows, inputs, outputs] in
            [[1, 1536, 2048], [4, 1536, 2048], [256, 1536, 2048], [256, 6144, 1536]]
        {
            let Some(name) = self.wanted(format!("product {format} {rows}x{inputs} to {outputs}")) else {
                continue;
            };
            let weight = self.cpu.load_weight(&[self.make.weights(storage, outputs, inputs)])?;
            let x = self.make.matrix(&self.cpu, rows, inputs, 1.0);
            report(&name, rows * inputs * outputs, "multiply-adds", || self.cpu.matmul(&x, &weight));
        }
        Ok(())
    }

    fn decoding(&mut self, format: &str, storage: Storage) -> Result<(), BackendError> {
        let Some(name) = self.wanted(format!("stream {format}")) else { return Ok(()) };
        let stored = self.make.weights(storage, 2048, 1536);
        if stored.scheme().is_some() {
            let parts = vec![stored.clone(); STREAMED_BYTES / stored.size()];
            let (weight, x) = (self.cpu.load_weight(&parts)?, self.make.matrix(&self.cpu, 1, 1536, 1.0));
            report(&name, parts.len() * stored.size(), "stored bytes", || self.cpu.matmul(&x, &weight));
            let load = || self.cpu.load_weight(&parts[..8]);
            report(&format!("repack {format}"), 8 * stored.size(), "stored bytes", load);
        }
        Ok(())
    }

    fn attention(
        &mut self,
        name: &str,
        shape: CacheShape,
        heads: usize,
        rows: usize,
    ) -> Result<(), BackendError> {
        let Some(name) = self.wanted(format!("attention {name}")) else { return Ok(()) };
        let (cpu, positions) = (&self.cpu, 0..shape.capacity);
        let mut cache = cpu.new_cache(shape)?;
        let entries = self.make.matrix(cpu, shape.capacity, shape.width(), 1.0);
        cpu.write_cache(
            &entries,
            &entries,
            &mut [CacheWrite { cache: &mut cache, positions: positions.clone() }],
        );
        let q = self.make.matrix(cpu, rows, heads * shape.head_dim, 1.0);
        let queries = [Queries { cache: &cache, keys: &vec![positions; rows] }];
        let amount = 2 * rows * heads * shape.head_dim * shape.capacity;
        report(&name, amount, "multiply-adds", || cpu.attend(&q, &queries, 0.1));
        if shape.heads == heads {
            report(&format!("{name}, to all"), amount, "multiply-adds", || {
                cpu.attend_to_all(&q, &cache, shape.capacity, 0.1)
            });
        }
        Ok(())
    }

    fn rowwise(&mut self) {
        let (cpu, [rows, cols]) = (&self.cpu, [256, 1536]);
        let x = self.make.matrix(cpu, rows, cols, 1.0);
        let norm = self.make.norm(cpu, NormKind::Rms, cols, Some(1.0));
        if let Some(name) = self.wanted("rows: norm and add".into()) {
            report(&name, rows * cols, "values", || cpu.add_normed(&x, &x, &norm, 1.0));
        }
        if let Some(name) = self.wanted("rows: GELU".into()) {
            report(&name, rows * cols, "values", || cpu.map(&x, Unary::Activate(Activation::Gelu)));
        }
    }
}
