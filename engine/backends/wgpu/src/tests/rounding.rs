//! The products that round their activations.

use bezel_backend::suite::{Operands, Storage};
use bezel_backend::{Backend, BlockType, Precision, Weights};
use bezel_cpu::Cpu;

use super::{arithmetics, assert_near, open, with_arithmetic};
use crate::{Arithmetic, Options, Wgpu};

fn product<B: Backend>(b: &B, x: &[f32], weights: &Weights) -> Vec<f32> {
    let weight = b.load_weight(std::slice::from_ref(weights)).unwrap();
    b.read(&b.matmul(&b.upload(x, weights.cols()), &weight)).unwrap()
}

fn on_cpu(precision: Precision, x: &[f32], weights: &Weights) -> Vec<f32> {
    product(&Cpu::new(precision, Some(1)), x, weights)
}

fn distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt()
}

/// With a few channels far above the rest, as after Gemma's norms.
fn activations(make: &mut Operands, count: usize) -> Vec<f32> {
    let mut x = make.values(count, 1.0);
    x.iter_mut().step_by(97).for_each(|value| *value *= 30.0);
    x
}

/// `shape` is the rows, the outputs and the inputs.
fn hold_to_the_cpu(b: &Wgpu, storage: Storage, shape: [usize; 3]) {
    let [rows, outputs, inputs] = shape;
    let mut make = Operands::new(5);
    let (x, weights) = (activations(&mut make, rows * inputs), make.weights(storage, outputs, inputs));
    let [rounded, exact] = [Precision::Fast, Precision::Exact].map(|how| on_cpu(how, &x, &weights));
    let arithmetic = b.gpu.dialect.arithmetic;
    // Any other rounding to int8 would be further from the CPU's than the exact product is.
    let expected = if arithmetic == Arithmetic::Int8 { &rounded } else { &exact };
    let share = distance(&product(b, &x, &weights), expected) / distance(&exact, &rounded);
    println!("{arithmetic:?}, {storage:?}, {shape:?}: {share:.3} of what the CPU's rounding loses");
    assert!(share < 0.2);
}

fn rounding_devices() -> impl Iterator<Item = Wgpu> {
    let rounding = arithmetics().into_iter().filter(|&arithmetic| arithmetic != Arithmetic::Floats);
    rounding.map(|arithmetic| open(Precision::Fast, with_arithmetic(arithmetic)))
}

#[test]
fn int8_rounds_as_the_cpu_does_and_matrices_lose_less() {
    // One of each kind of levels and of each size of group, and codes that fill a byte.
    let blocks = [BlockType::Q6K, BlockType::Q2K, BlockType::Iq4Nl].map(Storage::Blocks);
    for b in rounding_devices() {
        for storage in blocks.into_iter().chain([Storage::Affine { bits: 8, group: 64 }]) {
            hold_to_the_cpu(&b, storage, [20, 60, 768]);
        }
    }
}

#[test]
#[ignore = "takes minutes on a software adapter"]
fn the_same_holds_for_every_format_and_at_the_sizes_of_gemma_4() {
    for b in rounding_devices() {
        for storage in Storage::all().into_iter().filter(|storage| !matches!(storage, Storage::Float(_))) {
            hold_to_the_cpu(&b, storage, [20, 60, 768]);
        }
        hold_to_the_cpu(&b, Storage::Q4, [33, 6144, 1536]);
        hold_to_the_cpu(&b, Storage::Blocks(BlockType::Q4K), [65, 2048, 3840]);
        hold_to_the_cpu(&b, Storage::Blocks(BlockType::Q6K), [17, 512, 21_504]);
        hold_to_the_cpu(&b, Storage::Q8, [64, 1152, 4304]);
    }
}

#[test]
fn each_row_has_its_own_range() {
    const COLS: usize = 96;
    let mut make = Operands::new(2);
    let sizes = [1e-20, 1e-6, 1.0, 7e4, 1e20].repeat(4);
    let mut x: Vec<f32> = sizes.iter().flat_map(|&size| make.values(COLS, size)).collect();
    x[..COLS].fill(0.0);
    x[6 * COLS + 40] = f32::NAN;
    let weights = make.weights(Storage::Q8, 10, COLS);
    let exact = on_cpu(Precision::Exact, &x, &weights);
    for arithmetic in arithmetics() {
        let got = product(&open(Precision::Fast, with_arithmetic(arithmetic)), &x, &weights);
        for (row, (got, exact)) in got.chunks(10).zip(exact.chunks(10)).enumerate() {
            let allowed = exact.iter().fold(0.0, |largest, value| value.abs().max(largest)) / 64.0;
            let agrees = |(got, exact): (&f32, &f32)| {
                if exact.is_nan() { got.is_nan() } else { (got - exact).abs() <= allowed }
            };
            assert!(got.iter().zip(exact).all(agrees), "{arithmetic:?}, row {row}: {got:?}, not {exact:?}");
        }
    }
}

#[test]
fn exact_and_plain_kernels_round_no_activations() {
    let mut make = Operands::new(3);
    let (x, weights) = (activations(&mut make, 40 * 256), make.weights(Storage::Q4, 70, 256));
    for arithmetic in [Arithmetic::Matrices, Arithmetic::Int8] {
        let named = with_arithmetic(arithmetic);
        for b in
            [open(Precision::Exact, named), open(Precision::Fast, Options { plain_kernels: true, ..named })]
        {
            assert_near(&product(&b, &x, &weights), &on_cpu(Precision::Exact, &x, &weights));
        }
    }
}
