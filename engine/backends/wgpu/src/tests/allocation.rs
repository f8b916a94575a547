//! What the allocator takes beyond the buffers that are counted.

use bezel_backend::{Backend, CacheShape, Precision, Weights};

use super::{assert_near, open};
use crate::Options;

struct Size {
    name: &'static str,
    layers: usize,
    hidden: usize,
    /// The widths of the queries, and of the keys.
    heads: [usize; 2],
    mlp: usize,
    window: usize,
}

/// The sliding layers of each Gemma 4, as a small card would hold them: some of those of 12B and 31B, and no expert.
/// The head and the experts are large, and would only lower the share that is wasted.
const SIZES: [Size; 5] = [
    Size { name: "E2B", layers: 35, hidden: 1536, heads: [2048, 256], mlp: 6144, window: 512 },
    Size { name: "E4B", layers: 42, hidden: 2560, heads: [2048, 512], mlp: 10240, window: 512 },
    Size { name: "12B", layers: 12, hidden: 3840, heads: [4096, 2048], mlp: 15360, window: 1024 },
    Size { name: "26B-A4B", layers: 30, hidden: 2816, heads: [4096, 2048], mlp: 2112, window: 1024 },
    Size { name: "31B", layers: 6, hidden: 5376, heads: [8192, 4096], mlp: 21504, window: 1024 },
];

#[test]
fn the_allocator_wastes_under_three_percent() {
    for Size { name, layers, hidden, heads: [queries, keys], mlp, window } in SIZES {
        for bits in [4.5, 5.0, 7.0, 8.5] {
            let b = open(Precision::Fast, Options::default());
            let (mut weights, mut caches, mut norms) = (Vec::new(), Vec::new(), Vec::new());
            for _ in 0..layers {
                for outputs in [queries + 2 * keys, queries, mlp, mlp, mlp] {
                    let bytes = (outputs * hidden) as f64 * bits / 8.0;
                    weights.push(b.gpu.weight_buffer(bytes as usize).unwrap());
                    norms.push(b.upload(&vec![0.0; hidden], hidden));
                }
            }
            for _ in 0..layers {
                let shape = CacheShape { heads: keys / 256, head_dim: 256, capacity: window + 512 };
                caches.push(b.new_cache(shape).unwrap());
            }
            // Metal has no allocator of wgpu's, and so no report.
            let Some(reserved) = b.gpu.reserved_bytes() else { return };
            let waste = reserved as f64 / b.monitor().counters().memory_bytes as f64 - 1.0;
            println!("{name} at {bits} bits: {:.1}%", 100.0 * waste);
            assert!((0.0..0.03).contains(&waste), "{name} at {bits} bits");
        }
    }
}

#[test]
fn weights_that_share_a_buffer_keep_their_own_values() {
    const SHAPE: [usize; 2] = [643, 1024];
    let b = open(Precision::Exact, Options::default());
    let weights = [1.0, 2.0, 3.0].map(|value| {
        b.load_weight(&[Weights::from_f32(&vec![value; SHAPE[0] * SHAPE[1]], SHAPE[1])]).unwrap()
    });
    let x = b.upload(&[1.0; SHAPE[1]], SHAPE[1]);
    for (weight, value) in weights.iter().zip([1.0, 2.0, 3.0]) {
        assert_near(&b.read(&b.matmul(&x, weight)).unwrap(), &[value * SHAPE[1] as f32; SHAPE[0]]);
    }
}

#[test]
fn idle_buffers_give_way_at_the_limit() {
    const LIMIT: u64 = 3 << 20;
    let b = open(Precision::Exact, Options { max_memory_bytes: Some(LIMIT), ..Options::default() });
    // Each takes a buffer and one to read it through, and those of both sizes are too much together.
    for values in [1 << 17, 1 << 18, 1 << 17] {
        let ones = vec![1.0; values];
        assert_eq!(b.read(&b.upload(&ones, 1024)).unwrap(), ones);
    }
    assert!(b.monitor().counters().peak_memory_bytes <= LIMIT);
}
