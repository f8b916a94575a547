//! Products with weights.

use super::{Loss, Run, Storage};
use crate::{Activation, Backend, BlockType, ExpertWeights, NormKind, Weights};

/// The activations and the scales.
const PRODUCT: Loss = Loss::Roundings(2);

fn load<B: Backend>(b: &B, parts: &[Weights]) -> B::Weight {
    b.load_weight(parts).expect("the weight loads")
}

pub fn every_format<B: Backend>(b: &B, run: &mut Run) {
    for storage in Storage::all() {
        let weight = load(b, &[run.make.weights(storage, 75, 768)]);
        for rows in [1, 3, 37] {
            let x = run.make.matrix(b, rows, 768, 3.0);
            run.record(b, format!("{storage:?}, {rows} rows"), &b.matmul(&x, &weight), PRODUCT);
        }
    }
}

pub fn odd_shapes<B: Backend>(b: &B, run: &mut Run) {
    for storage in [Storage::BF16, Storage::Q8, Storage::Q4] {
        for (outputs, inputs) in [(128, 9), (17, 32), (33, 72), (43, 4304), (1031, 97)] {
            let weight = load(b, &[run.make.weights(storage, outputs, inputs)]);
            for rows in [1, 2, 5, 8, 9, 70] {
                let x = b.columns(&run.make.matrix(b, rows, inputs + 5, 3000.0), 1..inputs + 1);
                let name = format!("{storage:?}, {rows}x{inputs} to {outputs}");
                run.record(b, name, &b.matmul(&x, &weight), PRODUCT);
            }
        }
    }
}

pub fn stacked_weights<B: Backend>(b: &B, run: &mut Run) {
    let [q4k, q6k] = [BlockType::Q4K, BlockType::Q6K].map(Storage::Blocks);
    for formats in
        [[Storage::Q8; 3], [Storage::BF16; 3], [q4k, q4k, q6k], [Storage::Q4, Storage::BF16, Storage::Q4]]
    {
        let parts =
            formats.into_iter().zip([67, 8, 21]).map(|(storage, rows)| run.make.weights(storage, rows, 256));
        let weight = load(b, &parts.collect::<Vec<_>>());
        for rows in [1, 19] {
            let x = run.make.matrix(b, rows, 256, 1.0);
            run.record(b, format!("{formats:?}, {rows} rows"), &b.matmul(&x, &weight), PRODUCT);
        }
    }
}

/// A few channels a thousand times the rest, as after Gemma's norms. The weights ignore the groups
/// that hold them, so a scale that is shared beyond 32 values would round the whole answer away.
pub fn outliers<B: Backend>(b: &B, run: &mut Run) {
    const COLS: usize = 512;
    let is_loud_group = |at: usize| at % COLS / 32 % 8 == 3;
    let mut values = run.make.values(40 * COLS, 0.1);
    let heeding = Weights::from_f32(&values, COLS);
    values.iter_mut().enumerate().filter(|(at, _)| is_loud_group(*at)).for_each(|(_, value)| *value = 0.0);
    for (name, weights) in [("heeded", heeding), ("ignored", Weights::from_f32(&values, COLS))] {
        for (bits, weights) in [(8, weights.to_8_bits()), (4, weights.to_4_bits())] {
            let weight = load(b, &[weights]);
            for rows in [1, 21] {
                let mut x = run.make.values(rows * COLS, 1.0);
                for (_, value) in
                    x.iter_mut().enumerate().filter(|(at, _)| is_loud_group(*at) && at % 32 == 7)
                {
                    *value = 1000_f32.copysign(*value);
                }
                let name = format!("{name}, {bits} bits, {rows} rows");
                run.record(b, name, &b.matmul(&b.upload(&x, COLS), &weight), PRODUCT);
            }
        }
    }
}

pub fn gates<B: Backend>(b: &B, run: &mut Run) {
    let mixed = [BlockType::Q4K, BlockType::Q6K].map(Storage::Blocks);
    for formats in [[Storage::BF16; 2], [Storage::Q8; 2], [Storage::Q4; 2], mixed] {
        let [gate, up] = formats.map(|storage| load(b, &[run.make.weights(storage, 107, 256)]));
        for (rows, activation) in [(1, Activation::Gelu), (4, Activation::Silu), (35, Activation::Gelu)] {
            let name = format!("{formats:?}, {rows} rows");
            // A norm's result, which a backend may fold into the product.
            let norm = run.make.norm(b, NormKind::Rms, 256, Some(3.0));
            let x = b.norm(&run.make.matrix(b, rows, 256, 500.0), &norm);
            run.record(b, &name, &b.gated_matmul(&x, &gate, &up, activation), Loss::Roundings(4));
            let y = b.columns(&run.make.matrix(b, rows, 321, 2.0), 107..214);
            run.record(b, &name, &b.matmul_gate(&x, &gate, activation, &y), Loss::Roundings(3));
        }
    }
}

pub fn experts<B: Backend>(b: &B, run: &mut Run) {
    let q4k = Storage::Blocks(BlockType::Q4K);
    let mlx = Storage::Affine { bits: 4, group: 64 };
    let q6k = Storage::Blocks(BlockType::Q6K);
    let cases = [
        (Storage::BF16, Storage::BF16, 72, 40),
        (Storage::Q8, Storage::Q8, 72, 40),
        (q4k, Storage::Q4, 256, 96),
        (q6k, Storage::Q8, 256, 32),
        (mlx, mlx, 128, 64),
    ];
    for (into, out_of, hidden, width) in cases {
        for (count, active) in [(5, 2), (130, 8)] {
            let mut stack =
                |storage, rows, cols| (0..count).map(|_| run.make.weights(storage, rows, cols)).collect();
            let (gate, up) = (stack(into, width, hidden), stack(into, width, hidden));
            let down = stack(out_of, hidden, width);
            let scales = run.make.values(count, 0.5).iter().map(|offset| 1.0 + offset).collect();
            let weights = ExpertWeights { gate, up, down, scales, active, activation: Activation::Gelu };
            let experts = b.load_experts(&weights).expect("the experts load");
            for rows in [1, 23] {
                let (x, logits) =
                    (run.make.matrix(b, rows, hidden, 2.0), run.make.matrix(b, rows, count, 5.0));
                let name = format!("{into:?}, {active} of {count}, {rows} rows");
                run.record(b, name, &b.mix_experts(&x, &logits, &experts), Loss::Roundings(5));
            }
        }
    }
}

/// Rounding must not turn a NaN into a number, or it would become answer text. Its neighbours stay clean.
pub fn nan_survives<B: Backend>(b: &B, run: &mut Run) {
    for storage in [Storage::BF16, Storage::Q8, Storage::Q4] {
        let weight = load(b, &[run.make.weights(storage, 24, 64)]);
        for rows in [1, 11] {
            let mut x = run.make.values(rows * 64, 1.0);
            x[37] = f32::NAN;
            run.record(
                b,
                format!("{storage:?}, {rows} rows"),
                &b.matmul(&b.upload(&x, 64), &weight),
                PRODUCT,
            );
        }
    }
}
