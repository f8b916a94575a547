//! These run on the best adapter. Without a GPU that is a software one, such as Mesa's llvmpipe.

mod allocation;
mod choosing;
mod counts;
mod failures;
mod limits;
mod radv;
mod reuse;
mod rounding;
mod timing;
mod translation;

use std::sync::LazyLock;

use bezel_backend::{Precision, operation_suite};

use crate::arithmetic::MatrixShape;
use crate::{Adapter, AdapterKind, Arithmetic, Options, Wgpu, adapters};

static ADAPTER: LazyLock<Adapter> = LazyLock::new(|| {
    adapters().into_iter().next().expect("there is an adapter (on Linux, install mesa-vulkan-drivers)")
});

fn open(precision: Precision, options: Options) -> Wgpu {
    Wgpu::open(&ADAPTER, precision, options).expect("the adapter opens")
}

fn with_buffers_of(bytes: u64) -> Options {
    Options { max_buffer_bytes: Some(bytes), ..Options::default() }
}

fn with_arithmetic(arithmetic: Arithmetic) -> Options {
    Options { arithmetic: Some(arithmetic), ..Options::default() }
}

/// All that the adapter can run, with hardware for it or not.
fn arithmetics() -> Vec<Arithmetic> {
    // llvmpipe offers matrices with wider subgroups too, and its compiler then crashes.
    let is_sound = ADAPTER.kind != AdapterKind::Software || ADAPTER.raw.get_info().subgroup_max_size == 8;
    let matrices = MatrixShape::of(&ADAPTER).filter(|_| is_sound).map(|_| Arithmetic::Matrices);
    matrices.into_iter().chain([Arithmetic::Int8, Arithmetic::Floats]).collect()
}

/// Panics unless the values agree to within 1e-4 of the largest.
fn assert_near(got: &[f32], expected: &[f32]) {
    assert_eq!(got.len(), expected.len());
    let allowed = 1e-4 * expected.iter().fold(1e-3, |largest, value| value.abs().max(largest));
    for (at, (got, expected)) in got.iter().zip(expected).enumerate() {
        assert!((got - expected).abs() <= allowed, "value {at} is {got}, expected {expected}");
    }
}

operation_suite!(all_features, |precision| open(precision, Options::default()));
operation_suite!(plain_kernels, |precision| open(
    precision,
    Options { plain_kernels: true, ..Options::default() }
));
// Just above the widest row and quad of the suite, so that most of its weights, matrices and rings are split.
operation_suite!(small_buffers, |precision| open(precision, with_buffers_of(36_016)));

/// The suite's products again, in each arithmetic that rounds activations.
mod rounded_products {
    use bezel_backend::suite::{Run, products};

    use super::*;

    macro_rules! tests {
        ($($test:ident),*) => {$(
            #[test]
            fn $test() {
                let expected = Run::reference(products::$test);
                for arithmetic in arithmetics().into_iter().filter(|&it| it != Arithmetic::Floats) {
                    let b = open(Precision::Fast, Options { max_buffer_bytes: Some(36_000), ..with_arithmetic(arithmetic) });
                    println!("{arithmetic:?}");
                    Run::on(&b, products::$test).check(&expected, Precision::Fast);
                }
            }
        )*};
    }
    tests!(odd_shapes, stacked_weights, outliers, gates, experts);
}
